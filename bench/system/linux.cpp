#ifdef __linux__

#include <sched.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "common/command_line.hpp"
#include "platform/linux.hpp"
#include "system/system.hpp"

// With musl, the kernel's headers are a package of their own.
#if __has_include(<linux/perf_event.h>)
#include <linux/perf_event.h>
#define LANEWISE_HAS_PERF_EVENTS
#endif

namespace lanewise::bench {
namespace {

/// Empty if there is no such file.
std::string first_line(const std::string& path) {
  std::ifstream file(path);
  std::string line;
  std::getline(file, line);
  return line;
}

std::string cpuinfo(const std::string& field, const std::string& root = "") {
  std::ifstream file(root + "/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with(field + '\t') && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "";
}

/// What a file holds that each CPU has, without repeats.
std::vector<std::string> values_among(const std::vector<int>& cpus, const std::string& root,
                                      const std::string& file) {
  std::set<std::string> values;
  for (const int cpu : cpus) {
    values.insert(first_line(root + "/sys/devices/system/cpu/cpu" + (std::to_string(cpu) + file)));
  }
  values.erase("");
  return {values.begin(), values.end()};
}

int nodes_among(const std::vector<int>& cpus, const std::string& root) {
  const std::string nodes = root + "/sys/devices/system/node/";
  int count = 0;
  for (const int node : cpus_in(first_line(nodes + "online"))) {
    const auto its = cpus_in(first_line(nodes + "node" + std::to_string(node) + "/cpulist"));
    count += std::find_first_of(its.begin(), its.end(), cpus.begin(), cpus.end()) != its.end();
  }
  return count;
}

/// Only Intel's hybrid processors have this list.
std::optional<int> efficiency_cores_among(const std::vector<int>& cpus, const std::string& root) {
  std::vector<int> slow = cpus_in(first_line(root + "/sys/devices/cpu_atom/cpus"));
  if (slow.empty()) return {};
  std::erase_if(slow, [&](int cpu) { return std::ranges::count(cpus, cpu) == 0; });
  return static_cast<int>(values_among(slow, root, "/topology/thread_siblings_list").size());
}

/// The file lists every choice, with the one in force in brackets.
std::string chosen_in(const std::string& choices) {
  const std::size_t open = choices.find('['), close = choices.find(']');
  return close == std::string::npos ? "" : choices.substr(open + 1, close - open - 1);
}

std::string hypervisor(const std::string& root) {
  std::string type = first_line(root + "/sys/hypervisor/type");
  if (!type.empty()) return type;
  // Only x86 has a flag for it.
  const std::string flags = cpuinfo("flags", root);
  if (flags.empty()) return "";
  return (' ' + flags + ' ').find(" hypervisor ") == std::string::npos ? "no" : "yes";
}

/// Negative if the system refuses.
int open_cycle_counter() {
#ifdef LANEWISE_HAS_PERF_EVENTS
  perf_event_attr event{};
  event.size = sizeof(event);
  event.type = PERF_TYPE_HARDWARE;
  event.config = PERF_COUNT_HW_CPU_CYCLES;
  event.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
  // To count in the kernel too takes privileges.
  event.exclude_kernel = 1;
  event.exclude_hv = 1;
  return static_cast<int>(syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC));
#else
  return -1;
#endif
}

}  // namespace

// Hypervisors often give all generations one name, and Arm and RISC-V have none, so the numbers
// go with it.
std::string cpu_name() {
  if (const std::string family = cpuinfo("cpu family"); !family.empty()) {
    return cpuinfo("model name") + " (family " + family + ", model " + cpuinfo("model") + ")";
  }
  utsname system{};
  uname(&system);
  if (const std::string vendor = cpuinfo("mvendorid"); !vendor.empty()) {
    return system.machine + (" (vendor " + vendor + ", architecture " + cpuinfo("marchid") + ")");
  }
  const std::string part = cpuinfo("CPU part");
  if (part.empty()) return system.machine;
  return system.machine + (" (implementer " + cpuinfo("CPU implementer") + ", part " + part + ")");
}

std::vector<Cache> caches_of_fastest_cores() { return {}; }
std::int64_t unreported_cache_bytes() { return 0; }

std::vector<int> allowed_cpus() {
  cpu_set_t set{};
  sched_getaffinity(0, sizeof(set), &set);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &set)) cpus.push_back(cpu);
  }
  return cpus;
}

bool keep_on(const std::vector<int>& cpus) {
  cpu_set_t set{};
  for (const int cpu : cpus) {
    if (cpu < CPU_SETSIZE) CPU_SET(cpu, &set);
  }
  return sched_setaffinity(0, sizeof(set), &set) == 0;
}

Conditions conditions_of(const std::vector<int>& cpus, const std::string& root) {
  const auto count = [&](const char* file) {
    return static_cast<int>(values_among(cpus, root, file).size());
  };
  const std::string smt = first_line(root + "/sys/devices/system/cpu/smt/active");
  return {
      .cores = count("/topology/thread_siblings_list"),
      .numa_nodes = nodes_among(cpus, root),
      .last_caches = count("/cache/index3/shared_cpu_list"),
      .governor = joined(values_among(cpus, root, "/cpufreq/scaling_governor"), " "),
      .smt = smt.empty() ? "" : (smt == "1" ? "on" : "off"),
      .huge_pages = chosen_in(first_line(root + "/sys/kernel/mm/transparent_hugepage/enabled")),
      .hypervisor = hypervisor(root),
      .cpu_quota = detail::cgroup_cpu_quota(root.c_str()),
      .efficiency_cores = efficiency_cores_among(cpus, root),
  };
}

CpuTimes cpu_times_of(const std::vector<int>& cpus, const std::string& root) {
  std::set<std::string> names;
  for (const int cpu : cpus) names.insert("cpu" + std::to_string(cpu));
  const auto tick = 1 / static_cast<double>(sysconf(_SC_CLK_TCK));
  CpuTimes times;
  std::ifstream file(root + "/proc/stat");
  for (std::string line, name; std::getline(file, line);) {
    double user = 0, nice = 0, kernel = 0, idle = 0, waiting = 0, irq = 0, soft_irq = 0, steal = 0;
    std::istringstream(line) >> name >> user >> nice >> kernel >> idle >> waiting >> irq >>
        soft_irq >> steal;
    if (!names.contains(name)) continue;
    times.busy += tick * (user + nice + kernel + irq + soft_irq);
    times.stolen += tick * steal;
  }
  return times;
}

std::optional<CycleCount> count_cycles() {
  static thread_local const int counter = open_cycle_counter();
  std::array<std::uint64_t, 2> values{};
  if (counter < 0 || read(counter, values.data(), sizeof(values)) != sizeof(values)) return {};
  return CycleCount{static_cast<double>(values[0]), 1e-9 * static_cast<double>(values[1])};
}

}  // namespace lanewise::bench

#endif
