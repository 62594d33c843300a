#include "sweep/measure.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <ostream>
#include <set>
#include <utility>

#include "common/command_line.hpp"
#include "common/statistics.hpp"
#include "common/timer.hpp"
#include "probes/shared_core.hpp"
#include "sweep/progress.hpp"

namespace lanewise::bench {
namespace {

// Rough seconds, of which only the proportions matter. They tell how much of a run is left.

double work_to_check(const Row& row) { return 0.005 + 1e-9 * row.size; }

double work_to_sample(const Row& row) { return 0.003 + 7e-11 * row.size; }

double work_for(const Site& site, int repetitions) {
  return (repetitions + 3) * (0.012 + 5e-10 * site.size);
}

double work_for_curve(Index largest) { return largest == 0 ? 0 : 0.3 + 8e-9 * largest; }

double work_for(const Plan& plan, int repetitions) {
  double work = work_for_curve(plan.largest_latency_size) + 0.01 * plan.instructions.size();
  for (const Site& site : plan.sites) work += work_for(site, repetitions);
  for (const Row& row : plan.rows) {
    work += work_to_check(row) + (1 + repetitions) * work_to_sample(row);
  }
  return work;
}

void select_for(const Row& row) {
  if (row.of != nullptr) run_on(row.tier, row.threads);
}

void record(const Timer& timer, Measurement& one) {
  const double time = median(timer.times());
  one.calls_per_repetition = timer.calls_per_sample();
  one.times = timer.times();
  one.cpu_times = timer.cpu_times();
  one.elements_per_second = one.elements / time;
  one.bytes_per_second = one.bytes / time;
  one.cycles_per_element = time * median(one.hertz) / one.elements;
  one.share_of_ceiling = one.seconds_at_ceiling / time;
  one.spread = spread(timer.times());
}

void compare_with_copies(std::span<Measurement> measurements) {
  std::map<std::string, double> rates;
  for (const Measurement& one : measurements) rates[one.row.name()] = one.bytes_per_second;
  for (Measurement& one : measurements) {
    const double of_copy = rates[one.row.copy().name()];
    if (of_copy > 0) one.share_of_copy = one.bytes_per_second / of_copy;
  }
}

/// Adds to the results part by part, so that an interruption loses only the part under way.
class Runner {
 public:
  Runner(const Plan& plan, const Machine& machine, const Method& method, std::ostream& progress,
         Results& results)
      : plan_(plan),
        machine_(machine),
        method_(method),
        progress_(progress, errors_go_to_terminal(), work_for(plan, method.repetitions)),
        results_(results) {}

  void run(const Placement& placement) {
    placement.start_team(1);
    progress_.begin("instructions");
    results_.costs = measure_costs(plan_.instructions, sampling_on(1));
    progress_.advance(0.01 * plan_.instructions.size());
    if (plan_.largest_latency_size > 0) {
      progress_.begin("latency");
      results_.latencies = measure_latency(plan_.largest_latency_size, sampling_on(1));
      progress_.advance(work_for_curve(plan_.largest_latency_size));
    }

    // The team only ever grows. One that shrank would lose its pinned threads.
    std::set<std::pair<int, Index>> stages;
    for (const Site& site : plan_.sites) stages.emplace(site.threads, site.size);
    for (const Row& row : plan_.rows) stages.emplace(row.threads, row.size);
    for (const auto& [threads, size] : stages) {
      placement.start_team(threads);
      // Outside a virtual machine, or with more threads than cores, a team may differ by design.
      const Conditions& here = placement.conditions;
      const bool is_virtual = !here.hypervisor.empty() && here.hypervisor != "no";
      expects_own_cores_ = threads == 1 || (is_virtual && threads <= here.cores);
      run_stage(threads, size);
    }
  }

 private:
  Sampling sampling_on(int threads) {
    return {method_.repetitions, [this, threads] {
              progress_.advance(0);
              if (expects_own_cores_) watch_.wait_until_alone(threads);
            }};
  }

  void run_stage(int threads, Index size) {
    progress_.begin(size_name(size) + (threads > 1 ? " on " + std::to_string(threads) + " threads"
                                                   : " on one thread"));
    const auto of_stage = [&](auto all) {
      std::erase_if(all,
                    [&](const auto& one) { return one.threads != threads || one.size != size; });
      return all;
    };
    if (const std::vector<Site> sites = of_stage(plan_.sites); !sites.empty()) {
      for (const Ceilings& one : measure_ceilings(sites, sampling_on(threads))) {
        results_.ceilings.push_back(one);
        progress_.advance(work_for(one.site, method_.repetitions));
      }
    }
    const std::vector<Row> rows = of_stage(plan_.rows);
    for (std::span<const Row> left = rows; !left.empty();) left = left.subspan(run_batch(left));
  }

