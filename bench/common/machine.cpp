#include "common/machine.hpp"

#include <benchmark/benchmark.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <fstream>

#include "cases/workload.hpp"
#include "lanewise/runtime.hpp"

namespace lanewise::bench {
namespace {

std::string cpuinfo(const std::string& field) {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with(field + '\t') && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "";
}

// Hypervisors often give all generations one name, and Arm has none, so the numbers go with it.
std::string cpu_name() {
  if (const std::string family = cpuinfo("cpu family"); !family.empty()) {
    return cpuinfo("model name") + " (family " + family + ", model " + cpuinfo("model") + ")";
  }
  utsname system{};
  uname(&system);
  const std::string part = cpuinfo("CPU part");
  if (part.empty()) return system.machine;
  return system.machine + (" (implementer " + cpuinfo("CPU implementer") + ", part " + part + ")");
}

}  // namespace

Machine Machine::detect() {
  std::vector<Index> caches;
  for (const auto& cache : benchmark::CPUInfo::Get().caches) {
    if (cache.type != "Instruction" && cache.size > 0) caches.push_back(cache.size);
  }
  return {.cpu = cpu_name(),
          .caches = caches,
          .memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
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
