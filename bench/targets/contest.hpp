#pragma once

#include <functional>
#include <optional>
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
  /// The fastest is the one that counts.
  std::vector<Side> rivals;
  /// Loops that only move the job's bytes, to tell how much room the rival leaves. May be empty.
  std::vector<Side> ceilings{};
};

struct Goal {
  enum Kind {
    /// The rival's time over ours is at least `ratio`.
    speed,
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
  /// The family whose geometric mean the row counts towards, if any.
  std::string family{};
};

std::vector<Target> all_targets();

/// The geometric mean that each family must reach beside the tuned peers.
inline constexpr Goal family_goal{Goal::speed, 1.25};

struct Outcome {
  const Side* rival;
  /// Median seconds a call.
  double our_time;
  double rival_time;
  std::optional<double> ceiling_time;
  /// The median of the rounds' ratios, as the goal defines them, and their spread.
  double ratio;
  double spread;

  /// Whether even the ceiling would not beat the rival by `family_goal`.
  bool rival_is_at_ceiling() const {
    return ceiling_time && !family_goal.is_met_by(rival_time / *ceiling_time);
  }
};

/// The first side whose result is wrong, or null.
const Side* find_wrong(const Contest& contest, const std::string& tier);

/// Each round times every side once. Rivals that trail far behind in a first estimate do not run,
/// and slow rows may stop before `rounds`.
Outcome race(const Contest& contest, const Target& target, int rounds);

}  // namespace lanewise::bench
