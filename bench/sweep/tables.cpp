#include "sweep/tables.hpp"

#include <algorithm>
#include <iomanip>
#include <map>
#include <ostream>
#include <set>
#include <sstream>
#include <tuple>

#include "common/command_line.hpp"
#include "common/statistics.hpp"
#include "lanewise/version.h"
#include "sweep/profiles.hpp"
#include "sweep/results_file.hpp"

namespace lanewise::bench {
namespace {

using Line = std::vector<std::string>;

std::string label_of(const Row& row) { return row.case_name() + ' ' + name_of(row.dtype); }

bool is_summarised(const Row& row) { return row.threads == 1 && row.density.name == half_set.name; }

/// One size for each level: the middle one in a cache, and the largest beyond. Where there is a
/// choice it takes sizes that every dtype ran.
std::vector<Index> summary_sizes(const std::vector<Measurement>& measurements,
                                 const Machine& machine) {
  std::map<Index, int> rows_at;
  for (const Measurement& one : measurements) rows_at[one.row.size] += is_summarised(one.row);
  std::map<std::string, std::vector<Index>> fullest;
  for (const auto& [size, rows] : rows_at) {
    std::vector<Index>& sizes = fullest[machine.level_of(size)];
    if (!sizes.empty() && rows > rows_at[sizes.back()]) sizes.clear();
    if (sizes.empty() || rows == rows_at[sizes.back()]) sizes.push_back(size);
  }
  std::vector<Index> chosen;
  chosen.reserve(fullest.size());
  for (const auto& [level, sizes] : fullest) {
    chosen.push_back(level == "DRAM" ? rows_at.rbegin()->first : sizes[sizes.size() / 2]);
  }
  std::sort(chosen.begin(), chosen.end());
  return chosen;
}

/// The rows of the summary, by case, tier and size.
class Summary {
 public:
  Summary(const Results& results, const Machine& machine)
      : machine_(machine), sizes_(summary_sizes(results.rows, machine)) {
    std::set<std::string> measured;
    for (const Measurement& one : results.rows) {
      if (!is_summarised(one.row)) continue;
      measured.insert(label_of(one.row));
      rows_[{label_of(one.row), one.row.tier, one.row.size}] = &one;
    }
    for (const Case& one : all_cases()) {
      for (const DType dtype : one.dtypes) {
        const std::string label = std::string(one.name) + ' ' + name_of(dtype);
        if (measured.contains(label)) labels_.push_back(label);
      }
    }
  }

  const std::vector<Index>& sizes() const { return sizes_; }

  Table bandwidths() const {
    Table table = headings("GB/s read plus written", machine_.tiers);
    const auto rate = [](const Measurement& one) {
      return figure(one.bytes_per_second / 1e9, 1) + (one.is_noisy() ? '~' : ' ');
    };
    table.push_back({"memcpy"});
    for (std::size_t i = 0; i < machine_.tiers.size(); ++i) {
      add_cells(table.back(), "memcpy f32", "libc", rate);
    }
    for (const std::string& label : labels_) {
      table.push_back({label});
      for (const std::string& tier : machine_.tiers) add_cells(table.back(), label, tier, rate);
    }
    return table;
  }

  Table costs() const {
    Table table = headings("The " + machine_.tier + " tier", {"cycles/element", "of ceiling"});
    for (const std::string& label : labels_) {
      table.push_back({label});
      add_cells(table.back(), label, machine_.tier,
                [](const Measurement& one) { return figure(one.cycles_per_element, 3) + ' '; });
      add_cells(table.back(), label, machine_.tier,
                [](const Measurement& one) { return percentage(one.share_of_ceiling) + ' '; });
    }
    return table;
  }

 private:
  /// Each group has a column for each size.
  Table headings(const std::string& title, const Line& groups) const {
    Table table{{title}, {"on one thread"}, {""}};
    for (const std::string& group : groups) {
      for (Line& line : table) line.emplace_back("|");
      for (const Index size : sizes_) {
        table[0].push_back(size == sizes_.front() ? group + ' ' : "");
        table[1].push_back(machine_.level_of(size) + ' ');
        table[2].push_back(size_name(size) + ' ');
      }
    }
    return table;
  }

