// The losses an element at a time, summed in the same order as in the generic kernels.

#include "kernels/losses/formulas.hpp"
#include "loops.hpp"

namespace lanewise::scalar {
namespace {

/// A tile is one span of the generic kernels, which sum the losses of each word by themselves.
template <class T>
[[gnu::flatten, gnu::noinline]] double sum_tile(const std::byte* losses, Index length) {
  return sum_steps<T, word_bits>(length, [&](Index i, auto left) {
    Vec<T> sum(T{0});
    const auto add = [&](Index j, auto rest) {
      sum += load<T>(losses + (i + j) * sizeof(T), rest);
    };
    if constexpr (is_whole<decltype(left)>) {
#pragma GCC unroll 64
      for (Index j = 0; j < word_bits; j += lanes<T>) add(j, left);
    } else {
      for_each_step<lanes<T>>(left, add);
    }
    return sum;
  });
}

template <class T>
[[gnu::flatten, gnu::noinline]] void clear_uncounted(const Flags& counted, Index length,
                                                     std::byte* values) {
  using U = UintOf<T>;
  for_each_lane(length, [&](Index j) {
    set_element(values, j, blend<U>(element<u8>(counted.data(), j), element<U>(values, j), 0));
  });
}

template <class T, Terms<T> Formula(T, T, T)>
[[gnu::flatten]] double score_tiles(const Pairs& pairs) {
  const auto parameter = static_cast<T>(pairs.parameter);
  const auto grad_scale = static_cast<T>(pairs.grad_scale);
  const bool counts_all =
      pairs.counted.form == MaskSource::Form::all_clear && pairs.counted.inverted;
  double total = 0;
  Flags counted;
  Tile<T> spare_losses;
  for_each_block(0, pairs.n, tile_length, [&](Index first, Index length) {
    const Index at = first * sizeof(T);
    const auto score = [x = pairs.x + at, target = pairs.target + at, parameter](Index j) {
      return Formula(element<T>(x, j), element<T>(target, j), parameter);
    };
    std::byte* const losses = pairs.each != nullptr ? pairs.each + at : spare_losses.data();
    std::byte* const slopes = pairs.grad != nullptr ? pairs.grad + at : nullptr;
    if (!counts_all) {
      tuned.convert_mask(from_entry(pairs.counted, first), length, {counted.data(), false});
    }
    if (slopes == nullptr) {
      for_each_lane(length, [&](Index j) { set_element(losses, j, score(j).loss); });
    } else {
      for_each_lane(length, [&](Index j) {
        const Terms<T> pair = score(j);
        set_element(losses, j, pair.loss);
        set_element(slopes, j, pair.slope * grad_scale);
      });
      if (!counts_all) clear_uncounted<T>(counted, length, slopes);
    }
    if (!counts_all) clear_uncounted<T>(counted, length, losses);
    total += sum_tile<T>(losses, length);
  });
  return total;
}

/// Leaves weights to the kernel that it replaces.
template <class T, Terms<T> Formula(T, T, T), const auto& Generic>
double score_unweighted(const Pairs& pairs) {
  if (pairs.sample_weights == nullptr && pairs.parameters == nullptr) {
    return score_tiles<T, Formula>(pairs);
  }
  if constexpr (std::is_invocable_v<decltype(Generic), Pairs>) {
    return Generic(pairs);
  } else {
    return Generic[sizeof(T) == 4 ? DType::f32 : DType::f64](pairs);
  }
}

template <Terms<float> Single(float, float, float), Terms<double> Double(double, double, double),
          const auto& Generic>
constexpr ByFloat<ScorePairs*> replacement{{nullptr, nullptr,
                                            score_unweighted<float, Single, Generic>,
                                            score_unweighted<double, Double, Generic>}};

}  // namespace

void tune_losses(KernelTable& table) {
  table.mse = replacement<mse_terms, mse_terms, generic::mse>;
  table.l1 = replacement<l1_terms, l1_terms, generic::l1>;
  table.smooth_l1 = replacement<smooth_l1_terms, smooth_l1_terms, generic::smooth_l1>;
  table.bce = replacement<bce_terms, bce_terms, generic::bce>;
  table.improbable = replacement<improbable_terms, improbable_terms, generic::improbable>;
  table.nll = score_unweighted<double, nll_terms, generic::nll>;
}

}  // namespace lanewise::scalar
