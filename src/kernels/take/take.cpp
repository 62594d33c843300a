// Gathers, by single loads. The gather instructions take up to 1.7 times as long on Zen 3, and
// lose beyond the cache on Zen 5 too. A vector that is blended from broadcasts gains only for
// sorted indices.

#include <limits>

#include "kernels/simd/movers.hpp"
#include "kernels/simd/words.hpp"
#include "kernels/take/offsets.hpp"
#include "platform/compiler.hpp"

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
    LANEWISE_LAUNDER("m", places);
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

/// For contiguous indices and output, where a branch that is never taken costs less than clamping.
template <class U, class I>
struct Gather {
  /// The processor's own window holds too few indices to cover the latency of memory.
  static constexpr Index ahead = 128;
  static constexpr Index block = 64;
  /// About the sizes of the first two levels of cache.
  static constexpr Index small_bytes = 32 << 10;
  static constexpr Index cached_bytes = 512 << 10;

  u64 place(Index i) const { return load_scalar<I>(indices + i * sizeof(I)); }
  void prefetch(Index i) const { prefetch_at(x.data, place(i) * x.stride); }

  /// Returns false at an index out of range.
  bool move(Index first, Index count, std::byte* to, Index stride, auto before_each) const {
#pragma GCC unroll 8
    for (Index j = 0; j < count; ++j) {
      before_each(first + j);
      const u64 at = place(first + j);
      if (at >= limit) [[unlikely]]
        return false;
      OnePiece<U>{}(to + j * sizeof(U), x.data + static_cast<Index>(at) * stride);
    }
    return true;
  }

  bool move(Index first, Index count, std::byte* to) const {
    const auto nothing = [](Index) {};
    if (x.stride == sizeof(U)) return move(first, count, to, sizeof(U), nothing);
    return move(first, count, to, x.stride, nothing);
  }

  /// Sorted indices that lie close together share their lines, so few need a prefetch.
  bool prefetch_if_close(Index first) const {
    constexpr Index step = sizeof(U) <= 8 ? 8 : 4;
    const u64 span = place(first + block - 1) - place(first);
    if (span * std::abs(x.stride) > 2 * block / step * cache_line) return false;
#pragma GCC unroll 8
    for (Index j = 0; j < block; j += step) prefetch(first + j);
    return true;
  }

  [[gnu::flatten]] static bool run(Source x, const std::byte* indices, u64 limit, Index n,
                                   Sink out) {
    const Gather gather{x, indices, limit};
    const Index bytes = static_cast<Index>(limit) * std::abs(x.stride);
    // A source that is read only here and there is unlikely to be in the cache, whatever its size.
    const bool is_far = bytes > clamped(n * cache_line / 2, small_bytes, cached_bytes);
    for (Index i = 0; is_far && i < std::min(n, ahead); ++i) gather.prefetch(i);
    for (Index i = 0, count = 0; i < n; i += count) {
      const bool looks_ahead = bytes > small_bytes && i + ahead + block <= n;
      const bool is_close = looks_ahead && gather.prefetch_if_close(i + ahead);
      count = looks_ahead ? block : n - i;
      std::byte* const to = out.data + i * sizeof(U);
      if (is_far && looks_ahead && !is_close) {
        const auto prefetch_ahead = [&](Index k) { gather.prefetch(k + ahead); };
        if (!gather.move(i, block, to, x.stride, prefetch_ahead)) return false;
        continue;
      }
      for (Index k = i + ahead; is_far && !looks_ahead && k < n; ++k) gather.prefetch(k);
      // Stream stores gain a third on Zen 5 where the reads are in order. They lost on Zen 3.
      const bool streams = has_mask_registers && is_close && out.streamed;
      alignas(cache_line) std::array<std::byte, block * sizeof(U)> tile;
      if (is_close && !streams) prefetch_lines<sizeof(U)>(to + ahead * sizeof(U));
      if (!gather.move(i, count, streams ? tile.data() : to)) return false;
      for (Index at = 0; streams && at < std::ssize(tile); at += vector_bytes)
        stream_store(to + at, load<u8>(&tile[at]));
    }
    return true;
  }

  Source x;
  const std::byte* indices;
  u64 limit;
};

template <class U>
[[gnu::flatten]] void take_contiguous(Source x, IndexSource indices, Index n, Sink out,
                                      Index size) {
  const bool is_contiguous = out.stride == sizeof(U) && indices.run.stride != 0;
  auto* const loop = indices.size == 4 ? Gather<U, u32>::run : Gather<U, u64>::run;
  if (is_contiguous && loop(x, indices.run.data, indices.limit, n, out)) return;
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
