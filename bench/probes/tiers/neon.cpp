// NEON has no compress, expand, masked store or gather. These are the sequences that stand in.

#ifdef __aarch64__

#include <arm_neon.h>

#include "probes/tiers/steps.hpp"

namespace lanewise::bench::LANEWISE_BUILD {
namespace {

using Q = uint8x16_t;

/// The indices come from a table in memory, where a mask would pick them.
[[gnu::always_inline]] inline Q indices_from(const ProbeData& data) {
  keep_in_memory();
  return load<Q>(data.control);
}

/// Four bits of each of the 16 lanes, in each half of the vector.
constexpr std::uint64_t narrowed(int lane) {
  return unchanged(lane % 8 * 2) >> 4 | unchanged(lane % 8 * 2 + 1) << 4;
}

constexpr Probe neon_probes[] = {
    in_register<Q, 8>(
        "tbl", [](Q x, const auto& with) { return vqtbl1q_u8(x, with.control); }, permuted<16>,
        permuted_from<16>),
    // A table has to lie in neighbouring registers. With the intrinsic, GCC copies it at each step.
    in_register<Q, 8>(
        "tbl_of_4",
        [](Q x, const auto& with) {
          register Q a asm("v28") = with.control, b asm("v29") = with.control;
          register Q c asm("v30") = with.control, d asm("v31") = with.control;
          asm("tbl %0.16b, {v28.16b-v31.16b}, %0.16b" : "+w"(x) : "w"(a), "w"(b), "w"(c), "w"(d));
          return x;
        },
        [](int lane) { return unchanged(lane) < 64 ? unchanged(unchanged(lane) % 16) : 0; }),
    in_register<Q, 8>(
        "compress_zero",
        [](Q x, const auto& with) { return vqtbl1q_u8(x, indices_from(with.data)); },
        compressed<16>, compressed_from<16>),
    in_register<Q, 8>(
        "compress_merge",
        [](Q x, const auto& with) { return vqtbx1q_u8(x, x, indices_from(with.data)); },
        compressed<16, true>, compressed_from<16>),
    to_memory<Q, 8>(
        "compress_to_memory",
        [](std::byte* to, Q x, const auto& with) {
          store(to, vqtbl1q_u8(x, indices_from(with.data)));
        },
        compressed<16>, compressed_from<16>),
    in_register<Q, 8>(
        "expand_zero", [](Q x, const auto& with) { return vqtbl1q_u8(x, indices_from(with.data)); },
        expanded<>, expanded_from),
    // There is no `pext`. A mask leaves a vector as nibbles, and here it also comes back.
    in_register<Q, 8>(
        "shrn_round_trip",
        [](Q x, const auto&) {
          const uint8x8_t nibbles = vshrn_n_u16(vreinterpretq_u16_u8(x), 4);
          std::uint64_t word = vget_lane_u64(vreinterpret_u64_u8(nibbles), 0);
          keep_in_register(word);
          return vreinterpretq_u8_u64(vdupq_n_u64(word));
        },
        narrowed),
    in_register<uint32x4_t, 32>(
        "gather_by_lanes",
        [](uint32x4_t x, const auto& with) {
          uint32x4_t found = vld1q_dup_u32(with.data.table + x[0]);
          found = vld1q_lane_u32(with.data.table + x[1], found, 1);
          found = vld1q_lane_u32(with.data.table + x[2], found, 2);
          return vld1q_lane_u32(with.data.table + x[3], found, 3);
        },
        gathered),
    to_memory<Q, 8>(
        "blended_store",
        [](std::byte* to, Q x, const auto& with) {
          store(to, vbslq_u8(with.control, x, load<Q>(to)));
        },
        masked, all_ones_if_set),
    plain_store<Q>("store"),
    plain_store<Q, hardware_line>("store_across_line"),
    plain_store<Q, hardware_page>("store_across_page"),
};

}  // namespace

constinit const std::span<const Probe> probes = neon_probes;

}  // namespace lanewise::bench::LANEWISE_BUILD

#endif
