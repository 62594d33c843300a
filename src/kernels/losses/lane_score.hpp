#pragma once

// From a row's sums to its cross-entropy and its slopes, for a row in each lane. The label's
// exponential is kept out of the sum of the others: where the label is nearly certain, the loss and
// its slope are about that sum, which adding 1 would round away.

#include "kernels/simd/math.hpp"

namespace lanewise::LANEWISE_TIER {

/// How many exponentials are taken side by side.
inline constexpr std::size_t abreast = unrolled ? 4 : 1;

template <class T>
Vec<T> splat(double value) {
  return Vec<T>(static_cast<T>(value));
}

template <class T>
Vec<T> label_power(const RowSums<Vec<T>>& sums) {
  return exp_nonpositive<T, 1>({sums.label_logit})[0];
}

template <class T>
class LaneScore {
 public:
  /// `own` is the `label_power`, which a caller may start on early.
  LaneScore(const RowSums<Vec<T>>& sums, Vec<T> own, const Scoring& scoring)
      : sums_(sums),
        scoring_(scoring),
        own_(own),
        on_label_(sums.label_weight * splat<T>(scoring.smoothing.on_label)),
        total_(own + sums.others),
        inverse_(T{1} / total_) {}

  Vec<T> lse() const { return sums_.peak + log_total(); }

  Vec<T> loss() const {
    const Vec<T> log = log_total();
    const Vec<T> entropy =
        on_label_ * (log - sums_.label_logit) + (sums_.spread * log + sums_.shortfall);
    return (entropy + splat<T>(scoring_.z_loss) * lse() * lse()) * sums_.sample_weight;
  }

  RowSlopes<Vec<T>> slopes() const {
    // What multiplies every probability, besides the label's part of the target.
    Vec<T> pull = sums_.spread;
    if (scoring_.z_loss > 0) [[unlikely]]
      pull += splat<T>(2 * scoring_.z_loss) * lse();
    const Vec<T> scale = splat<T>(scoring_.grad_scale) * sums_.sample_weight;
    const Vec<T> label_slope = (pull * own_ - on_label_ * sums_.others) * inverse_ -
                               sums_.label_weight * splat<T>(scoring_.smoothing.on_class);
    return {(on_label_ + pull) * inverse_ * scale, scale, label_slope * scale};
  }

 private:
  Vec<T> log_total() const {
    const Vec<T> rounded_away = sums_.others - (total_ - own_);
    return xsimd::fma(rounded_away, inverse_, log_finite(total_));
  }

  const RowSums<Vec<T>>& sums_;
  const Scoring& scoring_;
  Vec<T> own_;
  Vec<T> on_label_;
  Vec<T> total_;
  Vec<T> inverse_;
};

}  // namespace lanewise::LANEWISE_TIER
