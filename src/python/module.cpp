#include <nanobind/stl/string_view.h>

#include <string_view>

#include "functions.hpp"
#include "numpy.hpp"

namespace lanewise::python {
namespace {

nb::list list_isas() {
  nb::list names;
  for (const std::string_view name : available_isas()) names.append(name);
  return names;
}

void force_isa(Call& /*call*/, nb::handle name) { set_isa(read({"name", name}, to_text)); }

void limit_threads(Call& /*call*/, nb::handle count) {
  set_max_threads(read({"count", count}, to_int));
}

void bind_runtime(nb::module_& module) {
  module.def("isa", isa, R"(Return the tier in use: "scalar", "avx2", "avx512" or "neon".)");
  module.def("available_isas", list_isas, "Return the tiers that can run here, narrowest first.");
  define(module, "set_isa", force_isa, "name"_a,
         "Force one of `available_isas()`, for all threads.");
  define(module, "set_max_threads", limit_threads, "count"_a,
         "Set how many threads a call may use. 0 restores OpenMP's own limit.");
}

}  // namespace
}  // namespace lanewise::python

NB_MODULE(_core, module) {
  using namespace lanewise::python;
  numpy::load_api();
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
