#pragma once

#include <algorithm>

#include "slots/trial.hpp"

namespace lanewise::slots {

/// Fewer than `needed`, unless that is 0: none, nearly all, or any number between.
inline Index draw_shortage(Trial& trial, Index needed) {
  const Index most = std::max<Index>(needed - 1, 0);
  return trial.random().pick({Index{0}, most, trial.random().between(0, most)});
}

}  // namespace lanewise::slots
