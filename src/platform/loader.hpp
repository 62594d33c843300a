#pragma once

// Functions of the process, by name. This is all inline, so that only a build that uses it has to
// link the loader, which may be a library of its own.

#ifndef _WIN32
#include <dlfcn.h>
#endif

namespace lanewise::detail {

#ifdef _WIN32

// Windows has no names that hold for a whole process.
inline void* find_function(const char* /*name*/) { return nullptr; }
inline void* find_function_beside(void* /*neighbour*/, const char* /*name*/) { return nullptr; }

#else

/// The function that a library loaded now would get under that name, or null.
inline void* find_function(const char* name) { return dlsym(RTLD_DEFAULT, name); }

/// The same, but null unless it is in the shared library that holds `neighbour`.
inline void* find_function_beside(void* neighbour, const char* name) {
  void* const found = find_function(name);
  Dl_info its{};
  Dl_info neighbours{};
  const bool is_beside = dladdr(found, &its) != 0 && dladdr(neighbour, &neighbours) != 0 &&
                         its.dli_fbase == neighbours.dli_fbase;
  return is_beside ? found : nullptr;
}

#endif

}  // namespace lanewise::detail
