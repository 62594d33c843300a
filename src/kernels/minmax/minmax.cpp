#include <algorithm>
#include <limits>

#include "kernels/minmax/table.hpp"
#include "kernels/simd/order.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

/// Replaces the lanes of `best` that `x` beats, and returns those that it kept or took, whichever
/// is cheaper to tell: `keeps` says which.
template <class T, bool Max, Nan Rule>
struct Challenge {
  using U = UintOf<T>;
  /// AVX2 and NEON have no minimum of 64-bit lanes.
  static constexpr bool keeps = !is_float<T> && (sizeof(T) < 8 || has_mask_registers);

  Bool<U> operator()(Vec<U> x, Vec<U>& best) const {
    const Vec<U> before = best;
    if constexpr (keeps) {
      const Vec<T> a = xsimd::bitwise_cast<T>(x);
      const Vec<T> b = xsimd::bitwise_cast<T>(before);
      best = xsimd::bitwise_cast<U>(Max ? xsimd::max(a, b) : xsimd::min(a, b));
      return best == before;
    } else {
      const Bool<U> takes = takes_over(x, before);
      best = select(takes, x, before);
      return takes;
    }
  }

  /// Built from compares, since the min and max instructions of x86 and NEON differ on NaN and on
  /// zeros.
  static Bool<U> takes_over(Vec<U> x, Vec<U> best) {
    const Vec<U> lower = Max ? best : x;
    const Vec<U> upper = Max ? x : best;
    if constexpr (Rule == Nan::keep_first) {
      return Order<T>::less(lower, upper);
    } else {
      // "Not at least as good" also holds if either is NaN; the rule says which of them may be.
      return xsimd::bitwise_andnot(Order<T>::is_number(Rule == Nan::skip ? x : best),
                                   Order<T>::less_equal(upper, lower));
    }
  }
};

/// The elements of a step fill whole vectors of winners, and are enough to hide the loop over the
/// inputs.
constexpr Index step_length(Index size) { return size == 1 && unrolled ? word_bits : vector_bytes; }

/// `n` is a multiple of the step.
template <class Rule, bool WithWinner, class U = typename Rule::U>
void reduce_steps(const Source* inputs, int count, Index n, std::byte* out, std::byte* winner) {
  constexpr Index step = step_length(sizeof(U));
  constexpr Index vectors = step / lanes<U>;
  constexpr Index winner_vectors = step / vector_bytes;
  for (Index i = 0; i < n; i += step) {
    const std::byte* const first = inputs[0].at(i);
    auto best = array_of<vectors>([&](Index v) { return load<U>(first + v * vector_bytes); });
    Vec<u8> input(u8{0});
    auto best_input = array_of<winner_vectors>([&](Index /*w*/) { return input; });
#pragma GCC unroll 1
    for (int k = 1; k < count; ++k) {
      const std::byte* const from = inputs[k].at(i);
      input += u8{1};
      best_input = array_of<winner_vectors>([&](Index w) {
        const auto challenge = [&](Index j) {
          return Rule{}(load<U>(from + j * sizeof(U)), best[j / lanes<U>]);
        };
        const Bool<u8> told = test_bytes<U>(challenge, w * vector_bytes);
        return Rule::keeps ? select(told, best_input[w], input)
                           : select(told, input, best_input[w]);
      });
    }
#pragma GCC unroll 8
    for (Index v = 0; v < vectors; ++v) store(out + i * sizeof(U) + v * vector_bytes, best[v]);
#pragma GCC unroll 4
    for (Index w = 0; w < (WithWinner ? winner_vectors : 0); ++w) {
      store(winner + i + w * vector_bytes, best_input[w]);
    }
  }
}

template <class Rule, bool WithWinner>
[[gnu::flatten, gnu::noinline]] void whole_steps(const Source* inputs, int count, Index n,
                                                 std::byte* out, std::byte* winner) {
  // Two inputs do too little in a step to hide the loop over them, so they get a copy without it.
  if (unrolled && !WithWinner && count == 2) {
    const std::array pair{inputs[0], inputs[1]};
    return reduce_steps<Rule, false>(pair.data(), 2, n, out, nullptr);
  }
  reduce_steps<Rule, WithWinner>(inputs, count, n, out, winner);
}

/// Calls `steps` on the body, and on a padded copy of the tail. Masked tails would double the size
/// of these many kernels.
[[gnu::noinline]] void with_tail(Extremum* steps, Index size, const Source* inputs, int count,
                                 Index n, std::byte* out, std::byte* winner) {
  const Index step = step_length(size);
  const Index left = n & (step - 1);
  const Index done = n - left;
  steps(inputs, count, done, out, winner);
  if (left == 0) return;

  std::array<Padded, max_extremum_inputs> padded;
  std::array<Source, max_extremum_inputs> sources;
  for (int k = 0; k < count; ++k) {
    sources[k] = padded[k].fill(inputs[k].at(done), left, step, size);
  }
  std::array<std::byte, word_bits * sizeof(u64)> best;
  std::array<std::byte, word_bits> best_input;
  steps(sources.data(), count, step, best.data(), best_input.data());
  std::memcpy(out + done * size, best.data(), left * size);
  if (winner != nullptr) std::memcpy(winner + done, best_input.data(), left);
}

template <class T, bool Max, Nan Rule>
struct Extrema {
  static void run(const Source* inputs, int count, Index n, std::byte* out, std::byte* winner) {
    with_tail(winner != nullptr ? whole_steps<Challenge<T, Max, Rule>, true>
                                : whole_steps<Challenge<T, Max, Rule>, false>,
              sizeof(T), inputs, count, n, out, winner);
  }
};

