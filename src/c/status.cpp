#include "c/status.hpp"

#include <cstdio>
#include <exception>
#include <string>

namespace lanewise::c {
namespace {

// A fixed buffer, because a thread-local with a destructor would keep dlclose from unloading us.
thread_local char last_error[512];

lw_status record(lw_status status, const char* call, const char* reason) noexcept {
  std::snprintf(last_error, sizeof last_error, "%s: %s", call, reason);
  return status;
}

lw_status status_of(Error::Kind kind) {
  return kind == Error::Kind::dtype ? LW_BAD_DTYPE : LW_BAD_VALUE;
}

/// "less" as "LW_LESS". Not by `toupper`, which depends on the host's locale.
std::string constant(std::string_view name, const char* prefix = "LW_") {
  std::string result = prefix;
  for (const char c : name) result += c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return result;
}

struct CWording final : detail::Wording {
  std::string dtype(ElementType type) const override { return constant(to_string(type)); }

  std::string enumerator(detail::Enumerator value) const override {
    constexpr const char* combine_ops[] = {"LW_AND", "LW_OR", "LW_XOR"};
    if (value.type == "Combine") return combine_ops[value.value];
    if (value.type == "Closed") return constant(value.name(), "LW_CLOSED_");
    return constant(value.name(), value.type == "Nan" ? "LW_NAN_" : "LW_");
  }

  std::string reason(const detail::Fault& fault) const {
    if (fault.source.text == nullptr) return sentence(fault);
    return argument(fault.source) + " is invalid: " + sentence(fault);
  }
};

}  // namespace

// The outer handlers also take a failure to allocate the message.
lw_status report(const char* call) noexcept try {
  try {
    throw;
  } catch (const detail::Fault& fault) {
    return record(status_of(fault.kind), call, CWording().reason(fault).c_str());
  }
} catch (const Error& error) {
  return record(status_of(error.kind()), call, error.what());
} catch (const std::exception& error) {
  return record(LW_FAILED, call, error.what());
} catch (...) {
  return record(LW_FAILED, call, "an exception of unknown type");
}

}  // namespace lanewise::c

const char* lw_last_error() { return lanewise::c::last_error; }
