#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/table.hpp"

namespace lanewise::slots {

using namespace detail;

/// The checks hold references into this table, so that they call whichever tier is active.
extern KernelTable active_table;

/// A tier, as it tunes itself for one kind of processor.
struct Tier {
  void activate() const;

  /// "avx2" as tuned for this processor, and "avx2:slow-pext" or the like for another.
  std::string name;
  bool is_native;
  KernelTable table;
  /// Where the tier's kernels find their thresholds and each other.
  KernelTable* home;
};

/// Those of `names` that this processor runs, or all that it runs if there are no names. Each comes
/// with every tuning that differs from its native one.
std::vector<Tier> find_tiers(std::span<const std::string_view> names);

}  // namespace lanewise::slots