  /// Times the first of these rows together, and returns how many.
  std::size_t run_batch(std::span<const Row> rows) {
    const Row& first = rows.front();
    const Index most_bytes = std::min(std::max(8 * first.size, 512 * mib), machine_.memory / 4);
    Inputs inputs(method_.seed, first.threads);
    std::deque<Measurement> batch;
    std::vector<Timer> timers;
    for (const Row& row : rows) {
      if (inputs.bytes() > most_bytes) break;
      const Workload work = row.workload(inputs);
      select_for(row);
      Measurement& one = batch.emplace_back(Measurement{row, work.verify(), work.elements});
      one.bytes = work.bytes;
      progress_.advance(work_to_check(row));
      if (!one.is_right) continue;

      one.seconds_at_ceiling = seconds_at_ceiling(row, work);
      const auto select = [&] {
        progress_.advance(work_to_sample(row));
        one.shared_core.push_back(expects_own_cores_ && !watch_.wait_until_alone(row.threads));
        select_for(row);
      };
      // The untimed call also wakes the row's threads.
      const bool always_warm_up = machine_.level_of(row.size) != "DRAM" || row.threads > 1;
      timers.emplace_back(with_clock({select, work.run, always_warm_up}, one.hertz),
                          method_.seconds);
      one.shared_core.clear();
    }

    interleave(timers, {method_.repetitions});
    auto timer = timers.begin();
    for (Measurement& one : batch) {
      if (one.is_right) record(*timer++, one);
      results_.rows.push_back(one);
    }
    return batch.size();
  }

  double seconds_at_ceiling(const Row& row, const Workload& work) const {
    for (const Ceilings& one : results_.ceilings) {
      if (one.site == row.site() && one.are_right) return one.seconds_for(work.streams(0));
    }
    return 0;
  }

  const Plan& plan_;
  const Machine& machine_;
  Method method_;
  Progress progress_;
  Results& results_;
  CoreWatch watch_;
  bool expects_own_cores_ = true;
};

}  // namespace

bool Measurement::is_noisy() const { return spread > noisy_spread; }

double Measurement::on_shared_core() const {
  const double count = std::count(shared_core.begin(), shared_core.end(), true);
  return shared_core.empty() ? 0 : count / shared_core.size();
}

const Measurement* find_row(std::span<const Measurement> measurements, const std::string& name) {
  for (const Measurement& one : measurements) {
    if (one.row.name() == name) return &one;
  }
  return nullptr;
}

double Results::hertz_under(const std::string& tier) const {
  std::vector<double> all;
  for (const Measurement& one : rows) {
    if (one.row.tier != tier || one.row.threads != 1) continue;
    all.insert(all.end(), one.hertz.begin(), one.hertz.end());
  }
  return all.empty() ? 0 : median(all);
}

Results measure(const Plan& plan, const Machine& machine, const Placement& placement,
                const Method& method, std::ostream& progress) {
  Results results;
  results.are_cycles_counted = counts_cycles();
  const InterferenceMeter meter(placement.cpus);
  try {
    Runner(plan, machine, method, progress, results).run(placement);
  } catch (const Interrupted& interrupted) {
    results.signal = interrupted.signal;
  }
  compare_with_copies(results.rows);
  results.interference = meter.so_far();
  for (const Measurement& one : results.rows) {
    results.interference.shared_core += one.on_shared_core() / results.rows.size();
  }
  results.warnings = warnings_for(machine, placement, results.interference,
                                  caches_in(results.latencies), plan.largest_size);
  return results;
}

int verdict(const Results& results, std::ostream& errors) {
  int status = 0;
  const auto check = [&](bool is_right, const std::string& name) {
    if (is_right) return;
    errors << "wrong result: " << name << '\n';
    status = 1;
  };
  for (const Measurement& one : results.rows) check(one.is_right, one.row.name());
  for (const Ceilings& one : results.ceilings) check(one.are_right, one.site.name());
  for (const Cost& one : results.costs) check(one.is_right, one.name);
  return status;
}

}  // namespace lanewise::bench
