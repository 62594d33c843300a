// Gathers, by single loads. On Zen 3 the gather instructions take up to 1.7 times as long, and a
// vector that is blended from broadcasts gains only for sorted indices.

#include <limits>

#include "kernels/simd/movers.hpp"
#include "kernels/simd/words.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

/// Calls `step(i, places, left)` for every 64 indices, with a copy of them that is in range.
template <class I>
void for_each_clamped_as(IndexSource indices, Index n, auto step) {
  const auto last = static_cast<I>(std::min<u64>(indices.limit - 1, std::numeric_limits<I>::max()));
  for_each_step<word_bits>(n, [&](Index i, auto left) {
    std::array<I, word_bits> places;
    for_each_vector_of_word<I>(left, [&](Index j, auto rest) {
      const Vec<I> given = load<I>(indices.run.at(i) + j * sizeof(I), rest);
      xsimd::min(given, Vec<I>(last)).store_unaligned(&places[j]);
    });
    // Extracting each index from its vector would cost more than loading it again.
    asm("" : "+m"(places));
    step(i, places.data(), left);
  });
}

void for_each_clamped(IndexSource indices, Index n, auto step) {
  if (indices.size == 4) return for_each_clamped_as<u32>(indices, n, step);
  for_each_clamped_as<u64>(indices, n, step);
}

void for_each_place(Whole /*left*/, auto visit) {
#pragma GCC unroll 8
  for (Index j = 0; j < word_bits; ++j) visit(j);
}

void for_each_place(Index left, auto visit) {
#pragma GCC unroll 1
  for (Index j = 0; j < left; ++j) visit(j);
}

[[gnu::noinline, gnu::flatten]] void take_any(Source x, IndexSource indices, Index n, Sink out,
                                              Index size) {
  for_each_clamped(indices, n, [=](Index i, const auto* places, auto left) {
    const Index count = is_whole<decltype(left)> ? word_bits : n - i;
    with_mover(size, [&](auto move) {
#pragma GCC unroll 2
      for (Index j = 0; j < count; ++j) move(out.at(i + j), x.at(places[j]));
    });
  });
}

/// With every stride known, a branch that is never taken costs less than clamping. Returns false at
/// an index out of range.
template <class U, class I>
[[gnu::flatten]] bool take_in_range(const std::byte* x, const std::byte* indices, u64 limit,
                                    Index n, std::byte* out) {
#pragma GCC unroll 8
  for (Index i = 0; i < n; ++i) {
    const u64 place = load_scalar<I>(indices + i * sizeof(I));
    if (place >= limit) [[unlikely]]
      return false;
    OnePiece<U>{}(out + i * sizeof(U), x + place * sizeof(U));
  }
  return true;
}

template <class U>
[[gnu::flatten]] void take_contiguous(Source x, IndexSource indices, Index n, Sink out,
                                      Index size) {
  const bool is_contiguous =
      x.stride == sizeof(U) && out.stride == sizeof(U) && indices.run.stride != 0;
  auto* const loop = indices.size == 4 ? take_in_range<U, u32> : take_in_range<U, u64>;
  if (is_contiguous && loop(x.data, indices.run.data, indices.limit, n, out.data)) return;
  take_any(x, indices, n, out, size);
}

}  // namespace

constinit const slot::take generic::take{{take_contiguous<u8>, take_contiguous<u16>,
                                          take_contiguous<u32>, take_contiguous<u64>, take_any,
                                          take_any, take_any, take_contiguous<WordPair>, take_any}};

[[gnu::flatten]] void generic::take_bitmap(MaskSource x, IndexSource indices, Index n,
                                           MaskSink out) {
  const Word flip = x.inverted ? all_set : 0;
  for_each_clamped(indices, n, [=]<class I>(Index i, const I* places, auto left) {
    Word word = 0;
    if constexpr (is_whole<decltype(left)>) {
      // Only the bytes are fetched singly. Vectors pick the bit out of each.
      std::array<I, word_bits> bytes;
      for_each_place(left, [&](Index j) {
        bytes[j] = load_scalar<u8>(x.data + (u64{places[j]} + x.first_bit) / 8);
      });
      word = test_word<I>([&](Index j) {
        const Vec<I> bit = (Vec<I>::load_unaligned(places + j) + I{x.first_bit}) & I{7};
        return (Vec<I>::load_unaligned(&bytes[j]) >> bit & I{1}) == I{1};
      });
    } else {
      for_each_place(left, [&](Index j) {
        const u64 place = u64{places[j]} + x.first_bit;
        word |= (Word{load_scalar<u8>(x.data + place / 8)} >> place % 8 & 1) << j;
      });
    }
    store_bits(out.data + i / 8, word ^ flip, left);
  });
}

}  // namespace lanewise::LANEWISE_TIER
