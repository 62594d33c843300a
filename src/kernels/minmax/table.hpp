#pragma once

// Fills the slots of minimum and maximum, for the generic kernels and for those that replace them.

#include "kernels/simd/vector.hpp"

namespace lanewise::LANEWISE_TIER {

/// Any non-zero byte is true, so the kernel of u8 gets copies that hold only 0 and 1.
template <bool Max>
void extremum_of_bools(const Source* inputs, int count, Index n, std::byte* out,
                       std::byte* winner) {
  constexpr Index tile = 1024;
  std::array<std::array<std::byte, tile>, max_extremum_inputs> flags;
  std::array<Source, max_extremum_inputs> sources;
  for_each_block(0, n, tile, [&](Index i, Index length) {
    for (int k = 0; k < count; ++k) {
      tuned.convert_mask({inputs[k].at(i), MaskSource::Form::bytes, 0, false},
                         inputs[k].stride == 0 ? repeat_count : length, {flags[k].data(), false});
      sources[k] = {flags[k].data(), inputs[k].stride};
    }
    (Max ? tuned.maximum : tuned.minimum)[DType::u8][0](sources.data(), count, length, out + i,
                                                        winner != nullptr ? winner + i : nullptr);
  });
}

/// Integers need only one rule for NaN.
template <class T, Nan Rule>
inline constexpr Nan rule_for = is_float<T> ? Rule : Nan::keep_first;

/// `Kernels<T, Max, Rule>::run` is the kernel for each dtype and rule.
template <template <class, bool, Nan> class Kernels, bool Max>
consteval auto by_dtype_and_nan() {
  return by_dtype<time64>([]<class T>() {
    return std::array{&Kernels<T, Max, rule_for<T, Nan::propagate>>::run,
                      &Kernels<T, Max, rule_for<T, Nan::skip>>::run,
                      &Kernels<T, Max, Nan::keep_first>::run};
  });
}

template <template <class, bool, Nan> class Kernels, bool Max>
consteval ByDType<ByNan<Extremum>> extremum_table() {
  auto table = by_dtype_and_nan<Kernels, Max>();
  table.entries[static_cast<std::size_t>(DType::boolean)].fill(extremum_of_bools<Max>);
  return table;
}

}  // namespace lanewise::LANEWISE_TIER
