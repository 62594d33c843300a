// The passes that check and sum the lengths of values, before any is copied.

#include <functional>
#include <limits>
#include <numeric>

#include "kernels/simd/words.hpp"
#include "kernels/take/offsets.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

template <class U>
U fold_lanes(Vec<U> vector, auto op) {
  std::array<U, lanes<U>> each;
  vector.store_unaligned(each.data());
  return std::accumulate(each.begin() + 1, each.end(), each[0], op);
}

template <class U>
ValueLengths measure_offsets(RaggedSource x, MaskWords words, Index n) {
  using Signed = std::make_signed_t<U>;
  Vec<U> totals(U{0});
  Vec<U> in_any(U{0});
  Vec<U> in_all(~U{0});
  Vec<U> signs(U{0});
  Index i = 0;
  for (; i + word_bits <= n; i += word_bits) {
    const Word word = words(i, Whole{});
    prefetch_lines<sizeof(U)>(x.from(i).offsets + tuned.thresholds.load_prefetch_bytes);
    for_each_vector_of_word<U>(Whole{}, [&](Index j, Whole) {
      const std::byte* const at = x.offsets + (i + j) * sizeof(U);
      const Vec<U> ends = load<U>(at + sizeof(U));
      const Vec<U> lengths = ends - load<U>(at);
      totals += xsimd::select(from_bits<U>(word, j), lengths, Vec<U>(U{0}));
      in_any |= lengths;
      in_all &= lengths;
      signs |= ends;
    });
  }
  U total = fold_lanes(totals, std::plus<U>{});
  U any = fold_lanes(in_any, std::bit_or<U>{});
  U all = fold_lanes(in_all, std::bit_and<U>{});
  U sign = fold_lanes(signs, std::bit_or<U>{}) | load_scalar<U>(x.offsets);
  for (Word word = i < n ? words(i, n - i) : 0; i < n; ++i, word >>= 1) {
    const auto end = static_cast<U>(offset_at<U>(x.offsets, i + 1));
    const auto length = static_cast<U>(end - offset_at<U>(x.offsets, i));
    total += length * static_cast<U>(word & 1);
    any |= length;
    all &= length;
    sign |= end;
  }
  // Lengths wrap around only if an offset is negative.
  if (static_cast<Signed>(any | sign | total) < 0 || x.offset(n) > x.size) return {0, -1, 0};
  return {static_cast<Signed>(total), static_cast<Signed>(any), static_cast<Signed>(all)};
}

/// The ranges of a vector, as their begins and their ends. A narrow offset is not sign-extended.
template <class U>
std::array<Vec<u64>, 2> load_ranges(const std::byte* pairs) {
  if constexpr (sizeof(U) == 4) {
    const Vec<u64> both = load<u64>(pairs);
    return {both & low_bits(32), both >> 32};
  } else {
    return array_of<2>([&](Index side) {
      const auto each =
          array_of<lanes<u64>>([&](Index k) { return offset_at<U>(pairs, 2 * k + side); });
      return Vec<u64>::load_unaligned(each.data());
    });
  }
}

template <class U>
ValueLengths measure_pairs(RaggedSource x, Index n) {
  constexpr Index block = Index{1} << 30;
  constexpr Index pair_size = 2 * sizeof(U);
  const u64 size = std::min<u64>(x.size, std::numeric_limits<std::make_signed_t<U>>::max());
  ValueLengths all;
  for_each_block(0, n, block, [&](Index first, Index count) {
    // The halves of the lengths are summed apart, so that neither sum wraps around in a block.
    Vec<u64> lows(u64{0});
    Vec<u64> highs(u64{0});
    Vec<u64> in_any(u64{0});
    Vec<u64> in_all(all_set);
    Vec<u64> signs(u64{0});
    const auto add = [&](const std::byte* pairs, Vec<u64> counted) {
      const auto [begins, ends] = load_ranges<U>(pairs);
      const Vec<u64> lengths = ends - begins;
      lows += lengths & counted & low_bits(32);
      if constexpr (sizeof(U) == 8) highs += (lengths & counted) >> 32;
      in_any |= lengths;
      in_all &= lengths;
      signs |= begins | ends | (size - ends);
    };
    Index k = first;
    for (; k + lanes<u64> <= first + count; k += lanes<u64>)
      add(x.offsets + k * pair_size, all_set);
    for (; k < first + count; ++k) {
      // One range in every lane, of which only the first counts.
      std::array<std::byte, lanes<u64> * pair_size> copies;
      for (Index j = 0; j < lanes<u64>; ++j)
        std::memcpy(&copies[j * pair_size], x.offsets + k * pair_size, pair_size);
      add(copies.data(), xsimd::bitwise_cast(from_bits<u64>(1)));
    }
    const u64 high = fold_lanes(highs, std::plus<u64>{});
    const bool are_valid = static_cast<Index>(fold_lanes(in_any | signs, std::bit_or<u64>{})) >= 0;
    all += {static_cast<Index>(fold_lanes(lows, std::plus<u64>{})),
            are_valid ? static_cast<Index>(fold_lanes(in_any, std::bit_or<u64>{})) : -1,
            static_cast<Index>(fold_lanes(in_all, std::bit_and<u64>{}))};
    all += {high >> 31 != 0 ? INT64_MAX : static_cast<Index>(high << 32)};
  });
  return all;
}

}  // namespace

[[gnu::flatten]] ValueLengths generic::measure_values(RaggedSource x, MaskSource mask, Index n) {
  return with_offset_type(x, [&]<class U>(U) { return measure_offsets<U>(x, MaskWords(mask), n); });
}

[[gnu::flatten]] ValueLengths generic::measure_ranges(RaggedSource x, Index n) {
  return with_offset_type(x, [&]<class U>(U) { return measure_pairs<U>(x, n); });
}

}  // namespace lanewise::LANEWISE_TIER
