#pragma once

#include <cstdint>
#include <optional>

#include "lanewise/export.h"
#include "lanewise/operand.hpp"
#include "lanewise/runtime.hpp"
#include "lanewise/view.hpp"

namespace lanewise {

/// Which columns j of row i get the fill.
enum class SequenceMode {
  sequence,   ///< j >= positions[i]
  window,     ///< |j - positions[i]| > radius
  upper,      ///< j > i
  upperdiag,  ///< j >= i
  lower,      ///< j < i
  lowerdiag,  ///< j <= i
};

struct SequenceMaskOptions {
  /// One length or centre for each row, as integers. `sequence` and `window` need it.
  std::optional<View> positions{};
  /// The first axis of the columns; the axes before it are the rows.
  int axis = 1;
  /// The last axis of the batch, whose members share one mask. It comes before `axis`.
  std::optional<int> batch{};
  /// The first axis past the columns. Only for `sequence`, and not with `batch`.
  std::optional<int> repeat_from_axis{};
  std::int64_t radius = 10;
  /// A scalar or a one-element view. The default is -inf, an integer's lowest value, or zero bytes.
  std::optional<Operand> fill{};
  Execution execution{};
};

/// Keeps one interval of each row of `x` and fills the rest, as Caffe2's SequenceMask does. `out`
/// has the shape and dtype of `x`. Works in place, and then writes only the filled cells.
LANEWISE_API void sequence_mask(const View& x, SequenceMode mode, const MutableView& out,
                                const SequenceMaskOptions& options = {});

/// `offset`, `starts` and `lengths` are integers, or arrays of them aligned from axis 0: [B] on
/// [B, H, Q, K] is per batch, never per head. An absent bound is no bound.
struct BandMaskOptions {
  std::optional<std::int64_t> left{};
  std::optional<std::int64_t> right{};
  /// The number of cached keys.
  Operand offset = 0;
  std::optional<Operand> starts{};
  std::optional<Operand> lengths{};
  /// As in `SequenceMaskOptions`.
  std::optional<Operand> fill{};
  Execution execution{};
};

/// On [..., Q, K], keeps key j of query i where `i + offset - left <= j <= i + offset + right` and
/// `start <= j < length`, and fills the rest. Causal is `right = 0`; a window of W keys adds
/// `left = W - 1`. `x` broadcasts to `out`, so a single zero builds an additive mask. Works in
/// place, and then writes only the filled cells.
LANEWISE_API void band_mask(const View& x, const MutableView& out,
                            const BandMaskOptions& options = {});

}  // namespace lanewise