  void add_cells(Line& line, const std::string& label, const std::string& tier,
                 std::string (*cell)(const Measurement&)) const {
    line.emplace_back("|");
    for (const Index size : sizes_) {
      const auto found = rows_.find({label, tier, size});
      if (found == rows_.end()) {
        line.emplace_back("- ");
      } else {
        line.push_back(found->second->is_right ? cell(*found->second) : "WRONG ");
      }
    }
  }

  const Machine& machine_;
  std::vector<Index> sizes_;
  Line labels_;
  std::map<std::tuple<std::string, std::string, Index>, const Measurement*> rows_;
};

void print_ceilings(const std::vector<Ceilings>& ceilings, std::ostream& out) {
  Table table{{"Bare loops, in GB/s"}};
  table[0].insert(table[0].end(), mix_names.begin(), mix_names.end());
  for (const Ceilings& one : ceilings) {
    table.push_back({one.site.name()});
    for (const double rate : one.rates) table.back().push_back(figure_or_dash(rate / 1e9, 1));
  }
  if (!ceilings.empty()) print_table(table, out);
}

void print_instructions(const std::vector<Cost>& costs, std::ostream& out) {
  Table table{{"Cycles a step", "latency", "throughput"}};
  for (const Cost& one : costs) {
    table.push_back({one.name, one.is_right ? figure(one.latency, 1) : "WRONG",
                     figure_or_dash(one.throughput, 2)});
  }
  if (!costs.empty()) print_table(table, out);
}

Line latency_line(const std::string& label, const Latency& one) {
  return {label, figure(1e9 * one.seconds, 1), figure(one.cycles, 1)};
}

void print_caches(const std::vector<Latency>& curve, std::ostream& out) {
  if (curve.empty()) return;
  Table table{{"Caches, by latency", "ns", "cycles"}};
  for (const Latency& one : caches_in(curve)) {
    table.push_back(
        latency_line('L' + std::to_string(table.size()) + ", up to " + size_name(one.size), one));
  }
  table.push_back(latency_line("At " + size_name(curve.back().size), curve.back()));
  print_table(table, out);
}

void print_clocks(const Results& results, const Machine& machine, std::ostream& out) {
  Line clocks;
  for (const std::string& tier : machine.tiers) {
    const double hertz = results.hertz_under(tier);
    if (hertz > 0) clocks.push_back(figure(hertz / 1e9, 2) + " GHz under " + tier);
  }
  out << '\n';
  if (!clocks.empty()) out << "Clock: " << joined(clocks, ", ") << ".\n";
  out << (results.are_cycles_counted
              ? "Cycles come from the hardware's counter.\n"
              : "Cycles are estimates from a chain of additions: no counter is available.\n");
}

/// Nothing is added if there is no score of that profile.
void add_scores(Table& table, const std::string& label, const std::vector<Score>& scores,
                const Profile& profile) {
  Line line{label, "-", "-", "-", "-"};
  bool has_any = false;
  for (const Score& score : scores) {
    if (score.profile != profile.name) continue;
    has_any = true;
    // The interval is a factor to each side. No percentage describes a wide one.
    const double margin = score.high / score.value - 1;
    line[1 + (score.place == "memory") + 2 * (score.threads == "all")] =
        figure(score.value, 1) + (margin < 1 ? " +-" + figure(100 * margin, 0) + '%' : " noisy");
  }
  if (has_any) table.push_back(line);
}

void print_scores(const std::vector<Score>& scores, std::ostream& out) {
  if (scores.empty()) return;
  const std::vector<SavedRun> references = reference_runs();
  Table table{
      {"Scores in GB/s", "one thread", "one thread", "all threads", "all threads"},
      {"version " + std::to_string(score_version), "in cache", "beyond", "in cache", "beyond"}};
  for (const Profile& profile : profiles) {
    const std::size_t lines = table.size();
    add_scores(table, profile.name, scores, profile);
    if (table.size() == lines) continue;
    for (const SavedRun& run : references) add_scores(table, "  " + run.name, run.scores, profile);
  }
  print_table(table, out);
  for (const SavedRun& run : references) {
    out << run.name << " is a reference: " << run.cpu << ", " << run.tier << ", " << run.threads
        << " threads.\n";
  }
}

}  // namespace

void print_table(const Table& table, std::ostream& out) {
  std::vector<int> widths(table.front().size());
  for (const Line& line : table) {
    for (std::size_t i = 0; i < line.size(); ++i)
      widths[i] = std::max<int>(widths[i], line[i].size());
  }
  out << '\n';
  for (const Line& line : table) {
    std::ostringstream text;
    text << std::left << std::setw(widths[0]) << line[0] << std::right;
    for (std::size_t i = 1; i < line.size(); ++i) {
      // A cell that ends in a mark, or in a space for one, brings part of the gap with it.
      const bool is_tight = table[0][i].empty() || table[0][i] == "|" || table[0][i].ends_with(' ');
      text << std::setw(widths[i] + (is_tight ? 1 : 2)) << line[i];
    }
    out << text.str().substr(0, text.str().find_last_not_of(' ') + 1) << '\n';
  }
}

std::string figure(double value, int decimals) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(decimals) << value;
  return text.str();
}

