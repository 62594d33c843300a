#pragma once

#include <functional>
#include <iosfwd>
#include <optional>
#include <string>

#include "sweep/results_file.hpp"

namespace lanewise::bench {

/// Prints the scores of both runs, and each `wanted` row that differs beyond noise. Returns the
/// exit status: 1 if a row of `after` is wrong or, given `most_loss`, has lost more than that share
/// of its speed.
int compare_runs(const SavedRun& before, const SavedRun& after,
                 const std::function<bool(const std::string&)>& wanted,
                 std::optional<double> most_loss, std::ostream& out);

}  // namespace lanewise::bench
