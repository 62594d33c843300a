#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "python/array.hpp"

// Matches the arguments of a call to the parameters of a function. nanobind's own matching takes
// longer, and answers a mistake with a dump of the signature.
namespace lanewise::python {

/// `"x"_a`, or `"axis"_a = 0` with a default.
struct Parameter {
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): it reads as Python does
  Parameter operator=(const auto& value) const { return {name, nb::cast(value)}; }

  const char* name;
  nb::object default_value{};
};

inline Parameter operator""_a(const char* name, std::size_t /*length*/) { return {name}; }

class Signature {
 public:
  /// `parts` are the parameters, `nb::kw_only()` before those that need a keyword, and a docstring.
  explicit Signature(const char* name, const auto&... parts) : name_(name) { (add(parts), ...); }

  const char* name() const noexcept { return name_; }
  /// "(x, axes=None, *, out=None)"
  std::string text() const;
  const std::string& doc() const noexcept { return doc_; }

  /// Gives each parameter its value from a vectorcall, or raises a `TypeError`.
  void match(PyObject* const* args, std::size_t count, PyObject* keywords,
             std::span<nb::handle> values) const;

 private:
  struct Slot {
    nb::handle name, default_value;
  };

  void add(const Parameter& parameter);
  void add(nb::kw_only /*mark*/) { takes_positions_ = false; }
  void add(const char* doc) { doc_ = doc; }

  std::size_t position_of(nb::handle keyword) const;
  std::string names_from(std::size_t first) const;
  [[noreturn, gnu::cold]] void fail(const std::string& reason) const;

  const char* name_;
  std::string doc_;
  std::vector<Slot> slots_;
  std::size_t positional_ = 0;
  bool takes_positions_ = true;
};

/// A function for Python's vectorcall protocol. It returns a new reference, or throws.
struct Function {
  using Invoke = PyObject*(const Function& self, PyObject* const* args, std::size_t count,
                           PyObject* keywords);

  Signature signature;
  Invoke* invoke;
  /// For `invoke`, which knows its real type.
  void (*body)();
};

/// Adds it to the module as a built-in function, which is never freed.
void add_function(nb::module_& module, Function function);

}  // namespace lanewise::python