/// The word of each mask at entry `i`. Out of line, since there are some 50 kernels that need it.
[[gnu::noinline]] void read_words(const MaskSource* masks, int count, Index i, Word* words) {
#pragma GCC unroll 1
  for (int k = 0; k < count; ++k) words[k] = MaskWords(masks[k])(i, Whole{});
}

/// The masks become lanes, and not the conditions words, which would triple the latency of each
/// input.
template <class T, bool Max, Nan Rule>
struct MaskedExtrema {
  using U = UintOf<T>;
  static constexpr Index vectors = word_bits / lanes<U>;
  static constexpr Index winner_vectors = word_bits / vector_bytes;

  /// For an only group of bytes under masks of bytes, which need no words. The inputs go from last
  /// to first and win ties, so the first that counts always beats the limit of the type.
  static void run_on_bytes(const Source* inputs, const MaskSource* masks, int count, Index n,
                           std::byte* out, std::byte* winner) {
    using Limits = std::numeric_limits<T>;
    const Vec<u8> limit(static_cast<u8>(Max ? Limits::min() : Limits::max()));
    const Vec<u8> unclaimed(static_cast<u8>(count - 1));
    for (Index i = 0; i < n; i += word_bits) {
      auto best = array_of<vectors>([&](Index /*v*/) { return limit; });
      auto best_input = array_of<vectors>([&](Index /*v*/) { return unclaimed; });
      Vec<u8> input = unclaimed;
#pragma GCC unroll 1
      for (int k = count - 1; k > 0; --k) {
        input -= u8{1};
        for_each_vector_of_word<u8>(Whole{}, [&](Index j, Whole) {
          const Vec<u8> x = load<u8>(inputs[k].at(i) + j);
          const Index v = j / vector_bytes;
          const Bool<u8> keeps = Challenge<T, Max, Rule>::takes_over(best[v], x) |
                                 (load<u8>(masks[k].data + i + j) == u8{0});
          best[v] = select(keeps, best[v], x);
          best_input[v] = select(keeps, best_input[v], input);
        });
      }
      for_each_vector_of_word<u8>(Whole{}, [&](Index j, Whole) {
        const Index v = j / vector_bytes;
        const Vec<u8> fill = load<u8>(inputs[0].at(i) + j);
        store(out + i + j, select(best_input[v] == unclaimed, fill, best[v]));
        if (winner != nullptr) store(winner + i + j, best_input[v]);
      });
    }
  }

  [[gnu::flatten]] static void run(const Source* inputs, const MaskSource* masks, int count,
                                   Index n, Word* started, std::byte* out, std::byte* winner) {
    if constexpr (sizeof(T) == 1) {
      const auto is_bytes = [](MaskSource mask) {
        return mask.form == MaskSource::Form::bytes && !mask.inverted;
      };
      if (started == nullptr && std::all_of(masks + 1, masks + count, is_bytes))
        return run_on_bytes(inputs, masks, count, n, out, winner);
    }
    std::array<Word, max_extremum_inputs> counted;
    const Vec<u8> before_first(static_cast<u8>(started != nullptr ? 0 : -1));
    const Vec<u8> unclaimed(static_cast<u8>(started != nullptr ? 0 : count - 1));
    for (Index i = 0; i < n; i += word_bits) {
      read_words(masks + 1, count - 1, i, counted.data() + 1);
      auto best =
          array_of<vectors>([&](Index v) { return load<U>(inputs[0].at(i) + v * vector_bytes); });
      Vec<u8> input = before_first;
      auto best_input = array_of<winner_vectors>([&](Index /*w*/) { return unclaimed; });
      Word any_counts = started != nullptr ? started[i / word_bits] : 0;
#pragma GCC unroll 1
      for (int k = 1; k < count; ++k) {
        const Word counts = counted[k];
        const Word is_first = counts & ~any_counts;
        any_counts |= counts;
        input += u8{1};
        const auto challenge = [&, from = inputs[k].at(i)](Index j) {
          const Vec<U> x = load<U>(from + j * sizeof(U));
          Vec<U>& held = best[j / lanes<U>];
          const Bool<U> takes =
              (Challenge<T, Max, Rule>::takes_over(x, held) & from_bits<U>(counts, j)) |
              from_bits<U>(is_first, j);
          held = select(takes, x, held);
          return takes;
        };
        best_input = array_of<winner_vectors>([&](Index w) {
          return select(test_bytes<U>(challenge, w * vector_bytes), input, best_input[w]);
        });
      }
      if (started != nullptr) started[i / word_bits] = any_counts;
      for_each_vector_of_word<U>(
          Whole{}, [&](Index j, Whole) { store(out + (i + j) * sizeof(U), best[j / lanes<U>]); });
      if (winner == nullptr) continue;
      for_each_vector_of_word<u8>(
          Whole{}, [&](Index j, Whole) { store(winner + i + j, best_input[j / vector_bytes]); });
    }
  }
};

}  // namespace

constinit const slot::minimum generic::minimum = extremum_table<Extrema, false>();
constinit const slot::maximum generic::maximum = extremum_table<Extrema, true>();
constinit const slot::masked_minimum generic::masked_minimum =
    by_dtype_and_nan<MaskedExtrema, false>();
constinit const slot::masked_maximum generic::masked_maximum =
    by_dtype_and_nan<MaskedExtrema, true>();

}  // namespace lanewise::LANEWISE_TIER
