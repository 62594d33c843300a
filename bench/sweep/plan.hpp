#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cases/cases.hpp"
#include "common/machine.hpp"
#include "probes/ceilings.hpp"
#include "probes/instructions.hpp"

namespace lanewise::bench {

struct Row {
  /// Null for `memcpy`.
  const Case* of;
  DType dtype;
  /// The working set aimed at: bytes read plus written by a call whose mask is half set.
  Index size;
  Index elements;
  Density density;
  std::string tier;
  int threads;

  std::string case_name() const;
  /// "compress/f32/size:256KiB/density:50/isa:avx2/threads:1".
  std::string name() const;
  /// The `memcpy` that this row is held against.
  Row copy() const;
  /// That of its ceilings.
  Site site() const { return {size, tier, threads}; }
  Workload workload(Inputs& inputs) const;
};

enum class Preset { short_run, full_run };

inline constexpr Index smallest_working_set = 16 * kib;

struct Plan {
  /// By size, and then by dtype.
  std::vector<Row> rows;
  std::vector<Site> sites{};
  std::vector<Instruction> instructions{};
  /// 0 for no latency curve.
  Index largest_latency_size = 0;
  Index largest_size = 0;

  std::vector<std::string> names() const;
};

/// The parts of a preset whose names are `wanted`. A row brings its copy and its ceilings.
Plan plan(Preset preset, const Machine& machine, Index largest_size,
          const std::function<bool(const std::string&)>& wanted);

}  // namespace lanewise::bench
