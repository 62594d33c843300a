#pragma once

// These calls work on one row at a time: the last axis of their input. Threads share whole rows
// out, and a row is read in blocks that depend on its shape alone, so the thread count changes no
// bit.

#include <limits>

#include "ops/losses/loss_call.hpp"
#include "ops/sequence_masks/bounds.hpp"
#include "walk/fixed_blocks.hpp"

namespace lanewise::detail {

inline constexpr double minus_infinity = -std::numeric_limits<double>::infinity();

/// An array as [..., columns].
struct RowLayout {
  /// Refuses rank 0.
  RowLayout(const Check& check, const Arg& array);

  /// Checks an output that has an element for each row.
  void check_one_each(const Check& check, const Arg& out) const;

  Shape shape;  // without the last axis
  Index count = 1;
  Index columns;
};

/// Positions are written as i64.
void check_positions_dtype(const Check& check, const Arg& out);

inline void write_position(std::byte* element, Index position) {
  std::memcpy(element, &position, sizeof position);
}

/// The option `mask`, which broadcasts to `x` as in NumPy.
class EntryMask {
 public:
  EntryMask(const Check& check, const std::optional<Mask>& mask, const Arg& x,
            std::initializer_list<const Arg*> outputs, const Execution& execution);

  explicit operator bool() const { return is_given_; }

  /// The tile has a byte for each entry.
  MaskSource read(Index position, Index n, std::byte* tile) const {
    return entries_.read(position, n, tile);
  }

 private:
  bool is_given_;
  RandomAccessMask entries_;
};

/// One value of a float dtype, as the kernels take it.
class RepeatedFloat {
 public:
  /// Only for numbers that f32 holds.
  RepeatedFloat(float value, DType dtype);

  /// Copies `x` to `out`, which may be `x`, with this value for the entries that `mask` leaves out.
  void replace_hidden(MaskSource mask, const std::byte* x, Index n, std::byte* out) const {
    kernels().where[size_](mask, {x, size_}, {copies_.data(), 0}, n, {out, size_}, size_);
  }

  void fill(Sink out, Index n) const;

 private:
  Index size_;
  bool is_zero_;
  Repeats copies_;
};

/// An output of floats, whose rows are written in blocks of the real type.
class RowOutput : public RandomAccessArray {
 public:
  RowOutput(const Geometry& out, DType seen_as)
      : RandomAccessArray(out, seen_as), stride_(out.strides[out.shape.size() - 1]) {}

  /// Any number of elements of one row. `value` has the dtype that is stored.
  void fill(Index position, Index n, const RepeatedFloat& value) const {
    if (n > 0) value.fill({element(position), stride_}, n);
  }

 private:
  Index stride_;
};

}  // namespace lanewise::detail
