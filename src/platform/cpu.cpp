#include "platform/cpu.hpp"

#include "platform/compiler.hpp"
#include "platform/system.hpp"

#ifdef LANEWISE_X86_64
#ifdef _MSC_VER
#include <intrin.h>
#else
#include <cpuid.h>
#endif

#include <xsimd/config/xsimd_cpu_features.hpp>
#endif

namespace lanewise::detail {
namespace {

#ifdef LANEWISE_X86_64

/// For what xsimd does not report. A leaf that the processor lacks holds nothing of use.
struct CpuidLeaf {
  explicit CpuidLeaf(int leaf) {
#ifdef _MSC_VER
    std::array<int, 4> registers{};
    __cpuidex(registers.data(), leaf, 0);
    *this = std::bit_cast<CpuidLeaf>(registers);
#else
    __get_cpuid_count(leaf, 0, &eax, &ebx, &ecx, &edx);
#endif
  }

  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

constexpr unsigned f16c_in_ecx = 1U << 29;
constexpr unsigned avx512vl_in_ebx = 1U << 31;
constexpr unsigned avx512vpopcntdq_in_ecx = 1U << 14;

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
  cpu.f16c = avx && (basic.ecx & f16c_in_ecx) != 0;
  cpu.avx512f = cpu.avx2 && has.avx512f();
  cpu.avx512cd = cpu.avx512f && has.avx512cd();
  cpu.avx512bw = cpu.avx512f && has.avx512bw();
  cpu.avx512dq = cpu.avx512f && has.avx512dq();
  cpu.avx512vl = cpu.avx512f && (extended.ebx & avx512vl_in_ebx) != 0;
  cpu.avx512ifma = cpu.avx512f && has.avx512ifma();
  cpu.avx512vbmi = cpu.avx512bw && has.avx512vbmi();
  cpu.avx512vbmi2 = cpu.avx512bw && has.avx512vbmi2();
  cpu.avx512vpopcntdq = cpu.avx512f && (extended.ecx & avx512vpopcntdq_in_ecx) != 0;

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
#ifdef LANEWISE_X86_64
  detect_x86(cpu);
#endif
  cpu.last_level_cache = last_level_cache_bytes();
  return cpu;
}

}  // namespace lanewise::detail
