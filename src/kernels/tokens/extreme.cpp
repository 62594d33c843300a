// argmax and argmin. Each entry becomes a signed integer, its rank, which is greater for a better
// one. One pass keeps the greatest ranks of each group of entries. Only if one of those beats the
// best so far is its group read again, for the position.

#include "kernels/simd/order.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

template <class U>
using Signed = std::make_signed_t<U>;

template <class U>
struct IntegerRanks {
  Vec<Signed<U>> operator()(Vec<U> x) const { return as_signed(x ^ flip); }

  Vec<U> flip;
};

struct BoolRanks {
  Vec<std::int8_t> operator()(Vec<u8> x) const { return as_signed(min(x, Vec<u8>(u8{1})) ^ flip); }

  Vec<u8> flip;
};

/// Sign and magnitude as two's complement, in which both zeros are 0.
template <class U>
struct FloatRanks {
  Vec<Signed<U>> operator()(Vec<U> x) const {
    const Vec<U> magnitude = x & magnitude_bits<U>;
    const Vec<U> sign = sign_of(x ^ flip);
    return as_signed(select(signed_less(infinite, magnitude), of_nan, (magnitude ^ sign) - sign));
  }

  Vec<U> flip;
  Vec<U> infinite;
  Vec<U> of_nan;
  bool nan_wins;
};

template <class S>
S greatest_lane(Vec<S> ranks) {
  if constexpr (sizeof(S) > 2) {
    return xsimd::reduce_max(ranks);
  } else {
    std::array<S, lanes<S>> each;
    ranks.store_unaligned(each.data());
    S greatest = each[0];
    for (const S rank : each) greatest = std::max(greatest, rank);
    return greatest;
  }
}

/// Without an instruction for it, xsimd's `max` of 64-bit lanes takes a long chain of steps.
template <class U>
Vec<U> greater_unsigned(Vec<U> a, Vec<U> b) {
  if constexpr (sizeof(U) == 8 && !has_unsigned_compare) return select(Order<U>::less(a, b), b, a);
  return max(a, b);
}

/// The greatest rank in each lane of some vectors, which all count.
template <class U>
Vec<Signed<U>> best_of_vectors(const std::byte* x, Index vectors, const auto& ranks) {
  const auto vector = [&](Index k) { return load<U>(x + k * vector_bytes); };
  if constexpr (requires { ranks.nan_wins; }) {
    if (ranks.nan_wins) {
      // The greatest float, the least, and a NaN of either sign are each an extreme of the bits as
      // integers. That takes three instructions for each vector, where its ranks take eight.
      Vec<Signed<U>> least = as_signed(vector(0));
      Vec<Signed<U>> greatest = least;
      Vec<U> most_negative = vector(0);
#pragma GCC unroll 2
      for (Index k = 1; k < vectors; ++k) {
        least = min(least, as_signed(vector(k)));
        greatest = max(greatest, as_signed(vector(k)));
        most_negative = greater_unsigned(most_negative, vector(k));
      }
      return max(max(ranks(xsimd::bitwise_cast<U>(least)), ranks(xsimd::bitwise_cast<U>(greatest))),
                 ranks(most_negative));
    }
  }
  Vec<Signed<U>> best = ranks(vector(0));
#pragma GCC unroll 2
  for (Index k = 1; k < vectors; ++k) best = max(best, ranks(vector(k)));
  return best;
}

constexpr Index extreme_group = 4 * word_bits;
constexpr Index extreme_groups = 32;

