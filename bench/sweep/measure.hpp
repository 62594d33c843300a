#pragma once

#include <cstdint>
#include <iosfwd>
#include <span>
#include <string>
#include <vector>

#include "sweep/placement.hpp"
#include "sweep/plan.hpp"

namespace lanewise::bench {

struct Method {
  int repetitions;
  /// The least length of a repetition.
  double seconds;
  std::uint64_t seed;
};

struct Measurement {
  Row row;
  /// A row that gave a wrong result is not timed.
  bool is_right = false;
  /// Of one call.
  Index elements = 0;
  Index bytes = 0;
  Index calls_per_repetition = 0;
  /// Seconds a call in each repetition, by the wall clock and by the calling thread's CPU time.
  std::vector<double> times{};
  std::vector<double> cpu_times{};
  /// Of the calling thread's core, in each repetition.
  std::vector<double> hertz{};
  /// For each repetition, whether it had to start on a core that something else was using.
  std::vector<bool> shared_core{};
  /// What a call would take at the ceiling for its streams. 0 if there is none.
  double seconds_at_ceiling = 0;
  // These come from the median time.
  double elements_per_second = 0;
  double bytes_per_second = 0;
  double cycles_per_element = 0;
  /// 0 if this row or its copy was wrong.
  double share_of_copy = 0;
  double share_of_ceiling = 0;
  double spread = 0;

  bool is_noisy() const;
  /// The share of its repetitions that started on a shared core.
  double on_shared_core() const;
};

/// Null if there is none of that name.
const Measurement* find_row(std::span<const Measurement> measurements, const std::string& name);

/// All that a run found out.
struct Results {
  std::vector<Measurement> rows;
  std::vector<Ceilings> ceilings;
  std::vector<Latency> latencies;
  std::vector<Cost> costs;
  bool are_cycles_counted = false;
  Interference interference;
  std::vector<std::string> warnings;
  /// That which ended the run early, or 0.
  int signal = 0;

  /// The median clock of a tier's rows on one thread, or 0 if it has none.
  double hertz_under(const std::string& tier) const;
};

/// Checks each part of the plan, then times it. Neighbouring rows of one size and thread
/// count share their inputs, and their repetitions are interleaved.
Results measure(const Plan& plan, const Machine& machine, const Placement& placement,
                const Method& method, std::ostream& progress);

/// The program's exit status: 1 if any result was wrong, and then `errors` gets their names.
int verdict(const Results& results, std::ostream& errors);

}  // namespace lanewise::bench
