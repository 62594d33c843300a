#ifdef __APPLE__

#include <mach/mach.h>
#include <sys/sysctl.h>
#include <unistd.h>

#include <array>
#include <numeric>

#include "system/system.hpp"

namespace lanewise::bench {
namespace {

/// Some values have four bytes and some eight. On a little-endian processor, both fit.
std::optional<std::int64_t> sysctl_number(const std::string& name) {
  std::int64_t value = 0;
  std::size_t size = sizeof(value);
  if (sysctlbyname(name.c_str(), &value, &size, nullptr, 0) != 0) return {};
  return value;
}

int sysctl_count(const std::string& name) {
  return static_cast<int>(sysctl_number(name).value_or(0));
}

std::string sysctl_text(const char* name) {
  std::array<char, 256> text{};
  std::size_t size = text.size() - 1;
  return sysctlbyname(name, text.data(), &size, nullptr, 0) == 0 ? text.data() : "";
}

/// Each kind of core has a level, and the fastest has 0.
std::string of_level(int level, const char* field) {
  return "hw.perflevel" + std::to_string(level) + '.' + field;
}

bool is_under_rosetta() { return sysctl_count("sysctl.proc_translated") == 1; }

bool is_apple_silicon() { return sysctl_count("hw.optional.arm64") == 1 || is_under_rosetta(); }

/// On Apple silicon, each cluster of cores has an L2, and the system reports nothing beyond it.
int count_last_caches() {
  if (!is_apple_silicon()) return sysctl_count("hw.packages");
  int clusters = 0;
  for (int level = 0; level < sysctl_count("hw.nperflevels"); ++level) {
    const int sharing = sysctl_count(of_level(level, "cpusperl2"));
    if (sharing > 0) clusters += sysctl_count(of_level(level, "logicalcpu")) / sharing;
  }
  return clusters;
}

std::optional<int> count_efficiency_cores() {
  const int fastest = sysctl_count(of_level(0, "physicalcpu"));
  if (fastest == 0) return {};
  return sysctl_count("hw.physicalcpu") - fastest;
}

}  // namespace

std::string cpu_name() {
  std::string name = sysctl_text("machdep.cpu.brand_string");
  if (is_under_rosetta()) return name + " (under Rosetta)";
  if (is_apple_silicon()) return name;
  return name + " (family " + std::to_string(sysctl_count("machdep.cpu.family")) + ", model " +
         std::to_string(sysctl_count("machdep.cpu.model")) + ")";
}

std::vector<Cache> caches_of_fastest_cores() {
  std::vector<Cache> caches;
  const auto add = [&](const char* type, int level, const char* size, const char* sharing) {
    const std::int64_t bytes = sysctl_number(of_level(0, size)).value_or(0);
    const int cpus = sharing == nullptr ? 1 : sysctl_count(of_level(0, sharing));
    if (bytes > 0) caches.push_back({type, level, bytes, cpus});
  };
  if (!is_apple_silicon()) return caches;
  add("Data", 1, "l1dcachesize", nullptr);
  add("Instruction", 1, "l1icachesize", nullptr);
  add("Unified", 2, "l2cachesize", "cpusperl2");
  add("Unified", 3, "l3cachesize", "cpusperl3");
  return caches;
}

// The memory controllers of Apple silicon have a cache of their own, whose size no call tells.
std::int64_t unreported_cache_bytes() { return is_apple_silicon() ? 48 << 20 : 0; }

std::vector<int> allowed_cpus() {
  std::vector<int> cpus(sysctl_count("hw.logicalcpu"));
  std::iota(cpus.begin(), cpus.end(), 0);
  return cpus;
}

bool keep_on(const std::vector<int>& /*cpus*/) { return false; }

// Threads cannot be pinned, so the CPUs are always all of them.
Conditions conditions_of(const std::vector<int>& /*cpus*/, const std::string& /*root*/) {
  const int cores = sysctl_count("hw.physicalcpu");
  const std::optional<std::int64_t> is_guest = sysctl_number("kern.hv_vmm_present");
  return {
      .cores = cores,
      .last_caches = count_last_caches(),
      .smt = sysctl_count("hw.logicalcpu") > cores ? "on" : "off",
      .huge_pages = "never",
      .hypervisor = is_guest ? (*is_guest != 0 ? "yes" : "no") : "",
      .efficiency_cores = count_efficiency_cores(),
  };
}

CpuTimes cpu_times_of(const std::vector<int>& /*cpus*/, const std::string& /*root*/) {
  static const host_t host = mach_host_self();
  host_cpu_load_info_data_t load{};
  mach_msg_type_number_t count = HOST_CPU_LOAD_INFO_COUNT;
  auto* const info = reinterpret_cast<host_info_t>(&load);
  if (host_statistics(host, HOST_CPU_LOAD_INFO, info, &count) != KERN_SUCCESS) return {};
  double ticks = 0;
  for (const int state : {CPU_STATE_USER, CPU_STATE_NICE, CPU_STATE_SYSTEM}) {
    ticks += load.cpu_ticks[state];
  }
  return {.busy = ticks / static_cast<double>(sysconf(_SC_CLK_TCK))};
}

// No public call reads a thread's counter.
std::optional<CycleCount> count_cycles() { return {}; }

}  // namespace lanewise::bench

#endif
