// Compress for elements of one bit, where pext is slow or absent. Each lane of a vector does the
// work of that instruction for one word.

#include <algorithm>

#include "kernels/simd/bitmaps.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

/// The selected bits of some words, packed at the low end of groups that grow by merging.
struct Groups {
  Vec<u64> bits;
  /// In each group, the number of its bits that are not selected.
  Vec<u64> gaps;
};

/// Merges neighbouring groups of `Half` bits. The upper one moves down by the gaps of the lower
/// one, a power of two at a time.
template <int Half>
Groups merge(Groups groups) {
  constexpr Word lowest = all_set / low_bits(2 * Half);
  constexpr Word lower = lowest * low_bits(Half);
  Vec<u64> upper = groups.bits & ~lower;
  for (int power = 0; 1 << power <= Half; ++power) {
    const Vec<u64> flag = groups.gaps >> power & lowest;
    const Vec<u64> moving = upper & ((flag << 2 * Half) - flag);
    upper = (upper ^ moving) | moving >> (1 << power);
  }
  return {(groups.bits & lower) | upper, (groups.gaps & lower) + (groups.gaps >> Half & lower)};
}

/// From bytes on, lanes can shift by counts of their own.
Vec<u64> merge_bytes(Groups groups) {
  Vec<u32> gaps = xsimd::bitwise_cast<u32>(groups.gaps);
  gaps += gaps << 8;
  gaps += gaps << 16;  // each byte now counts those below it too

  const Vec<u32> bytes = xsimd::bitwise_cast<u32>(groups.bits);
  Vec<u32> packed = bytes & 0xffU;
  for (int k = 8; k < 32; k += 8) packed |= (bytes & 0xffU << k) >> (gaps >> (k - 8) & 0xffU);

  const Vec<u64> halves = xsimd::bitwise_cast<u64>(packed);
  const Vec<u64> lower = halves & low_bits(32);
  return lower | (halves ^ lower) >> (xsimd::bitwise_cast<u64>(gaps) >> 24 & Word{0xff});
}

/// Enough that a vector is loaded well after its words were stored one by one.
constexpr Index batch_length = 64;
using WordBatch = std::array<Word, batch_length>;

[[gnu::noinline, gnu::flatten]] void read_batch(MaskSource mask, Index first, Index n,
                                                WordBatch& batch) {
  if (n < batch_length * word_bits) batch.fill(0);
  with_words(mask, [&](MaskWords words) {
    for_each_step<word_bits>(
        n, [&](Index i, auto left) { batch[i / word_bits] = words(first + i, left); });
  });
}

/// A word's steps are one long chain. In several passes, several vectors are under way at once.
void pack_batch(WordBatch& values, const WordBatch& selects, Index vectors) {
  std::array<Groups, batch_length / lanes<u64>> groups;
  for (Index v = 0; v < vectors; ++v) {
    const Vec<u64> selected = Vec<u64>::load_unaligned(&selects[v * lanes<u64>]);
    const Vec<u64> bits = Vec<u64>::load_unaligned(&values[v * lanes<u64>]);
    groups[v] = merge<2>(merge<1>({bits & selected, ~selected}));
  }
  for (Index v = 0; v < vectors; ++v) groups[v] = merge<4>(groups[v]);
  for (Index v = 0; v < vectors; ++v) {
    merge_bytes(groups[v]).store_unaligned(&values[v * lanes<u64>]);
  }
}

}  // namespace

[[gnu::flatten]] Index generic::compress_bitmap(MaskSource x, MaskSource mask, Index n,
                                                std::byte* out, Index first_bit) {
  WordAppender kept(out, first_bit);
  for (Index first = 0; first < n; first += batch_length * word_bits) {
    const Index bits = std::min(n - first, batch_length * word_bits);
    const Index vectors = (bits - 1) / (lanes<u64> * word_bits) + 1;
    WordBatch selects;
    read_batch(mask, first, bits, selects);
    const auto all_are = [&](Word word) {
      return std::all_of(selects.begin(), selects.end(),
                         [word](Word other) { return other == word; });
    };
    if (all_are(0)) continue;
    WordBatch values;
    read_batch(x, first, bits, values);
    if (!all_are(all_set)) pack_batch(values, selects, vectors);
    for (Index w = 0; w < vectors * lanes<u64>; ++w) {
      kept.append(values[w], std::popcount(selects[w]));
    }
  }
  return kept.finish();
}

}  // namespace lanewise::LANEWISE_TIER
