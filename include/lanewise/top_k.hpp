#pragma once

#include <cstdint>
#include <optional>

#include "lanewise/export.h"
#include "lanewise/mask.hpp"
#include "lanewise/minmax.hpp"
#include "lanewise/runtime.hpp"
#include "lanewise/view.hpp"

namespace lanewise {

struct ArgMaxOptions {
  /// Broadcasts to `x`. Only the entries that it selects take part.
  std::optional<Mask> mask{};
  /// The entries of a row take the place of the inputs of `maximum`.
  Nan nan = Nan::propagate;
  Execution execution{};
};

/// The first index of the greatest entry along the last axis, or -1 for a row with none. The two
/// zeros are equal. `x` has any numeric dtype, and `out` is i64, in its shape without that axis.
LANEWISE_API void argmax(const View& x, const MutableView& out, const ArgMaxOptions& options = {});

/// The same for the least.
LANEWISE_API void argmin(const View& x, const MutableView& out, const ArgMaxOptions& options = {});

struct TopKOptions {
  /// Broadcasts to `x`. Only the entries that it selects take part.
  std::optional<Mask> mask{};
  bool largest = true;
  Execution execution{};
};

/// The `k` largest or smallest entries along the last axis, best first, and the earlier first among
/// equals. NaN is larger than any number, and the two zeros are equal. `k` is at most the length of
/// that axis, and takes its place in the shape of `values`, which has the numeric dtype of `x`, and
/// of `indices`, which is i64.
///
/// Where the mask leaves fewer than `k`, the rest get the index -1 and the dtype's worst number,
/// such as -inf.
LANEWISE_API void top_k(const View& x, std::int64_t k, const MutableView& values,
                        const MutableView& indices, const TopKOptions& options = {});

}  // namespace lanewise
