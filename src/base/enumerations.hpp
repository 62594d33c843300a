#pragma once

// The C++ names of the public enumerations. Each front derives its own spelling from these.

#include <span>
#include <string_view>

#include "lanewise/lanewise.hpp"

namespace lanewise::detail {

// Each in the order of its values.
inline constexpr std::string_view compare_names[] = {"less",          "less_equal", "greater",
                                                     "greater_equal", "equal",      "not_equal"};
inline constexpr std::string_view closed_names[] = {"both", "left", "right", "none"};
inline constexpr std::string_view combine_names[] = {"bit_and", "bit_or", "bit_xor"};
inline constexpr std::string_view nan_names[] = {"propagate", "skip", "keep_first"};
inline constexpr std::string_view reduction_names[] = {"mean", "sum"};
inline constexpr std::string_view mode_names[] = {"sequence",  "window", "upper",
                                                  "upperdiag", "lower",  "lowerdiag"};

/// A named value of any of them.
struct Enumerator {
  std::string_view type;
  std::span<const std::string_view> names;
  int value;

  std::string_view name() const { return names[value]; }
};

constexpr Enumerator enumerator_of(Compare op) { return {"Compare", compare_names, int(op)}; }
constexpr Enumerator enumerator_of(Closed ends) { return {"Closed", closed_names, int(ends)}; }
constexpr Enumerator enumerator_of(Combine op) { return {"Combine", combine_names, int(op)}; }
constexpr Enumerator enumerator_of(Nan rule) { return {"Nan", nan_names, int(rule)}; }
constexpr Enumerator enumerator_of(Reduction r) { return {"Reduction", reduction_names, int(r)}; }
constexpr Enumerator enumerator_of(SequenceMode m) { return {"SequenceMode", mode_names, int(m)}; }

}  // namespace lanewise::detail
