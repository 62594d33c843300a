// Every kernel, as LANEWISE_SLOT(name, type). The table, the declarations of the generic kernels and
// lanewise-slots are all made from this list.

// clang-format off

// Masks.

LANEWISE_SLOT(count, Index(MaskSource mask, Index n))
LANEWISE_SLOT(convert_mask, void(MaskSource mask, Index n, MaskSink out))
LANEWISE_SLOT(mask_and, CombineMasks*)
LANEWISE_SLOT(mask_or, CombineMasks*)
LANEWISE_SLOT(mask_xor, CombineMasks*)
/// Touches only the bytes that hold the patches, and keeps the other bits of those.
LANEWISE_SLOT(copy_bits, void(BitPatch to, BitPatch from, Index rows, Index columns))
/// Reverses the bits of each byte.
LANEWISE_SLOT(mirror_bits, void(const std::byte* from, Index bytes, std::byte* to))
/// Writes each of `n` entries 2 or 3 `times`, as bits. It writes whole words, so `out` needs room
/// for `times` words for every 64 entries or part of 64.
LANEWISE_SLOT(repeat_mask, void(MaskSource mask, Index n, int times, std::byte* out))

// Comparisons. A bool is read as a u8 here.

LANEWISE_SLOT(less, ByDType<CompareArrays*>)
LANEWISE_SLOT(less_equal, ByDType<CompareArrays*>)
LANEWISE_SLOT(equal, ByDType<CompareArrays*>)
LANEWISE_SLOT(within, ByDType<void (*)(Source x, Interval interval, Index n, MaskSink out)>)
LANEWISE_SLOT(count_within, ByDType<Index (*)(Source x, Interval interval, Index n)>)
LANEWISE_SLOT(find_in_list, ByDType<FindKeys*>)
LANEWISE_SLOT(find_in_table, ByDType<FindKeys*>)

// Minimum and maximum. Under masks, bools have to be 0 or 1.

LANEWISE_SLOT(minimum, ByDType<ByNan<Extremum>>)
LANEWISE_SLOT(maximum, ByDType<ByNan<Extremum>>)
LANEWISE_SLOT(masked_minimum, ByDType<ByNan<MaskedExtremum>>)
LANEWISE_SLOT(masked_maximum, ByDType<ByNan<MaskedExtremum>>)
LANEWISE_SLOT(choose, ByDType<Choose*>)
LANEWISE_SLOT(renumber_u8, Renumber*)
LANEWISE_SLOT(renumber_u16, Renumber*)
LANEWISE_SLOT(renumber_u32, Renumber*)
LANEWISE_SLOT(renumber_u64, Renumber*)

// Compress. Each keeps the first `room` of the selected elements, and returns how many it kept.
// Anything may be written in the rest of the room. `out` may trail the input in the same memory.

LANEWISE_SLOT(compress,
              BySize<Index(Source x, MaskSource mask, Index n, Sink out, Index room, Index size)>)
LANEWISE_SLOT(compress_if,
              ByDType<Index (*)(Source x, Interval interval, Index n, std::byte* out, Index room)>)
LANEWISE_SLOT(nonzero_u32, Positions*)
LANEWISE_SLOT(nonzero_i64, Positions*)
/// Keeps the bits of `out` below `first_bit`, 0 to 7, and appends to them. It writes whole words, so
/// `out` needs room for `first_bit + n + 64` bits.
LANEWISE_SLOT(compress_bitmap,
              Index(MaskSource x, MaskSource mask, Index n, std::byte* out, Index first_bit))

// Expand and select.

/// Writes consecutive `values` where the mask is set and `others` elsewhere, and returns how many
/// values it used. It may read all the `stock` of them, and once they are used up the mask counts
/// as clear. `others` may be `out` itself, and then the words that select nothing are skipped.
LANEWISE_SLOT(expand, BySize<Index(Source values, Index stock, MaskSource mask, Source others,
                                   Index n, Sink out, Index size)>)
/// `out` may be `a`, `b` or a mask of bytes. In the first two cases words are skipped likewise.
LANEWISE_SLOT(where,
              BySize<void(MaskSource mask, Source a, Source b, Index n, Sink out, Index size)>)
LANEWISE_SLOT(keep_band, void(const BandPatch& patch))

// Copies. The two sides never overlap.

LANEWISE_SLOT(copy, void(Patch to, Patch from, PatchShape shape))
LANEWISE_SLOT(swap, void(Patch a, Patch b, PatchShape shape))
/// Reverses as many elements of each row as its entry of `lengths` says, and copies the rest. The
/// lengths are unsigned integers at any stride, and one that is too long counts as the whole row.
LANEWISE_SLOT(reverse_prefixes,
              void(Patch to, Patch from, PatchShape shape, Source lengths, Index length_size))
/// Copies bytes past the caches. The writing thread calls `fence` after its last one.
LANEWISE_SLOT(stream, void(std::byte* to, const std::byte* from, Index bytes))
/// The same for the lanes of `size` bytes that end at `from_end`, last first. `to` starts a cache
/// line, and `bytes` are whole lines.
LANEWISE_SLOT(stream_reversed,
              void(std::byte* to, const std::byte* from_end, Index bytes, Index size))
LANEWISE_SLOT(fence, void())

// Conversions of floats.

LANEWISE_SLOT(f16_to_f32, ConvertFloats*)
LANEWISE_SLOT(bf16_to_f32, ConvertFloats*)
LANEWISE_SLOT(f64_to_f32, ConvertFloats*)
LANEWISE_SLOT(f32_to_f16, ConvertFloats*)
LANEWISE_SLOT(f32_to_bf16, ConvertFloats*)
LANEWISE_SLOT(f32_to_f64, ConvertFloats*)

