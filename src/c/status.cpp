#include "c/status.hpp"

#include <cstdio>
#include <exception>
#include <string>

namespace lanewise::c {
namespace {

// No string: reporting must not throw, and a thread-local destructor would hold off dlclose.
thread_local char last_error[512];

lw_status record(lw_status status, const char* call, std::string_view reason) noexcept {
  std::snprintf(last_error, sizeof last_error, "%s: %.*s", call, static_cast<int>(reason.size()),
                reason.data());
  return status;
}

}  // namespace

void refuse(const Name& name, std::string_view complaint, Error::Kind kind) {
  std::string message = name.argument;
  if (name.index) message.append("[").append(std::to_string(*name.index)).append("]");
  throw Error(kind, message.append(" ").append(complaint));
}

std::string_view reason_of(const Error& error) noexcept {
  const std::string_view message = error.what();
  const std::string_view first_word = message.substr(0, message.find(' ') + 1);
  return first_word.ends_with(": ") ? message.substr(first_word.size()) : message;
}

lw_status report(const char* call) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    const bool dtype = error.kind() == Error::Kind::dtype;
    return record(dtype ? LW_BAD_DTYPE : LW_BAD_VALUE, call, reason_of(error));
  } catch (const std::exception& error) {
    return record(LW_FAILED, call, error.what());
  } catch (...) {
    return record(LW_FAILED, call, "an exception of unknown type");
  }
}

}  // namespace lanewise::c

const char* lw_last_error() { return lanewise::c::last_error; }