template <class U, class Ranks>
[[gnu::flatten, gnu::noinline]] void search_groups(const std::byte* x, MaskSource mask, Index first,
                                                   Index n, const Ranks& given,
                                                   ExtremeSearch& search) {
  using S = Signed<U>;
  const Ranks ranks = given;
  const MaskWords words(mask);
  const bool counts_all = mask.form == MaskSource::Form::all_clear && mask.inverted;
  const Vec<S> worst(std::numeric_limits<S>::min());
  // Calls `visit(i, ranks, bits)` for the vectors of a group that count, until it returns true.
  const auto scan = [&](Index begin, auto visit) {
    for (Index i = begin; i < std::min(n, begin + extreme_group); i += word_bits) {
      Word word = counts_all           ? low_bits(n - i)
                  : i + word_bits <= n ? words(i, Whole{})
                                       : words(i, n - i);
      for (Index j = i; word != 0; j += lanes<U>, word = word >> 1 >> (lanes<U> - 1)) {
        const std::byte* const from = x + j * sizeof(U);
        if (visit(j, ranks(j + lanes<U> <= n ? load<U>(from) : load<U>(from, n - j)), word))
          return true;
      }
    }
    return false;
  };

  std::array<Vec<S>, extreme_groups> of_group;
  Vec<S> best = worst;
  for (Index i = 0; i < n; i += extreme_group) {
    Vec<S> own = worst;
    if (counts_all && n >= lanes<U>) {
      const Index end = std::min(n, i + extreme_group);
      if (end - i >= lanes<U>)
        own = best_of_vectors<U>(x + i * sizeof(U), (end - i) / lanes<U>, ranks);
      // The last vector may overlap others, whose entries are found first.
      if (end % lanes<U> != 0) own = max(own, ranks(load<U>(x + (end - lanes<U>)*sizeof(U))));
    } else {
      scan(i, [&](Index /*j*/, Vec<S> some, Word bits) {
        own = max(own, select(xsimd::batch_bool_cast<S>(from_bits<U>(bits)), some, worst));
        return false;
      });
    }
    of_group[i / extreme_group] = own;
    best = max(best, own);
  }

  const S rank = greatest_lane(best);
  if (search.position >= 0 && rank <= search.rank) return;
  const auto take_first = [&](Index j, Vec<S> some, Word bits) {
    const Word hits = (some == Vec<S>(rank)).mask() & bits;
    if (hits == 0) return false;
    search.position = first + j + lowest_set(hits);
    search.rank = rank;  // NOLINT(bugprone-signed-char-misuse): a number
    return true;
  };
  for (Index i = 0; i < n; i += extreme_group) {
    if (xsimd::any(of_group[i / extreme_group] == Vec<S>(rank)) && scan(i, take_first)) return;
  }
}

template <class U>
void search_ranks(const std::byte* x, MaskSource mask, Index first, Index n, const auto& ranks,
                  ExtremeSearch& search) {
  for_each_block(0, n, extreme_groups * extreme_group, [&](Index at, Index count) {
    search_groups<U>(x + at * sizeof(U), from_entry(mask, at), first + at, count, ranks, search);
  });
}

template <class T>
consteval UintOf<T> bits_of_infinity() {
  if constexpr (std::floating_point<T>) {
    return std::bit_cast<UintOf<T>>(std::numeric_limits<T>::infinity());
  } else {
    return std::is_same_v<T, float16> ? 0x7c00 : 0x7f80;
  }
}

template <class T>
void find_extreme_of(const std::byte* x, MaskSource mask, Index first, Index n,
                     ExtremeSearch& search) {
  using U = UintOf<T>;
  if constexpr (is_float<T>) {
    const FloatRanks<U> ranks{search.largest ? U{0} : sign_bit<U>, bits_of_infinity<T>(),
                              search.nan_wins ? magnitude_bits<U> : sign_bit<U>, search.nan_wins};
    search_ranks<U>(x, mask, first, n, ranks, search);
  } else {
    using Ranks = std::conditional_t<std::is_same_v<T, bool>, BoolRanks, IntegerRanks<U>>;
    const U flip = std::is_signed_v<T> ? U{0} : sign_bit<U>;
    search_ranks<U>(x, mask, first, n, Ranks{search.largest ? flip : static_cast<U>(~flip)},
                    search);
  }
}

consteval ByDType<FindExtreme*> extreme_finders() {
  auto table = by_dtype([]<class T>() { return find_extreme_of<T>; });
  table.entries[static_cast<std::size_t>(DType::boolean)] = find_extreme_of<bool>;
  return table;
}

}  // namespace

constinit const slot::find_extreme generic::find_extreme = extreme_finders();

}  // namespace lanewise::LANEWISE_TIER
