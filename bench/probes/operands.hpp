// Fills and checks the operands of a probe.

#pragma once

#include <cstring>
#include <memory>

#include "probes/tiers/tier.hpp"

namespace lanewise::bench {

/// The bits of a register in which lane i holds `value(i)`.
inline void fill_lanes(std::byte* to, const Probe& probe, std::uint64_t (*value)(int lane)) {
  for (int i = 0; i < probe.lanes * probe.lane_bits; ++i) {
    const std::uint64_t set = value(i / probe.lane_bits) >> i % probe.lane_bits & 1;
    to[i / 8] |= static_cast<std::byte>(set << i % 8);
  }
}

inline std::shared_ptr<ProbeData> operands_for(const Probe& probe) {
  std::shared_ptr<ProbeData> data = std::make_unique<ProbeData>();
  fill_lanes(data->input, probe, ProbeData::first_value);
  fill_lanes(data->control, probe, probe.control);
  for (std::uint32_t i = 0; i < ProbeData::table_size; ++i) {
    data->table[i] = ProbeData::table_entry(i);
  }
  data->mask = ProbeData::set_lanes;
  return data;
}

/// Whether one step gives what the probe says it should.
inline bool is_right(const Probe& probe) {
  const std::shared_ptr<ProbeData> data = operands_for(probe);
  probe.once(*data);
  std::byte expected[cache_line]{};
  fill_lanes(expected, probe, probe.expected);
  return std::memcmp(data->output, expected, sizeof(expected)) == 0;
}

}  // namespace lanewise::bench
