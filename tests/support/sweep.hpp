#pragma once

#include <functional>
#include <vector>

#include "lanewise/dtype.hpp"
#include "support/trial.hpp"

namespace lanewise::test {

std::vector<ElementType> numeric_types();
/// Those and `time64`.
std::vector<ElementType> ordered_types();
/// For calls that only move data: a dtype of each size, and opaque elements up to 5,000 bytes.
std::vector<ElementType> movable_types();

struct SweepOptions {
  /// How many times over to run the cases, each time with other random choices.
  int rounds = 1;
  /// Divides the sizes and the number of the cases, for calls with very many arguments.
  int shrink = 1;
};

/// Runs `body` on each tier and type: flat at every length to 260 and at some up to 20,000, then
/// strided. The first failure ends the test, and prints how to run that case alone.
void sweep(const std::vector<ElementType>& types, const std::function<void(Trial&)>& body,
           const SweepOptions& options = {});

}  // namespace lanewise::test
