// All that the benchmarks ask of the operating system. A system that cannot answer leaves the
// defaults. windows.cpp defines it, and so does posix.cpp with linux.cpp or macos.cpp.

#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace lanewise::bench {

std::string cpu_name();

std::int64_t memory_bytes();

struct Cache {
  /// "Data", "Instruction" or "Unified".
  std::string type;
  int level;
  std::int64_t bytes;
  /// How many CPUs share it.
  int cpus;
};

/// Empty unless Google Benchmark would describe slower cores than those that run the rows.
std::vector<Cache> caches_of_fastest_cores();

/// The size to assume for a cache that lies beyond those that the system reports, or 0 for none.
std::int64_t unreported_cache_bytes();

using Pages = std::shared_ptr<std::byte>;

/// Zeroed pages that no thread has touched yet. Throws `bad_alloc`.
Pages fresh_pages(std::int64_t bytes, bool prefer_huge = false);

/// The CPUs that the calling thread may run on.
std::vector<int> allowed_cpus();

#ifdef __APPLE__
inline constexpr bool system_pins_threads = false;
#else
inline constexpr bool system_pins_threads = true;
#endif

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
  /// Those of `cores` that are of a slower kind than the machine's fastest.
  std::optional<int> efficiency_cores{};
};

/// On Linux, `root` is put before each path that is read.
Conditions conditions_of(const std::vector<int>& cpus, const std::string& root = "");

/// Seconds so far, summed over some CPUs.
struct CpuTimes {
  double busy = 0;
  /// While the hypervisor ran something else.
  double stolen = 0;
};

CpuTimes cpu_times_of(const std::vector<int>& cpus, const std::string& root = "");

/// The CPU time so far of the calling thread, and of all the threads.
double thread_cpu_seconds();
double process_cpu_seconds();

struct CycleCount {
  double cycles;
  /// For how long the counter has run.
  double seconds;
};

/// The hardware's count for the calling thread, if the system allows it without privileges.
std::optional<CycleCount> count_cycles();

bool errors_go_to_terminal();

/// The file that a word of the command line names.
std::filesystem::path path_of(const std::string& argument);

}  // namespace lanewise::bench
