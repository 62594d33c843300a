// Softmax and sampling.

/// The greatest score, -inf if there is none, and NaN if any is NaN.
LANEWISE_SLOT(score_peak, ByReal<double (*)(const std::byte* x, Index n)>)
/// Returns the sum of the weights, counting 0 for a score below `floor`. It also writes them, unless
/// `out` is null.
LANEWISE_SLOT(score_weights, ByReal<double (*)(const std::byte* x, Index n, Weighting weighting,
                                               double floor, std::byte* out)>)
/// The sum of all the weights within 5%, at a third of the cost.
LANEWISE_SLOT(rough_weight, ByReal<double (*)(const std::byte* x, Index n, Weighting weighting)>)
/// Weighs all the scores and those above `high`, and copies those from `low` to `high` to `out`. That
/// is memory of its own, with room for `n`.
LANEWISE_SLOT(sift_scores, ByReal<Sifted (*)(const std::byte* x, Index n, Weighting weighting,
                                             double low, double high, std::byte* out)>)
LANEWISE_SLOT(rescale, ByReal<void (*)(const std::byte* x, Index n, const Rescaling& rescaling,
                                       std::byte* out)>)
/// Writes `x / divisor`, or -inf for a score below `floor`.
LANEWISE_SLOT(divide_kept, ByReal<void (*)(const std::byte* x, Index n, double floor, double divisor,
                                           std::byte* out)>)
/// A null `b` is all ones.
LANEWISE_SLOT(dot, ByReal<double (*)(const std::byte* a, const std::byte* b, Index n)>)
/// `scale * y * (grad - sum)`.
LANEWISE_SLOT(softmax_slopes, ByReal<SoftmaxSlopes*>)
/// `scale * (grad - exp(y) * sum)`, for y up to 0.
LANEWISE_SLOT(log_softmax_slopes, ByReal<SoftmaxSlopes*>)
LANEWISE_SLOT(find_extreme, ByDType<FindExtreme*>)
