#pragma once

#include <string>
#include <vector>

#include "targets/contest.hpp"

namespace lanewise::bench {

/// Prints the rows as they are judged, and sums them up.
class Scoreboard {
 public:
  explicit Scoreboard(const std::vector<Target>& targets);

  /// Starts a row, which one of the next four ends.
  void start(const Target& target);
  void not_run(const std::string& reason);
  void wrong(const Side& side);
  void right();
  void timed(const Target& target, const Workload& ours, const Outcome& outcome);

  /// Prints the totals, and returns whether every result was right.
  bool finish();

 private:
  struct Family {
    std::string name;
    std::vector<double> ratios{};
    int exempt = 0;
  };

  void print_verdict(const Goal& goal, double ratio);
  void print_families();

  int width_ = 0;
  std::string group_;
  std::vector<Family> families_;
  int met_ = 0;
  int missed_ = 0;
  int not_run_ = 0;
  int wrong_ = 0;
};

}  // namespace lanewise::bench
