#include "targets/contest.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "common/statistics.hpp"
#include "common/timer.hpp"

namespace lanewise::bench {
namespace {

constexpr double sample_seconds = 0.002;

// A row whose rounds take longer than this may stop early.
constexpr double seconds_per_round = 0.03;

constexpr std::size_t most_finalists = 3;

/// The timers of one row, and the side that each one runs.
struct Entrants {
  std::vector<Timer> timers;
  std::vector<const Side*> sides;

  /// Enters the few candidates that could turn out to be the fastest, and returns their indices.
  std::vector<std::size_t> enter(std::span<const Side> candidates, const std::string& tier) {
    std::multimap<double, std::pair<const Side*, Timer>> by_time;
    for (const Side& side : candidates) {
      Timer timer({[&] { run_on(tier, side.threads); }, std::ref(side.work.run)}, sample_seconds);
      const double time = timer.estimate();
      by_time.emplace(time, std::pair(&side, std::move(timer)));
    }
    std::vector<std::size_t> entered;
    for (auto& [time, entry] : by_time) {
      if (entered.size() == most_finalists || time > 1.5 * by_time.begin()->first) break;
      entered.push_back(timers.size());
      sides.push_back(entry.first);
      timers.push_back(std::move(entry.second));
    }
    return entered;
  }

  double median_time(std::size_t index) const { return median(timers[index].times()); }

  std::size_t fastest(const std::vector<std::size_t>& indices) const {
    return *std::min_element(indices.begin(), indices.end(), [&](std::size_t a, std::size_t b) {
      return median_time(a) < median_time(b);
    });
  }
};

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
  Entrants all;
  const std::size_t ours = all.enter({&contest.ours, 1}, target.tier).front();
  const std::vector<std::size_t> rivals = all.enter(contest.rivals, target.tier);
  const std::vector<std::size_t> ceilings = all.enter(contest.ceilings, target.tier);
  interleave(all.timers, {rounds, rounds * seconds_per_round});

  const std::size_t rival = all.fastest(rivals);
  std::vector<double> ratios;
  for (std::size_t round = 0; round < all.timers[ours].times().size(); ++round) {
    const double speed = all.timers[rival].times()[round] / all.timers[ours].times()[round];
    ratios.push_back(target.goal.kind == Goal::speed ? speed : 1 / speed);
  }
  std::optional<double> ceiling_time;
  if (!ceilings.empty()) ceiling_time = all.median_time(all.fastest(ceilings));
  return {.rival = all.sides[rival],
          .our_time = all.median_time(ours),
          .rival_time = all.median_time(rival),
          .ceiling_time = ceiling_time,
          .ratio = median(ratios),
          .spread = spread(ratios)};
}

}  // namespace lanewise::bench
