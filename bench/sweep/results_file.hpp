// Reads what `write_json` wrote, in this release or an earlier one.

#pragma once

#include <string>
#include <vector>

#include "sweep/scores.hpp"

namespace lanewise::bench {

/// The median of a row. A figure that the file lacks is 0.
struct SavedRow {
  std::string name;
  bool is_right = false;
  double elements_per_second = 0;
  double bytes_per_second = 0;
  double cycles_per_element = 0;
  double share_of_ceiling = 0;
  double spread = 0;
  int repetitions = 0;
  double on_shared_core = 0;
};

struct SavedRun {
  std::string name;
  std::string cpu;
  std::string tier;
  std::string threads;
  bool was_interrupted = false;
  std::vector<SavedRow> rows{};
  std::vector<std::string> warnings{};
  /// Empty unless they are of today's `score_version`.
  std::vector<Score> scores{};
  bool are_cycles_estimated = false;
};

/// Throws `runtime_error`, with `name` and the cause, unless `text` is a whole file of results.
SavedRun parse_run(const std::string& name, const std::string& text);

SavedRun read_run(const std::string& path);

/// The processors that come with the program. They have scores and no rows.
std::vector<SavedRun> reference_runs();

}  // namespace lanewise::bench