// Losses of an input against a target.

LANEWISE_SLOT(mse, ByFloat<ScorePairs*>)
LANEWISE_SLOT(l1, ByFloat<ScorePairs*>)
LANEWISE_SLOT(smooth_l1, ByFloat<ScorePairs*>)
LANEWISE_SLOT(bce, ByFloat<ScorePairs*>)
/// Scores 1 where the input or the target is no probability, and otherwise 0.
LANEWISE_SLOT(improbable, ByFloat<ScorePairs*>)
LANEWISE_SLOT(bce_with_logits, ByFloat<ScorePairs*>)
LANEWISE_SLOT(kl_div, ByFloat<ScorePairs*>)
LANEWISE_SLOT(kl_div_of_logs, ByFloat<ScorePairs*>)

// Losses against labels.

LANEWISE_SLOT(count_labels_i32, CountLabels*)
LANEWISE_SLOT(count_labels_i64, CountLabels*)
/// In f64, of each label's log-probability against its weight.
LANEWISE_SLOT(nll, ScorePairs*)
LANEWISE_SLOT(sum_f64, double(const std::byte* x, Index n))
/// The whole cross-entropy of short rows that lie end to end. Returns the sum of their losses.
LANEWISE_SLOT(short_rows, ByReal<double (*)(const RowBlock& rows)>)
/// The same for up to `max_planes` planes, of dtypes that the `ByFloat` slots take.
LANEWISE_SLOT(planar_rows, ByReal<double (*)(const RowBlock& rows, const BlockPlanes& planes)>)
/// Writes `cap * tanh(x / cap)`.
LANEWISE_SLOT(softcap, ByReal<void (*)(const std::byte* x, Index n, double cap, std::byte* out)>)
/// Turns the slopes by the `capped` logits into those by the logits. A slope of 0 stays 0.
LANEWISE_SLOT(softcap_slopes, ByReal<void (*)(const std::byte* capped, const std::byte* slopes,
                                              Index n, double cap, std::byte* out)>)

// The cross-entropy of a long row takes these steps in turn, a block of classes at a time. `label`
// counts from the block's start, and may lie outside it.

LANEWISE_SLOT(row_peak, ByFloat<double (*)(const std::byte* x, Index n)>)
/// Writes the spread of a target of probabilities, and returns its sum.
LANEWISE_SLOT(row_spread, ByReal<double (*)(const std::byte* probabilities, Index n,
                                            const std::byte* weights, const Smoothing& smoothing,
                                            std::byte* out)>)
LANEWISE_SLOT(row_shortfall,
              ByFloat<double (*)(const std::byte* x, Index n, double peak, Spread spread)>)
/// Writes exp(x - peak) in the real type, and returns the sum of all but the label's. Memory would
/// be idle meanwhile, so it prefetches as many bytes of `upcoming` as it reads of `x`.
LANEWISE_SLOT(row_exponentials, ByFloat<double (*)(const std::byte* x, Index n, double peak,
                                                   Index label, std::byte* out,
                                                   const std::byte* upcoming)>)
LANEWISE_SLOT(row_score, ByReal<RowScore (*)(const RowSums<double>& sums, const Scoring& scoring)>)
/// Turns the exponentials into the gradient, which may start where they do.
LANEWISE_SLOT(row_slopes, ByFloat<void (*)(const std::byte* exponentials, Index n,
                                           const RowSlopes<double>& row, Index label, Spread spread,
                                           std::byte* out)>)

// Gathers. `x` lies at any stride, whatever the size of its elements.

LANEWISE_SLOT(take, BySize<void(Source x, IndexSource indices, Index n, Sink out, Index size)>)
/// `x` and `out` are bits.
LANEWISE_SLOT(take_bitmap, void(MaskSource x, IndexSource indices, Index n, MaskSink out))

// Values of variable length. A "value" lies between two neighbouring offsets, and a "range" between
// the two of a pair. `lengths` is what measuring gave, and picks the method. The two kernels that
// copy return false, and stop, if a value lies outside `x` or finds no room in `out`.

/// Sums the lengths that the mask selects, and judges all `n`.
LANEWISE_SLOT(measure_values, ValueLengths(RaggedSource x, MaskSource mask, Index n))
LANEWISE_SLOT(measure_ranges, ValueLengths(RaggedSource x, Index n))
LANEWISE_SLOT(compress_values, bool(RaggedSource x, MaskSource mask, Index n, ValueLengths lengths,
                                    RaggedSink& out))
LANEWISE_SLOT(copy_ranges, bool(RaggedSource x, Index n, ValueLengths lengths, RaggedSink& out))
/// Adds the offsets of `n` values of one `length`, whose bytes are in place. `out` has room for them.
LANEWISE_SLOT(append_ramp, void(Index n, Index length, Index offset_size, RaggedSink& out))

// Bitmaps.

/// `out` is bits. Writes consecutive bits of `values` where the mask is set and `fill` elsewhere,
/// and returns how many it used. It reads whole words, so `values` has to hold `n + 128` bits.
LANEWISE_SLOT(expand_bitmap,
              Index(const std::byte* values, MaskSource mask, bool fill, Index n, MaskSink out))
/// `out` is bits, and may be any of the three.
LANEWISE_SLOT(where_bitmap, void(MaskSource mask, MaskSource a, MaskSource b, Index n, MaskSink out))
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

// clang-format on
