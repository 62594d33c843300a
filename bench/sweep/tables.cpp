#include "sweep/tables.hpp"

#include <algorithm>
#include <cstdio>
#include <map>
#include <set>

#include "common/command_line.hpp"
#include "common/statistics.hpp"
#include "lanewise/version.h"

namespace lanewise::bench {
namespace {

constexpr int label_width = 23;
constexpr int cell_width = 7;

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

void print_cell(const std::vector<Measurement>& measurements, const std::string& label,
                const std::string& tier, Index size) {
  const auto found = std::find_if(measurements.begin(), measurements.end(), [&](const auto& one) {
    const Row& row = one.row;
    return row.size == size && (row.tier == tier || row.of == nullptr) && is_summarised(row) &&
           label_of(row) == label;
  });
  if (found == measurements.end() || !found->is_right) {
    std::printf("%*s ", cell_width - 1, found == measurements.end() ? "-" : "WRONG");
  } else {
    std::printf("%*.1f%c", cell_width - 1, found->bytes_per_second / 1e9,
                found->is_noisy() ? '~' : ' ');
  }
}

}  // namespace

void print_machine(const Machine& machine) {
  std::vector<std::string> caches;
  caches.reserve(machine.caches.size());
  for (const Index bytes : machine.caches) {
    caches.push_back('L' + std::to_string(caches.size() + 1) + ' ' + size_name(bytes));
  }
  std::printf("lanewise %s on %s\n", LANEWISE_VERSION, machine.cpu.c_str());
  std::printf("Threads: %d. Caches: %s. Tier chosen: %s, of %s.\n", machine.threads,
              caches.empty() ? "unknown" : joined(caches, ", ").c_str(), machine.tier.c_str(),
              joined(machine.tiers, ", ").c_str());
  std::fflush(stdout);
}

void print_summary(const std::vector<Measurement>& measurements, const Machine& machine) {
  const std::vector<Index> sizes = summary_sizes(measurements, machine);
  const auto print_line = [&](const std::string& label, const auto& cell) {
    std::printf("%-*s", label_width, label.c_str());
    for (const std::string& tier : machine.tiers) {
      std::printf(" |");
      for (const Index size : sizes) cell(tier, size);
    }
    std::printf("\n");
  };
  const auto heading = [](const std::string& text) {
    std::printf("%*s ", cell_width - 1, text.c_str());
  };
  const auto print_figures = [&](const std::string& title, const std::string& label) {
    print_line(title, [&](auto& tier, Index size) { print_cell(measurements, label, tier, size); });
  };

  std::printf("\n");
  print_line("GB/s read plus written",
             [&](auto& tier, Index size) { heading(size == sizes.front() ? tier : ""); });
  print_line("on one thread", [&](auto&, Index size) { heading(machine.level_of(size)); });
  print_line("", [&](auto&, Index size) { heading(size_name(size)); });
  print_figures("memcpy", "memcpy f32");

  std::set<std::string> measured;
  for (const Measurement& one : measurements) measured.insert(label_of(one.row));
  for (const Case& one : all_cases()) {
    for (const DType dtype : one.dtypes) {
      const std::string label = std::string(one.name) + ' ' + name_of(dtype);
      if (measured.contains(label)) print_figures(label, label);
    }
  }
  std::printf("\nEach result was checked before it was timed. ~ marks a spread above %.0f%%.\n",
              100 * noisy_spread);
}

void print_rows(const std::vector<Measurement>& measurements, const Machine& machine) {
  int width = 0;
  for (const Measurement& one : measurements) width = std::max<int>(width, one.row.name().size());
  std::printf("\n%-*s %7s %10s %8s %8s %7s\n", width, "row", "level", "G elem/s", "GB/s", "of copy",
              "spread");
  for (const Measurement& one : measurements) {
    std::printf("%-*s %7s ", width, one.row.name().c_str(), machine.level_of(one.row.size).c_str());
    if (!one.is_right) {
      std::printf("%10s\n", "WRONG");
      continue;
    }
    std::printf("%10.3f %8.1f %7.0f%% %6.1f%%%s\n", one.elements_per_second / 1e9,
                one.bytes_per_second / 1e9, 100 * one.share_of_copy, 100 * one.spread,
                one.is_noisy() ? " noisy" : "");
  }
}

}  // namespace lanewise::bench
