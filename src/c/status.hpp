#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "lanewise/error.hpp"
#include "lanewise/lanewise.h"

namespace lanewise::c {

/// An argument's name, or that of an item in a list.
struct Name {
  Name(const char* argument_name) noexcept : argument(argument_name) {}
  Name(const char* list, std::size_t position) noexcept : argument(list), index(position) {}

  const char* argument;
  std::optional<std::size_t> index;
};

/// Throws "<name> <complaint>".
[[noreturn]] void refuse(const Name& name, std::string_view complaint,
                         Error::Kind kind = Error::Kind::value);

template <class T>
T& required(T* pointer, const Name& name) {
  if (pointer == nullptr) refuse(name, "is null, but is not optional");
  return *pointer;
}

/// An error's message without the "name: " of the C++ call or class that threw it.
std::string_view reason_of(const Error& error) noexcept;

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
lw_status guarded(const char* call, Result* result, const Name& name, Body body) noexcept {
  return guarded(call, [&] {
    Result& place = required(result, name);
    place = body();
  });
}

}  // namespace lanewise::c
