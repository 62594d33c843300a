#include "targets/contest.hpp"

#include <algorithm>
#include <chrono>

#include "common/statistics.hpp"

namespace lanewise::bench {
namespace {

constexpr double sample_seconds = 0.002;

std::vector<const Side*> sides_of(const Contest& contest) {
  std::vector<const Side*> sides{&contest.ours};
  for (const Side& rival : contest.rivals) sides.push_back(&rival);
  return sides;
}

double seconds_for(const Side& side, Index calls) {
  const auto start = std::chrono::steady_clock::now();
  side.work.run(calls);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

struct Runner {
  const Side* side;
  Index calls = 1;
  std::vector<double> times{};

  // The faster of two tries decides, so that one interruption does not leave the samples short.
  void calibrate() {
    while (std::min(seconds_for(*side, calls), seconds_for(*side, calls)) < sample_seconds) {
      calls *= 2;
    }
  }

  void sample() {
    // A call that is shorter than a sample may depend on what the last side left in the cache.
    if (calls > 1) side->work.run(1);
    times.push_back(seconds_for(*side, calls) / static_cast<double>(calls));
  }
};

}  // namespace

const Side* find_wrong(const Contest& contest, const std::string& tier) {
  for (const Side* side : sides_of(contest)) {
    run_on(tier, side->threads);
    if (!side->work.verify()) return side;
  }
  return nullptr;
}

Outcome race(const Contest& contest, const Target& target, int rounds) {
  std::vector<Runner> runners;
  for (const Side* side : sides_of(contest)) {
    run_on(target.tier, side->threads);
    runners.emplace_back(Runner{side}).calibrate();
  }
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < runners.size(); ++i) {
      Runner& runner = runners[(round + i) % runners.size()];
      run_on(target.tier, runner.side->threads);
      runner.sample();
    }
  }

  const Runner& ours = runners.front();
  const Runner& rival = *std::min_element(
      runners.begin() + 1, runners.end(),
      [](const Runner& a, const Runner& b) { return median(a.times) < median(b.times); });
  const double more_bytes = static_cast<double>(ours.side->work.bytes) / rival.side->work.bytes;
  std::vector<double> ratios;
  for (int round = 0; round < rounds; ++round) {
    const double speed = rival.times[round] / ours.times[round];
    if (target.goal.kind == Goal::speed) ratios.push_back(speed);
    if (target.goal.kind == Goal::bandwidth) ratios.push_back(speed * more_bytes);
    if (target.goal.kind == Goal::time) ratios.push_back(1 / speed);
  }
  return {rival.side, median(ours.times), median(rival.times), median(ratios), spread(ratios)};
}

}  // namespace lanewise::bench
