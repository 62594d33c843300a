#include "walk/plan.hpp"

#include <cstdlib>
#include <numeric>
#include <span>

namespace lanewise::detail {

Plan::Plan(const Geometry& domain, Order order)
    : n(domain.size),
      domain_(domain),
      keeps_order_(order == Order::row_major),
      is_permuted_(!keeps_order_ && !domain.contiguous) {
  if (is_permuted_) axis_order_ = widest_stride_first(domain.strides);
}

Plan::Plan(const Plan& whole, Index panel) : Plan(whole.domain_, Order::row_major) {
  const Index width = whole.width_;
  const Index first = panel * whole.panel_width_;
  const Index columns = std::min(whole.panel_width_, width - first);
  n = whole.n / width * columns;
  for (; operand_count_ < whole.operand_count_; ++operand_count_) {
    FoldedArray& array = arrays_[operand_count_] = whole.arrays_[operand_count_];
    auto& [rank, axes] = array.runs;
    if (array.is_one_repeated()) continue;
    if (axes[0].extent > width) {
      std::copy_backward(axes.begin() + 1, axes.begin() + rank, axes.begin() + rank + 1);
      axes[1] = {axes[0].extent / width, {width * array.stride()}};
      ++rank;
    }
    axes[0].extent = columns;
    const Index skipped = array.first_bit + first * array.stride();
    array.data += array.packed ? skipped >> 3 : skipped;
    array.first_bit = array.packed ? skipped & 7 : 0;
    array.tiled = true;
  }
}

int Plan::add(const Geometry& array, Role role, int first_axis) {
  const bool is_compacted = role == Role::compacted_input || role == Role::compacted_output;
  if (is_compacted || (array.contiguous && array.size == n && !is_permuted_)) {
    arrays_[operand_count_] = FoldedArray(array);
  } else {
    const Shape& shape = domain_.shape;
    if (first_axis < 0) first_axis = shape.size() - array.shape.size();
    const Strides strides = broadcast_strides(array, shape, first_axis);
    arrays_[operand_count_] = is_permuted_ ? FoldedArray(array, permuted(shape, axis_order_),
                                                         permuted(strides, axis_order_))
                                           : FoldedArray(array, shape, strides);
  }
  // How much a mask keeps is not known yet.
  const Index bytes = bytes_of(array) / (array.size > n && n > 0 ? array.size / n : 1);
  traffic.bytes += role == Role::compacted_output ? bytes / 2 : bytes;
  roles_[operand_count_] = role;
  return operand_count_++;
}

int Plan::add_repeated(const std::byte* element, Index size) {
  arrays_[operand_count_] = FoldedArray(element, size, n, 0);
  roles_[operand_count_] = Role::input;
  return operand_count_++;
}

void Plan::add_position(Traffic extra) {
  traffic = {traffic.bytes + extra.bytes, extra.in_place};
  keeps_order_ = true;
}

void Plan::finish(ScalarRows& scalar_rows) {
  if (n == 0) return;
  for (int i = 0; i < operand_count_; ++i) {
    if (roles_[i] == Role::row_mask) merge_rows(arrays_[i], scalar_rows);
    if (roles_[i] != Role::output && roles_[i] != Role::compacted_output) continue;
    for (int k = 0; k < operand_count_; ++k) {
      // The checks let no input overlap an output, unless both start at one place.
      traffic.in_place |= k != i && arrays_[k].data == arrays_[i].data &&
                          arrays_[k].first_bit == arrays_[i].first_bit;
    }
  }
  if (!keeps_order_) choose_panels();
}

/// Where the mask repeats over short rows that every array holds contiguously, such as the channels
/// of a pixel, makes each row one element.
void Plan::merge_rows(FoldedArray& mask, ScalarRows& scalar_rows) {
  const auto is_scalar = [&](int i) {
    return roles_[i] == Role::input && arrays_[i].is_one_repeated();
  };
  Index length = mask.run_of_stride(0);
  Index size = 0;
  for (int i = 0; i < operand_count_ && length > 1; ++i) {
    if (&arrays_[i] == &mask || is_scalar(i)) continue;
    size = arrays_[i].size;
    length = std::gcd(length, arrays_[i].run_of_stride(size));
  }
  // A long row is a run of its own, which the kernels skip or copy whole.
  if (length == 1 || length * size > max_tiled_size) return;

  for (int i = 0, scalars = 0; i < operand_count_; ++i) {
    FoldedArray& array = arrays_[i];
    if (is_scalar(i)) {
      std::byte* const copies = scalar_rows[scalars++].data();
      kernels().copy({copies, size, 0}, {array.data, 0, 0}, {1, length, size});
      array.data = copies;
    }
    array.runs.group(length);
    if (&array != &mask) array.size *= length;
  }
  n /= length;
  row_length = length;
}

void Plan::choose_panels() {
  // With shorter rows than this, a tile holds enough of them as it is.
  constexpr Index wide = 256;
  const std::span arrays(arrays_.data(), operand_count_);
  const auto transposed = std::ranges::find_if(arrays, [](const FoldedArray& array) {
    const auto& [rank, axes] = array.runs;
    return rank > 1 && !array.packed && array.size < cache_line && axes[0].extent > wide &&
           std::abs(array.stride()) > array.size && std::abs(axes[1].strides[0]) == array.size;
  });
  if (transposed == arrays.end()) return;

  width_ = transposed->runs.inner().extent;
  Index tile_length = tile_bytes;
  for (int i = 0; i < operand_count_; ++i) {
    const Runs<1>& runs = arrays_[i].runs;
    // Panels of bits would share bytes.
    const bool writes_bits = roles_[i] == Role::output && arrays_[i].packed;
    if (writes_bits || runs.inner().extent % width_ != 0 || runs.rank == max_rank) return;
    tile_length = std::min(tile_length, tile_bytes / arrays_[i].size);
  }
  panel_width_ = std::max<Index>(tile_length / transposed->runs.axes[1].extent / 64, 1) * 64;
}

Streaming Plan::streaming(int operand, Streaming wanted) const {
  // Streaming a few bits would save less than its short steps cost.
  const FoldedArray& out = arrays_[operand];
  if (!traffic.streams() || (out.packed && 8 * out.bytes() < traffic.bytes)) return Streaming::none;
  // A kernel can stream only from the start of a cache line, which a step of any length would lose.
  const bool has_short_runs = std::any_of(
      arrays_.begin(), arrays_.begin() + operand_count_,
      [](const auto& array) { return !array.is_contiguous() && !array.is_one_repeated(); });
  return has_short_runs ? Streaming::by_tile : wanted;
}

Seams Plan::seams() const {
  for (int i = 0; i < operand_count_; ++i) {
    const FoldedArray& out = arrays_[i];
    // In place, a chunk would write over what an earlier one has yet to read.
    if (roles_[i] == Role::compacted_output &&
        (traffic.in_place || (out.packed && !out.is_contiguous()))) {
      return {.grain = 0};
    }
    if (roles_[i] != Role::output || !out.packed) continue;
    // No two chunks may write bits of one byte.
    if (out.is_contiguous()) return {.grain = 8, .phase = out.first_bit};
    bool bytes_are_whole =
        out.stride() == 1 && out.first_bit == 0 && out.runs.inner().extent % 8 == 0;
    for (int axis = 1; axis < out.runs.rank; ++axis) {
      bytes_are_whole = bytes_are_whole && out.runs.axes[axis].strides[0] % 8 == 0;
    }
    return {.grain = bytes_are_whole ? 8 : 0};
  }
  return {};
}

}  // namespace lanewise::detail
