#include "common/timer.hpp"

#include <algorithm>
#include <ctime>
#include <numeric>
#include <random>
#include <utility>

namespace lanewise::bench {
namespace {

class Stopwatch {
 public:
  explicit Stopwatch(clockid_t clock = CLOCK_MONOTONIC) : clock_(clock) {
    clock_gettime(clock_, &start_);
  }

  double seconds() const {
    timespec now{};
    clock_gettime(clock_, &now);
    return static_cast<double>(now.tv_sec - start_.tv_sec) +
           1e-9 * static_cast<double>(now.tv_nsec - start_.tv_nsec);
  }

 private:
  clockid_t clock_;
  timespec start_{};
};

}  // namespace

Timer::Timer(Contender contender, double sample_seconds) : contender_(std::move(contender)) {
  contender_.select();
  const auto fills_a_sample = [&] { return estimate_ * calls_ >= sample_seconds; };
  for (;; calls_ *= 2) {
    estimate_ = time_calls();
    // A second try has to agree, so that one interruption does not leave the samples short.
    if (fills_a_sample()) estimate_ = std::min(estimate_, time_calls());
    if (fills_a_sample()) return;
  }
}

void Timer::sample() {
  contender_.select();
  if (calls_ > 1 || contender_.always_warm_up) contender_.run(1);
  contender_.before();
  const Stopwatch cpu(CLOCK_THREAD_CPUTIME_ID);
  const double time = time_calls();
  const double cpu_time = cpu.seconds() / calls_;
  contender_.after();
  cpu_times_.push_back(cpu_time);
  times_.push_back(time);
}

double Timer::time_calls() const {
  const Stopwatch wall;
  contender_.run(calls_);
  return wall.seconds() / calls_;
}

void interleave(std::span<Timer> timers, Rounds rounds) {
  std::vector<std::size_t> order(timers.size());
  std::iota(order.begin(), order.end(), 0);
  std::minstd_rand random;
  const Stopwatch elapsed;
  for (int round = 0; round < rounds.count; ++round) {
    const bool is_late = rounds.seconds > 0 && elapsed.seconds() > rounds.seconds;
    if (is_late && 3 * round >= rounds.count) return;
    std::shuffle(order.begin(), order.end(), random);
    for (const std::size_t next : order) timers[next].sample();
  }
}

}  // namespace lanewise::bench
