#include "sweep/plan.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "common/command_line.hpp"
#include "sweep/profiles.hpp"

namespace lanewise::bench {
namespace {

constexpr Index density_size = 256 * kib;
constexpr char latency_name[] = "latency";

// Past this, only the chosen tier and the main dtypes run, or a huge cache would make a run long.
constexpr Index largest_swept_in_full = 256 * mib;

/// `first`, then `factor` times as much and so on, and `last`.
std::vector<Index> ladder(Index first, Index factor, Index last) {
  std::vector<Index> steps;
  for (Index step = first; step < last; step *= factor) steps.push_back(step);
  steps.push_back(last);
  return steps;
}

/// What a preset does with one case in one dtype.
struct Sweep {
  std::vector<Index> sizes;
  bool densities = false;
  std::vector<Index> threaded_sizes{};
};

Sweep short_sweep(const Case& one, DType dtype, Index largest) {
  const bool stands_for_its_family =
      one.is_among({"compare", "pack", "minimum4_winner", "compress", "compress_by_bits", "expand",
                    "where", "reverse", "mirror_rgb", "causal_mask", "mse", "cross_entropy"});
  if (!stands_for_its_family || dtype != one.dtypes.front()) return {};
  Sweep sweep{ladder(smallest_working_set, 4, largest)};
  sweep.densities = one.is_among({"compress", "compress_by_bits", "expand"});
  if (one.is_among({"compress", "reverse", "cross_entropy"})) sweep.threaded_sizes = {largest};
  return sweep;
}

Sweep full_sweep(const Case& one, DType dtype, Index largest) {
  const bool densities = one.mask.has_value();
  if (dtype != one.dtypes.front()) {
    return {ladder(smallest_working_set, 16, std::min(largest, largest_swept_in_full)), densities};
  }
  Sweep sweep{ladder(smallest_working_set, 2, largest), densities};
  if (largest > 4 * mib) sweep.threaded_sizes.push_back(4 * mib);
  sweep.threaded_sizes.push_back(largest);
  return sweep;
}

void add_rows(std::vector<Row>& rows, const Case& one, DType dtype, const Sweep& sweep,
              const Machine& machine) {
  if (sweep.sizes.empty()) return;
  const double bytes_per_element = one.bytes_per_element(dtype);
  const auto add = [&](Index size, const Density& density, const std::string& tier, Index threads) {
    const Index elements = elements_in(size, bytes_per_element);
    if (elements < 2 * one.row || size > sweep.sizes.back()) return;
    rows.push_back({&one, dtype, size, elements, density, tier, static_cast<int>(threads)});
  };

  for (const std::string& tier : machine.tiers) {
    for (const Index size : sweep.sizes) {
      if (size <= largest_swept_in_full || tier == machine.tier) add(size, half_set, tier, 1);
    }
    if (!sweep.densities) continue;
    for (const Density& density : densities) add(density_size, density, tier, 1);
  }
  for (const Index size : sweep.threaded_sizes) {
    for (const Index threads : ladder(1, 2, machine.threads)) {
      add(size, half_set, machine.tier, threads);
    }
  }
}

/// The rows of the scores, and those in cache for tables. In a core's own cache, they run on every
/// tier.
void add_profile_rows(std::vector<Row>& rows, const Machine& machine, Index largest) {
  std::vector<std::string_view> names{"filter_table", "take_table"};
  for (const Profile& profile : profiles) {
    names.insert(names.end(), profile.cases.begin(), profile.cases.end());
  }
  for (const std::string_view name : names) {
    const Case& one = case_named(name);
    const double bytes_per_element = one.bytes_per_element(one.dtypes.front());
    const auto add = [&](Index size, const std::string& tier, int threads) {
      if (size > largest) return;
      rows.push_back({&one, one.dtypes.front(), size, elements_in(size, bytes_per_element),
                      half_set, tier, threads});
    };
    for (const std::string& tier : machine.tiers) add(size_in_own_cache, tier, 1);
    for (const Index size : {size_in_shared_cache, std::max(largest, size_in_shared_cache)}) {
      if (one.family == "tables" && size > size_in_shared_cache) continue;
      for (const int threads : {1, machine.threads}) add(size, machine.tier, threads);
    }
  }
}

using Wanted = std::function<bool(const std::string&)>;

std::vector<Row> rows_of(Preset preset, const Machine& machine, Index largest,
                         const Wanted& wanted) {
  const auto sweep = preset == Preset::short_run ? short_sweep : full_sweep;
  std::vector<Row> all;
  for (const Case& one : all_cases()) {
    for (const DType dtype : one.dtypes) {
      add_rows(all, one, dtype, sweep(one, dtype, largest), machine);
    }
  }
  add_profile_rows(all, machine, largest);

  std::vector<Row> rows;
  std::set<std::string> names;
  const auto add_once = [&](const Row& row) {
    if (names.insert(row.name()).second) rows.push_back(row);
  };
  for (const Row& row : all) {
    if (wanted(row.name()) || wanted(row.copy().name())) add_once(row.copy());
    if (wanted(row.name())) add_once(row);
  }
  std::stable_sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) {
    return std::tie(a.size, b.dtype) < std::tie(b.size, a.dtype);
  });
  return rows;
}

