#include "sweep/scores.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "common/statistics.hpp"
#include "sweep/profiles.hpp"

namespace lanewise::bench {
namespace {

/// Completes `score` from the rows of that size and thread count.
std::optional<Score> score_of(Score score, const Profile& profile, Index size, int threads,
                              std::span<const Measurement> measurements, const Machine& machine) {
  std::vector<double> rates, rounds;
  for (const std::string_view name : profile.cases) {
    const Case& one = case_named(name);
    const Row row{&one, one.dtypes.front(), size, 0, half_set, machine.tier, threads};
    const Measurement* const found = find_row(measurements, score.rows.emplace_back(row.name()));
    if (found == nullptr || !found->is_right) return {};
    rates.push_back(found->bytes_per_second / 1e9);
    rounds.resize(found->times.size());
    for (std::size_t round = 0; round < rounds.size(); ++round) {
      rounds[round] += std::log(found->times[round]) / profile.cases.size();
    }
  }
  // The rows of a round meet the same disturbances, so the rounds are the independent samples.
  const int count = static_cast<int>(rounds.size());
  const double margin = std::exp(t_95(count - 1) * standard_deviation(rounds) / std::sqrt(count));
  score.value = geometric_mean(rates);
  score.low = score.value / margin;
  score.high = score.value * margin;
  return score;
}

}  // namespace

std::vector<Score> scores_of(std::span<const Measurement> measurements, const Machine& machine) {
  // A run that --max-size has kept in the cache gets no score for memory.
  Index beyond = machine.largest_working_set();
  for (const Measurement& one : measurements) beyond = std::max(beyond, one.row.size);

  std::vector<Score> scores;
  for (const Profile& profile : profiles) {
    const auto add = [&](const char* place, const char* label, Index size, int threads) {
      const Score named{profile.name, place, label, 0, 0, 0, {}};
      if (auto score = score_of(named, profile, size, threads, measurements, machine)) {
        scores.push_back(*score);
      }
    };
    add("cache", "one", size_in_own_cache, 1);
    add("memory", "one", beyond, 1);
    add("cache", "all", size_in_shared_cache, machine.threads);
    add("memory", "all", beyond, machine.threads);
  }
  return scores;
}

}  // namespace lanewise::bench
