#ifdef _WIN32

#ifndef NOMINMAX
#define NOMINMAX
#endif
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#include <winternl.h>

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cstdio>
#include <map>
#include <new>

#include "platform/system.hpp"
#include "system/system.hpp"

namespace lanewise::bench {
namespace {

/// Windows keeps CPUs in groups. Here, CPU i of group g has the number 64 g + i.
constexpr int cpus_per_group = 64;

/// Windows gives times in units of 100 ns.
constexpr double seconds_per_unit = 1e-7;

double seconds_in(const FILETIME& time) {
  return seconds_per_unit * static_cast<double>(std::bit_cast<std::uint64_t>(time));
}

bool holds_any(const GROUP_AFFINITY& set, const std::vector<int>& cpus) {
  return std::ranges::any_of(cpus, [&](int cpu) {
    return cpu / cpus_per_group == set.Group && (set.Mask >> cpu % cpus_per_group & 1) != 0;
  });
}

GROUP_AFFINITY own_affinity() {
  GROUP_AFFINITY set{};
  GetThreadGroupAffinity(GetCurrentThread(), &set);
  return set;
}

std::string processor_value(const char* name) {
  std::array<char, 256> text{};
  DWORD size = sizeof(text);
  const auto status =
      RegGetValueA(HKEY_LOCAL_MACHINE, R"(HARDWARE\DESCRIPTION\System\CentralProcessor\0)", name,
                   RRF_RT_REG_SZ, nullptr, text.data(), &size);
  const std::string value = status == ERROR_SUCCESS ? text.data() : "";
  return value.substr(0, value.find_last_not_of(' ') + 1);
}

using ProcessorPart = SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX;

/// Calls `visit` with each core, node or cache of the machine.
template <class Visit>
void for_each_part(LOGICAL_PROCESSOR_RELATIONSHIP kind, Visit visit) {
  DWORD bytes = 0;
  GetLogicalProcessorInformationEx(kind, nullptr, &bytes);
  std::vector<std::byte> parts(bytes);
  const auto at = [&](DWORD offset) { return reinterpret_cast<ProcessorPart*>(&parts[offset]); };
  if (parts.empty() || !GetLogicalProcessorInformationEx(kind, at(0), &bytes)) return;
  for (DWORD offset = 0; offset < bytes; offset += at(offset)->Size) visit(*at(offset));
}

/// Higher is faster. This is `EfficiencyClass`, which older headers of MinGW leave unnamed.
int speed_class_of(const PROCESSOR_RELATIONSHIP& core) {
  return reinterpret_cast<const BYTE*>(&core)[1];
}

void add_cores(Conditions& conditions, const std::vector<int>& cpus) {
  int fastest = 0;
  bool has_smt = false;
  std::map<int, int> cores_by_class;
  for_each_part(RelationProcessorCore, [&](const ProcessorPart& part) {
    fastest = std::max(fastest, speed_class_of(part.Processor));
    has_smt = has_smt || (part.Processor.Flags & LTP_PC_SMT) != 0;
    if (!holds_any(part.Processor.GroupMask[0], cpus)) return;
    ++conditions.cores;
    ++cores_by_class[speed_class_of(part.Processor)];
  });
  if (conditions.cores == 0) return;
  conditions.smt = has_smt ? "on" : "off";
  conditions.efficiency_cores = conditions.cores - cores_by_class[fastest];
}

/// Of a counter with a rate of its own, while this thread has run. 0 if the system has none.
double thread_ticks() {
  ULONG64 ticks = 0;
  return QueryThreadCycleTime(GetCurrentThread(), &ticks) ? static_cast<double>(ticks) : 0;
}

double measure_ticks_per_second() {
  using Clock = std::chrono::steady_clock;
  double best = 0;
  // An interruption only ever lowers the count.
  for (int attempt = 0; attempt < 5; ++attempt) {
    const Clock::time_point start = Clock::now();
    const double before = thread_ticks();
    while (Clock::now() - start < std::chrono::milliseconds(1)) {
    }
    const double ticks = thread_ticks() - before;
    best = std::max(best, ticks / std::chrono::duration<double>(Clock::now() - start).count());
  }
  return best;
}

}  // namespace

// Hypervisors often give all generations one name, so the numbers go with it, as on Linux.
std::string cpu_name() {
  std::string name = processor_value("ProcessorNameString");
  const std::string identifier = processor_value("Identifier");
  int family = 0, model = 0;
  if (std::sscanf(identifier.c_str(), "%*s Family %d Model %d", &family, &model) != 2) return name;
  return name + " (family " + std::to_string(family) + ", model " + std::to_string(model) + ")";
}

std::int64_t memory_bytes() {
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof(status);
  GlobalMemoryStatusEx(&status);
  return static_cast<std::int64_t>(status.ullTotalPhys);
}

std::vector<Cache> caches_of_fastest_cores() { return {}; }
std::int64_t unreported_cache_bytes() { return 0; }

// Large pages need a privilege.
Pages fresh_pages(std::int64_t bytes, bool /*prefer_huge*/) {
  void* const start = VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  if (start == nullptr) throw std::bad_alloc();
  return {static_cast<std::byte*>(start), [=](std::byte*) { VirtualFree(start, 0, MEM_RELEASE); }};
}

std::vector<int> allowed_cpus() {
  const GROUP_AFFINITY set = own_affinity();
  std::vector<int> cpus;
  for (int i = 0; i < cpus_per_group; ++i) {
    if ((set.Mask >> i & 1) != 0) cpus.push_back(set.Group * cpus_per_group + i);
  }
  return cpus;
}

bool keep_on(const std::vector<int>& cpus) {
  if (cpus.empty()) return false;
  GROUP_AFFINITY set{};
  set.Group = static_cast<WORD>(cpus.front() / cpus_per_group);
  for (const int cpu : cpus) {
    if (cpu / cpus_per_group != set.Group) return false;
    set.Mask |= KAFFINITY{1} << cpu % cpus_per_group;
  }
  return SetThreadGroupAffinity(GetCurrentThread(), &set, nullptr) != 0;
}

// A hypervisor stays unknown: Windows often runs on its own, and then looks like a guest.
Conditions conditions_of(const std::vector<int>& cpus, const std::string& /*root*/) {
  Conditions conditions{.huge_pages = "never", .cpu_quota = detail::cpu_quota()};
  add_cores(conditions, cpus);
  for_each_part(RelationNumaNode, [&](const ProcessorPart& part) {
    conditions.numa_nodes += holds_any(part.NumaNode.GroupMask, cpus);
  });
  for_each_part(RelationCache, [&](const ProcessorPart& part) {
    conditions.last_caches += part.Cache.Level == 3 && holds_any(part.Cache.GroupMask, cpus);
  });
  return conditions;
}

// The system answers for the calling thread's group alone.
CpuTimes cpu_times_of(const std::vector<int>& cpus, const std::string& /*root*/) {
  std::array<SYSTEM_PROCESSOR_PERFORMANCE_INFORMATION, cpus_per_group> all{};
  NtQuerySystemInformation(SystemProcessorPerformanceInformation, all.data(), sizeof(all), nullptr);
  const int group = own_affinity().Group;
  CpuTimes times;
  for (const int cpu : cpus) {
    if (cpu / cpus_per_group != group) continue;
    const auto& one = all[cpu % cpus_per_group];
    // The kernel's time includes the idle time.
    const auto units = one.UserTime.QuadPart + one.KernelTime.QuadPart - one.IdleTime.QuadPart;
    times.busy += seconds_per_unit * static_cast<double>(units);
  }
  return times;
}

double thread_cpu_seconds() {
  static const double ticks_per_second = measure_ticks_per_second();
  if (ticks_per_second > 0) return thread_ticks() / ticks_per_second;
  // These times move in steps that are longer than a sample, so they are the second choice.
  FILETIME created{}, ended{}, kernel{}, user{};
  GetThreadTimes(GetCurrentThread(), &created, &ended, &kernel, &user);
  return seconds_in(kernel) + seconds_in(user);
}

double process_cpu_seconds() {
  FILETIME created{}, ended{}, kernel{}, user{};
  GetProcessTimes(GetCurrentProcess(), &created, &ended, &kernel, &user);
  return seconds_in(kernel) + seconds_in(user);
}

// What `QueryThreadCycleTime` counts does not follow the core's clock.
std::optional<CycleCount> count_cycles() { return {}; }

// `_isatty` would also accept NUL.
bool errors_go_to_terminal() {
  DWORD mode = 0;
  return GetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), &mode) != 0;
}

// Arguments come in the system's code page, but MinGW's `path` would read them as UTF-8.
std::filesystem::path path_of(const std::string& argument) {
  const int bytes = static_cast<int>(argument.size());
  std::wstring wide(bytes, L'\0');
  wide.resize(MultiByteToWideChar(CP_ACP, 0, argument.data(), bytes, wide.data(), bytes));
  return wide;
}

}  // namespace lanewise::bench

#endif
