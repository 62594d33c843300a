#pragma once

#include <benchmark/benchmark.h>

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

/// The figures are medians over the repetitions.
struct Measurement {
  Row row;
  /// A row that gave a wrong result is not timed.
  bool is_right = false;
  double elements_per_second = 0;
  double bytes_per_second = 0;
  double share_of_copy = 0;
  double spread = 0;
  /// Google Benchmark's records: each repetition, then the median.
  std::vector<benchmark::BenchmarkReporter::Run> runs{};

  bool is_noisy() const;
};

/// Checks each row, then times it. Neighbours of one size and dtype share their inputs, and their
/// repetitions are interleaved at random. Each row's copy has to be among them.
std::vector<Measurement> measure(const std::vector<Row>& rows, const Machine& machine,
                                 const Method& method, std::ostream& progress);

/// The program's exit status: 1 if any result was wrong, and then `errors` gets those rows' names.
int verdict(const std::vector<Measurement>& measurements, std::ostream& errors);

}  // namespace lanewise::bench
