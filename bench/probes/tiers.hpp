#pragma once

#include <span>
#include <string>

#include "probes/tiers/tier.hpp"

namespace lanewise::bench {

struct TierProbes {
  std::span<const BandwidthLoop> loops;
  std::span<const Probe> probes;
};

/// Empty for a tier that this build lacks. Only those of the library's `available_isas` may run.
inline TierProbes probes_of(const std::string& tier) {
#define LANEWISE_BENCH_TIER(name) \
  if (tier == #name) return {name::bandwidth_loops, name::probes};
#include "bench_tiers.inc"
#undef LANEWISE_BENCH_TIER
  return {};
}

}  // namespace lanewise::bench
