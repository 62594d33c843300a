#pragma once

// Logits are [..., V], of a float dtype, with a row for each request.
//
// A bitmask is i32 or u32 [..., W], as xgrammar and llguidance fill it: bit `t % 32` of word
// `t / 32` allows token t. Tokens past its end are banned. Its rows broadcast to those of the
// logits.

#include <optional>

#include "lanewise/export.h"
#include "lanewise/mask.hpp"
#include "lanewise/operand.hpp"
#include "lanewise/runtime.hpp"
#include "lanewise/view.hpp"

namespace lanewise {

struct TokenMaskOptions {
  /// The numbers of the rows to treat, 1-D. Row r takes row r of the bitmask, unless that has only
  /// one. The two may then differ in their number of rows, and have rank 1 or 2.
  std::optional<View> rows{};
  Execution execution{};
};

/// Writes -inf over the logits of the tokens that `bitmask` bans.
LANEWISE_API void apply_token_mask(const MutableView& logits, const View& bitmask,
                                   const TokenMaskOptions& options = {});

/// The masks apply first, and then the filters in the order of their declaration. Each filter is
/// one number, or an array of them for the rows, aligned from axis 0. Its default turns it off.
struct TruncateOptions {
  /// Finite, and not negative. 0 keeps the first of the greatest logits alone, undivided.
  Operand temperature = 1;
  /// An integer. Keeps so many of the greatest logits, and all that tie with the last of those.
  Operand top_k = 0;
  /// From 0 to 1. Keeps the fewest of the likeliest tokens that have so much of the probability
  /// that is left, and at least one. Among equals, the earlier token comes first.
  Operand top_p = 1;
  /// From 0 to 1. Keeps the tokens that are at least so many times as likely as the likeliest.
  Operand min_p = 0;
  /// Broadcasts to the logits, and selects the tokens that are allowed.
  std::optional<Mask> mask{};
  std::optional<View> bitmask{};
  Execution execution{};
};

/// The logits over the temperature, and -inf for the tokens that the options remove. `out` has
/// their shape and dtype. Works in place.
///
/// It is an error if a row allows a NaN or +inf, or nothing above -inf, or if its greatest logit
/// over the temperature overflows the dtype.
LANEWISE_API void truncate(const View& logits, const MutableView& out,
                           const TruncateOptions& options = {});

/// The first six are as in `TruncateOptions`.
struct SampleOptions {
  Operand temperature = 1;
  Operand top_k = 0;
  Operand top_p = 1;
  Operand min_p = 0;
  std::optional<Mask> mask{};
  std::optional<View> bitmask{};
  /// Gets the log of each token's probability among those that survive. It is f32 or f64, in the
  /// shape of `tokens`.
  std::optional<MutableView> log_prob{};
  Execution execution{};
};

/// Draws a token for each row from the softmax of what `truncate` would give before rounding: the
/// first at which the cumulative probability, in token order, exceeds `uniform`. That is in [0, 1),
/// and is given as a filter is. `tokens` is i64, in the shape of the logits without their last
/// axis.
///
/// The errors are those of `truncate`, but nothing overflows.
LANEWISE_API void sample(const View& logits, const Operand& uniform, const MutableView& tokens,
                         const SampleOptions& options = {});

}  // namespace lanewise
