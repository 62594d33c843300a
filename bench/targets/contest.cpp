#include "targets/contest.hpp"

#include <algorithm>
#include <chrono>

#include "common/statistics.hpp"

namespace lanewise::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double sample_seconds = 0.002;

// A row stops once it has had a third of its rounds and this long for each round asked.
constexpr double seconds_per_round = 0.03;

constexpr std::size_t most_finalists = 3;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

class Runner {
 public:
  // The faster of two tries decides, so that one interruption does not leave the samples short.
  Runner(const Side& side, const std::string& tier) : side_(&side), tier_(&tier) {
    run_on(tier, side.threads);
    while ((heat_ = std::min(time_calls(), time_calls())) * calls_ < sample_seconds) calls_ *= 2;
  }

  void sample() {
    run_on(*tier_, side_->threads);
    // A call that is shorter than a sample may depend on what the last side left in the cache.
    if (calls_ > 1) side_->work.run(1);
    times_.push_back(time_calls());
  }

  const Side* side() const { return side_; }
  /// All times are in seconds a call.
  double heat() const { return heat_; }
  const std::vector<double>& times() const { return times_; }
  double median_time() const { return median(times_); }

 private:
  double time_calls() const {
    const auto start = Clock::now();
    side_->work.run(calls_);
    return seconds_since(start) / static_cast<double>(calls_);
  }

  const Side* side_;
  const std::string* tier_;
  Index calls_ = 1;
  double heat_;
  std::vector<double> times_;
};

/// The few sides that could turn out to be the fastest.
std::vector<Runner> finalists(const std::vector<Side>& sides, const std::string& tier) {
  std::vector<Runner> runners;
  runners.reserve(sides.size());
  for (const Side& side : sides) runners.emplace_back(side, tier);
  std::sort(runners.begin(), runners.end(),
            [](const Runner& a, const Runner& b) { return a.heat() < b.heat(); });
  while (runners.size() > most_finalists ||
         (runners.size() > 1 && runners.back().heat() > 1.5 * runners.front().heat())) {
    runners.pop_back();
  }
  return runners;
}

const Runner& fastest(const std::vector<Runner>& runners) {
  return *std::min_element(runners.begin(), runners.end(), [](const Runner& a, const Runner& b) {
    return a.median_time() < b.median_time();
  });
}

}  // namespace

const Side* find_wrong(const Contest& contest, const std::string& tier) {
  const auto is_wrong = [&](const Side& side) {
    run_on(tier, side.threads);
    return !side.work.verify();
  };
  if (is_wrong(contest.ours)) return &contest.ours;
  for (const auto* sides : {&contest.rivals, &contest.ceilings}) {
    const auto wrong = std::find_if(sides->begin(), sides->end(), is_wrong);
    if (wrong != sides->end()) return &*wrong;
  }
  return nullptr;
}

Outcome race(const Contest& contest, const Target& target, int rounds) {
  Runner ours(contest.ours, target.tier);
  std::vector<Runner> rivals = finalists(contest.rivals, target.tier);
  std::vector<Runner> ceilings = finalists(contest.ceilings, target.tier);
  std::vector<Runner*> order{&ours};
  for (Runner& runner : rivals) order.push_back(&runner);
  for (Runner& runner : ceilings) order.push_back(&runner);

  const auto start = Clock::now();
  for (int round = 0; round < rounds; ++round) {
    if (3 * round >= rounds && seconds_since(start) > rounds * seconds_per_round) break;
    for (Runner* runner : order) runner->sample();
    std::rotate(order.begin(), order.begin() + 1, order.end());
  }

  const Runner& rival = fastest(rivals);
  std::vector<double> ratios;
  for (std::size_t round = 0; round < ours.times().size(); ++round) {
    const double speed = rival.times()[round] / ours.times()[round];
    ratios.push_back(target.goal.kind == Goal::speed ? speed : 1 / speed);
  }
  std::optional<double> ceiling_time;
  if (!ceilings.empty()) ceiling_time = fastest(ceilings).median_time();
  return {rival.side(), ours.median_time(), rival.median_time(),
          ceiling_time, median(ratios),     spread(ratios)};
}

}  // namespace lanewise::bench
