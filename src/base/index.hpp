#pragma once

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

/// An element of a u8, i32 or i64 array.
inline Index read_integer(const std::byte* element, Index size) {
  const auto read = [&]<class Int>(Int value) {
    std::memcpy(&value, element, sizeof value);
    return Index{value};
  };
  return size == 8 ? read(std::int64_t{}) : size == 4 ? read(std::int32_t{}) : read(std::uint8_t{});
}

}  // namespace lanewise::detail
