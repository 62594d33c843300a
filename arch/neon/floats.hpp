#pragma once

// float_types.hpp has the contracts.

#include "float_types.hpp"

namespace lanewise::neon {

inline Vec<float> load_f16(const std::byte* from) {
  return vcvt_f32_f16(vreinterpret_f16_u8(load_8(from)));
}

inline void store_f16(std::byte* to, Vec<float> vector) {
  store_8(to, vreinterpret_u8_f16(vcvt_f16_f32(vector)));
}

inline Vec<u32> load_u16(const std::byte* from) {
  return vmovl_u16(vreinterpret_u16_u8(load_8(from)));
}

inline void store_u16(std::byte* to, Vec<u32> vector) {
  store_8(to, vreinterpret_u8_u16(vmovn_u32(vector)));
}

inline Vec<float> at_least(Vec<float> x, Vec<float> floor) { return vmaxq_f32(x, floor); }
inline Vec<double> at_least(Vec<double> x, Vec<double> floor) { return vmaxq_f64(x, floor); }

}  // namespace lanewise::neon
