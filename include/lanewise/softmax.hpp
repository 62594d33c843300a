#pragma once

#include <cstdint>
#include <optional>

#include "lanewise/export.h"
#include "lanewise/mask.hpp"
#include "lanewise/operand.hpp"
#include "lanewise/runtime.hpp"
#include "lanewise/view.hpp"

namespace lanewise {

/// An entry counts if the mask selects it and it lies in the band. The others are hidden, and what
/// they hold affects nothing.
struct SoftmaxOptions {
  /// Broadcasts to the scores.
  std::optional<Mask> mask{};
  /// Multiplies the scores first. From -1e36 to 1e36. A scale of 0 leaves -inf as it is.
  double scale = 1;
  /// These five give the band, as in `BandMaskOptions`. Entries outside it are not read.
  std::optional<std::int64_t> left{};
  std::optional<std::int64_t> right{};
  Operand offset = 0;
  std::optional<Operand> starts{};
  std::optional<Operand> lengths{};
  Execution execution{};
};

/// Along the last axis, `exp(scale * x)` over its sum among the entries that count. Hidden entries
/// get 0, and so does a row in which nothing counts but -inf. A NaN or +inf that counts turns those
/// that count beside it to NaN. `out` has the shape and the float dtype of `x`. Works in place.
LANEWISE_API void softmax(const View& x, const MutableView& out,
                          const SoftmaxOptions& options = {});

/// The logarithm of `softmax`, with -inf for its zeros.
LANEWISE_API void log_softmax(const View& x, const MutableView& out,
                              const SoftmaxOptions& options = {});

/// The gradient at `x`, given the result `y` of `softmax` with the same options, and the gradient
/// `grad` at `y`. Hidden entries get 0. All three have one shape and dtype, and `out` may be the
/// very same view as either input.
LANEWISE_API void softmax_grad(const View& y, const View& grad, const MutableView& out,
                               const SoftmaxOptions& options = {});

/// The same, given the result of `log_softmax`.
LANEWISE_API void log_softmax_grad(const View& y, const View& grad, const MutableView& out,
                                   const SoftmaxOptions& options = {});

}  // namespace lanewise
