#include <algorithm>
#include <cstdio>
#include <iostream>
#include <stdexcept>

#include "common/command_line.hpp"
#include "common/statistics.hpp"
#include "lanewise/runtime.hpp"
#include "targets/contest.hpp"

namespace lanewise::bench {
namespace {

constexpr char usage[] = R"(usage: lanewise-peers [options]

Times lanewise beside Highway, memcpy and plain loops, and holds each ratio against its target.

  --filter REGEX  run only the rows that match, such as ^cache/ or compress.*highway
  --list          print the rows' names and run nothing
  --check         check every side's result and time nothing
  --rounds N      of each row (21)
  --seed N        of the inputs

LANEWISE_ISA picks the tier that is judged. The exit status is 1 if a result was wrong, and 2 for
any other error. A missed target does not change it.
)";

struct Tally {
  int met = 0;
  int missed = 0;
  int not_run = 0;
  int wrong = 0;
};

void print_heading(int width, const std::string& group) {
  std::printf("\n%-*s %8s %6s  %-15s %8s %7s %7s  %s\n", width, group.c_str(), "ns/elem", "GB/s",
              "peer", "ns/elem", "ratio", "spread", "target");
}

void print_outcome(const Target& target, const Workload& ours, const Outcome& outcome) {
  std::printf("%8.4f ", 1e9 * outcome.our_time / ours.elements);
  if (ours.bytes > 0) {
    std::printf("%6.1f", 1e-9 * ours.bytes / outcome.our_time);
  } else {
    std::printf("%6s", "");
  }
  const Goal& goal = target.goal;
  const char* measure = goal.kind == Goal::time    ? "time  <="
                        : goal.kind == Goal::speed ? "speed >="
                                                   : "GB/s  >=";
  std::printf("  %-15s %8.4f %6.2fx %6.1f%%%c %s %-5g %s\n", outcome.rival->label.c_str(),
              1e9 * outcome.rival_time / outcome.rival->work.elements, outcome.ratio,
              100 * outcome.spread, outcome.spread > noisy_spread ? '~' : ' ', measure, goal.ratio,
              goal.is_met_by(outcome.ratio) ? "met" : "MISSED");
}

/// With no rounds it only checks.
void judge(const Target& target, Inputs& inputs, int rounds, Tally& tally) {
  if (!target.obstacle.empty()) {
    std::printf("not run: %s\n", target.obstacle.c_str());
    ++tally.not_run;
    return;
  }
  const Contest contest = target.contest(inputs);
  if (const Side* wrong = find_wrong(contest, target.tier)) {
    std::printf("WRONG result from %s\n", wrong->label.c_str());
    ++tally.wrong;
  } else if (rounds == 0) {
    std::printf("right\n");
  } else {
    const Outcome outcome = race(contest, target, rounds);
    print_outcome(target, contest.ours.work, outcome);
    ++(target.goal.is_met_by(outcome.ratio) ? tally.met : tally.missed);
  }
}

int run(const CommandLine& options) {
  if (options.has("help")) {
    std::cout << usage;
    return 0;
  }
  const auto rounds = static_cast<int>(options.number("rounds", 21, 1, 10'000));
  const auto seed = options.number("seed", default_seed, 0, 999'999'999);
  std::vector<Target> targets = all_targets();
  std::erase_if(targets, [wanted = options.filter()](auto& one) { return !wanted(one.name); });
  if (targets.empty()) {
    throw std::invalid_argument("no row matches '" + options.text("filter") +
                                "'; --list names them all");
  }
  if (options.has("list")) {
    for (const Target& target : targets) std::cout << target.name << '\n';
    return 0;
  }

  int width = 0;
  for (const Target& target : targets) width = std::max<int>(width, target.name.size());
  std::printf("Judged on the %s tier, with %d threads by default. ~ marks a spread above %.0f%%.\n",
              isa().data(), machine_threads(), 100 * noisy_spread);

  Tally tally;
  std::string group;
  for (const Target& target : targets) {
    const std::string its_group = target.name.substr(0, target.name.find('/'));
    if (its_group != group) print_heading(width, its_group + ", on " + target.tier);
    group = its_group;
    std::printf("%-*s ", width, target.name.c_str());
    Inputs inputs(seed);
    judge(target, inputs, options.has("check") ? 0 : rounds, tally);
    std::fflush(stdout);
  }
  std::printf("\n%d met, %d missed, %d not run, %d wrong\n", tally.met, tally.missed, tally.not_run,
              tally.wrong);
  return tally.wrong == 0 ? 0 : 1;
}

}  // namespace
}  // namespace lanewise::bench

int main(int argc, char** argv) {
  try {
    return lanewise::bench::run(
        {argc, argv, {"help", "list", "check"}, {"filter", "rounds", "seed"}});
  } catch (const std::exception& error) {
    std::cerr << "lanewise-peers: " << error.what() << '\n';
    return 2;
  }
}
