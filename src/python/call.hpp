#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "array.hpp"
#include "bitmap.hpp"
#include "convert.hpp"
#include "torch.hpp"

namespace lanewise::python {

/// An argument as Python passed it, and its name for error messages.
struct Argument {
  const char* name;
  nb::handle object;
};

/// An array or a scalar, and the shape that it adds to a broadcast.
struct Input {
  Operand operand;
  Shape shape;
};

/// Where the library is to write, and the object that Python then gets.
template <class Target>
struct Output {
  Target target;
  nb::object object;
};

/// Lets go of the GIL while it lives.
class WithoutGil {
 public:
  WithoutGil() noexcept : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* state_;
};

/// One call from Python: it borrows the arguments, makes the results and runs the library.
///
/// New results are the kind of array, and have the dtype, of the first `data` or `input` array.
/// Failing that, they are the kind of the first mask.
class Call {
 public:
  /// `result` is what the library's messages are to call `out`, if the caller passes none.
  explicit Call(const char* name, const char* result = "the result") noexcept
      : name_(name), result_name_(result) {}

  /// Returns `convert(argument.object)`, with the call and the argument named in its errors.
  template <class Convert>
  auto read(Argument argument, Convert convert) const try {
    return convert(argument.object);
  } catch (const Error& error) {
    fail(argument, error);
  }

  /// The same for an argument that may be None.
  template <class Value>
  std::optional<Value> read_optional(Argument argument, Value (*convert)(nb::handle)) const {
    if (argument.object.is_none()) return std::nullopt;
    return read(argument, convert);
  }

  /// The enumerator at the argument's position in `names`.
  template <class Enum>
  Enum choice(Argument argument, std::span<const std::string_view> names) const {
    return read(argument, [&](nb::handle object) { return Enum(to_index(object, names)); });
  }

  View data(Argument argument);
  /// NumPy converts a scalar to an opaque dtype, so read the array that settles one first.
  Input input(Argument argument);
  /// A number, or an array of rank 0.
  Scalar scalar(Argument argument) const;
  /// An array or a list.
  View floats(Argument argument);
  /// An array or a list, such as lengths or labels.
  View integers(Argument argument);
  /// The same, or a single integer.
  Operand integer_operand(Argument argument);
  /// As `integers`, but a list becomes int32.
  View narrow_integers(Argument argument);
  /// An array, a list or `Bits`.
  Mask mask(Argument argument);
  Bits bits(Argument argument);
  MutableView writable(Argument argument);
  MutableBits writable_bits(Argument argument);

  /// One of the above, for an argument that may be None.
  template <class Value>
  std::optional<Value> optional(Value (Call::*convert)(Argument), Argument argument) {
    if (argument.object.is_none()) return std::nullopt;
    return (this->*convert)(argument);
  }

  /// The dtype of the data, once an array has settled it.
  const Element& element() const { return element_.value(); }
  bool has_element() const noexcept { return element_.has_value(); }
  /// For a call on `scalars` alone: takes the dtype of `out`, or else NumPy's choice for them.
  void settle_element(const nb::tuple& scalars, nb::handle out);

  // Each of these is `out`, or a new result of `shape` if that is None.
  Output<MutableView> output(Argument out, const Shape& shape, const Element& element);
  Output<MutableView> output(Argument out, const Shape& shape);
  Output<MutableBits> bits_output(Argument out, const Shape& shape);
  Output<MutableMask> mask_output(Argument out, const Shape& shape, bool packed);

  /// A view of the memory for a new result.
  MutableView target_at(void* data, const Shape& shape, const Element& element);
  /// A new NumPy array of `element`, as the kind of array that the call returns.
  nb::object as_result(nb::object array, const Element& element) const;

  /// Runs `work`, which may touch no Python object: on large arguments it does not hold the GIL.
  template <class Work>
  void run(Work work) const {
    try {
      std::optional<WithoutGil> unlocked;
      if (bytes_ >= release_gil_bytes) unlocked.emplace();
      work();
    } catch (const Error& error) {
      fail_in_python_terms(error);
    }
    for (const nb::handle tensor : written_tensors_) torch::mark_written(tensor);
  }

  [[noreturn]] void reject_value(Argument argument, const std::string& message) const;
  [[noreturn]] void reject_type(Argument argument, const std::string& needed) const;

 private:
  // A few microseconds of work. Taking the GIL back can cost far more than a smaller call.
  static constexpr double release_gil_bytes = 128 << 10;

  Array borrow(Argument argument);
  Array borrow_writable(Argument argument);
  Argument buffer_of(Argument bits) const;
  Array borrow_small(Argument argument, nb::handle list_dtype,
                     const char* needed = "an array or a list");
  Argument converted(Argument argument, nb::handle dtype = {});
  MutableBits locate(Argument bits, const Array& memory) const;
  void share_dtype(Argument argument, const Array& array);
  nb::handle keep(nb::object temporary);
  [[noreturn]] void fail(Argument argument, const Error& error) const;
  [[noreturn]] void fail_in_python_terms(const Error& error) const;

  const char* name_;
  const char* result_name_;
  bool has_out_ = false;
  std::optional<Element> element_;
  std::optional<bool> returns_tensors_;
  const char* opaque_name_ = nullptr;
  std::optional<Element> opaque_element_;
  double bytes_ = 0;
  std::vector<nb::object> temporaries_;
  std::vector<nb::handle> written_tensors_;
};

}  // namespace lanewise::python
