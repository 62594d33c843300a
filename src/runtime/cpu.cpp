#include "runtime/cpu.hpp"

#ifdef __x86_64__

#include <cpuid.h>

#include <xsimd/config/xsimd_cpu_features.hpp>

namespace lanewise::detail {
namespace {

/// For the two features that xsimd does not report.
struct CpuidLeaf {
  explicit CpuidLeaf(unsigned leaf) { __get_cpuid_count(leaf, 0, &eax, &ebx, &ecx, &edx); }

  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

}  // namespace

bool cpu_runs_avx2() {
  const xsimd::cpu_features cpu;
  return cpu.sse3() && cpu.ssse3() && cpu.sse4_1() && cpu.sse4_2() && cpu.popcnt() && cpu.avx() &&
         cpu.avx2() && cpu.fma3() && cpu.bmi1() && cpu.bmi2() && (CpuidLeaf(1).ecx & bit_F16C) != 0;
}

bool cpu_runs_avx512() {
  const xsimd::cpu_features cpu;
  return cpu_runs_avx2() && cpu.avx512f() && cpu.avx512cd() && cpu.avx512bw() && cpu.avx512dq() &&
         cpu.avx512ifma() && cpu.avx512vbmi() && cpu.avx512vbmi2() &&
         (CpuidLeaf(7).ebx & bit_AVX512VL) != 0;
}

}  // namespace lanewise::detail

#endif
