#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "sweep/measure.hpp"

namespace lanewise::bench {

/// Google Benchmark's JSON, as docs/benchmark.md describes it.
void write_json(std::ostream& out, const std::vector<Measurement>& measurements,
                const Machine& machine, const Method& method, const std::string& preset);

}  // namespace lanewise::bench
