// Where a run's threads are, and what there may spoil its figures.

#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/machine.hpp"
#include "probes/latency.hpp"
#include "system/system.hpp"

namespace lanewise::bench {

struct Placement {
  /// All that the threads may use.
  std::vector<int> cpus{};
  /// Whether thread i has to be put on `cpus[i]`.
  bool is_given = false;
  /// Also true if OpenMP's own variables did it.
  bool is_pinned = false;
  Conditions conditions{};
  /// Those of `--cpus` that get no thread.
  std::vector<int> idle_cpus{};
  bool can_pin = system_pins_threads;

  /// `list` is the value of `--cpus`. Lowers `machine.threads` to its length.
  static Placement choose(const std::optional<std::string>& list, Machine& machine);

  /// Starts a team of this size, and pins it if that was asked for.
  void start_team(int threads) const;
};

/// Shares of the time of a run's CPUs.
struct Interference {
  double stolen = 0;
  double other_programs = 0;
  /// Of the samples.
  double shared_core = 0;
};

/// Watches some CPUs from the moment that it is made.
class InterferenceMeter {
 public:
  explicit InterferenceMeter(const std::vector<int>& cpus)
      : cpus_(cpus), times_(cpu_times_of(cpus)) {}

  Interference so_far() const;

 private:
  std::vector<int> cpus_;
  CpuTimes times_;
  double own_ = process_cpu_seconds();
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// A sentence for each thing that spoils a run. `caches` are those that the latency curve shows.
std::vector<std::string> warnings_for(const Machine& machine, const Placement& placement,
                                      const Interference& interference,
                                      std::span<const Latency> caches, Index largest_size);

}  // namespace lanewise::bench
