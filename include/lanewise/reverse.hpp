#pragma once

#include "lanewise/export.h"
#include "lanewise/runtime.hpp"
#include "lanewise/view.hpp"

namespace lanewise {

/// `x` reversed along distinct `axes`, in one pass; with none it is `copy`. `out` has the shape and
/// dtype of `x`. Works in place, by swapping.
LANEWISE_API void reverse(const View& x, const Axes& axes, const MutableView& out,
                          const Options& options = {});

struct ReverseSequencesOptions {
  int time_axis = 0;
  int batch_axis = 1;
  Execution execution{};
};

/// Reverses the first `lengths[b]` steps of each sequence b, and copies its padding. `lengths` is
/// 1-D, of any integer dtype, and each is from 0 to the number of steps. Works in place.
LANEWISE_API void reverse_sequences(const View& x, const View& lengths, const MutableView& out,
                                    const ReverseSequencesOptions& options = {});

}  // namespace lanewise
