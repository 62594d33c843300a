#pragma once

#include <span>
#include <string>
#include <vector>

#include "probes/clock.hpp"
#include "probes/tiers/tier.hpp"

namespace lanewise::bench {

struct Instruction {
  std::string tier;
  /// Null for a mispredicted branch.
  const Probe* probe;

  /// "probe/avx512/vpermb".
  std::string name() const;
};

/// Those of one tier.
std::vector<Instruction> instructions_of(const std::string& tier);

/// In cycles a step.
struct Cost {
  std::string name;
  bool is_right;
  double latency = 0;
  /// With independent steps. 0 where that means nothing.
  double throughput = 0;
};

std::vector<Cost> measure_costs(std::span<const Instruction> instructions,
                                const Sampling& sampling);

}  // namespace lanewise::bench
