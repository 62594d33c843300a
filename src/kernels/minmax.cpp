#include "lanewise/minmax.hpp"
#include "kernels/simd/order.hpp"
#include "kernels/simd/padded.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

/// Where `x` replaces `best`. Built from compares, since the min and max instructions of x86 and
/// NEON differ on NaN and on zeros.
template <class T, bool Max, Nan Rule, class U = UintOf<T>>
Bool<U> takes_over(Vec<U> x, Vec<U> best) {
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

/// `n` is a multiple of `vector_bytes`, so that each step fills a vector of winners.
template <class U, Bool<U> TakesOver(Vec<U>, Vec<U>), bool WithWinner>
void reduce_steps(const Source* inputs, int count, Index n, std::byte* out, std::byte* winner) {
  for (Index i = 0; i < n; i += vector_bytes) {
    const std::byte* const first = inputs[0].at(i);
    auto best = array_of<sizeof(U)>([&](Index v) { return load<U>(first + v * vector_bytes); });
    Vec<u8> best_input(u8{0});
    Vec<u8> input(u8{0});
#pragma GCC unroll 1
    for (int k = 1; k < count; ++k) {
      const std::byte* const from = inputs[k].at(i);
      const auto taken = array_of<sizeof(U)>([&](Index v) {
        const Vec<U> x = load<U>(from + v * vector_bytes);
        const Bool<U> takes = TakesOver(x, best[v]);
        best[v] = select(takes, x, best[v]);
        return takes;
      });
      if constexpr (WithWinner) {
        input += u8{1};
        best_input = select(narrow<U>(taken), input, best_input);
      }
    }
#pragma GCC unroll 8
    for (Index v = 0; v < Index{sizeof(U)}; ++v) {
      store(out + i * sizeof(U) + v * vector_bytes, best[v]);
    }
    if constexpr (WithWinner) store(winner + i, best_input);
  }
}

template <class U, Bool<U> TakesOver(Vec<U>, Vec<U>), bool WithWinner>
[[gnu::flatten, gnu::noinline]] void whole_steps(const Source* inputs, int count, Index n,
                                                 std::byte* out, std::byte* winner) {
  // Two inputs do too little in a step to hide the loop over them, so they get a copy without it.
  if (unrolled && !WithWinner && count == 2) {
    const std::array pair{inputs[0], inputs[1]};
    return reduce_steps<U, TakesOver, false>(pair.data(), 2, n, out, nullptr);
  }
  reduce_steps<U, TakesOver, WithWinner>(inputs, count, n, out, winner);
}

/// Calls `steps` on the body, and on a padded copy of the tail.
[[gnu::noinline]] void with_tail(Extremum* steps, Index size, const Source* inputs, int count,
                                 Index n, std::byte* out, std::byte* winner) {
  const Index left = n % vector_bytes;
  const Index done = n - left;
  steps(inputs, count, done, out, winner);
  if (left == 0) return;

  std::array<Padded, max_extremum_inputs> padded;
  std::array<Source, max_extremum_inputs> sources;
  for (int k = 0; k < count; ++k) {
    sources[k] = padded[k].fill(inputs[k].at(done), left, vector_bytes, size);
  }
  std::array<std::byte, vector_bytes * sizeof(u64)> best;
  std::array<std::byte, vector_bytes> best_input;
  steps(sources.data(), count, vector_bytes, best.data(), best_input.data());
  std::memcpy(out + done * size, best.data(), left * size);
  if (winner != nullptr) std::memcpy(winner + done, best_input.data(), left);
}

template <class T, bool Max, Nan Rule>
void extremum(const Source* inputs, int count, Index n, std::byte* out, std::byte* winner) {
  using U = UintOf<T>;
  with_tail(winner != nullptr ? whole_steps<U, takes_over<T, Max, Rule>, true>
                              : whole_steps<U, takes_over<T, Max, Rule>, false>,
            sizeof(T), inputs, count, n, out, winner);
}

template <bool Max>
consteval auto extremum_kernels() {
  return by_dtype([]<class T>() -> ExtremumByNan {
    constexpr auto* strict = extremum<T, Max, Nan::keep_first>;
    if constexpr (std::is_integral_v<T>) {
      return {strict, strict, strict};
    } else {
      static_assert(Nan::propagate < Nan::skip && Nan::skip < Nan::keep_first);
      return {extremum<T, Max, Nan::propagate>, extremum<T, Max, Nan::skip>, strict};
    }
  });
}

// The compiler vectorises this as well as we could.
template <class Winner>
void renumber(const std::byte* __restrict of_group, int base, Index n,
              std::byte* __restrict winner) {
  for (Index i = 0; i < n; ++i, winner += sizeof(Winner)) {
    const auto local = std::to_integer<Winner>(of_group[i]);
    const Winner earlier = base == 0 ? 0 : load_scalar<Winner>(winner);
    store_scalar(winner, local == 0 ? earlier : static_cast<Winner>(base + local));
  }
}

}  // namespace

constinit const slot::minimum generic::minimum = extremum_kernels<false>();
constinit const slot::maximum generic::maximum = extremum_kernels<true>();
constinit const slot::renumber_u8 generic::renumber_u8 = renumber<u8>;
constinit const slot::renumber_i32 generic::renumber_i32 = renumber<u32>;

}  // namespace lanewise::LANEWISE_TIER
