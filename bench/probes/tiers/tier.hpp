// What each tier has for measuring the processor itself. Only the files of this folder are built
// with a tier's instructions. They hand over constant data, and call no inline function that
// baseline code could share.

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cases/array.hpp"

namespace lanewise::bench {

/// What a bare loop does with its arrays `to`, `a` and `b`.
enum class Mix {
  /// Returns the XOR of all the words of `a`.
  read,
  /// `to = written_word`.
  write,
  stream_write,
  /// `to = a`.
  copy,
  /// `to = a ^ b`.
  merge,
  /// `to ^= written_word`.
  update,
};

/// Not zero, because some CPUs skip storing a line of zeros.
inline constexpr std::uint64_t written_word = 0x3C5A3C5A3C5A3C5A;

struct BandwidthLoop {
  /// Arrays start on a line and are a multiple of this long.
  static constexpr Index step = 8 * cache_line;

  Mix mix;
  std::uint64_t (*run)(std::byte* to, const std::byte* a, const std::byte* b, Index bytes);
  /// It can win only beyond a core's own caches.
  bool is_for_memory;
};

/// What the probes of stores cross. `cache_line` and `page` lay arrays out alike on all processors.
#if defined(__APPLE__) && defined(__aarch64__)
inline constexpr Index hardware_line = 128, hardware_page = 16 * kib;
#else
inline constexpr Index hardware_line = cache_line, hardware_page = page;
#endif

/// The operands of a probe. They come from memory, so that no compiler can fold them.
struct alignas(hardware_page) ProbeData {
  /// About half of any 8, 16, 32 or 64 low bits are set.
  static constexpr std::uint64_t set_lanes = 0xB5A6'93C9'6D2E'D4A6;
  static constexpr std::uint32_t table_size = 256;
  static constexpr std::uint64_t first_value(int lane) { return (37 * lane + 11) % 251; }
  static constexpr std::uint32_t table_entry(std::uint64_t i) { return (5 * i + 1) % table_size; }

  /// For stores. It starts as zeros.
  std::byte memory[2 * hardware_page];
  /// Lane i of these two holds `first_value(i)` and the probe's `control(i)`.
  std::byte input[cache_line];
  std::byte control[cache_line];
  std::byte output[cache_line];
  std::uint32_t table[table_size];
  std::uint64_t mask;
};

/// One instruction, or the few that stand in for one.
struct Probe {
  /// The steps of a round. As many independent ones fill the widest core.
  static constexpr int steps = 10;

  const char* name;
  int lanes;
  int lane_bits;
  std::uint64_t (*control)(int lane);
  /// What `once` leaves in a lane of the output.
  std::uint64_t (*expected)(int lane);
  void (*once)(ProbeData&);
  /// Each step needs the result of the one before.
  void (*dependent)(ProbeData&, Index rounds);
  void (*independent)(ProbeData&, Index rounds);
};

#define LANEWISE_BENCH_TIER(name)                              \
  namespace name {                                             \
  extern const std::span<const BandwidthLoop> bandwidth_loops; \
  extern const std::span<const Probe> probes;                  \
  }
// The build writes this from the list in arch/tiers.cmake.
#include "bench_tiers.inc"
#undef LANEWISE_BENCH_TIER

namespace scalar {

/// Makes `count` additions, a multiple of 16. Each needs the one before, and so takes one cycle.
void add_in_turn(Index count);

/// Runs `count` NOPs, a multiple of 64. Only the core's front end limits them.
void do_nothing(Index count);

/// Branches on each of `count` bytes. It reads one more.
void branch_on(const std::uint8_t* bytes, Index count);

}  // namespace scalar

}  // namespace lanewise::bench
