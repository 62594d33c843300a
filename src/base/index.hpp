#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace lanewise::detail {

using Index = std::int64_t;

inline constexpr Index cache_line = 64;

/// `std::clamp` by value, which compiles to conditional moves where that one may branch.
constexpr Index clamped(Index value, Index low, Index high) {
  const Index raised = value < low ? low : value;
  return raised > high ? high : raised;
}

inline Index bytes_past_line(const std::byte* address) {
  return static_cast<Index>(reinterpret_cast<std::uintptr_t>(address) % cache_line);
}

/// Calls `visit(position, count)` for each block of `length` from `begin` to `end`.
void for_each_block(Index begin, Index end, Index length, auto visit) {
  for (Index at = begin; at < end; at += length) visit(at, std::min(length, end - at));
}

/// An element of 1, 2, 4 or 8 bytes, repeated to fill 8.
inline std::uint64_t repeated_in_word(const std::byte* element, Index size) {
  const auto spread = [&]<class Lane>(Lane lane) {
    std::memcpy(&lane, element, sizeof lane);
    return lane * (UINT64_MAX / static_cast<Lane>(~Lane{0}));
  };
  if (size <= 2) return size == 1 ? spread(std::uint8_t{}) : spread(std::uint16_t{});
  return size == 4 ? spread(std::uint32_t{}) : spread(std::uint64_t{});
}

/// An element of an i32 or i64 array.
inline Index read_integer(const std::byte* element, Index size) {
  const auto read = [&]<class Int>(Int value) {
    std::memcpy(&value, element, sizeof value);
    return Index{value};
  };
  return size == 8 ? read(std::int64_t{}) : read(std::int32_t{});
}

/// An integer of any width that a check has found to be from 0 to `highest`. It is held to that
/// range once more, since another thread may have changed it.
inline Index read_checked(const std::byte* element, Index size, Index highest) {
  const auto read = [&]<class Uint>(Uint value) {
    std::memcpy(&value, element, sizeof value);
    return static_cast<Index>(std::min<std::uint64_t>(value, highest));
  };
  if (size >= 4) return size == 8 ? read(std::uint64_t{}) : read(std::uint32_t{});
  return size == 2 ? read(std::uint16_t{}) : read(std::uint8_t{});
}

}  // namespace lanewise::detail