/// Those that the rows need, and those of the preset that are wanted for themselves.
std::vector<Site> sites_of(Preset preset, const Machine& machine, Index largest,
                           const std::vector<Row>& rows, const Wanted& wanted) {
  std::vector<Site> sites;
  const auto add_once = [&](const Site& site) {
    // Each thread needs a few steps of the loop with the most arrays.
    const bool is_large_enough = site.size / site.threads >= page;
    if (is_large_enough && std::find(sites.begin(), sites.end(), site) == sites.end()) {
      sites.push_back(site);
    }
  };
  const bool is_full = preset == Preset::full_run;
  for (const Index size : ladder(smallest_working_set, is_full ? 2 : 4, largest)) {
    for (const std::string& tier : machine.tiers) {
      if (size > largest_swept_in_full && tier != machine.tier) continue;
      for (const Index threads : ladder(1, 2, machine.threads)) {
        const Site site{size, tier, static_cast<int>(threads)};
        const bool is_in_short =
            threads == 1 || (threads == machine.threads && tier == machine.tier);
        if ((is_full || is_in_short) && wanted(site.name())) add_once(site);
      }
    }
  }
  for (const Row& row : rows) {
    if (row.of != nullptr) add_once(row.site());
  }
  return sites;
}

}  // namespace

std::string Row::case_name() const { return std::string(of == nullptr ? "memcpy" : of->name); }

std::string Row::name() const {
  std::string text = case_name() + '/' + name_of(dtype) + "/size:" + size_name(size);
  if (of != nullptr && of->mask) text.append("/density:").append(density.name);
  return text + "/isa:" + tier + "/threads:" + std::to_string(threads);
}

Row Row::copy() const {
  return {nullptr, dtype, size, size / 2 * 8 / bytes_of(dtype, 8), half_set, "libc", threads};
}

Workload Row::workload(Inputs& inputs) const {
  if (of == nullptr) return copy_workload(inputs, dtype, elements, threads);
  return of->workload(inputs, dtype, elements, density);
}

std::vector<std::string> Plan::names() const {
  std::vector<std::string> all;
  all.reserve(rows.size() + sites.size() + instructions.size() + 1);
  for (const Row& row : rows) all.push_back(row.name());
  for (const Site& site : sites) all.push_back(site.name());
  for (const Instruction& instruction : instructions) all.push_back(instruction.name());
  if (largest_latency_size > 0) all.emplace_back(latency_name);
  return all;
}

Plan plan(Preset preset, const Machine& machine, Index largest_size, const Wanted& wanted) {
  Plan chosen{.rows = rows_of(preset, machine, largest_size, wanted),
              .largest_latency_size = wanted(latency_name) ? largest_size : 0,
              .largest_size = largest_size};
  chosen.sites = sites_of(preset, machine, largest_size, chosen.rows, wanted);
  for (const std::string& tier : machine.tiers) {
    for (const Instruction& instruction : instructions_of(tier)) {
      if (wanted(instruction.name())) chosen.instructions.push_back(instruction);
    }
  }
  return chosen;
}

}  // namespace lanewise::bench
