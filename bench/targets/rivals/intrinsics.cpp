// The best loops known for a few jobs on x86. They have no tails, checks or dispatch, and may write
// a vector past their end. Each names its own instructions, so the file builds on any x86 CPU.

#include <array>
#include <cstdint>
#include <cstring>

#include "common/pages.hpp"
#include "targets/rivals/rivals.hpp"

#ifdef __x86_64__

// GCC 12 warns of the self-initialised vectors in its own intrinsics.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop

#define LANEWISE_BMI2 [[gnu::target("bmi2,popcnt")]]
#define LANEWISE_AVX512 \
  [[gnu::target("avx512f,avx512bw,avx512vbmi,avx512vbmi2,avx512vpopcntdq,bmi2,popcnt")]]

namespace lanewise::bench {
namespace {

using Byte = std::uint8_t;
using Word = std::uint64_t;

/// Stores the selected lanes of a vector at `to`, and returns their end. It compresses in a
/// register, which Zen 4 needs, and merges into the source to avoid a false dependency.
LANEWISE_AVX512 inline float* append(float* to, const float* from, std::uint16_t keep) {
  const __m512 values = _mm512_load_ps(from);
  _mm512_storeu_ps(to, _mm512_mask_compress_ps(values, keep, values));
  return to + __builtin_popcount(keep);
}

LANEWISE_AVX512 inline Byte* append(Byte* to, const Byte* from, Word keep) {
  const __m512i values = _mm512_load_si512(from);
  _mm512_storeu_si512(to, _mm512_mask_compress_epi8(values, keep, values));
  return to + __builtin_popcountll(keep);
}

// On Ice Lake, unaligned stores into L2 stall unless their lines are prefetched.
template <class T, class Keep>
LANEWISE_AVX512 Index compress(const T* x, const Keep* mask, T* out, Index n) {
  constexpr Index lanes = 64 / sizeof(T), ahead = 512 / sizeof(T);
  const Index vectors = n / lanes;
  T* to = out;
#pragma GCC unroll 4
  for (Index v = 0; v < vectors; ++v) {
    __builtin_prefetch(to + ahead);
    to = append(to, x + v * lanes, mask[v]);
  }
  return to - out;
}

// Stream stores need whole lines, so the kept elements collect in a tile first.
LANEWISE_AVX512 Index compress_through_tile(const float* x, const std::uint16_t* mask, float* out,
                                            Index n) {
  constexpr Index lanes = 16, full = kib / sizeof(float);
  alignas(64) std::array<float, full + lanes> storage{};
  float* const tile = storage.data();
  float* end = tile;
  Index written = 0;
  for (Index v = 0; v < n / lanes; ++v) {
    prefetch_next_group(x, v * cache_line);
    end = append(end, x + v * lanes, mask[v]);
    if (end < tile + full) continue;
    for (Index i = 0; i < full; i += lanes) {
      _mm512_stream_ps(out + written + i, _mm512_load_ps(tile + i));
    }
    _mm512_store_ps(tile, _mm512_load_ps(tile + full));
    written += full;
    end -= full;
  }
  std::memcpy(out + written, tile, (end - tile) * sizeof(float));
  _mm_sfence();
  return written + (end - tile);
}

LANEWISE_AVX512 Index count_bits(const Word* bits, Index n) {
  __m512i counts = _mm512_setzero_si512();
  for (Index v = 0; v < n / 512; ++v) {
    counts = _mm512_add_epi64(counts, _mm512_popcnt_epi64(_mm512_load_si512(bits + 8 * v)));
  }
  return _mm512_reduce_add_epi64(counts);
}

LANEWISE_BMI2 Index compress_bits(const Word* x, const Word* mask, Word* out, Index n) {
  Word kept = 0, pending = 0;
  for (Index i = 0; i < n / 64; ++i) {
    const Word bits = _pext_u64(x[i], mask[i]), used = kept % 64;
    const Word added = __builtin_popcountll(mask[i]);
    pending |= bits << used;
    out[kept / 64] = pending;
    // A word fills about every other time, which no branch predictor can follow. The shift is in
    // two steps because one of 64 is undefined.
    const Word stays_open = (used + added) / 64 - 1;
    pending = (pending & stays_open) | (bits >> (63 - used) >> 1);
    kept += added;
  }
  out[kept / 64] = pending;
  return static_cast<Index>(kept);
}

// 64 pixels fill three vectors. A byte permute gives each of their bytes its pixel's mask entry.
LANEWISE_AVX512 void where_rgb(const __m512i* a, const __m512i* b, const __m512i* mask,
                               __m512i* out, Index n) {
  alignas(64) static constexpr auto owners = [] {
    std::array<Byte, 3 * 64> pixel{};
    for (std::size_t byte = 0; byte < pixel.size(); ++byte) pixel[byte] = byte / 3;
    return pixel;
  }();
  for (Index v = 0; v < n / 64; v += 3) {
    const __m512i entries = *mask++;
#pragma GCC unroll 3
    for (Index k = 0; k < 3; ++k) {
      const __m512i wide = _mm512_permutexvar_epi8(_mm512_load_si512(&owners[64 * k]), entries);
      out[v + k] = _mm512_mask_blend_epi8(_mm512_test_epi8_mask(wide, wide), b[v + k], a[v + k]);
    }
  }
}

/// Four perfect shuffles of the 256 elements exchange the bits of row and column.
LANEWISE_AVX512 inline void transpose_block(const float* from, float* to, Index pitch) {
  const __m512i front = _mm512_set_epi32(23, 7, 22, 6, 21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0);
  const __m512i back = _mm512_add_epi32(front, _mm512_set1_epi32(8));
  __m512 rows[5][16];
#pragma GCC unroll 16
  for (int r = 0; r < 16; ++r) rows[0][r] = _mm512_load_ps(from + r * pitch);
#pragma GCC unroll 4
  for (int pass = 0; pass < 4; ++pass) {
#pragma GCC unroll 16
    for (int r = 0; r < 16; ++r) {
      rows[pass + 1][r] = _mm512_permutex2var_ps(rows[pass][r / 2], r % 2 == 0 ? front : back,
                                                 rows[pass][r / 2 + 8]);
    }
  }
#pragma GCC unroll 16
  for (int r = 0; r < 16; ++r) _mm512_store_ps(to + r * pitch, rows[4][r]);
}

LANEWISE_AVX512 void transpose(const float* x, float* out, Index, Index side) {
  for (Index top = 0; top < side; top += 16) {
    for (Index left = 0; left < side; left += 16) {
      transpose_block(x + left * side + top, out + top * side + left, side);
    }
  }
}

}  // namespace

std::vector<IntrinsicLoop> intrinsic_loops() {
  using enum DType;
  return {
      {{"compress_by_bits", f32, "vcompressps", compress<float, std::uint16_t>}, true},
      {{"compress_by_bits", u8, "vpcompressb", compress<Byte, Word>}, true},
      {{"compress_by_bits", bit, "pext", compress_bits}, false},
      {{"count", bit, "vpopcntq", count_bits}, true},
      {{"where_rgb", u8, "vpermb", where_rgb}, true},
      {{"copy_transposed", f32, "16x16", transpose}, true},
      {{"compress_by_bits", f32, "tile", compress_through_tile}, true, true},
  };
}

}  // namespace lanewise::bench

#else

std::vector<lanewise::bench::IntrinsicLoop> lanewise::bench::intrinsic_loops() { return {}; }

#endif
