#pragma once

// Argument checks. A message reads "call: argument has what it got, but needs what it needed".

#include "base/access.hpp"
#include "base/fault.hpp"
#include "base/integers.hpp"
#include "lanewise/runtime.hpp"

namespace lanewise::detail {

constexpr bool is_float_dtype(DType dtype) { return dtype >= DType::f16 && dtype <= DType::f64; }

/// A view or a mask under its name.
struct Arg {
  Arg(Name called, const auto& view_or_mask)
      : name(called), array(Access::geometry(view_or_mask)) {}

  const Geometry* operator->() const { return &array; }

  Name name;
  const Geometry& array;
};

/// The checks of one call. Each returns, or throws `Error`. Most are inlined, since passing one
/// takes a comparison or two, which is less than a function call.
class Check {
 public:
  explicit Check(const char* call) : call_(call) {}

  Check(const char* call, const Execution& execution) : call_(call) {
    if (execution.max_threads >= 0) return;
    fail_value("max_threads", execution.max_threads, {"to be positive, or 0 for no cap"});
  }

  /// For a fault that is not one argument's.
  [[noreturn, gnu::cold]] void fail(Parts sentence) const;
  [[noreturn, gnu::cold]] void fail(Name argument, Parts got, Parts needed = {}) const;
  [[noreturn, gnu::cold]] void fail_value(Name argument, Part value, Parts needed) const;
  [[noreturn, gnu::cold]] void fail_dtype(const Arg& arg, Parts needed) const;
  [[noreturn, gnu::cold]] void fail_shape(const Arg& arg, Parts needed) const;

  [[gnu::always_inline]] void same_type(const Arg& arg, const Arg& model) const {
    if (arg->type != model->type) fail_other_type(arg, model);
  }

  [[gnu::always_inline]] void numeric(const Arg& arg) const {
    if (arg->type.dtype() >= DType::opaque) fail_dtype(arg, {"a bool, integer or float dtype"});
  }

  /// For the calls that only compare elements.
  [[gnu::always_inline]] void ordered(const Arg& arg) const {
    if (arg->type.dtype() == DType::opaque)
      fail_dtype(arg, {"a bool, integer, float or time dtype"});
  }

  [[gnu::always_inline]] void floating(const Arg& arg) const {
    using enum DType;
    if (!is_float_dtype(arg->type.dtype()))
      fail_dtype(arg, {f16, ", ", bf16, ", ", f32, " or ", f64});
  }

  /// For lengths, positions, labels and winners.
  [[gnu::always_inline]] void integer(const Arg& arg) const {
    if (!is_integer_dtype(arg->type.dtype())) fail_dtype(arg, {"an integer dtype"});
  }

  [[gnu::always_inline]] void either_type(const Arg& arg, DType one, DType other) const {
    if (arg->type.dtype() != one && arg->type.dtype() != other)
      fail_dtype(arg, {ElementType(one), " or ", ElementType(other)});
  }

  [[gnu::always_inline]] void rank_1(const Arg& arg) const {
    if (arg->shape.size() != 1) fail_shape(arg, {"to be 1-D"});
  }

  [[gnu::always_inline]] void same_shape(const Arg& arg, const Arg& model) const {
    if (arg->shape != model->shape) fail_other_shape(arg, model);
  }

  /// `option`, if there is one, is the option that lets `arg` select along an axis instead.
  [[gnu::always_inline]] void broadcasts(const Arg& arg, const Arg& to,
                                         const char* option = nullptr) const {
    if (arg->shape != to->shape) broadcasts_unequal(arg, to, option);
  }

  void in_range(Name name, Index value, Index low, Index high) const {
    if (value < low || value > high) fail_value(name, value, {"to be from ", low, " to ", high});
  }

  /// Refuses a value that is no enumerator from 0 to `last`, as a cast or a C caller can make.
  template <class Enum>
  void known(Name name, Enum value, Enum last) const {
    if (static_cast<unsigned>(value) <= static_cast<unsigned>(last)) return;
    fail_value(name, static_cast<int>(value), {"to be from ", Enum{}, " to ", last});
  }

  /// Returns the axis counted from the front.
  [[gnu::always_inline]] int axis(Name name, Index axis, int rank) const {
    if (axis < -rank || axis >= rank) fail_axis(name, axis, rank);
    return static_cast<int>(axis < 0 ? axis + rank : axis);
  }

  /// Returns the axes as a set: bit i stands for axis i, counted from the front.
  unsigned distinct_axes(const Axes& axes, int rank) const;

  /// No two elements of an output may share memory.
  [[gnu::always_inline]] void writable(const Arg& out) const {
    if (!out->contiguous) writable_strided(out);
  }

  [[gnu::always_inline]] void apart(const Arg& out, const Arg& other) const {
    if (overlap(out.array, other.array)) fail_overlap(out, other, "");
  }

  /// Refuses any overlap but that of the very same view, and returns whether it is that.
  [[gnu::always_inline]] bool apart_or_same(const Arg& out, const Arg& input) const {
    if (!overlap(out.array, input.array)) return false;
    if (!same_view(out.array, input.array)) fail_overlap(out, input, ", or the very same view");
    return true;
  }

  /// Checks an input of an element-wise call against its output. Returns whether `out` is that
  /// input.
  [[gnu::always_inline]] bool feeds(const Arg& input, const Arg& out) const {
    broadcasts(input, out);
    return apart_or_same(out, input);
  }

  /// Checks an output that gets the elements of `input`. Returns whether the call is in place.
  [[gnu::always_inline]] bool output_for(const Arg& out, const Arg& input) const {
    same_type(out, input);
    writable(out);
    return feeds(input, out);
  }

  /// Whether the address ranges that the two arrays span, counted in bits, intersect.
  [[gnu::always_inline]] static bool overlap(const Geometry& a, const Geometry& b) {
    return (b.range_begin - a.range_begin < a.range_length && b.size != 0) ||
           (a.range_begin - b.range_begin < b.range_length && a.size != 0);
  }

  [[noreturn, gnu::cold]] void fail_overlap(const Arg& out, const Arg& other,
                                            const char* alternative) const;

 private:
  [[noreturn, gnu::cold]] void fail_other_type(const Arg& arg, const Arg& model) const;
  [[noreturn, gnu::cold]] void fail_other_shape(const Arg& arg, const Arg& model) const;
  [[noreturn, gnu::cold]] void fail_axis(Name name, Index axis, int rank) const;
  static bool same_view(const Geometry& a, const Geometry& b);
  void broadcasts_unequal(const Arg& arg, const Arg& to, const char* option) const;
  void writable_strided(const Arg& out) const;

  const char* call_;
};

}  // namespace lanewise::detail