std::string figure_or_dash(double value, int decimals) {
  return value > 0 ? figure(value, decimals) : "-";
}

std::string percentage(double share) { return share > 0 ? figure(100 * share, 0) + '%' : "-"; }

void print_machine(const Machine& machine, const Placement& placement, std::ostream& out) {
  Line caches;
  caches.reserve(machine.caches.size());
  for (const Index bytes : machine.caches) {
    caches.push_back('L' + std::to_string(caches.size() + 1) + ' ' + size_name(bytes));
  }
  out << "lanewise " << LANEWISE_VERSION << " on " << machine.cpu << '\n'
      << "Threads: " << machine.threads << (placement.is_pinned ? ", pinned to " : ", free on ")
      << "CPUs " << list_of(placement.cpus)
      << (placement.can_pin ? "" : ", as this system cannot pin them")
      << ". Caches: " << (caches.empty() ? "unknown" : joined(caches, ", "))
      << ". Tier chosen: " << machine.tier << ", of " << joined(machine.tiers, ", ") << ".\n"
      << std::flush;
}

void print_summary(const Results& results, const Machine& machine, std::ostream& out) {
  if (results.rows.empty()) return;
  const Summary summary(results, machine);
  print_table(summary.bandwidths(), out);
  out << "Each result was checked before it was timed. ~ marks a spread above "
      << percentage(noisy_spread) << ".\n";
  print_table(summary.costs(), out);

  std::vector<Ceilings> ceilings = results.ceilings;
  std::erase_if(ceilings, [&](const Ceilings& one) {
    const std::vector<Index>& sizes = summary.sizes();
    return one.site.tier != machine.tier ||
           (one.site.threads != 1 && one.site.threads != machine.threads) ||
           std::find(sizes.begin(), sizes.end(), one.site.size) == sizes.end();
  });
  print_ceilings(ceilings, out);
}

void print_rows(const Results& results, const Machine& machine, std::ostream& out) {
  Table rows{
      {"row", "level", "G elem/s", "GB/s", "of copy", "spread", "cycles/elem", "of ceiling", ""}};
  for (const Measurement& one : results.rows) {
    rows.push_back({one.row.name(), machine.level_of(one.row.size), "WRONG"});
    if (!one.is_right) continue;
    rows.back().pop_back();
    rows.back().insert(rows.back().end(),
                       {figure(one.elements_per_second / 1e9, 3),
                        figure(one.bytes_per_second / 1e9, 1), percentage(one.share_of_copy),
                        figure(100 * one.spread, 1) + '%', figure(one.cycles_per_element, 3),
                        percentage(one.share_of_ceiling), one.is_noisy() ? " noisy" : ""});
  }
  if (rows.size() > 1) print_table(rows, out);
  print_ceilings(results.ceilings, out);

  Table latencies{{"Latency of a load", "ns", "cycles"}};
  for (const Latency& one : results.latencies) {
    latencies.push_back(latency_line(size_name(one.size), one));
  }
  if (latencies.size() > 1) print_table(latencies, out);
}

void print_conclusions(const Results& results, const Machine& machine, std::ostream& out) {
  print_instructions(results.costs, out);
  print_caches(results.latencies, out);
  print_clocks(results, machine, out);
  print_scores(scores_of(results.rows, machine), out);
  for (const std::string& warning : results.warnings) out << "\nWarning: " << warning << '\n';
}

}  // namespace lanewise::bench
