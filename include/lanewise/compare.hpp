#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "lanewise/export.h"
#include "lanewise/mask.hpp"
#include "lanewise/operand.hpp"
#include "lanewise/runtime.hpp"
#include "lanewise/view.hpp"

namespace lanewise {

enum class Compare { less, less_equal, greater, greater_equal, equal, not_equal };

struct CompareOptions {
  Execution execution{};
  /// The result is also ANDed with this mask, which broadcasts to `out` and may be `out` itself.
  /// Contiguous data is not read where a whole word of 64 entries is clear.
  std::optional<Mask> within{};
};

/// `out = a op b`, as bytes or as bits. IEEE rules: +0 equals -0, and a NaN satisfies only
/// `not_equal`. `a` and `b` share one dtype and broadcast to `out`. Works in place.
LANEWISE_API void compare(const View& a, Compare op, const Operand& b, const MutableMask& out,
                          const CompareOptions& options = {});

/// A template, so that options in braces mean the overload above.
template <std::same_as<Options> Plain>
void compare(const View& a, Compare op, const Operand& b, const MutableMask& out,
             const Plain& options) {
  compare(a, op, b, out, CompareOptions{options.execution});
}

/// Which of its ends belong to an interval.
enum class Closed { both, left, right, none };

struct BetweenOptions {
  Closed closed = Closed::both;
  /// As for `compare`.
  std::optional<Mask> within{};
  Execution execution{};
};

/// `out = low <= x && x <= high` by the rules of `compare`, at the cost of one comparison.
LANEWISE_API void between(const View& x, const Scalar& low, const Scalar& high,
                          const MutableMask& out, const BetweenOptions& options = {});

struct IsInOptions {
  /// As for `compare`.
  std::optional<Mask> within{};
  /// Memory that the call may overwrite, of at least `is_in_scratch_bytes(values)`.
  std::span<std::byte> scratch{};
  Execution execution{};
};

/// Sets the entries of `out` whose element of `x` equals any of `values`, by the rules of
/// `compare`. `values` has the dtype of `x`, any shape and any order. The time is linear in both
/// sizes.
LANEWISE_API void is_in(const View& x, const View& values, const MutableMask& out,
                        const IsInOptions& options = {});

/// How much scratch memory `is_in` needs for so many values. It is 0 for up to 1,000.
LANEWISE_API std::int64_t is_in_scratch_bytes(const View& values);

}  // namespace lanewise
