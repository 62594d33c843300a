#include "sweep/placement.hpp"

#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "common/command_line.hpp"
#include "common/team.hpp"
#include "support/catch.hpp"

namespace lanewise::bench {
namespace {

TEST_CASE("lists of CPUs are read and written as the kernel does") {
  CHECK(cpus_in("6,0-2") == std::vector{6, 0, 1, 2});
  CHECK(list_of({6, 0, 1, 2}) == "6,0-2");
  for (const char* list : {"", "1,", ",1", "2-1", "1-", "-1", "a", "1 2", "99999999999"}) {
    INFO(list);
    CHECK(cpus_in(list).empty());
  }
}

#ifdef __APPLE__

TEST_CASE("a list of CPUs is refused where threads cannot be pinned") {
  Machine machine = Machine::detect();
  CHECK_THROWS_AS(Placement::choose("0", machine), std::invalid_argument);
  CHECK_FALSE(Placement::choose({}, machine).can_pin);
}

#else

TEST_CASE("each thread is pinned to its CPU of the list") {
  const std::vector<int> allowed = allowed_cpus();
  const std::vector<int> backwards(allowed.rbegin(), allowed.rend());
  Machine machine = Machine::detect();
  const Placement placement = Placement::choose(list_of(backwards), machine);
  placement.start_team(machine.threads);
  std::vector<std::vector<int> > of_thread(machine.threads);
  on_threads(machine.threads, [&](int thread) {
    of_thread[thread] = allowed_cpus();
    keep_on(allowed);
  });
  for (int i = 0; i < machine.threads; ++i) CHECK(of_thread[i] == std::vector{backwards[i]});
}

TEST_CASE("a CPU of the list that gets no thread is named in a warning") {
  const std::vector<int> allowed = allowed_cpus();
  Machine machine = Machine::detect();
  machine.threads = 1;
  const Placement placement = Placement::choose(list_of(allowed), machine);
  keep_on(allowed);
  const std::string warnings = joined(warnings_for(machine, placement, {}, {}, 0), "\n");
  const std::string idle = "nothing ran on CPUs " + list_of({allowed.begin() + 1, allowed.end()});
  CHECK((warnings.find(idle) != std::string::npos) == (allowed.size() > 1));
}

#endif

#ifdef __linux__

TEST_CASE("conditions are read from the files of Linux") {
  const std::string root = "bench_test_root";
  std::filesystem::remove_all(root);
  const auto write = [&](const std::string& path, const std::string& text) {
    std::filesystem::create_directories(std::filesystem::path(root + path).parent_path());
    std::ofstream(root + path) << text << '\n';
  };
  const Conditions unknown = conditions_of({0}, root);
  CHECK((unknown.governor + unknown.smt + unknown.huge_pages + unknown.hypervisor).empty());

  for (const int cpu : {0, 1, 2, 3}) {
    const std::string folder = "/sys/devices/system/cpu/cpu" + std::to_string(cpu);
    write(folder + "/topology/thread_siblings_list", cpu % 2 == 0 ? "0,2" : "1,3");
    write(folder + "/cpufreq/scaling_governor", cpu == 3 ? "powersave" : "performance");
  }
  write("/sys/devices/cpu_atom/cpus", "1,3");
  write("/sys/devices/system/cpu/smt/active", "1");
  write("/sys/devices/system/node/online", "0-1");
  write("/sys/devices/system/node/node0/cpulist", "0,2");
  write("/sys/devices/system/node/node1/cpulist", "1,3");
  write("/sys/kernel/mm/transparent_hugepage/enabled", "always [madvise] never");
  write("/proc/cpuinfo", "flags\t\t: fpu hypervisor avx2");
  write("/proc/stat", "cpu  9 9 9 9 9 9 9 9\ncpu0 100 0 50 7 7 0 0 25 0 0\ncpu1 9 9 9 9 9 9 9 9");
  write("/proc/self/cgroup", "0::/jobs/one");
  write("/sys/fs/cgroup/jobs/one/cpu.max", "max 100000");
  write("/sys/fs/cgroup/jobs/cpu.max", "150000 100000");

  const Conditions siblings = conditions_of({0, 2}, root), apart = conditions_of({2, 3}, root);
  CHECK((siblings.cores == 1 && siblings.numa_nodes == 1));
  CHECK((apart.cores == 2 && apart.numa_nodes == 2));
  CHECK(
      (!unknown.efficiency_cores && siblings.efficiency_cores == 0 && apart.efficiency_cores == 1));
  CHECK(siblings.governor == "performance");
  CHECK(apart.governor == "performance powersave");
  CHECK(apart.smt == "on");
  CHECK(apart.huge_pages == "madvise");
  CHECK(apart.hypervisor == "yes");
  CHECK(apart.cpu_quota == 1.5);
  CHECK(cpu_times_of({0}, root).busy == Catch::Approx(1.5));
  CHECK(cpu_times_of({0}, root).stolen == Catch::Approx(0.25));

  write("/proc/self/cgroup", "3:cpuset:/other\n2:cpu,cpuacct:/box");
  write("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
  write("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
  CHECK(conditions_of({0}, root).cpu_quota == 0);
  write("/sys/fs/cgroup/cpu/box/cpu.cfs_quota_us", "50000");
  write("/sys/fs/cgroup/cpu/box/cpu.cfs_period_us", "100000");
  CHECK(conditions_of({0}, root).cpu_quota == 0.5);
  std::filesystem::remove_all(root);
}

#endif

TEST_CASE("each thing that spoils a run gets its warning, and a quiet run gets none") {
  const Machine machine{"server", {32 * kib, 32 * mib}, 64 * kib * mib, 4, "scalar", {"scalar"}};
  const auto warned = [&](const Conditions& conditions, Interference interference = {},
                          Index last_cache = 24 * mib, bool is_pinned = false) {
    const Latency cache{last_cache, 0, 0};
    return joined(warnings_for(machine, {{}, false, is_pinned, conditions}, interference,
                               {&cache, 1}, 128 * mib),
                  "\n");
  };
  CHECK(warned({4, 1, 1, "performance", "on", "madvise", "yes", 4}, {0.01, 0.01}).empty());
  CHECK(warned({.cores = 2}).starts_with("The 4 threads share 2 core"));
  CHECK(warned({.numa_nodes = 2}).starts_with("Threads may move among 2"));
  CHECK(warned({.numa_nodes = 2}, {}, 24 * mib, true).empty());
  CHECK(warned({.last_caches = 4}).starts_with("The threads' last caches hold 128MiB"));
  CHECK(warned({.governor = "powersave"}).starts_with("The governor is 'powersave'"));
  CHECK(warned({.huge_pages = "never"}).starts_with("Huge pages are off"));
  CHECK(warned({.cpu_quota = 1.5}).starts_with("The quota allows the time of 1.5 CPUs"));
  CHECK(warned({}, {.stolen = 0.1}).starts_with("The hypervisor took 10%"));
  CHECK(warned({}, {.other_programs = 0.2}).starts_with("Other programs took 20%"));
  CHECK(warned({}, {.shared_core = 0.3}).ends_with("during 30% of the samples."));
  CHECK(warned({}, {}, 4 * mib).find("32MiB, but latency shows 4MiB") != std::string::npos);
}

TEST_CASE("the advice on efficiency cores fits what the system can do") {
  const auto warned = [](int threads, bool can_pin) {
    const Machine machine{"hybrid", {}, 64 * kib * mib, threads, "scalar", {"scalar"}};
    const Placement placement{.conditions = {.cores = 8, .efficiency_cores = 2},
                              .can_pin = can_pin};
    return joined(warnings_for(machine, placement, {}, {}, 0), "\n");
  };
  CHECK(warned(8, true).starts_with("2 of the 8 cores are efficiency cores"));
  CHECK(warned(8, true).ends_with("--cpus can name the others."));
  CHECK(warned(8, false).find("OMP_NUM_THREADS=6") != std::string::npos);
  CHECK(warned(6, false).empty());
}

}  // namespace
}  // namespace lanewise::bench
