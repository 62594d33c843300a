// Stands in for kernels/minmax/minmax.cpp.

#include "kernels/minmax/table.hpp"
#include "kernels/simd/bitmaps.hpp"
#include "order.hpp"

namespace lanewise::scalar {
namespace {

/// `x` if it replaces `best`. Each `?:` has a single comparison, which compilers vectorise best.
template <class T, bool Max, Nan Rule, class V = ValueOf<T>>
V better(V best, V x) {
  using Order = ElementOrder<T>;
  const V lower = Max ? best : x;
  const V upper = Max ? x : best;
  if constexpr (Rule == Nan::keep_first) {
    return Order::less(lower, upper) ? x : best;
  } else {
    // "Not at least as good" also holds if either is NaN; the rule says which of them may be.
    const V unless_nan = Order::less_equal(upper, lower) ? best : x;
    return Order::is_number(Rule == Nan::skip ? x : best) ? unless_nan : best;
  }
}

using KeepBetter = void(const std::byte* best, const std::byte* x, Index count, std::byte* out);

template <class T, bool Max, Nan Rule, class V = ValueOf<T>>
[[gnu::flatten]] void keep_better(const std::byte* best, const std::byte* x, Index count,
                                  std::byte* out) {
  for_each_lane(count, [&](Index j) {
    set_element(out, j, better<T, Max, Rule>(element<V>(best, j), element<V>(x, j)));
  });
}

/// An input has won wherever it changed the bits of the best so far.
template <class U>
void mark_winner(const std::byte* before, const std::byte* after, Index count, u8 input,
                 std::byte* winner) {
  for_each_lane(count, [&](Index j) {
    const bool has_won = element<U>(before, j) != element<U>(after, j);
    set_element(winner, j, blend<u8>(has_won, input, element<u8>(winner, j)));
  });
}

/// The outputs are written after every input is read, since either may be one.
template <class U>
[[gnu::flatten, gnu::noinline]] void reduce_inputs(const Source* inputs, int count, Index n,
                                                   std::byte* out, std::byte* winner,
                                                   KeepBetter* step) {
  Index run = tile_length;
  for (int k = 0; k < count; ++k) run = std::min(run, run_length(inputs[k]));
  std::array<Tile<U>, 2> leaders;
  Tile<u8> winners;
  for_each_block(0, n, run, [&](Index i, Index length) {
    std::byte* const to = out + i * sizeof(U);
    if (winner != nullptr) std::memset(winners.data(), 0, length);
    const std::byte* best = inputs[0].at(i);
    for (int k = 1; k < count; ++k) {
      std::byte* const next = k == count - 1 && winner == nullptr ? to : leaders[k % 2].data();
      step(best, inputs[k].at(i), length, next);
      if (winner != nullptr) mark_winner<U>(best, next, length, k, winners.data());
      best = next;
    }
    if (best != to) std::memcpy(to, best, length * sizeof(U));
    if (winner != nullptr) std::memcpy(winner + i, winners.data(), length);
  });
}

template <class T, bool Max, Nan Rule>
struct Extrema {
  static void run(const Source* inputs, int count, Index n, std::byte* out, std::byte* winner) {
    reduce_inputs<UintOf<T>>(inputs, count, n, out, winner, keep_better<T, Max, Rule>);
  }
};

/// An input that does not count takes the value of the best so far, which never wins.
template <class U>
[[gnu::flatten, gnu::noinline]] void reduce_masked(const Source* inputs, const MaskSource* masks,
                                                   int count, Index n, Word* started,
                                                   std::byte* out, std::byte* winner,
                                                   KeepBetter* step) {
  const int unnumbered = started != nullptr ? 0 : 1;
  using Values = std::array<std::byte, word_bits * sizeof(U)>;
  for (Index i = 0; i < n; i += word_bits) {
    Values best, x, next;
    std::array<std::byte, word_bits> counts, winners;
    Word any_counts = started != nullptr ? started[i / word_bits] : 0;
    std::memcpy(best.data(), inputs[0].at(i), best.size());
    std::memset(winners.data(), unnumbered * (count - 1), word_bits);
    for (int k = 1; k < count; ++k) {
      const std::byte* const from = inputs[k].at(i);
      const Word word = MaskWords(masks[k])(i, Whole{});
      for_each_set_bit(word & ~any_counts, [&](Index j) {
        set_element(best.data(), j, element<U>(from, j));
        set_element<u8>(winners.data(), j, k - unnumbered);
      });
      any_counts |= word;
      tuned.convert_mask(plain_bitmap(reinterpret_cast<const std::byte*>(&word)), word_bits,
                         {counts.data(), false});
      for_each_lane(word_bits, [&](Index j) {
        set_element(x.data(), j,
                    blend<U>(element<u8>(counts.data(), j), element<U>(from, j),
                             element<U>(best.data(), j)));
      });
      step(best.data(), x.data(), word_bits, next.data());
      mark_winner<U>(best.data(), next.data(), word_bits, k - unnumbered, winners.data());
      best = next;
    }
    std::memcpy(out + i * sizeof(U), best.data(), best.size());
    if (winner != nullptr) std::memcpy(winner + i, winners.data(), word_bits);
    if (started != nullptr) started[i / word_bits] = any_counts;
  }
}

template <class T, bool Max, Nan Rule>
struct MaskedExtrema {
  static void run(const Source* inputs, const MaskSource* masks, int count, Index n, Word* started,
                  std::byte* out, std::byte* winner) {
    reduce_masked<UintOf<T>>(inputs, masks, count, n, started, out, winner,
                             keep_better<T, Max, Rule>);
  }
};

}  // namespace

constinit const slot::minimum generic::minimum = extremum_table<Extrema, false>();
constinit const slot::maximum generic::maximum = extremum_table<Extrema, true>();
constinit const slot::masked_minimum generic::masked_minimum =
    by_dtype_and_nan<MaskedExtrema, false>();
constinit const slot::masked_maximum generic::masked_maximum =
    by_dtype_and_nan<MaskedExtrema, true>();

}  // namespace lanewise::scalar
