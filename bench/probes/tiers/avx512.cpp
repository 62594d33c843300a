#include <immintrin.h>

#include "probes/tiers/steps.hpp"

namespace lanewise::bench::LANEWISE_BUILD {
namespace {

using Zmm [[gnu::vector_size(64)]] = long long;

// A zero-masked result owes nothing to what its register held before, but some processors wait for
// that all the same. So the register is not left to the compiler: it is that of `x`. If `source` is
// another, a latency above the throughput shows the false dependency.
#define LANEWISE_ZERO_MASKED(instruction, source)                                   \
  [](Zmm x, const auto& with) {                                                     \
    asm(instruction " %1, %0%{%2%}%{z%}" : "+v"(x) : "v"(source), "Yk"(with.mask)); \
    return x;                                                                       \
  }

constexpr Probe avx512_probes[] = {
    in_register<Zmm, 32>("vpcompressd_zero", LANEWISE_ZERO_MASKED("vpcompressd", x),
                         compressed<16>),
    in_register<Zmm, 32>(
        "vpcompressd_merge",
        [](Zmm x, const auto& with) { return _mm512_mask_compress_epi32(x, with.mask, x); },
        compressed<16, true>),
    in_register<Zmm, 32>("vpcompressd_false_dependency",
                         LANEWISE_ZERO_MASKED("vpcompressd", with.control), compressed<16>),
    to_memory<Zmm, 32>(
        "vpcompressd_to_memory",
        [](std::byte* to, Zmm x, const auto& with) {
          _mm512_mask_compressstoreu_epi32(to, with.mask, x);
        },
        compressed<16>),
    in_register<Zmm, 8>("vpcompressb_zero", LANEWISE_ZERO_MASKED("vpcompressb", x), compressed<64>),
    in_register<Zmm, 8>(
        "vpcompressb_merge",
        [](Zmm x, const auto& with) { return _mm512_mask_compress_epi8(x, with.mask, x); },
        compressed<64, true>),
    to_memory<Zmm, 8>(
        "vpcompressb_to_memory",
        [](std::byte* to, Zmm x, const auto& with) {
          _mm512_mask_compressstoreu_epi8(to, with.mask, x);
        },
        compressed<64>),
    in_register<Zmm, 32>("vpexpandd_zero", LANEWISE_ZERO_MASKED("vpexpandd", x), expanded<>),
    in_register<Zmm, 32>(
        "vpexpandd_merge",
        [](Zmm x, const auto& with) { return _mm512_mask_expand_epi32(x, with.mask, x); },
        expanded<true>),
    in_register<Zmm, 32>("vpexpandd_false_dependency",
                         LANEWISE_ZERO_MASKED("vpexpandd", with.control), expanded<>),
    in_register<Zmm, 32>(
        "vpexpandd_from_memory",
        [](Zmm x, const auto& with) {
          keep_in_memory();
          return _mm512_mask_expandloadu_epi32(x, with.mask, with.data.input);
        },
        expanded<true>),
    in_register<Zmm, 8>("vpexpandb_zero", LANEWISE_ZERO_MASKED("vpexpandb", x), expanded<>),
    in_register<Zmm, 8>(
        "vpexpandb_merge",
        [](Zmm x, const auto& with) { return _mm512_mask_expand_epi8(x, with.mask, x); },
        expanded<true>),
    in_register<Zmm, 8>(
        "vpshufb", [](Zmm x, const auto& with) { return _mm512_shuffle_epi8(x, with.control); },
        permuted<16>, permuted_from<16>),
    in_register<Zmm, 8>(
        "vpermb", [](Zmm x, const auto& with) { return _mm512_permutexvar_epi8(with.control, x); },
        permuted<64>, permuted_from<64>),
    in_register<Zmm, 8>(
        "vpermt2b",
        [](Zmm x, const auto& with) {
          return _mm512_permutex2var_epi8(x, with.control, with.control);
        },
        permuted<64>, permuted_from<64>),
    in_register<Zmm, 32>(
        "vpgatherdd",
        [](Zmm x, const auto& with) {
          // Hidden from the compiler, so that it clears the destination: see the avx2 probe.
          __mmask16 all = 0xFFFF;
          keep_in_register(all);
          return _mm512_mask_i32gather_epi32(Zmm{}, all, x, with.data.table, 4);
        },
        gathered),
    to_memory<Zmm, 32>(
        "masked_store",
        [](std::byte* to, Zmm x, const auto& with) { _mm512_mask_storeu_epi32(to, with.mask, x); },
        masked),
    to_memory<Zmm, 8>(
        "masked_store_bytes",
        [](std::byte* to, Zmm x, const auto& with) { _mm512_mask_storeu_epi8(to, with.mask, x); },
        masked),
    plain_store<Zmm>("store"),
    plain_store<Zmm, hardware_line>("store_across_line"),
    plain_store<Zmm, hardware_page>("store_across_page"),
};

}  // namespace

constinit const std::span<const Probe> probes = avx512_probes;

}  // namespace lanewise::bench::LANEWISE_BUILD
