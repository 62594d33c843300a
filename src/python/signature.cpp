#include "python/signature.hpp"

#include <exception>
#include <new>
#include <utility>

namespace lanewise::python {
namespace {

struct Builtin {
  Function function;
  std::string doc;
  PyMethodDef definition{};
};

// A built-in gets its state through `self`. Where that is a module, Python still takes it for a
// plain function, and pickles it by name.
PyModuleDef state_holder = {.m_base = PyModuleDef_HEAD_INIT,
                            .m_name = "lanewise._core",
                            .m_doc = nullptr,
                            .m_size = sizeof(Builtin),
                            .m_methods = nullptr,
                            .m_slots = nullptr,
                            .m_traverse = nullptr,
                            .m_clear = nullptr,
                            .m_free = nullptr};

PyObject* enter(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords) try {
  const Function& function = static_cast<Builtin*>(PyModule_GetState(self))->function;
  return function.invoke(function, args, count, keywords);
} catch (nb::python_error& error) {
  error.restore();
  return nullptr;
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
} catch (const std::exception& error) {
  PyErr_SetString(PyExc_RuntimeError, error.what());
  return nullptr;
}

std::string text_of(nb::handle object) { return nb::str(object).c_str(); }

}  // namespace

// The references are never given back: static destructors run after the interpreter has gone.
void Signature::add(const Parameter& parameter) {
  slots_.push_back({checked(PyUnicode_InternFromString(parameter.name)).release(),
                    parameter.default_value.inc_ref()});
  if (takes_positions_) ++positional_;
}

std::string Signature::text() const {
  std::string result = "(";
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    result.append(i > 0 ? ", " : "").append(i == positional_ ? "*, " : "");
    result += text_of(slots_[i].name);
    if (slots_[i].default_value)
      result.append("=").append(text_of(nb::repr(slots_[i].default_value)));
  }
  return result + ")";
}

void Signature::match(PyObject* const* args, std::size_t count, PyObject* keywords,
                      std::span<nb::handle> values) const {
  if (count > positional_) {
    const std::string rest = names_from(positional_);
    fail("got " + std::to_string(count) + " positional arguments, takes at most " +
         std::to_string(positional_) + (rest.empty() ? "" : "; pass " + rest + " by keyword"));
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = i < count ? args[i] : slots_[i].default_value;
  }
  for (Py_ssize_t i = 0; keywords != nullptr && i < Py_SIZE(keywords); ++i) {
    const std::size_t position = position_of(PyTuple_GetItem(keywords, i));
    if (position < count) fail(text_of(slots_[position].name) + ": is given twice");
    values[position] = args[count + i];
  }
  for (std::size_t i = count; i < values.size(); ++i) {
    if (!values[i]) fail(text_of(slots_[i].name) + ": is missing");
  }
}

std::size_t Signature::position_of(nb::handle keyword) const {
  // Python interns the keywords that stand in source code.
  for (std::size_t i = slots_.size(); i-- > 0;) {
    if (slots_[i].name.is(keyword)) return i;
  }
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (slots_[i].name.equal(keyword)) return i;
  }
  fail("has no argument " + text_of(nb::repr(keyword)) + "; it takes " +
       (slots_.empty() ? "none" : names_from(0)));
}

std::string Signature::names_from(std::size_t first) const {
  std::string names;
  for (std::size_t i = first; i < slots_.size(); ++i) {
    names.append(i > first ? ", " : "").append(text_of(slots_[i].name));
  }
  return names;
}

void Signature::fail(const std::string& reason) const { raise(PyExc_TypeError, name_, reason); }

void add_function(nb::module_& module, Function function) {
  const char* const name = function.signature.name();
  std::string doc = name + function.signature.text() + "\n\n" + function.signature.doc();
  const nb::handle self = checked(PyModule_Create(&state_holder)).release();
  auto* const builtin =
      new (PyModule_GetState(self.ptr())) Builtin{std::move(function), std::move(doc)};
  builtin->definition = {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(enter)),
                         METH_FASTCALL | METH_KEYWORDS, builtin->doc.c_str()};
  module.attr(name) = checked(
      PyCFunction_NewEx(&builtin->definition, self.ptr(), nb::getattr(module, "__name__").ptr()));
}

}  // namespace lanewise::python
