// What lanewise-bench prints.

#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "sweep/measure.hpp"

namespace lanewise::bench {

/// Lines of cells. The first column is set to the left, and the others to the right.
using Table = std::vector<std::vector<std::string>>;

/// After an empty line.
void print_table(const Table& table, std::ostream& out);

std::string figure(double value, int decimals);
/// These two give "-" for 0, which stands for a figure that is missing.
std::string figure_or_dash(double value, int decimals);
std::string percentage(double share);

/// The CPU, its caches, the tiers and the placement.
void print_machine(const Machine& machine, const Placement& placement, std::ostream& out);

/// Tables for one size of each level of memory, on one thread.
void print_summary(const Results& results, const Machine& machine, std::ostream& out);

/// A line for each row, ceiling and latency.
void print_rows(const Results& results, const Machine& machine, std::ostream& out);

/// The instructions, the caches found, the clocks, the scores and the warnings.
void print_conclusions(const Results& results, const Machine& machine, std::ostream& out);

}  // namespace lanewise::bench
