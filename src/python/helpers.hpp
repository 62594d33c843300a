#pragma once

#include <string>

#include "python/array.hpp"

namespace lanewise::python {

/// Returns `work()`, and turns Python's complaints about a value into refusals.
template <class Work>
auto refusing(Work work) try {
  return work();
} catch (const nb::python_error& error) {
  const std::string reason = nb::str(error.value()).c_str();
  if (error.matches(PyExc_TypeError)) refuse(unnamed, {reason}, {}, Error::Kind::dtype);
  if (error.matches(PyExc_ValueError) || error.matches(PyExc_OverflowError)) {
    refuse(unnamed, {reason});
  }
  throw;
}

/// One of the package's private modules. They hold the rules for rare arguments, which read better
/// in Python, and a call on plain arrays and numbers never enters them.
class Helper {
 public:
  void load(const char* name) { module_ = nb::module_::import_(name).release(); }

  template <class... Args>
  [[gnu::cold, gnu::noinline]] nb::object operator()(const char* function, Args... args) const {
    return refusing([&] { return module_.attr(function)(args...); });
  }

 private:
  nb::handle module_;
};

namespace helpers {

inline Helper arrays, scalars, tensors;

inline void load() {
  arrays.load("lanewise._arrays");
  scalars.load("lanewise._scalars");
  tensors.load("lanewise._tensors");
}

}  // namespace helpers
}  // namespace lanewise::python
