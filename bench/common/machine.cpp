#include "common/machine.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <bit>

#include "cases/workload.hpp"
#include "lanewise/runtime.hpp"
#include "system/system.hpp"

namespace lanewise::bench {

Machine Machine::detect() {
  std::vector<Index> caches;
  for (const auto& cache : benchmark::CPUInfo::Get().caches) {
    if (cache.type != "Instruction" && cache.size > 0) caches.push_back(cache.size);
  }
  return {.cpu = cpu_name(),
          .caches = caches,
          .memory = memory_bytes(),
          .threads = machine_threads(),
          .tier = std::string(isa()),
          .tiers = {available_isas().begin(), available_isas().end()}};
}

std::string Machine::level_of(Index bytes) const {
  if (caches.empty()) return "unknown";
  for (std::size_t level = 0; level < caches.size(); ++level) {
    if (bytes <= caches[level]) return 'L' + std::to_string(level + 1);
  }
  return "DRAM";
}

Index Machine::largest_working_set() const {
  const std::uint64_t last_cache = caches.empty() ? 32 * mib : caches.back();
  // The rows that are timed together hold several times their working set between them.
  const std::uint64_t affordable = memory / 8;
  return static_cast<Index>(std::min(std::bit_ceil(4 * last_cache), std::bit_floor(affordable)));
}

}  // namespace lanewise::bench
