#include <cstdio>
#include <iostream>
#include <stdexcept>

#include "common/command_line.hpp"
#include "common/statistics.hpp"
#include "common/team.hpp"
#include "lanewise/runtime.hpp"
#include "targets/contest.hpp"
#include "targets/scoreboard.hpp"

namespace lanewise::bench {
namespace {

constexpr char usage[] = R"(usage: lanewise-peers [options]

Times lanewise beside Highway, plain loops and bare loops, and holds each ratio against its target.

  --filter REGEX  run only the rows that match, such as ^tuned/ or ^memory/compress/
  --list          print the rows' names and run nothing
  --check         check every side's result and time nothing
  --rounds N      of each row (21); a slow row stops after a third of them
  --seed N        of the inputs

LANEWISE_ISA picks the tier that is judged. The exit status is 1 if a result was wrong, and 2 for
any other error. A missed target does not change it.
)";

/// With no rounds it only checks.
void judge(const Target& target, Inputs& inputs, int rounds, Scoreboard& board) {
  board.start(target);
  if (!target.obstacle.empty()) return board.not_run(target.obstacle);
  const Contest contest = target.contest(inputs);
  if (const Side* side = find_wrong(contest, target.tier)) return board.wrong(*side);
  if (rounds == 0) return board.right();
  board.timed(target, contest.ours.work, race(contest, target, rounds));
}

int run(const CommandLine& options) {
  const auto rounds = static_cast<int>(options.number("rounds", 21, 1, 10'000));
  const auto seed = options.seed();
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

  std::printf("Judged on the %s tier, with %d threads by default. ~ marks a spread above %.0f%%.\n",
              isa().data(), machine_threads(), 100 * noisy_spread);

  Scoreboard board(targets);
  for (const Target& target : targets) {
    Inputs inputs(seed);
    judge(target, inputs, options.has("check") ? 0 : rounds, board);
  }
  return board.finish() ? 0 : 1;
}

}  // namespace
}  // namespace lanewise::bench

int main(int argc, char** argv) {
  using namespace lanewise::bench;
  return Program{"lanewise-peers", usage, {"check"}, {"rounds"}, run}.main(argc, argv);
}
