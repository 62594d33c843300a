#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace lanewise::bench {

/// Something to time.
struct Contender {
  /// Sets what another contender may have changed, such as the tier. It is not timed.
  std::function<void()> select;
  std::function<void(std::int64_t calls)> run;
  /// An untimed call warms the caches before each sample. A call that is longer than a sample gets
  /// one only if this is set.
  bool always_warm_up = false;
  /// Called just before and just after each sample, outside its time.
  std::function<void()> before = [] {};
  std::function<void()> after = [] {};
  /// Reads the calling thread's CPU time in seconds, for which standard C++ has no clock.
  std::function<double()> cpu_clock = [] { return 0.0; };
};

/// Takes samples of one contender. Every time that it gives is in seconds a call.
class Timer {
 public:
  /// Runs the contender, to find how many calls make a sample of at least `sample_seconds`.
  Timer(Contender contender, double sample_seconds);

  void sample();

  std::int64_t calls_per_sample() const { return calls_; }
  /// A rough time, which is known before the first sample.
  double estimate() const { return estimate_; }
  /// One for each sample, by the wall clock.
  const std::vector<double>& times() const { return times_; }
  /// The same by the contender's `cpu_clock`.
  const std::vector<double>& cpu_times() const { return cpu_times_; }

 private:
  double time_calls() const;

  Contender contender_;
  std::int64_t calls_ = 1;
  double estimate_ = 0;
  std::vector<double> times_;
  std::vector<double> cpu_times_;
};

struct Rounds {
  int count;
  /// If given, the rounds stop early once a third of them are done and this long has passed.
  double seconds = 0;
};

/// Samples each timer once a round, so that a change in the machine's speed meets them all. The
/// order is shuffled, so that none always finds the caches as one neighbour left them.
void interleave(std::span<Timer> timers, Rounds rounds);

}  // namespace lanewise::bench
