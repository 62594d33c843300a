#include <immintrin.h>

#include "probes/tiers/steps.hpp"

namespace lanewise::bench::LANEWISE_BUILD {
namespace {

using Ymm [[gnu::vector_size(32)]] = long long;
using Bits64 = std::uint64_t;

constexpr Probe avx2_probes[] = {
    in_register<Bits64, 1>(
        "pext", [](Bits64 x, const auto& with) -> Bits64 { return _pext_u64(x, with.mask); },
        compressed<64>),
    in_register<Bits64, 1>(
        "pdep", [](Bits64 x, const auto& with) -> Bits64 { return _pdep_u64(x, with.mask); },
        expanded<>),
    in_register<Ymm, 8>(
        "vpshufb", [](Ymm x, const auto& with) { return _mm256_shuffle_epi8(x, with.control); },
        permuted<16>, permuted_from<16>),
    // With indices from a table, this is how the tier compresses and expands.
    in_register<Ymm, 32>(
        "vpermd",
        [](Ymm x, const auto& with) { return _mm256_permutevar8x32_epi32(x, with.control); },
        permuted<8>, permuted_from<8>),
    in_register<Ymm, 32>(
        "vpgatherdd",
        [](Ymm x, const auto& with) {
          // A gather merges into its destination. Under a mask that it knows to be full, GCC does
          // not clear that register, and each gather then depends on the one before.
          Ymm all = ~Ymm{};
          keep_in_register(all);
          const auto* const table = reinterpret_cast<const int*>(with.data.table);
          return _mm256_mask_i32gather_epi32(Ymm{}, table, x, all, 4);
        },
        gathered),
    to_memory<Ymm, 32>(
        "masked_store",
        [](std::byte* to, Ymm x, const auto& with) {
          _mm256_maskstore_epi32(reinterpret_cast<int*>(to), with.control, x);
        },
        masked, all_ones_if_set),
    plain_store<Ymm>("store"),
    plain_store<Ymm, hardware_line>("store_across_line"),
    plain_store<Ymm, hardware_page>("store_across_page"),
};

}  // namespace

constinit const std::span<const Probe> probes = avx2_probes;

}  // namespace lanewise::bench::LANEWISE_BUILD
