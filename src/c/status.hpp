#pragma once

#include "base/fault.hpp"
#include "lanewise/lanewise.h"

namespace lanewise::c {

using detail::Name;
using detail::refuse;

template <class T>
T& required(T* pointer, Name name) {
  if (pointer == nullptr) refuse(name, {"is null, but is not optional"});
  return *pointer;
}

/// Turns the exception being handled into a status and this thread's message.
lw_status report(const char* call) noexcept;

/// Runs the body of the C function `call`, and lets no exception out.
template <class Body>
lw_status guarded(const char* call, Body body) noexcept {
  try {
    body();
    return LW_OK;
  } catch (...) {
    return report(call);
  }
}

/// The same for a body whose result goes to a pointer, which is checked before anything is written.
template <class Result, class Body>
lw_status guarded(const char* call, Result* result, Name name, Body body) noexcept {
  return guarded(call, [&] {
    Result& place = required(result, name);
    place = body();
  });
}

}  // namespace lanewise::c
