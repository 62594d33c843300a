#pragma once

#include "ops/losses/labels.hpp"

namespace lanewise::detail {

/// The arrays of one checked call, as the kernels take them, and what its rows share.
struct CrossEntropy {
  /// `logit_type` is the dtype in which `x` and the gradient are handed over.
  CrossEntropy(const LossCall& call, const Labels& targets, const CrossEntropyOptions& options,
               const Scoring& shared, DType real_dtype, DType logit_type, const Geometry* gradient);

  /// Whether any of a row's target lies elsewhere than on its label.
  bool has_spread() const { return probabilities || scoring.smoothing.on_class != 0; }

  const Labels& labels;
  Index classes;
  Scoring scoring;
  double softcap;  // 0 for none
  DType real;
  const KernelTable& table = kernels();
  ClassArray x;
  ClassArray probabilities;
  OptionalArray class_weights;  // only the spread needs them
  OptionalArray sample_weights;
  OptionalArray each;
  OptionalArray lse;
  ClassArray grad;
};

/// The tiles for what a block of rows reads and writes one of for each row.
struct RowTiles {
  Tile<LabelBatch::max_rows * sizeof(double)> sample_weights, each, lse;
};

/// How many threads could share one long row.
int threads_for_row(const CrossEntropy& loss, const Execution& execution);

/// Scores up to `LabelBatch::max_rows` rows one after another. Unless `sharing` is null, its
/// threads share each of them.
double sum_long_rows(const CrossEntropy& loss, Index first, Index rows, const Execution* sharing);

}  // namespace lanewise::detail
