#pragma once

#include <map>
#include <string>

#include "fuzz/model.hpp"

namespace lanewise::fuzz {

/// By name, so that an input picks the same call whatever the order of linking.
inline std::map<std::string, void (*)(Arguments&)> calls;

}  // namespace lanewise::fuzz

/// Heads a function of `args` that makes up one call of `lw_NAME`, and checks it.
#define FUZZ_CALL(name)                                                  \
  void name(Arguments& args);                                            \
  const bool name##_is_listed = fuzz::calls.emplace(#name, name).second; \
  void name(Arguments& args)
