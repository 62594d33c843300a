#include <nanobind/stl/string_view.h>

#include <string_view>

#include "python/arrow/tables.hpp"
#include "python/functions/functions.hpp"
#include "python/helpers.hpp"
#include "python/hosts/numpy.hpp"
#include "runtime/openmp.hpp"

namespace lanewise::python {
namespace {

std::string_view tier_in_use(Call& /*call*/) { return isa(); }

nb::list list_isas(Call& /*call*/) {
  nb::list names;
  for (const std::string_view name : available_isas()) names.append(name);
  return names;
}

void force_isa(Call& /*call*/, nb::handle name) { set_isa(read({"name", name}, to_text)); }

void limit_threads(Call& /*call*/, nb::handle count) {
  set_max_threads(read({"count", count}, to_int));
}

void bind_warning(nb::module_& module) {
  constexpr const char* doc = "An argument is legal, but nearly always a slip.";
  warning_category = checked(PyErr_NewExceptionWithDoc("lanewise.LanewiseWarning", doc,
                                                       PyExc_UserWarning, nullptr))
                         .release();
  module.attr("LanewiseWarning") = warning_category;
}

void bind_runtime(nb::module_& module) {
  define(module, "isa", tier_in_use,
         R"(Return the tier in use: "scalar", "avx2", "avx512" or "neon".)");
  define(module, "available_isas", list_isas,
         "Return the tiers that can run here, narrowest first.");
  define(module, "set_isa", force_isa, "name"_a,
         "Force one of `available_isas()`, for all threads.");
  define(module, "set_max_threads", limit_threads, "count"_a,
         "Set how many threads a call may use. 0 restores the default.");
  // For lanewise.torch, which passes PyTorch's setting on.
  module.def("_set_default_threads", detail::set_openmp_threads);
}

}  // namespace
}  // namespace lanewise::python

NB_MODULE(_core, module) {
  using namespace lanewise::python;
  numpy::load_api();
  helpers::load();
  load_tables(module);
  // A daemon thread or another package may still hold a result when the interpreter exits.
  nb::set_leak_warnings(false);

  module.attr("__version__") = LANEWISE_VERSION;
  bind_warning(module);
  bind_runtime(module);
  bind_masks(module);
  bind_predicates(module);
  bind_minmax(module);
  bind_compress(module);
  bind_select(module);
  bind_sequences(module);
  bind_losses(module);
  bind_tokens(module);
  bind_take(module);
}
