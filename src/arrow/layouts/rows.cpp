#include "arrow/layouts/rows.hpp"

#include "runtime/dispatch.hpp"

namespace lanewise::detail {
namespace {

/// Up to one row in so many, fetching each beats shuffling them all.
constexpr Index sparse_ratio = 8;
/// From these mean lengths on, a copy for each run beats shuffles, or indices.
constexpr Index run_beside_shuffles = 256;
constexpr Index run_beside_indices = 8;

}  // namespace

Rows::Rows(const Allocator& allocator, const std::byte* bitmap, Index span)
    : allocator_(allocator), span_(span), bitmap_(bitmap) {
  count_ = span > 0 ? kernels().count(mask(), span) : 0;
  method_ = count_ * sparse_ratio <= span ? Method::indices : Method::shuffles;
  if (count_ >= run_beside_shuffles) find_long_runs();
}

Rows::Rows(IndexSource indices, Index count)
    : span_(indices.limit), count_(count), indices_(indices) {}

Rows::Rows(std::vector<Index> indices, Index span)
    : span_(span), count_(std::ssize(indices)), own_indices_(std::move(indices)) {
  const auto* const data = reinterpret_cast<const std::byte*>(own_indices_.data());
  indices_ = {{data, sizeof(Index)}, sizeof(Index), span};
}

Rows::Rows(const Allocator& allocator, std::vector<RowRun> runs, Index span)
    : allocator_(allocator), span_(span), runs_(std::move(runs)) {
  for (const RowRun& run : runs_) count_ += run.end - run.begin;
  if (count_ >= run_beside_indices * std::ssize(runs_)) method_ = Method::runs;
}

/// A run begins or ends wherever an entry differs from the one before. The search stops as soon as
/// there are too many such edges.
void Rows::find_long_runs() {
  constexpr Index block = 4096;
  const auto is_set = [&](Index i) {
    return (bitmap_[i / 8] >> i % 8 & std::byte{1}) != std::byte{};
  };
  const Index most_edges = 2 * count_ / run_beside_shuffles;
  std::vector<Index> edges;
  for (Index first = 0; first < span_ - 1; first += block) {
    const Index n = std::min(block, span_ - 1 - first);
    const MaskSource entries = from_entry(mask(), first);
    std::array<std::byte, block / 8> changes{};
    kernels().mask_xor(entries, {entries.data, entries.form, 1, false}, n, {changes.data(), true});
    const MaskSource changed{changes.data(), entries.form, 0, false};
    const Index found = kernels().count(changed, n);
    const Index before = std::ssize(edges);
    if (before + found > most_edges) return;
    if (found == 0) continue;
    edges.resize(before + found);
    kernels().nonzero_i64(changed, first + 1, n, reinterpret_cast<std::byte*>(&edges[before]),
                          found);
  }
  if (is_set(0)) edges.insert(edges.begin(), 0);
  if (is_set(span_ - 1)) edges.push_back(span_);
  for (std::size_t k = 0; k < edges.size(); k += 2) runs_.push_back({edges[k], edges[k + 1]});
  method_ = Method::runs;
}

/// Memory gives lines several times faster in order. So a buffer that fits the second-level cache
/// is read whole if indices will touch most of it, unless they seem to be in order themselves.
void Rows::warm_cache(const std::byte* buffer, Index bytes) const {
  constexpr Index smallest = 4 << 10;
  constexpr Index largest = 512 << 10;
  if (has_mask() || method_ != Method::indices || bytes < smallest || bytes > largest) return;
  if (count_ * 2 * cache_line < bytes) return;
  constexpr Index samples = 8;
  const IndexSource listed = indices();
  const auto sample = [&](Index k) { return index_at(listed, k * (count_ - 1) / samples); };
  Index rises = 0;
  while (rises < samples && sample(rises) <= sample(rises + 1)) ++rises;
  if (rises == samples) return;
  kernels().count({buffer, MaskSource::Form::bytes, 0, false}, bytes);
}

IndexSource Rows::indices() const {
  const std::lock_guard lock(listing_);
  if (indices_.size != 0) return indices_;
  const Index size = span_ <= Index{1} << 32 ? 4 : 8;
  const Index room = count_ + 64;
  listed_ = Buffer(allocator_, room, size);
  std::byte* to = listed_.data();
  if (!has_mask()) {
    for (const RowRun& run : runs_) {
      for (Index row = run.begin; row < run.end; ++row, to += size) write_integer(to, size, row);
    }
  } else if (count_ > 0) {
    (size == 4 ? kernels().nonzero_u32 : kernels().nonzero_i64)(mask(), 0, span_, to, room);
  }
  return indices_ = {{listed_.data(), size}, size, span_};
}

}  // namespace lanewise::detail
