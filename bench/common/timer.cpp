#include "common/timer.hpp"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <random>
#include <utility>

namespace lanewise::bench {
namespace {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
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
  const double cpu_start = contender_.cpu_clock();
  const double time = time_calls();
  const double cpu_time = (contender_.cpu_clock() - cpu_start) / calls_;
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
