#pragma once

// Loads and stores of any float dtype as lanes of the type that it is computed in.

#include "kernels/simd/vector.hpp"

namespace lanewise::LANEWISE_TIER {

template <class Stored>
using RealOf = std::conditional_t<sizeof(Stored) == 8, double, float>;

template <class Stored>
Vec<RealOf<Stored>> load_real(const std::byte* from, Whole /*left*/) {
  if constexpr (std::is_same_v<Stored, float16>) {
    return load_f16(from);
  } else if constexpr (std::is_same_v<Stored, bfloat16>) {
    return xsimd::bitwise_cast<float>(load_u16(from) << 16);
  } else {
    return load<Stored>(from);
  }
}

/// Rounds to nearest even.
template <class Stored>
void store_real(std::byte* to, Vec<RealOf<Stored>> vector, Whole /*left*/) {
  if constexpr (std::is_same_v<Stored, float16>) {
    store_f16(to, vector);
  } else if constexpr (std::is_same_v<Stored, bfloat16>) {
    const Vec<u32> bits = xsimd::bitwise_cast<u32>(vector);
    const Vec<u32> rounded = bits + u32{0x7fff} + (bits >> 16 & u32{1});
    // Rounding could carry a NaN's payload into the sign, or leave nothing of it.
    const auto is_nan = xsimd::batch_bool_cast<u32>(xsimd::isnan(vector));
    store_u16(to, select(is_nan, bits | u32{0x400000}, rounded) >> 16);
  } else {
    store(to, vector);
  }
}

/// Halves fill half a vector, so their tail passes through memory.
using HalfTail = std::array<std::byte, vector_bytes>;

template <class Stored>
Vec<RealOf<Stored>> load_real(const std::byte* from, Index left) {
  if constexpr (sizeof(Stored) == 2) {
    HalfTail tail;
    store(tail.data(), load<u16>(from, std::min(left, lanes<float>)));
    return load_real<Stored>(tail.data(), Whole{});
  } else {
    return load<Stored>(from, left);
  }
}

template <class Stored>
void store_real(std::byte* to, Vec<RealOf<Stored>> vector, Index left) {
  if constexpr (sizeof(Stored) == 2) {
    HalfTail tail{};
    store_real<Stored>(tail.data(), vector, Whole{});
    store(to, load<u16>(tail.data()), std::min(left, lanes<float>));
  } else {
    store(to, vector, left);
  }
}

/// Fills a table from `make(Stored{})`.
consteval auto by_float(auto make) {
  using Table = ByFloat<decltype(make(float{}))>;
  if constexpr (has_half_lanes) {
    return Table{{make(float16{}), make(bfloat16{}), make(float{}), make(double{})}};
  } else {
    return Table{{nullptr, nullptr, make(float{}), make(double{})}};
  }
}

/// Calls `visit(Stored{})` for a dtype that is computed in `T`.
template <class T>
void with_stored_type(DType dtype, auto visit) {
  if constexpr (has_half_lanes && std::is_same_v<T, float>) {
    if (dtype == DType::f16) return visit(float16{});
    if (dtype == DType::bf16) return visit(bfloat16{});
  }
  visit(T{});
}

}  // namespace lanewise::LANEWISE_TIER
