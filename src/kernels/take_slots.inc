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
