#pragma once

#include <vector>

#include "sweep/measure.hpp"

namespace lanewise::bench {

/// The CPU, its caches and the tiers.
void print_machine(const Machine& machine);

/// GB/s on one thread: a line for each case, and a column for each tier and level of memory.
void print_summary(const std::vector<Measurement>& measurements, const Machine& machine);

/// A line for each row.
void print_rows(const std::vector<Measurement>& measurements, const Machine& machine);

}  // namespace lanewise::bench
