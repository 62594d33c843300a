#pragma once

// How the losses reach their arrays. A floating-point sum depends on where it is split, so their
// steps cannot follow the layouts, as those of `walk` do. They take blocks whose boundaries depend
// on the shape alone, and ask for each by its position. A block is used where it lies if it is one
// run of the right dtype, and otherwise passes through a buffer, or tile, that the caller holds.

#include <cmath>
#include <optional>

#include "walk/readers.hpp"
#include "walk/writers.hpp"

namespace lanewise::detail {

inline constexpr Index block_bytes = 8192;
/// In elements of f32, the narrowest type that a loss computes in.
inline constexpr Index max_block_length = block_bytes / 4;

template <Index Bytes = block_bytes>
struct alignas(cache_line) Tile : std::array<std::byte, Bytes> {};

/// An element of a float dtype.
double read_float(const std::byte* element, DType dtype);

/// Between two float dtypes. Where neither is f32, `n` is at most `block_bytes / 8`.
void convert_floats(const std::byte* from, DType from_type, Index n, std::byte* to, DType to_type);

/// An array in row-major order, whose elements are handed over in the dtype `seen_as`.
class RandomAccessArray {
 public:
  RandomAccessArray(const Geometry& array, DType seen_as)
      : array_(array), stored_(array.type.dtype()), seen_as_(seen_as) {}

  /// The array broadcast to `shape`, with its axes from `first_axis` on.
  RandomAccessArray(const Geometry& array, DType seen_as, const Shape& shape, int first_axis)
      : array_(array, shape, broadcast_strides(array, shape, first_axis)),
        stored_(array.type.dtype()),
        seen_as_(seen_as) {}

  /// One element, as it is stored.
  std::byte* element(Index position) const {
    if (array_.runs.rank == 1) return array_.data + position * array_.stride();
    return array_.data + Cursor<1>(array_.runs, position).offsets()[0];
  }

  double as_double(Index position) const { return read_float(element(position), stored_); }

  /// Whether these elements need no tile.
  bool is_direct(Index position, Index n) const {
    return stored_ == seen_as_ && is_run(position, n);
  }

  const std::byte* read(Index position, Index n, std::byte* tile) const {
    if (is_direct(position, n)) return element(position);
    fill_tile(position, n, tile);
    return tile;
  }

  /// Where to write a block, which `close` then puts in its place.
  std::byte* open(Index position, Index n, std::byte* tile) const {
    return is_direct(position, n) ? element(position) : tile;
  }

  void close(Index position, Index n, const std::byte* block) const {
    if (!is_direct(position, n)) write(position, n, block);
  }

  void write(Index position, Index n, const std::byte* tile) const;

  /// Any number of elements.
  void write_zeros(Index position, Index n) const;

  DType stored() const { return stored_; }
  DType seen_as() const { return seen_as_; }

 private:
  bool is_run(Index position, Index n) const {
    const Index run = array_.runs.inner().extent;
    return array_.stride() == array_.size && (array_.runs.rank == 1 || position % run + n <= run);
  }

  void fill_tile(Index position, Index n, std::byte* tile) const;

  FoldedArray array_;
  DType stored_;
  DType seen_as_;
};

/// An array that may be absent, in which case its blocks are null.
class OptionalArray {
 public:
  OptionalArray(const Geometry* array, DType seen_as) {
    if (array != nullptr) array_.emplace(*array, seen_as);
  }

  OptionalArray(const Geometry* array, DType seen_as, const Shape& shape, int first_axis) {
    if (array != nullptr) array_.emplace(*array, seen_as, shape, first_axis);
  }

  explicit operator bool() const { return array_.has_value(); }
  const RandomAccessArray* operator->() const { return &*array_; }

  const std::byte* read(Index position, Index n, std::byte* tile) const {
    return array_ ? array_->read(position, n, tile) : nullptr;
  }

  std::byte* open(Index position, Index n, std::byte* tile) const {
    return array_ ? array_->open(position, n, tile) : nullptr;
  }

  void close(Index position, Index n, const std::byte* block) const {
    if (array_) array_->close(position, n, block);
  }

  void write_zeros(Index position, Index n) const {
    if (array_) array_->write_zeros(position, n);
  }

 private:
  std::optional<RandomAccessArray> array_;
};

/// A mask that broadcasts to `shape` from axis 0. A null one is all set.
class RandomAccessMask {
 public:
  RandomAccessMask(const Geometry* mask, const Shape& shape) {
    if (mask != nullptr) array_.emplace(*mask, shape, broadcast_strides(*mask, shape, 0));
  }

  static constexpr MaskSource all_set{nullptr, MaskSource::Form::all_clear, 0, /*inverted=*/true};

  /// The tile has a byte for each entry.
  MaskSource read(Index position, Index n, std::byte* tile) const {
    return array_ ? read_entries(position, n, tile) : all_set;
  }

  /// How many consecutive elements share each entry.
  Index elements_per_entry() const { return array_ ? array_->run_of_stride(0) : 1; }

  bool is_set(Index position) const {
    return array_->is_set(Cursor<1>(array_->runs, position).offsets()[0]);
  }

 private:
  MaskSource read_entries(Index position, Index n, std::byte* tile) const;

  std::optional<FoldedArray> array_;
};

/// A sum that keeps what each addition rounds away, and so loses nothing of note at any length.
class Sum {
 public:
  void operator+=(double term) {
    const double next = total_ + term;
    const double taken = next - total_;
    lost_ += (total_ - (next - taken)) + (term - taken);
    total_ = next;
  }

  double value() const { return std::isfinite(total_) ? total_ + lost_ : total_; }

 private:
  double total_ = 0;
  double lost_ = 0;
};

/// The sum of what `term(position, count)` returns for each block.
double sum_blocks(Index begin, Index end, Index length, auto term) {
  Sum sum;
  for_each_block(begin, end, length, [&](Index at, Index count) { sum += term(at, count); });
  return sum.value();
}

/// Adds up `sum_range(begin, end)` over pieces of `n` items, on threads if `bytes` of work pay for
/// them. The pieces are multiples of `grain`, and depend on nothing else but `n`.
double sum_pieces(const Execution& execution, Index n, Index grain, Index bytes, auto sum_range) {
  if (n <= grain) return n > 0 ? sum_range(Index{0}, n) : 0;
  const auto divide_up = [](Index a, Index b) { return (a - 1) / b + 1; };
  const Index length = divide_up(divide_up(n, grain), Chunks::max_count) * grain;
  const Index pieces = divide_up(n, length);
  std::array<double, Chunks::max_count> sums;
  Chunks(execution, pieces, bytes).run([&](Index first, Index last) {
    for (Index i = first; i < last; ++i) {
      sums[i] = sum_range(i * length, i * length + std::min(length, n - i * length));
    }
  });
  return sum_blocks(0, pieces, 1, [&](Index i, Index /*count*/) { return sums[i]; });
}

}  // namespace lanewise::detail
