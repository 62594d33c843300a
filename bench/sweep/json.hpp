#pragma once

#include <iosfwd>
#include <string>

#include "sweep/measure.hpp"

namespace lanewise::bench {

/// Raised only when a name or a field changes its meaning. New cases and fields do not raise it.
inline constexpr int format_version = 1;

/// Google Benchmark's JSON, as docs/benchmark.md describes it.
void write_json(std::ostream& out, const Results& results, const Machine& machine,
                const Placement& placement, const Method& method, const std::string& preset);

}  // namespace lanewise::bench
