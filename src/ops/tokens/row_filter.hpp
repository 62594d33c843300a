#pragma once

// Finds where top-k and top-p cut a row, without sorting it and in a fixed amount of memory. As in
// Floyd and Rivest's selection, a sample of the row gives a narrow bracket that very likely holds
// the boundary. One pass measures what lies above the bracket and gathers what lies in it, and
// quickselect does the rest. A bracket that misses or overflows costs further passes, but no
// accuracy.

#include "ops/tokens/logits.hpp"

namespace lanewise::detail {

struct Filters {
  double temperature;
  double top_k;
  double top_p;
  double min_p;
};

struct Draw {
  Index token;
  double log_prob;
};

/// One thread's memory for one row at a time. Its steps come in the order of their declaration.
class RowFilter {
 public:
  explicit RowFilter(const Logits& logits);

  /// Returns the greatest logit that is allowed, or NaN. The other steps need it to be finite.
  double survey(Index row, const Filters& filters);
  Cut cut();
  Draw draw(const Cut& cut, double uniform);

 private:
  /// A summary of some whole blocks of the row. Later passes use it to avoid reading those blocks.
  struct Piece {
    Index peak;
    /// From the last `gather`: the measure above its bracket, and where the candidates end.
    double above;
    Index candidates_end;
  };

  /// The logits in a bracket, in token order. If they did not fit, it has every `step`th.
  struct Gathered {
    Measure by = Measure::count;
    RankRange bracket{};
    /// 0 if it has none.
    Index step = 0;
    Index held = 0;
    Index count = 0;
    double above = 0;
    double within = 0;
    double total = 0;
  };

  static constexpr Index max_pieces = 256;
  static constexpr Index candidate_bytes = 4 * block_bytes;

  bool has_top_k() const;
  Index begin_of(Index piece) const { return piece * piece_length_; }
  Index end_of(Index piece) const { return std::min(begin_of(piece + 1), logits_.tokens); }
  void for_each_run_of(Index piece, auto visit);
  /// The runs have only the logits from `floor` on, and leave the first block of `spare_` free.
  void for_each_run_from(Index floor, Index piece, auto visit);

  Boundary top_k_boundary();
  Boundary top_p_boundary(Index floor);
  ScoreRun sample_of(RankRange range);
  RankRange estimate(Measure by, RankRange range, ScoreRun sample, Index step, double need,
                     double total);
  /// With `weighs_all` it also finds the total.
  void gather(Measure by, RankRange bracket, bool weighs_all = false);
  void add_candidates(ScoreRun run);
  Boundary close_in(RankRange range, double need);
  /// Whether the candidates, with the measures above them, tell all about the ranks from `floor`
  /// on.
  bool candidates_reach(Index floor) const;
  ScoreRun candidates_of(Index piece) const;

  double weigh_piece(Index piece, Index floor);
  double weigh_survivors(const Cut& cut, Index begin, Index end);
  Index end_of_needed_ties(const Boundary& boundary);

  const Logits& logits_;
  Scores scores_;
  Index piece_length_;
  Index piece_count_;
  Index sample_step_;

  Index row_ = 0;
  Filters filters_{};
  Index peak_ = 0;
  Index sampled_ = 0;
  bool keeps_most_ = false;
  Gathered gathered_;

  std::array<Piece, max_pieces> pieces_;
  Tile<> tile_;
  Tile<> sample_;
  Tile<candidate_bytes> candidates_;
  Tile<candidate_bytes> spare_;
};

}  // namespace lanewise::detail
