#pragma once

// Counts, weighs and filters runs of one row's logits, in the real type. Thresholds are ranks, so
// that "above t" is "from t + 1 on".

#include "ops/tokens/ranks.hpp"
#include "ops/tokens/rows.hpp"

namespace lanewise::detail {

struct ScoreRun {
  const std::byte* data;
  Index n;
};

/// Both ends are included.
struct RankRange {
  Index low;
  Index high;

  bool operator==(const RankRange&) const = default;
};

/// What a filter adds up, from the greatest logit down: top-k counts, and top-p weighs.
enum class Measure { count, weight };

/// The rank at which such a sum reaches what is needed.
struct Boundary {
  Index rank;
  /// How many logits have that rank, and how many of those the sum takes.
  Index ties;
  Index needed_ties;
};

class Scores {
 public:
  explicit Scores(DType real) : real_(real), size_(ElementType(real).size()), ranks_(real) {}

  Index size() const { return size_; }
  /// Of the finite numbers.
  Index lowest() const { return ranks_.lowest() + 1; }

  /// Up to infinity, which makes for a cheaper test than any other end.
  RankRange from(Index low) const { return {low, ranks_.highest()}; }

  Interval interval(RankRange range) const { return ranks_.between(range.low, range.high); }

  double value_of(Index rank) const;
  /// The first rank whose value is no less.
  Index rank_from(double value) const;
  double value_at(ScoreRun run, Index i) const { return read_float(run.data + i * size_, real_); }

  double peak(ScoreRun run) const { return table_.score_peak[real_](run.data, run.n); }

  Index count(ScoreRun run, RankRange range) const {
    return table_.count_within[real_]({run.data, size_}, interval(range), run.n);
  }

  /// `out` has room for the whole run, and may be its own memory.
  ScoreRun keep(ScoreRun run, RankRange range, std::byte* out) const {
    return {out, table_.compress_if[real_]({run.data, size_}, interval(range), run.n, out, run.n)};
  }

  /// The index of the logit of this rank that has `skipped` such before it. The run is at most a
  /// block.
  Index find(ScoreRun run, Index rank, Index skipped) const;

  /// Of the logits from `floor` on. `each`, unless it is null, gets the weight of each.
  double weigh(ScoreRun run, Index floor, std::byte* each = nullptr) const {
    return table_.score_weights[real_](run.data, run.n, weighting, value_of(floor), each);
  }

  double weigh_roughly(ScoreRun run) const {
    return table_.rough_weight[real_](run.data, run.n, weighting);
  }

  /// `keep` and two sums in one pass. `out` is memory of its own.
  Sifted sift(ScoreRun run, RankRange range, std::byte* out) const {
    return table_.sift_scores[real_](run.data, run.n, weighting, value_of(range.low),
                                     value_of(range.high), out);
  }

  double measure(Measure by, ScoreRun run, Index floor) const {
    if (by == Measure::weight) return weigh(run, floor);
    return static_cast<double>(count(run, from(floor)));
  }

  /// Of one logit.
  double measure(Measure by, Index rank) const {
    return by == Measure::count ? 1 : std::exp((value_of(rank) - weighting.peak) * weighting.rate);
  }

  /// For a sum that still needs so much when it comes to these ties.
  Boundary boundary(Measure by, Index rank, Index ties, double need) const;

  /// Quickselect, in vector steps. The run is finite. If its sum falls short, the
  /// boundary is its least logit. `spare` is as `out` in `keep`.
  Boundary select(Measure by, ScoreRun run, double need, std::byte* spare) const;

  /// Copies every `step`th logit from `first` on, and returns how many. `out` may trail the run.
  Index thin(ScoreRun run, Index first, Index step, std::byte* out) const;

  Weighting weighting{};

 private:
  Index rank_at(ScoreRun run, Index i) const {
    const std::byte* const element = run.data + i * size_;
    return size_ == 4 ? ranks_.of<std::int32_t>(element) : ranks_.of<std::int64_t>(element);
  }

  const KernelTable& table_ = kernels();
  DType real_;
  Index size_;
  Ranks ranks_;
};

inline double Scores::value_of(Index rank) const {
  const std::uint64_t bits = ranks_.bits(rank);
  return size_ == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                    : std::bit_cast<double>(bits);
}

}  // namespace lanewise::detail
