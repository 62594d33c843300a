#pragma once

#include <cstdint>
#include <optional>

#include "support/trial.hpp"

namespace lanewise::test {

/// A random relation between a whole array and its compressed form, for `compress` and `expand`.
struct Selection {
  /// Of elements: the mask broadcasts to the whole array.
  static Selection of_elements(Trial& trial);
  /// Of slices: the mask covers some neighbouring axes.
  static Selection of_slices(Trial& trial);

  /// The compressed shape, with `length` entries along `axis`.
  Shape compressed(std::int64_t length) const;

  Shape whole;
  /// Its values are already broadcast.
  Given<Mask> mask;
  int axis = 0;
  /// The axis as the library gets it.
  std::optional<int> axis_option{};
};

}  // namespace lanewise::test
