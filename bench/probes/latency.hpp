#pragma once

#include <span>
#include <vector>

#include "cases/array.hpp"
#include "probes/clock.hpp"

namespace lanewise::bench {

/// Of a load whose address comes from the load before, among the lines of `size` bytes.
struct Latency {
  Index size;
  double seconds;
  double cycles;
};

/// At two sizes for each doubling, from 4 KiB to `largest`.
std::vector<Latency> measure_latency(Index largest, const Sampling& sampling);

/// The caches that a curve shows, from L1 outwards: the largest size that each still mostly holds,
/// and the latency of its plateau. The last plateau has no end in sight, so it is not among them.
std::vector<Latency> caches_in(std::span<const Latency> curve);

}  // namespace lanewise::bench
