#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "array.hpp"
#include "bitmap.hpp"
#include "convert.hpp"
#include "torch.hpp"
#include "wording.hpp"

namespace lanewise::python {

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
  View data(Argument argument);
  /// An array or a scalar. Read an array first if there is one: a scalar may need its dtype.
  Input input(Argument argument);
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
    std::optional<WithoutGil> unlocked;
    if (bytes_ >= release_gil_bytes) unlocked.emplace();
    work();
    unlocked.reset();
    for (const nb::handle tensor : written_tensors_) torch::mark_written(tensor);
  }

  /// Runs `work`, which fills `result`, and returns the object for Python.
  template <class Target, class Work>
  nb::object run(const Output<Target>& result, Work work) const {
    run(work);
    return result.object;
  }

  /// Has errors say `python` for the argument that the library calls `library`.
  void rename(const char* library, const char* python) noexcept {
    wording_.library_name = library;
    wording_.python_name = python;
  }
  /// Raises `fault` as a `TypeError` or a `ValueError` of `function`, in Python's names.
  [[noreturn]] void raise(const char* function, const detail::Fault& fault) const;

 private:
  // Smaller calls take a few microseconds, and waiting to get the GIL back can take far longer.
  static constexpr double release_gil_bytes = 128 << 10;

  Array borrow(Argument argument);
  Array borrow_writable(Argument argument);
  Array borrow_small(Argument argument, nb::handle list_dtype,
                     const char* needed = "an array or a list");
  Argument converted(Argument argument, nb::handle dtype = {});
  void share_dtype(Argument argument, const Array& array);
  nb::handle keep(nb::object temporary);

  PythonWording wording_;
  std::optional<Element> element_;
  std::optional<bool> returns_tensors_;
  const char* opaque_name_ = nullptr;
  std::optional<Element> opaque_element_;
  double bytes_ = 0;
  std::vector<nb::object> temporaries_;
  std::vector<nb::handle> written_tensors_;
};

}  // namespace lanewise::python
