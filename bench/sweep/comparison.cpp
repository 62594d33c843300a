#include "sweep/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ostream>
#include <stdexcept>

#include "common/statistics.hpp"
#include "sweep/tables.hpp"

namespace lanewise::bench {
namespace {

// Two runs differ by about this much through where their pages lie, which no spread shows.
constexpr double least_difference = 0.05;

// A shared core halves a speed at worst. What is lost well beyond that has another cause.
constexpr double most_slowdown_by_sharing = 3;

/// The 95% margin of a median, as a share of it. For normal noise, its standard error is 0.93 of
/// the interquartile range over the root of the count.
double margin_of(const SavedRow& row) {
  return t_95(row.repetitions - 1) * 0.93 * row.spread / std::sqrt(row.repetitions);
}

/// Whether speeds in this ratio differ by more than their margins and the least difference.
bool is_beyond_noise(double ratio, double margin, double other_margin) {
  return std::abs(std::log(ratio)) > least_difference + std::hypot(margin, other_margin);
}

std::string change_name(double ratio) {
  return (ratio >= 1 ? "+" : "") + figure(100 * (ratio - 1), 1) + '%';
}

struct Change {
  const SavedRow* before;
  const SavedRow* after;

  double ratio() const { return after->elements_per_second / before->elements_per_second; }
};

Table score_changes(const SavedRun& before, const SavedRun& after) {
  Table table{{"Score in GB/s", "A", "B", "change", ""}};
  for (const Score& a : before.scores) {
    for (const Score& b : after.scores) {
      if (a.profile != b.profile || a.place != b.place || a.threads != b.threads) continue;
      const double ratio = b.value / a.value;
      const bool differs =
          is_beyond_noise(ratio, std::log(a.high / a.value), std::log(b.high / b.value));
      table.push_back({a.profile + ", " + a.place + ", " + a.threads, figure(a.value, 1),
                       figure(b.value, 1), change_name(ratio), differs ? "" : "within noise"});
    }
  }
  return table;
}

void print_changes(const std::vector<Change>& changes, std::ostream& out) {
  Table table{{"Beyond noise", "A GB/s", "B GB/s", "change", "A cycles", "B cycles", "A of ceiling",
               "B of ceiling"}};
  for (const Change& change : changes) {
    const SavedRow &a = *change.before, &b = *change.after;
    table.push_back({a.name, figure(a.bytes_per_second / 1e9, 1),
                     figure(b.bytes_per_second / 1e9, 1), change_name(change.ratio()),
                     figure_or_dash(a.cycles_per_element, 3),
                     figure_or_dash(b.cycles_per_element, 3), percentage(a.share_of_ceiling),
                     percentage(b.share_of_ceiling)});
  }
  if (!changes.empty()) print_table(table, out);
}

}  // namespace

int compare_runs(const SavedRun& before, const SavedRun& after,
                 const std::function<bool(const std::string&)>& wanted,
                 std::optional<double> most_loss, std::ostream& out) {
  if (most_loss && after.was_interrupted) {
    throw std::runtime_error(after.name + " is from an interrupted run, so it cannot pass");
  }
  std::map<std::string, const SavedRow*> only_before;
  for (const SavedRow& row : before.rows) {
    if (row.is_right && wanted(row.name)) only_before[row.name] = &row;
  }
  std::vector<Change> changes;
  std::vector<double> ratios;
  std::vector<std::string> wrong;
  int only_after = 0, disturbed = 0;
  for (const SavedRow& row : after.rows) {
    if (!wanted(row.name)) continue;
    const auto earlier = only_before.extract(row.name);
    if (!row.is_right) {
      wrong.push_back(row.name);
    } else if (earlier.empty()) {
      ++only_after;
    } else {
      const Change change{earlier.mapped(), &row};
      ratios.push_back(change.ratio());
      if (!is_beyond_noise(change.ratio(), margin_of(*change.before), margin_of(row))) continue;
      const SavedRow& slower = change.ratio() < 1 ? row : *change.before;
      const double slowdown = std::max(change.ratio(), 1 / change.ratio());
      if (slower.on_shared_core > 0.5 && slowdown < most_slowdown_by_sharing) {
        ++disturbed;
      } else {
        changes.push_back(change);
      }
    }
  }
  // Processors with different tiers may share their scores alone, but only rows can pass a check.
  const Table scores = score_changes(before, after);
  const bool share_scores = scores.size() > 1;
  if (ratios.empty() && wrong.empty() && (most_loss || !share_scores)) {
    throw std::runtime_error(before.name + " and " + after.name +
                             " have no row in common, or --filter keeps none");
  }

  for (const SavedRun* run : {&before, &after}) {
    out << (run == &before ? "A is " : "B is ") << run->name << ": " << run->cpu << ", "
        << run->tier << ", " << run->threads << " thread(s)"
        << (run->are_cycles_estimated ? ", estimated cycles" : "")
        << (run->was_interrupted ? ", interrupted\n" : "\n");
    for (const std::string& warning : run->warnings) out << "  Warning: " << warning << '\n';
  }
  if (before.tier != after.tier) {
    out << "Only scores set " << before.tier << " against " << after.tier
        << ". A row is compared with that of the same tier.\n";
  }
  if (share_scores) print_table(scores, out);
  std::sort(changes.begin(), changes.end(), [](auto& a, auto& b) { return a.ratio() < b.ratio(); });
  print_changes(changes, out);

  const auto slower = std::count_if(changes.begin(), changes.end(),
                                    [](const Change& change) { return change.ratio() < 1; });
  out << "\nOf " << ratios.size() << " rows in both, " << slower << " are slower in B and "
      << std::ssize(changes) - slower << " faster. " << only_before.size()
      << " more are only in A, and " << only_after << " only in B.\n";
  if (disturbed > 0) out << disturbed << " more differ, but the slower ran on a shared core.\n";
  if (!ratios.empty()) out << "Geometric mean: " << change_name(geometric_mean(ratios)) << '\n';

  int status = wrong.empty() ? 0 : 1;
  for (const std::string& name : wrong) out << "wrong result: " << name << '\n';
  for (const Change& change : changes) {
    // A change to the library cannot slow the C library down.
    if (change.after->name.starts_with("memcpy/") || !most_loss) continue;
    if (change.ratio() >= 1 - *most_loss) continue;
    out << "regression: " << change.after->name << ' ' << change_name(change.ratio()) << '\n';
    status = 1;
  }
  return status;
}

}  // namespace lanewise::bench
