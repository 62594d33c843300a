#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "common/timer.hpp"
#include "system/system.hpp"

namespace lanewise::bench {

/// Whether cycles come from the hardware's counter. Otherwise they are estimates.
bool counts_cycles();

using CycleCounter = std::function<std::optional<CycleCount>()>;

/// The same contender, which adds the calling core's clock to `hertz` at each sample. Without a
/// counter it times a chain of additions straight after the sample, before the clock can recover.
/// Its samples also get their CPU times.
Contender with_clock(Contender contender, std::vector<double>& hertz,
                     const CycleCounter& counter = count_cycles);

/// How to time what is not a row.
struct Sampling {
  int repetitions;
  /// Called before each sample. It may throw, to end the run.
  std::function<void()> poll = [] {};

  static constexpr double seconds = 0.001;
};

}  // namespace lanewise::bench
