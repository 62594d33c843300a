#include "targets/scoreboard.hpp"

#include <algorithm>
#include <cstdio>

#include "common/statistics.hpp"

namespace lanewise::bench {

Scoreboard::Scoreboard(const std::vector<Target>& targets) {
  for (const Target& target : targets) width_ = std::max<int>(width_, target.name.size());
}

void Scoreboard::start(const Target& target) {
  const std::string group = target.name.substr(0, target.name.find('/'));
  if (group != group_) {
    print_families();
    std::printf("\n%-*s %8s %6s  %-18s %8s %7s %7s  %s\n", width_,
                (group + ", on " + target.tier).c_str(), "ns/elem", "GB/s", "peer", "ns/elem",
                "ratio", "spread", "target");
    group_ = group;
  }
  std::printf("%-*s ", width_, target.name.c_str());
  std::fflush(stdout);
}

void Scoreboard::not_run(const std::string& reason) {
  std::printf("not run: %s\n", reason.c_str());
  ++not_run_;
}

void Scoreboard::wrong(const Side& side) {
  std::printf("WRONG result from %s\n", side.label.c_str());
  ++wrong_;
}

void Scoreboard::right() { std::printf("right\n"); }

void Scoreboard::timed(const Target& target, const Workload& ours, const Outcome& outcome) {
  std::printf("%8.4f %6.1f  %-18s %8.4f %6.2fx %6.1f%%%c ", 1e9 * outcome.our_time / ours.elements,
              1e-9 * ours.bytes / outcome.our_time, outcome.rival->label.c_str(),
              1e9 * outcome.rival_time / outcome.rival->work.elements, outcome.ratio,
              100 * outcome.spread, outcome.spread > noisy_spread ? '~' : ' ');
  print_verdict(target.goal, outcome.ratio);
  std::printf("%s\n", outcome.rival_is_at_ceiling() ? " (peer at the ceiling)" : "");

  if (target.family.empty()) return;
  if (families_.empty() || families_.back().name != target.family) {
    families_.push_back({target.family});
  }
  if (outcome.rival_is_at_ceiling()) {
    ++families_.back().exempt;
  } else {
    families_.back().ratios.push_back(outcome.ratio);
  }
}

bool Scoreboard::finish() {
  print_families();
  std::printf("\n%d met, %d missed, %d not run, %d wrong\n", met_, missed_, not_run_, wrong_);
  return wrong_ == 0;
}

void Scoreboard::print_verdict(const Goal& goal, double ratio) {
  const bool is_met = goal.is_met_by(ratio);
  std::printf("%s %-5g %s", goal.kind == Goal::time ? "time  <=" : "speed >=", goal.ratio,
              is_met ? "met" : "MISSED");
  ++(is_met ? met_ : missed_);
}

void Scoreboard::print_families() {
  if (families_.empty()) return;
  std::printf("\nGeometric means. A row is exempt if even the ceiling is not %g times its peer.\n",
              family_goal.ratio);
  for (const Family& family : families_) {
    std::printf("%-*s %2zu rows, %2d exempt  ", width_, family.name.c_str(), family.ratios.size(),
                family.exempt);
    if (!family.ratios.empty()) {
      const double mean = geometric_mean(family.ratios);
      std::printf("%6.2fx  ", mean);
      print_verdict(family_goal, mean);
    }
    std::printf("\n");
  }
  families_.clear();
}

}  // namespace lanewise::bench
