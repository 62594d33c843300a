#pragma once

// Shuffle controls for tiers without compress and expand instructions. A table has one row for each
// mask of `Lanes` bits. The shuffle moves a lane in `Parts` pieces, such as the 2 bytes of a u16.

#include <array>
#include <cstdint>

namespace lanewise::LANEWISE_TIER {

/// Out of range for NEON's tbx, and negative for x86's blends.
inline constexpr std::int8_t unselected = -128;

template <int Lanes, int Parts>
consteval auto make_shuffle_table(bool expanding) {
  std::array<std::array<std::int8_t, Lanes * Parts>, 1 << Lanes> table{};
  for (int mask = 0; mask < 1 << Lanes; ++mask) {
    table[mask].fill(unselected);
    for (int spread = 0, packed = 0; spread < Lanes; ++spread) {
      if ((mask >> spread & 1) == 0) continue;
      const int to = expanding ? spread : packed;
      const int from = expanding ? packed : spread;
      for (int part = 0; part < Parts; ++part) {
        table[mask][to * Parts + part] = static_cast<std::int8_t>(from * Parts + part);
      }
      ++packed;
    }
  }
  return table;
}

template <int Lanes, int Parts>
alignas(64) static constexpr auto compress_table = make_shuffle_table<Lanes, Parts>(false);

template <int Lanes, int Parts>
alignas(64) static constexpr auto expand_table = make_shuffle_table<Lanes, Parts>(true);

/// Either table for the 8 dwords of a vector, with each index in 4 bits, and 8 for `unselected`.
template <int Lanes, bool Expanding>
alignas(64) static constexpr auto nibble_table = [] {
  const auto rows = make_shuffle_table<Lanes, 8 / Lanes>(Expanding);
  std::array<std::uint32_t, 1 << Lanes> table{};
  for (int mask = 0; mask < 1 << Lanes; ++mask) {
    for (int i = 0; i < 8; ++i) {
      table[mask] |= static_cast<std::uint32_t>(rows[mask][i] == unselected ? 8 : rows[mask][i])
                     << 4 * i;
    }
  }
  return table;
}();

/// Row k keeps the first k of 16 bytes, and moves the upper 8 down to follow them.
alignas(64) static constexpr auto gap_closers = [] {
  std::array<std::array<std::uint8_t, 16>, 9> table{};
  for (int k = 0; k <= 8; ++k) {
    for (int i = 0; i < 16; ++i) table[k][i] = static_cast<std::uint8_t>(i < k ? i : i - k + 8);
  }
  return table;
}();

/// The byte shuffle that reverses the `Size`-byte lanes of `Bytes` bytes.
template <int Bytes, int Size>
alignas(Bytes) static constexpr auto reversal = [] {
  std::array<std::uint8_t, Bytes> control{};
  for (int i = 0; i < Bytes; ++i) {
    control[i] = static_cast<std::uint8_t>(Bytes - Size - i / Size * Size + i % Size);
  }
  return control;
}();

}  // namespace lanewise::LANEWISE_TIER
