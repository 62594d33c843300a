// lanewise-slots: checks and times the kernels of every tier, without an operator.

#include <algorithm>
#include <cstdio>
#include <exception>
#include <utility>

#include "slots/trial.hpp"
#include "support/settings.hpp"

namespace lanewise::slots {
namespace {

/// Returns how many cases it ran.
Index check_entry(const Options& options, std::span<const Tier> tiers, const Entry& entry) {
  const test::Settings& settings = test::settings();
  Index ran = 0;
  for (std::uint64_t index = 0; std::cmp_less(index, entry.cases * options.effort); ++index) {
    if (settings.only_case ? index != *settings.only_case : index % settings.thin != 0) continue;
    Trial trial(options, tiers, entry, static_cast<Index>(index));
    entry.check(trial);
    ++ran;
  }
  return ran;
}

void print_heading(std::span<const Tier> tiers) {
  std::printf("%-26s", "ns per element");
  for (const Tier& tier : tiers) std::printf(" %8s", tier.name.c_str());
  std::puts("");
}

void time_entry(const Options& options, std::span<const Tier> tiers, const Entry& entry) {
  Trial trial(options, tiers, entry, 0);
  entry.check(trial);
  std::printf("%-26s", entry.name.c_str());
  for (std::size_t i = 0; i < tiers.size(); ++i) {
    const int width = std::max(8, static_cast<int>(tiers[i].name.size()));
    const double time = trial.timings()[i];
    time > 0 ? std::printf(" %*.4f", width, time)
             : std::printf(" %*s", width, time < 0 ? "none" : "same");
  }
  std::printf(" %s\n", trial.choices().c_str());
}

int run_entries(const Options& options, std::span<const Entry> entries) {
  const std::vector<Tier> tiers = find_tiers(options.tiers);
  if (tiers.empty()) {
    std::puts("Skipped: this CPU or this build lacks the tier");
    return LANEWISE_SKIP_CODE;
  }
  const bool is_timed = options.mode == Options::Mode::time;
  if (is_timed) print_heading(tiers);
  Trial::report_crashes();
  Index cases = 0;
  int failures = 0;
  for (const Entry& entry : entries) {
    try {
      if (is_timed) {
        time_entry(options, tiers, entry);
      } else {
        cases += check_entry(options, tiers, entry);
      }
    } catch (const Failure& failure) {
      std::puts(failure.what());
      ++failures;
    }
    std::fflush(stdout);  // the next entry may crash
  }
  if (failures > 0) {
    std::printf("%d of %zu entries failed\n", failures, entries.size());
    return 1;
  }
  for (const auto& pin : options.pinned) {
    if (Trial::choices_made().contains(pin.first)) continue;
    throw std::invalid_argument("no case has a choice named " + std::string(pin.first));
  }
  if (is_timed) return 0;
  if (cases == 0) throw std::invalid_argument("these options leave no case to run");
  std::printf("%zu entries passed %s cases on", entries.size(), std::to_string(cases).c_str());
  for (const Tier& tier : tiers) std::printf(" %s", tier.name.c_str());
  std::puts("");
  return 0;
}

int run_command(const Options& options) {
  if (options.mode == Options::Mode::help) {
    std::fwrite(usage.data(), 1, usage.size(), stdout);
    return 0;
  }
  std::vector<Entry> entries = all_entries();
  std::erase_if(entries, [&](const Entry& entry) { return !options.selects(entry.name); });
  if (entries.empty()) throw std::invalid_argument("no entry matches; try --list");
  if (options.mode != Options::Mode::list) return run_entries(options, entries);
  for (const Entry& entry : entries) std::puts(entry.name.c_str());
  return 0;
}

}  // namespace
}  // namespace lanewise::slots

int main(int argc, char** argv) try {
  using namespace lanewise::slots;
  return run_command(Options::parse({argv + 1, argv + argc}));
} catch (const std::exception& error) {
  std::fprintf(stderr, "lanewise-slots: %s\n", error.what());
  return 2;
}
