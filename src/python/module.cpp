#include <nanobind/stl/string_view.h>

#include <exception>
#include <string_view>

#include "functions.hpp"
#include "numpy.hpp"

namespace lanewise::python {
namespace {

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    PyErr_SetString(error.kind() == Error::Kind::dtype ? PyExc_TypeError : PyExc_ValueError,
                    error.what());
  }
}

nb::list list_isas() {
  nb::list names;
  for (const std::string_view name : available_isas()) names.append(name);
  return names;
}

void force_isa(nb::handle name) { set_isa(Call("set_isa").read({"name", name}, to_text)); }

void limit_threads(nb::handle count) {
  set_max_threads(Call("set_max_threads").read({"count", count}, to_int));
}

void bind_runtime(nb::module_& module) {
  module.def("isa", isa, R"(Return the tier in use: "scalar", "avx2", "avx512" or "neon".)");
  module.def("available_isas", list_isas, "Return the tiers that can run here, narrowest first.");
  module.def("set_isa", force_isa, "name"_a, "Force one of `available_isas()`, for all threads.");
  module.def("set_max_threads", limit_threads, "count"_a,
             "Set how many threads a call may use. 0 restores OpenMP's own limit.");
}

}  // namespace
}  // namespace lanewise::python

NB_MODULE(_core, module) {
  using namespace lanewise::python;
  numpy::load_api();
  nb::register_exception_translator(translate);
  // A daemon thread or another package may still hold a result when the interpreter exits.
  nb::set_leak_warnings(false);

  module.attr("__version__") = LANEWISE_VERSION;
  bind_runtime(module);
  bind_masks(module);
  bind_minmax(module);
  bind_compress(module);
  bind_select(module);
  bind_sequences(module);
  bind_losses(module);
}
