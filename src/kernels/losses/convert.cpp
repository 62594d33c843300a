#include "kernels/simd/vector.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

Vec<float> load_bf16(const std::byte* from) {
  return xsimd::bitwise_cast<float>(load_u16(from) << 16);
}

void store_bf16(std::byte* to, Vec<float> vector) {
  const Vec<u32> bits = xsimd::bitwise_cast<u32>(vector);
  const Vec<u32> rounded = bits + u32{0x7fff} + (bits >> 16 & u32{1});
  // Rounding could carry a NaN's payload into the sign, or leave nothing of it.
  const auto is_nan = xsimd::batch_bool_cast<u32>(xsimd::isnan(vector));
  store_u16(to, select(is_nan, bits | u32{0x400000}, rounded) >> 16);
}

/// Halves fill half a vector, so their tail passes through memory.
using HalfTail = std::array<std::byte, vector_bytes>;

template <auto LoadHalves>
[[gnu::flatten]] void widen(const std::byte* from, Index n, std::byte* to) {
  for_each_step<lanes<float>>(n, [&](Index i, auto left) {
    if constexpr (is_whole<decltype(left)>) {
      store(to + 4 * i, LoadHalves(from + 2 * i));
    } else {
      HalfTail tail;
      store(tail.data(), load<u16>(from + 2 * i, left));
      store(to + 4 * i, LoadHalves(tail.data()), left);
    }
  });
}

template <auto StoreHalves>
[[gnu::flatten]] void halve(const std::byte* from, Index n, std::byte* to) {
  for_each_step<lanes<float>>(n, [&](Index i, auto left) {
    const Vec<float> vector = load<float>(from + 4 * i, left);
    if constexpr (is_whole<decltype(left)>) {
      StoreHalves(to + 2 * i, vector);
    } else {
      HalfTail tail{};
      StoreHalves(tail.data(), vector);
      store(to + 2 * i, load<u16>(tail.data()), left);
    }
  });
}

/// Compilers vectorise this by themselves.
template <class From, class To>
void cast(const std::byte* __restrict from, Index n, std::byte* __restrict to) {
  for (Index i = 0; i < n; ++i) {
    store_scalar(to + i * sizeof(To), static_cast<To>(load_scalar<From>(from + i * sizeof(From))));
  }
}

}  // namespace

constinit const slot::f16_to_f32 generic::f16_to_f32 = widen<load_f16>;
constinit const slot::bf16_to_f32 generic::bf16_to_f32 = widen<load_bf16>;
constinit const slot::f64_to_f32 generic::f64_to_f32 = cast<double, float>;
constinit const slot::f32_to_f16 generic::f32_to_f16 = halve<store_f16>;
constinit const slot::f32_to_bf16 generic::f32_to_bf16 = halve<store_bf16>;
constinit const slot::f32_to_f64 generic::f32_to_f64 = cast<float, double>;

}  // namespace lanewise::LANEWISE_TIER
