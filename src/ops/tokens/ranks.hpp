#pragma once

#include "base/index.hpp"
#include "base/interval.hpp"
#include "lanewise/dtype.hpp"

namespace lanewise::detail {

/// Gives each value of a numeric dtype a rank: a signed integer of the same width, in the values'
/// order and with no gaps. Equal values have one rank, and so have all NaNs, above infinity.
class Ranks {
 public:
  explicit Ranks(DType dtype)
      : size_(ElementType(dtype).size()),
        kind_(kind_of(dtype)),
        sign_(std::uint64_t{1} << (8 * size_ - 1)),
        highest_(highest_of(dtype, sign_)) {}

  /// Of the numbers.
  Index highest() const { return highest_; }
  Index lowest() const {
    return kind_ == Kind::boolean ? 0 : kind_ == Kind::floating ? -highest_ : -highest_ - 1;
  }

  /// `Int` is the signed integer as wide as an element.
  template <class Int>
  Index of(const std::byte* element) const {
    Int bits;
    std::memcpy(&bits, element, sizeof bits);
    if (kind_ == Kind::floating) {
      const auto magnitude = static_cast<Index>(bits & (sign_ - 1));
      return magnitude > highest_ ? highest_ + 1 : bits < 0 ? -magnitude : magnitude;
    }
    if (kind_ == Kind::boolean) return bits != 0;
    return kind_ == Kind::signed_integer ? bits : static_cast<Int>(bits ^ sign_);
  }

  /// An element of that rank, in the low bytes.
  std::uint64_t bits(Index rank) const {
    const auto own = static_cast<std::uint64_t>(rank);
    if (kind_ == Kind::floating) return rank < 0 ? sign_ | -own : own;
    return kind_ == Kind::unsigned_integer ? own ^ sign_ : own;
  }

  /// The numbers from `low` to `high`, which is no less.
  Interval between(Index low, Index high) const {
    if (kind_ == Kind::floating) {
      // The keys of an interval set -0 apart, which moves each negative number down by one.
      low -= low <= 0 ? 1 : 0;
      high -= high < 0 ? 1 : 0;
    }
    if (kind_ == Kind::boolean && high == 1) high = UINT8_MAX;
    const auto first = static_cast<std::uint64_t>(low);
    return {kind_ == Kind::unsigned_integer ? first ^ sign_ : first,
            static_cast<std::uint64_t>(high) - first, false};
  }

 private:
  enum class Kind { boolean, signed_integer, unsigned_integer, floating };

  static Kind kind_of(DType dtype) {
    if (dtype == DType::boolean) return Kind::boolean;
    if (dtype <= DType::i64) return Kind::signed_integer;
    return dtype <= DType::u64 ? Kind::unsigned_integer : Kind::floating;
  }

  static Index highest_of(DType dtype, std::uint64_t sign) {
    if (dtype == DType::boolean) return 1;
    if (dtype == DType::f16) return 0x7c00;
    if (dtype == DType::bf16) return 0x7f80;
    if (dtype == DType::f32) return 0x7f800000;
    return dtype == DType::f64 ? Index{0x7ff} << 52 : static_cast<Index>(sign - 1);
  }

  Index size_;
  Kind kind_;
  std::uint64_t sign_;
  Index highest_;
};

}  // namespace lanewise::detail
