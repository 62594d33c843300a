#pragma once

#include <string>
#include <vector>

#include "cases/array.hpp"
#include "system/system.hpp"

namespace lanewise::bench {

/// Those that one core can use, from L1 outwards.
std::vector<Cache> reported_caches();

struct Machine {
  std::string cpu;
  /// The data caches that one core can use, from L1 outwards, in bytes. Empty if unknown.
  std::vector<Index> caches;
  Index memory;
  /// The largest team that really starts.
  int threads;
  /// The tier that the library chose, and all that it has here.
  std::string tier;
  std::vector<std::string> tiers;
  /// The size assumed for a cache beyond `caches`, or 0.
  Index unreported_cache = 0;

  static Machine detect();

  /// "L1", "L2", "L3" or "DRAM": the first level that holds a working set of `bytes`.
  std::string level_of(Index bytes) const;

  /// Four times the last cache, rounded up to a power of two, unless memory is too small for that.
  Index largest_working_set() const;
};

}  // namespace lanewise::bench
