// Logits that a tanh holds between -cap and cap, and the gradient's way back through it.

#include "kernels/losses/lane_score.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

template <class T>
[[gnu::flatten]] void cap_softly(const std::byte* x, Index n, double cap, std::byte* out) {
  const ExpRate<T> rate(2 / cap);
  const Vec<T> limit = splat<T>(cap);
  for_each_step<Index{abreast} * lanes<T>>(n, [&](Index first, auto left) {
    const auto at = [&](Index k) { return (first + k * lanes<T>)*sizeof(T); };
    const auto logits =
        array_of<abreast>([&](Index k) { return load<T>(x + at(k), left - k * lanes<T>); });
    // With m = e^(-2u) - 1, tanh u is -m / (2 + m), which cancels nothing near 0.
    const auto m = expm1_nonpositive<T>(
        array_of<abreast>([&](Index k) { return -xsimd::abs(logits[k]); }), rate);
#pragma GCC unroll 4
    for (Index k = 0; k < Index{abreast}; ++k) {
      store(out + at(k), xsimd::copysign(m[k] / (m[k] + T{2}) * limit, logits[k]),
            left - k * lanes<T>);
    }
  });
}

template <class T>
[[gnu::flatten]] void through_cap(const std::byte* capped, const std::byte* slopes, Index n,
                                  double cap, std::byte* out) {
  const Vec<T> limit = splat<T>(cap);
  const Vec<T> inverse_square = splat<T>(1 / (cap * cap));
  for_each_step<lanes<T>>(n, [&](Index i, auto left) {
    const Vec<T> logit = load<T>(capped + i * sizeof(T), left);
    const Vec<T> slope = load<T>(slopes + i * sizeof(T), left);
    const Vec<T> derivative = (limit - logit) * (limit + logit) * inverse_square;
    store(out + i * sizeof(T), or_zero(slope != T{0}, slope * derivative), left);
  });
}

}  // namespace

constinit const slot::softcap generic::softcap{cap_softly<float>, cap_softly<double>};
constinit const slot::softcap_slopes generic::softcap_slopes{through_cap<float>,
                                                             through_cap<double>};

}  // namespace lanewise::LANEWISE_TIER
