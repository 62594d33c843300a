// All that the benchmarks ask of the operating system. A system that cannot answer leaves the
// defaults.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace lanewise::bench {

std::string cpu_name();

std::int64_t memory_bytes();

using Pages = std::shared_ptr<std::byte>;

/// Zeroed pages that no thread has touched yet. Throws `bad_alloc`.
Pages fresh_pages(std::int64_t bytes, bool prefer_huge = false);

/// The CPUs that the calling thread may run on.
std::vector<int> allowed_cpus();

/// Keeps the calling thread on these CPUs. Returns false if the system refuses.
bool keep_on(const std::vector<int>& cpus);

/// What may make one run differ from another on the same processor. Empty text means unknown.
struct Conditions {
  /// Of the CPUs that were asked about.
  int cores = 0;
  int numa_nodes = 0;
  int last_caches = 0;
  std::string governor{};
  /// Whether the cores of the machine run more than one thread each.
  std::string smt{};
  /// When ordinary memory gets huge pages: "always", "madvise" or "never".
  std::string huge_pages{};
  std::string hypervisor{};
  /// How many CPUs' worth of time the process may take, or 0 for no limit.
  double cpu_quota = 0;
};

/// `root` is put before each path that is read.
Conditions conditions_of(const std::vector<int>& cpus, const std::string& root = "");

/// Seconds so far, summed over some CPUs.
struct CpuTimes {
  double busy = 0;
  /// While the hypervisor ran something else.
  double stolen = 0;
};

CpuTimes cpu_times_of(const std::vector<int>& cpus, const std::string& root = "");

struct CycleCount {
  double cycles;
  /// For how long the counter has run.
  double seconds;
};

/// The hardware's count for the calling thread, if the system allows it without privileges.
std::optional<CycleCount> count_cycles();

bool errors_go_to_terminal();

}  // namespace lanewise::bench
