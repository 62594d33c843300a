#pragma once

// What the calls that compress and expand share: a "spread" array that a mask covers, and a
// "packed" one that holds only what the mask selects.

#include "base/check.hpp"
#include "walk/folded.hpp"

namespace lanewise::detail {

/// Returns whether the call is in place.
[[gnu::always_inline]] inline bool check_packed_output(const Check& check, const Arg& x,
                                                       const Arg& out) {
  check.same_type(out, x);
  check.writable(out);
  if (!Check::overlap(out.array, x.array)) return false;
  if (!x->contiguous || !out->contiguous || x->data != out->data ||
      x->first_bit != out->first_bit) {
    check.fail_overlap(out, x, ", or both to be contiguous from one address");
  }
  return true;
}

[[noreturn]] void fail_short(const Check& check, const Arg& out, int axis, Index needed);

/// A mask that covers the axes of `spread` from `axis` on. In `packed` these are one axis.
class AxisSelection {
 public:
  /// Checks all three shapes, but not the extent of that one axis.
  AxisSelection(const Check& check, const Arg& spread, const Arg& mask, const Arg& packed,
                int axis);

  int axis() const { return axis_; }
  const Geometry& entries() const { return mask_; }
  /// The mask, repeated along the axes that it does not cover.
  FoldedArray mask() const {
    return {mask_, spread_.shape, broadcast_strides(mask_, spread_.shape, axis_)};
  }

 private:
  const Geometry& spread_;
  const Geometry& mask_;
  int axis_;
};

}  // namespace lanewise::detail
