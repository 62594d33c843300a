#pragma once

#include <cstdint>
#include <iosfwd>
#include <vector>

#include "sweep/plan.hpp"

namespace lanewise::bench {

struct Method {
  int repetitions;
  /// The least length of a repetition.
  double seconds;
  std::uint64_t seed;
};

struct Measurement {
  Row row;
  /// A row that gave a wrong result is not timed.
  bool is_right = false;
  /// Of one call.
  Index elements = 0;
  Index bytes = 0;
  Index calls_per_repetition = 0;
  /// Seconds a call in each repetition, by the wall clock and by the calling thread's CPU time.
  std::vector<double> times{};
  std::vector<double> cpu_times{};
  // These come from the median time.
  double elements_per_second = 0;
  double bytes_per_second = 0;
  /// 0 if this row or its copy was wrong.
  double share_of_copy = 0;
  double spread = 0;

  bool is_noisy() const;
};

/// Checks each row, then times it. Neighbours of one size and dtype share their inputs, and their
/// repetitions are interleaved. Each row's copy has to be among them.
std::vector<Measurement> measure(const std::vector<Row>& rows, const Machine& machine,
                                 const Method& method, std::ostream& progress);

/// The program's exit status: 1 if any result was wrong, and then `errors` gets those rows' names.
int verdict(const std::vector<Measurement>& measurements, std::ostream& errors);

}  // namespace lanewise::bench
