#pragma once

// Argument checks. A message reads "call: argument has what it got, but needs what it needed".

#include <initializer_list>
#include <string>

#include "base/access.hpp"
#include "base/index.hpp"
#include "lanewise/error.hpp"
#include "lanewise/runtime.hpp"

namespace lanewise::detail {

/// An argument's name, with its index if it is one of a list.
struct Name {
  Name(const char* name, Index position = -1) : text(name), index(position) {}

  const char* text;
  Index index;
};

/// A view or a mask under its name.
struct Arg {
  Arg(Name called, const auto& view_or_mask)
      : name(called), array(Access::geometry(view_or_mask)) {}

  const Geometry* operator->() const { return &array; }

  Name name;
  const Geometry& array;
};

std::string to_string(Name name);
std::string to_string(const Scalar& scalar);

/// A part of a message. It becomes text only when the message does.
class Part {
 public:
  Part(const char* text)
      : value_(text),
        print_([](const void* p) { return std::string(static_cast<const char*>(p)); }) {}

  template <class T>
  Part(const T& value) : value_(&value), print_(print<T>) {}

  std::string text() const { return print_(value_); }

 private:
  template <class T>
  static std::string print(const void* pointer) {
    const T& value = *static_cast<const T*>(pointer);
    if constexpr (std::is_arithmetic_v<T>) {
      return to_string(Scalar(value));
    } else if constexpr (std::is_convertible_v<T, std::string>) {
      return value;
    } else {
      return to_string(value);
    }
  }

  const void* value_;
  std::string (*print_)(const void*);
};

/// The checks of one call. Each returns, or throws `Error`. Passing one costs a compare or two, and
/// a call to it would cost more than that.
class Check {
 public:
  explicit Check(const char* call) : call_(call) {}

  Check(const char* call, const Execution& execution) : call_(call) {
    if (execution.max_threads >= 0) return;
    fail({"max_threads is ", execution.max_threads, ", but needs to be positive, or 0 for no cap"});
  }

  [[noreturn, gnu::cold]] void fail(std::initializer_list<Part> parts) const;
  [[noreturn, gnu::cold]] void fail_dtype(const Arg& arg, std::initializer_list<Part> needed) const;
  [[noreturn, gnu::cold]] void fail_shape(const Arg& arg, std::initializer_list<Part> needed) const;

  [[gnu::always_inline]] void same_type(const Arg& arg, const Arg& model) const {
    if (arg->type != model->type) fail_other_type(arg, model);
  }

  [[gnu::always_inline]] void numeric(const Arg& arg) const {
    if (arg->type.dtype() == DType::opaque) fail_dtype(arg, {"a bool, integer or float dtype"});
  }

  /// For lengths, offsets and labels.
  void i32_or_i64(const Arg& arg) const {
    if (arg->type != DType::i32 && arg->type != DType::i64) fail_dtype(arg, {"i32 or i64"});
  }

  [[gnu::always_inline]] void rank_1(const Arg& arg) const {
    if (arg->shape.size() != 1) fail_shape(arg, {"to be 1-D"});
  }

  [[gnu::always_inline]] void same_shape(const Arg& arg, const Arg& model) const {
    if (arg->shape != model->shape) fail_other_shape(arg, model);
  }

  [[gnu::always_inline]] void broadcasts(const Arg& arg, const Arg& to,
                                         const char* alternative = "") const {
    if (arg->shape != to->shape) broadcasts_unequal(arg, to, alternative);
  }

  /// Enumerators count from 0 to `last`. Other values come from casts and from C.
  template <class Enum>
  void known(Name name, Enum value, Enum last) const {
    if (static_cast<unsigned>(value) <= static_cast<unsigned>(last)) return;
    fail({name, " is ", static_cast<int>(value), ", but needs to be one of its named values"});
  }

  /// Returns the axis counted from the front.
  [[gnu::always_inline]] int axis(Name name, Index axis, int rank) const {
    if (axis < -rank || axis >= rank) fail_axis(name, axis, rank);
    return static_cast<int>(axis < 0 ? axis + rank : axis);
  }

  /// Returns a bit for each axis.
  unsigned distinct_axes(const Axes& axes, int rank) const;

  /// No two elements of an output may share memory.
  [[gnu::always_inline]] void writable(const Arg& out) const {
    if (!out->contiguous) writable_strided(out);
  }

  [[gnu::always_inline]] void apart(const Arg& out, const Arg& other) const {
    if (overlap(out.array, other.array)) fail_overlap(out, other, "");
  }

  /// Returns whether they are the very same view.
  [[gnu::always_inline]] bool apart_or_same(const Arg& out, const Arg& input) const {
    if (!overlap(out.array, input.array)) return false;
    if (!same_view(out.array, input.array)) fail_overlap(out, input, ", or the very same view");
    return true;
  }

  /// An input of an element-wise call. Returns whether the call is in place on it.
  [[gnu::always_inline]] bool feeds(const Arg& input, const Arg& out) const {
    broadcasts(input, out);
    return apart_or_same(out, input);
  }

  /// Whether the bounding ranges share a bit.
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
  void broadcasts_unequal(const Arg& arg, const Arg& to, const char* alternative) const;
  void writable_strided(const Arg& out) const;
  std::string message(std::initializer_list<Part> first, std::initializer_list<Part> rest) const;

  const char* call_;
};

}  // namespace lanewise::detail
