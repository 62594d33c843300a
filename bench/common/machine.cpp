#include "common/machine.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <bit>

#include "common/team.hpp"
#include "lanewise/runtime.hpp"

namespace lanewise::bench {

std::vector<Cache> reported_caches() {
  std::vector<Cache> caches = caches_of_fastest_cores();
  if (!caches.empty()) return caches;
  for (const auto& one : benchmark::CPUInfo::Get().caches) {
    caches.push_back({one.type, one.level, one.size, one.num_sharing});
  }
  // Windows lists them in no promised order.
  std::ranges::stable_sort(caches, {}, &Cache::level);
  return caches;
}

Machine Machine::detect() {
  std::vector<Index> caches;
  for (const Cache& cache : reported_caches()) {
    if (cache.type != "Instruction" && cache.bytes > 0) caches.push_back(cache.bytes);
  }
  return {.cpu = cpu_name(),
          .caches = caches,
          .memory = memory_bytes(),
          .threads = machine_threads(),
          .tier = std::string(isa()),
          .tiers = {available_isas().begin(), available_isas().end()},
          .unreported_cache = unreported_cache_bytes()};
}

std::string Machine::level_of(Index bytes) const {
  if (caches.empty()) return "unknown";
  for (std::size_t level = 0; level < caches.size(); ++level) {
    if (bytes <= caches[level]) return 'L' + std::to_string(level + 1);
  }
  return "DRAM";
}

Index Machine::largest_working_set() const {
  const std::uint64_t last_cache =
      std::max(caches.empty() ? 32 * mib : caches.back(), unreported_cache);
  // The rows that are timed together hold several times their working set between them.
  const std::uint64_t affordable = memory / 8;
  return static_cast<Index>(std::min(std::bit_ceil(4 * last_cache), std::bit_floor(affordable)));
}

}  // namespace lanewise::bench
