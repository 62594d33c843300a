#pragma once

#include <span>
#include <string>
#include <vector>

#include "sweep/measure.hpp"

namespace lanewise::bench {

/// A profile's geometric mean of GB/s, and its 95% confidence interval.
struct Score {
  std::string profile;
  /// "cache" or "memory".
  std::string place;
  /// "one" or "all".
  std::string threads;
  double value;
  double low;
  double high;
  std::vector<std::string> rows;
};

/// Only those scores whose rows are all there, and right.
std::vector<Score> scores_of(std::span<const Measurement> measurements, const Machine& machine);

}  // namespace lanewise::bench
