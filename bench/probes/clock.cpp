#include "probes/clock.hpp"

#include <algorithm>
#include <chrono>
#include <memory>

#include "probes/tiers/tier.hpp"

namespace lanewise::bench {
namespace {

double estimate_clock() {
  constexpr Index additions = 1 << 16;
  double best = 0;
  // An interruption only ever makes a chain slower.
  for (int attempt = 0; attempt < 3; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    scalar::add_in_turn(additions);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    best = std::max(best, additions / time.count());
  }
  return best;
}

/// 0 if the counter did not run. Some hypervisors offer one that stands still.
double clock_between(const std::optional<CycleCount>& from, const std::optional<CycleCount>& to) {
  if (!from || !to || to->seconds <= from->seconds) return 0;
  return (to->cycles - from->cycles) / (to->seconds - from->seconds);
}

}  // namespace

bool counts_cycles() {
  const auto from = count_cycles();
  estimate_clock();
  return clock_between(from, count_cycles()) > 0;
}

Contender with_clock(Contender contender, std::vector<double>& hertz, const CycleCounter& counter) {
  const auto start = std::make_shared<std::optional<CycleCount>>();
  contender.cpu_clock = thread_cpu_seconds;
  contender.before = [start, counter] { *start = counter(); };
  contender.after = [start, counter, &hertz] {
    const double counted = clock_between(*start, counter());
    hertz.push_back(counted > 0 ? counted : estimate_clock());
  };
  return contender;
}

}  // namespace lanewise::bench
