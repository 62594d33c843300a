#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cases/workload.hpp"

namespace lanewise::bench {

struct Side {
  std::string label;
  Workload work;
  /// lanewise's limit while this side runs. 0 is the default.
  int threads = 1;
};

struct Contest {
  Side ours;
  /// Spellings of one peer. The fastest is the one that counts.
  std::vector<Side> rivals;
};

struct Goal {
  enum Kind {
    /// The rival's time over ours is at least `ratio`.
    speed,
    /// Our bytes a second over the rival's are at least `ratio`.
    bandwidth,
    /// Our time over the rival's is at most `ratio`.
    time,
  };

  Kind kind;
  double ratio;

  bool is_met_by(double measured) const {
    return kind == time ? measured <= ratio : measured >= ratio;
  }
};

struct Target {
  /// "group/row".
  std::string name;
  Goal goal;
  std::function<Contest(Inputs&)> contest;
  std::string tier;
  /// Why it cannot run here, if it cannot.
  std::string obstacle{};
};

std::vector<Target> all_targets();
std::vector<Target> module_targets();

/// The size of the in-cache targets.
inline constexpr Index in_cache = 65536;

struct Outcome {
  const Side* rival;
  /// Median seconds a call.
  double our_time;
  double rival_time;
  /// The median of the rounds' ratios, as the goal defines them, and their spread.
  double ratio;
  double spread;
};

/// The first side whose result is wrong, or null.
const Side* find_wrong(const Contest& contest, const std::string& tier);

/// Each round times every side once, and the next starts with another side.
Outcome race(const Contest& contest, const Target& target, int rounds);

}  // namespace lanewise::bench
