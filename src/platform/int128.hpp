#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <utility>

namespace lanewise::detail {
namespace portable {

/// As much of `__int128` as lanewise uses, with the same bytes.
class Int128 {
 public:
  Int128() = default;

  template <std::integral Int>
  constexpr Int128(Int value) : Int128(std::cmp_less(value, 0) ? -1 : 0, value) {}

  /// Rounds toward zero.
  explicit constexpr Int128(double value) : Int128(0) {
    const double magnitude = value < 0 ? -value : value;
    high_ = static_cast<std::int64_t>(magnitude * 0x1p-64);
    low_ = static_cast<std::uint64_t>(magnitude - static_cast<double>(high_) * 0x1p64);
    if (value < 0) *this = -*this;
  }

  template <std::integral Int>
  explicit constexpr operator Int() const {
    return static_cast<Int>(low_);
  }

  /// A magnitude beyond 2^64 is rounded twice.
  explicit constexpr operator double() const {
    const Int128 magnitude = high_ < 0 ? -*this : *this;
    const double value =
        static_cast<double>(magnitude.high_) * 0x1p64 + static_cast<double>(magnitude.low_);
    return high_ < 0 ? -value : value;
  }

  constexpr Int128 operator~() const { return {~high_, ~low_}; }
  constexpr Int128 operator-() const { return ~*this + 1; }

  friend constexpr Int128 operator+(Int128 a, Int128 b) {
    const std::uint64_t low = a.low_ + b.low_;
    return {a.high_ + b.high_ + (low < a.low_ ? 1 : 0), low};
  }
  friend constexpr Int128 operator-(Int128 a, Int128 b) { return a + -b; }
  friend constexpr Int128 operator&(Int128 a, Int128 b) {
    return {a.high_ & b.high_, a.low_ & b.low_};
  }
  friend constexpr Int128 operator|(Int128 a, Int128 b) {
    return {a.high_ | b.high_, a.low_ | b.low_};
  }
  friend constexpr bool operator==(const Int128&, const Int128&) = default;
  friend constexpr std::strong_ordering operator<=>(Int128 a, Int128 b) {
    return a.high_ != b.high_ ? a.high_ <=> b.high_ : a.low_ <=> b.low_;
  }

 private:
  constexpr Int128(std::int64_t high, std::uint64_t low) : low_(low), high_(high) {}

  std::uint64_t low_;
  std::int64_t high_;
};

}  // namespace portable

// clang-cl has `__int128`, but converts it with functions that Microsoft's runtime lacks.
#if defined(__SIZEOF_INT128__) && !defined(_MSC_VER)
__extension__ using Int128 = __int128;
#else
using portable::Int128;
#endif

}  // namespace lanewise::detail
