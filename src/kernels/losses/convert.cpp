#include "kernels/simd/halves.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

template <class Half>
[[gnu::flatten]] void widen(const std::byte* from, Index n, std::byte* to) {
  for_each_step<lanes<float>>(
      n, [&](Index i, auto left) { store(to + 4 * i, load_real<Half>(from + 2 * i, left), left); });
}

template <class Half>
[[gnu::flatten]] void halve(const std::byte* from, Index n, std::byte* to) {
  for_each_step<lanes<float>>(n, [&](Index i, auto left) {
    store_real<Half>(to + 2 * i, load<float>(from + 4 * i, left), left);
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

constinit const slot::f16_to_f32 generic::f16_to_f32 = widen<float16>;
constinit const slot::bf16_to_f32 generic::bf16_to_f32 = widen<bfloat16>;
constinit const slot::f64_to_f32 generic::f64_to_f32 = cast<double, float>;
constinit const slot::f32_to_f16 generic::f32_to_f16 = halve<float16>;
constinit const slot::f32_to_bf16 generic::f32_to_bf16 = halve<bfloat16>;
constinit const slot::f32_to_f64 generic::f32_to_f64 = cast<float, double>;

}  // namespace lanewise::LANEWISE_TIER
