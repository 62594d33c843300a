#include "c/convert.hpp"
#include "c/status.hpp"

namespace lw = lanewise;
using namespace lanewise::c;

const char* lw_version() { return LANEWISE_VERSION; }

lw_status lw_isa(const char** name) {
  return guarded(__func__, name, "name", [] { return lw::isa().data(); });
}

const char* lw_available_isa(size_t index) {
  const auto names = lw::available_isas();
  return index < names.size() ? names[index].data() : nullptr;
}

lw_status lw_set_isa(const char* name) {
  return guarded(__func__, [&] { lw::set_isa(&required(name, "name")); });
}

lw_status lw_set_max_threads(int32_t count) {
  return guarded(__func__, [&] { lw::set_max_threads(count); });
}
