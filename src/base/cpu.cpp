#include "base/cpu.hpp"

#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>

#include <xsimd/config/xsimd_cpu_features.hpp>
#endif

namespace lanewise::detail {
namespace {

#ifdef __x86_64__

/// For what xsimd does not report.
struct CpuidLeaf {
  explicit CpuidLeaf(unsigned leaf) { __get_cpuid_count(leaf, 0, &eax, &ebx, &ecx, &edx); }

  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

void detect_x86(Cpu& cpu) {
  const xsimd::cpu_features has;
  const CpuidLeaf basic(1);
  const CpuidLeaf extended(7);
  const bool avx = has.sse3() && has.ssse3() && has.sse4_1() && has.sse4_2() && has.avx();
  cpu.popcnt = has.popcnt();
  cpu.bmi = has.bmi1();
  cpu.bmi2 = has.bmi2();
  cpu.avx2 = avx && has.avx2();
  cpu.fma = avx && has.fma3();
  cpu.f16c = avx && (basic.ecx & bit_F16C) != 0;
  cpu.avx512f = cpu.avx2 && has.avx512f();
  cpu.avx512cd = cpu.avx512f && has.avx512cd();
  cpu.avx512bw = cpu.avx512f && has.avx512bw();
  cpu.avx512dq = cpu.avx512f && has.avx512dq();
  cpu.avx512vl = cpu.avx512f && (extended.ebx & bit_AVX512VL) != 0;
  cpu.avx512ifma = cpu.avx512f && has.avx512ifma();
  cpu.avx512vbmi = cpu.avx512bw && has.avx512vbmi();
  cpu.avx512vbmi2 = cpu.avx512bw && has.avx512vbmi2();
  cpu.avx512vpopcntdq = cpu.avx512f && (extended.ecx & bit_AVX512VPOPCNTDQ) != 0;

  constexpr unsigned zen_3 = 0x19;
  const unsigned base_family = basic.eax >> 8 & 0xf;
  const unsigned family = base_family + (base_family == 0xf ? basic.eax >> 20 & 0xff : 0);
  const xsimd::x86_manufacturer maker = has.known_manufacturer();
  cpu.is_amd = maker == xsimd::x86_manufacturer::amd;
  cpu.fast_pext =
      cpu.bmi2 && (maker == xsimd::x86_manufacturer::intel || (cpu.is_amd && family >= zen_3));
}

#endif

}  // namespace

Cpu detect_cpu() {
  Cpu cpu{};
#ifdef __x86_64__
  detect_x86(cpu);
#endif
#ifdef _SC_LEVEL3_CACHE_SIZE
  if (const long bytes = sysconf(_SC_LEVEL3_CACHE_SIZE); bytes > 0) cpu.last_level_cache = bytes;
#endif
  return cpu;
}

}  // namespace lanewise::detail
