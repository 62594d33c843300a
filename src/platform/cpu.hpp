#pragma once

#include <cstdint>

#include "lanewise/export.h"

namespace lanewise::detail {

/// What the choice of a tier and its tuning depend on.
struct Cpu {
  /// Instruction sets, under the names of their compiler flags. Each is true only if the operating
  /// system saves its registers, and the processor has all that its flag implies.
  bool popcnt, bmi, bmi2, avx2, fma, f16c;
  bool avx512f, avx512cd, avx512bw, avx512dq, avx512vl;
  bool avx512ifma, avx512vbmi, avx512vbmi2, avx512vpopcntdq;

  bool is_amd;
  /// Whether `pext` and `pdep` take a few cycles. Before Zen 3, AMD's take up to hundreds.
  bool fast_pext;
  /// In bytes, or 0 if it is not known.
  std::int64_t last_level_cache;
};

LANEWISE_API Cpu detect_cpu();

}  // namespace lanewise::detail
