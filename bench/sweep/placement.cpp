#include "sweep/placement.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>
#include <stdexcept>

#include "common/command_line.hpp"
#include "common/team.hpp"
#include "lanewise/runtime.hpp"

namespace lanewise::bench {
namespace {

std::vector<int> given_cpus(const std::string& list) {
  const auto refuse = [&](const std::string& why) {
    throw std::invalid_argument("--cpus is '" + list + "'; " + why);
  };
  if (!system_pins_threads) {
    refuse("this system cannot pin threads. OMP_NUM_THREADS sets how many run");
  }
  std::vector<int> cpus = cpus_in(list);
  if (cpus.empty()) refuse("it needs a list such as 0,4-7");
  std::set<int> seen;
  for (const int cpu : cpus) {
    if (!seen.insert(cpu).second) refuse("it names CPU " + std::to_string(cpu) + " twice");
    if (!keep_on({cpu})) refuse("this process cannot run on CPU " + std::to_string(cpu));
  }
  return cpus;
}

long percent_of(double share) { return std::lround(100 * share); }

}  // namespace

Placement Placement::choose(const std::optional<std::string>& list, Machine& machine) {
  Placement placement;
  if (list) {
    placement = {given_cpus(*list), true, true};
    machine.threads = std::min(machine.threads, static_cast<int>(placement.cpus.size()));
    placement.idle_cpus.assign(placement.cpus.begin() + machine.threads, placement.cpus.end());
    placement.cpus.resize(machine.threads);
  } else {
    // Only OpenMP pins threads by itself. The pool would keep workers that the first rows do not
    // need.
    const int asked = team_is_openmp() ? machine.threads : 1;
    std::vector<std::vector<int>> of_thread(asked);
    on_threads(asked, [&](int thread) { of_thread[thread] = allowed_cpus(); });
    std::set<int> all;
    for (const std::vector<int>& cpus : of_thread) all.insert(cpus.begin(), cpus.end());
    placement.cpus.assign(all.begin(), all.end());
    placement.is_pinned = all.size() == 1 || of_thread[0].size() < all.size();
  }
  placement.conditions = conditions_of(placement.cpus);
  return placement;
}

void Placement::start_team(int threads) const {
  // A call that builds a row's inputs must not start further threads, which nothing would pin.
  set_max_threads(threads);
  on_threads(threads, [&](int thread) {
    if (is_given) keep_on({cpus[thread]});
  });
}

Interference InterferenceMeter::so_far() const {
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  // The system counts in ticks, which say little of a shorter run.
  if (elapsed.count() < 1 || cpus_.empty()) return {};
  const CpuTimes now = cpu_times_of(cpus_);
  const double own = process_cpu_seconds() - own_;
  const double available = elapsed.count() * cpus_.size();
  return {(now.stolen - times_.stolen) / available,
          std::max(0.0, now.busy - times_.busy - own) / available};
}

std::vector<std::string> warnings_for(const Machine& machine, const Placement& placement,
                                      const Interference& interference,
                                      std::span<const Latency> caches, Index largest_size) {
  std::vector<std::string> warnings;
  const auto warn_if = [&](bool applies, const auto&... words) {
    std::ostringstream text;
    (text << ... << words);
    if (applies) warnings.push_back(text.str());
  };
  const Conditions& here = placement.conditions;
  const int threads = machine.threads;

  warn_if(!placement.idle_cpus.empty(), "The run has only ", threads,
          " thread(s), so nothing ran on CPUs ", list_of(placement.idle_cpus),
          " of --cpus. Raise OMP_NUM_THREADS", team_is_openmp() ? " or OMP_THREAD_LIMIT." : ".");
  warn_if(here.cores > 0 && threads > here.cores, "The ", threads, " threads share ", here.cores,
          " core(s), which slows the rows on all threads. ",
          placement.can_pin ? "--cpus can name one CPU of each core." : "Lower OMP_NUM_THREADS.");
  const int slow_cores = here.efficiency_cores.value_or(0), fast_cores = here.cores - slow_cores;
  warn_if(slow_cores > 0 && fast_cores > 0 && (placement.can_pin || threads > fast_cores),
          slow_cores, " of the ", here.cores,
          " cores are efficiency cores, which slow the rows that run on them. ",
          placement.can_pin ? "--cpus can name the others."
                            : "OMP_NUM_THREADS=" + std::to_string(fast_cores) +
                                  " lets the system keep to the others.");
  warn_if(here.numa_nodes > 1 && !placement.is_pinned, "Threads may move among ", here.numa_nodes,
          " NUMA nodes, away from their pages. Pin them with --cpus.");
  warn_if(here.cpu_quota > 0 && here.cpu_quota < threads, "The quota allows the time of ",
          here.cpu_quota, " CPUs to ", threads,
          " threads, so it stalls them. Lower OMP_NUM_THREADS.");
  warn_if(!here.governor.empty() && here.governor != "performance", "The governor is '",
          here.governor, "', so the clock may change between rows. 'performance' steadies it.");
  warn_if(interference.stolen > 0.02, "The hypervisor took ", percent_of(interference.stolen),
          "% of the CPUs' time for other guests.");
  warn_if(interference.other_programs > 0.05, "Other programs took ",
          percent_of(interference.other_programs), "% of the CPUs' time.");
  warn_if(interference.shared_core > 0.02, "Something else ran on the same core during ",
          percent_of(interference.shared_core), "% of the samples.");
  warn_if(here.huge_pages == "never" && !caches.empty(),
          "Huge pages are off, so the latencies of large sizes include misses of the TLB.");

  if (machine.caches.empty() || largest_size < machine.largest_working_set()) return warnings;
  const Index reported = machine.caches.back(), all_caches = reported * here.last_caches;
  if (!caches.empty()) {
    const Index found = caches.back().size;
    warn_if(found > 2 * std::max(reported, machine.unreported_cache) || 2 * found < reported,
            "The system reports a last cache of ", size_name(reported), ", but latency shows ",
            size_name(found),
            ". Other guests may share it. Rows are labelled by the reported size.");
  }
  warn_if(here.last_caches > 1 && threads > 1 && largest_size < 2 * all_caches,
          "The threads' last caches hold ", size_name(all_caches),
          " between them, so rows on all threads do not reach memory. Raise --max-size.");
  return warnings;
}

}  // namespace lanewise::bench
