// The bandwidth of loops that only move data.

#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "cases/workload.hpp"
#include "probes/clock.hpp"
#include "probes/tiers/tier.hpp"

namespace lanewise::bench {

/// In the order of `Mix`.
inline constexpr std::array<const char*, 6> mix_names{"read", "write", "stream_write",
                                                      "copy", "merge", "update"};

/// Where ceilings are measured.
struct Site {
  /// The working set of all the threads together.
  Index size;
  std::string tier;
  int threads;

  /// "ceiling/size:256KiB/isa:avx2/threads:1".
  std::string name() const;
  bool operator==(const Site&) const = default;
};

struct Ceilings {
  Site site;
  bool are_right = true;
  /// Bytes read plus written a second, by the fastest loop of each `Mix`. 0 if the tier has none.
  std::array<double, mix_names.size()> rates{};

  double operator[](Mix mix) const { return rates[static_cast<int>(mix)]; }

  /// How long the bare loops would take to move these streams.
  double seconds_for(std::span<const Stream> streams) const;
};

/// Whether the loop does what its mix says.
bool is_right(const BandwidthLoop& loop);

/// The sites differ only in their tier. Their repetitions are interleaved.
std::vector<Ceilings> measure_ceilings(std::span<const Site> sites, const Sampling& sampling);

}  // namespace lanewise::bench
