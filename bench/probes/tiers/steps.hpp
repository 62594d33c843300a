// Turns one step into the loops of a probe.

#pragma once

#include "probes/tiers/registers.hpp"
#include "probes/tiers/tier.hpp"

namespace lanewise::bench::LANEWISE_BUILD {

// What the lanes of a result should hold, in plain code.

constexpr std::uint64_t unchanged(int lane) { return ProbeData::first_value(lane); }

constexpr bool is_set(int lane) { return (ProbeData::set_lanes >> lane & 1) != 0; }

constexpr std::uint64_t all_ones_if_set(int lane) { return is_set(lane) ? ~std::uint64_t{0} : 0; }

constexpr std::uint64_t masked(int lane) { return is_set(lane) ? unchanged(lane) : 0; }

/// The lane that a compress moves to `lane`, or all ones if there is none.
template <int lanes>
constexpr std::uint64_t compressed_from(int lane) {
  for (int from = 0; from < lanes; ++from) {
    if (is_set(from) && lane-- == 0) return from;
  }
  return ~std::uint64_t{0};
}

template <int lanes, bool merges = false>
constexpr std::uint64_t compressed(int lane) {
  const std::uint64_t from = compressed_from<lanes>(lane);
  if (from < lanes) return unchanged(static_cast<int>(from));
  return merges ? unchanged(lane) : 0;
}

/// The same for an expand.
constexpr std::uint64_t expanded_from(int lane) {
  std::uint64_t from = 0;
  for (int before = 0; before < lane; ++before) from += is_set(before);
  return is_set(lane) ? from : ~std::uint64_t{0};
}

template <bool merges = false>
constexpr std::uint64_t expanded(int lane) {
  if (is_set(lane)) return unchanged(static_cast<int>(expanded_from(lane)));
  return merges ? unchanged(lane) : 0;
}

/// Shuffles the lanes of each group.
template <int group>
constexpr std::uint64_t permuted_from(int lane) {
  return (5 * lane + 3) % group;
}

template <int group>
constexpr std::uint64_t permuted(int lane) {
  return unchanged(lane / group * group + static_cast<int>(permuted_from<group>(lane)));
}

constexpr std::uint64_t gathered(int lane) { return ProbeData::table_entry(unchanged(lane)); }

// The loops.

/// With `memcpy`, a compiler may move a vector through general registers.
template <class Value>
struct [[gnu::packed, gnu::may_alias]] Unaligned {
  Value value;
};

template <class Value>
[[gnu::always_inline]] inline Value load(const void* from) {
  return static_cast<const Unaligned<Value>*>(from)->value;
}

template <class Value>
[[gnu::always_inline]] inline void store(void* to, Value value) {
  static_cast<Unaligned<Value>*>(to)->value = value;
}

/// What a step works with, beside its value.
template <class Value>
struct Operands {
  Value control;
  std::uint64_t mask;
  const ProbeData& data;
};

/// Takes `steps` in each round, which go round `chains` values.
template <class Value, class Step, int chains, int steps>
[[gnu::flatten]] void run_chains(ProbeData& data, Index rounds) {
  const Operands<Value> with{load<Value>(data.control), data.mask, data};
  Value values[chains];
#pragma GCC unroll 16
  for (Value& value : values) keep_in_register(value = load<Value>(data.input));
  for (; rounds > 0; --rounds) {
#pragma GCC unroll 16
    for (int i = 0; i < steps; ++i) {
      Value next = Step{}(values[i % chains], with);
      keep_in_register(next);
      values[i % chains] = next;
    }
  }
  store(data.output, values[0]);
}

/// Stores to `offset` in memory. Either each store is read back for the next, or they go to
/// `places`.
template <class Value, class Step, Index offset, int places, int steps, bool reads_back>
[[gnu::flatten]] void run_stores(ProbeData& data, Index rounds) {
  const Operands<Value> with{load<Value>(data.control), data.mask, data};
  auto value = load<Value>(data.input);
  keep_in_register(value);
  for (; rounds > 0; --rounds) {
#pragma GCC unroll 16
    for (int i = 0; i < steps; ++i) {
      std::byte* const to = data.memory + offset + i % places * 2 * cache_line;
      Step{}(to, value, with);
      keep_in_memory();
      if (reads_back) keep_in_register(value = load<Value>(to));
    }
  }
  store(data.output, value);
}

using LaneValues = std::uint64_t (*)(int lane);

/// `Step` takes a value and the operands, and returns the next value.
template <class Value, int lane_bits, class Step>
constexpr Probe in_register(const char* name, Step /*step*/, LaneValues expected,
                            LaneValues control = unchanged) {
  return {name,
          8 * sizeof(Value) / lane_bits,
          lane_bits,
          control,
          expected,
          [](ProbeData& data) { run_chains<Value, Step, 1, 1>(data, 1); },
          run_chains<Value, Step, 1, Probe::steps>,
          run_chains<Value, Step, Probe::steps, Probe::steps>};
}

/// `Step` takes an address, a value and the operands. Its latency includes a load of what it
/// stored.
template <class Value, int lane_bits, Index offset = 0, class Step>
constexpr Probe to_memory(const char* name, Step /*step*/, LaneValues expected,
                          LaneValues control = unchanged) {
  // The memory has only one boundary between pages.
  constexpr int places = offset > hardware_line ? 1 : Probe::steps;
  return {name,
          8 * sizeof(Value) / lane_bits,
          lane_bits,
          control,
          expected,
          [](ProbeData& data) { run_stores<Value, Step, offset, 1, 1, true>(data, 1); },
          run_stores<Value, Step, offset, 1, Probe::steps, true>,
          run_stores<Value, Step, offset, places, Probe::steps, false>};
}

/// A plain store whose last 4 bytes lie past `boundary`, or that starts a line if that is 0.
template <class Value, Index boundary = 0>
constexpr Probe plain_store(const char* name) {
  constexpr Index offset = boundary == 0 ? 0 : boundary + 4 - Index{sizeof(Value)};
  return to_memory<Value, 8, offset>(
      name, [](std::byte* to, Value x, const auto&) { store(to, x); }, unchanged);
}

}  // namespace lanewise::bench::LANEWISE_BUILD
