#pragma once

// Gathers by index, and selection for the two kinds of column that a `View` cannot describe:
// bitmaps, and values of variable length.
//
// Indices are i32, u32, i64 or u64. Each is from 0 to below the extent that it indexes: a negative
// one does not count from the end. None of these calls works in place, but for `where`.

#include <cstdint>
#include <optional>

#include "lanewise/export.h"
#include "lanewise/mask.hpp"
#include "lanewise/runtime.hpp"
#include "lanewise/view.hpp"

namespace lanewise {

struct TakeOptions {
  std::optional<int> axis{};
  Execution execution{};
};

/// Copies the elements or slices of `x` that `indices` name, in any order and any number of times.
///
/// With no axis the indices are row-major positions in `x`, and `out` has their shape. With one,
/// their shape stands in `out` in place of that axis: [V, C] by [B, T] at axis 0 gives [B, T, C].
LANEWISE_API void take(const View& x, const View& indices, const MutableView& out,
                       const TakeOptions& options = {});

/// The same for a 1-D bitmap. `out` has the shape of `indices`.
LANEWISE_API void take(const Bits& x, const View& indices, const MutableBits& out,
                       const Options& options = {});

struct ExpandBitsOptions {
  bool fill = false;
  Execution execution{};
};

/// `expand` for bitmaps. `values` is 1-D, with exactly one bit for each set entry of the mask,
/// which broadcasts to `out`.
LANEWISE_API void expand(const Bits& values, const Mask& mask, const MutableBits& out,
                         const ExpandBitsOptions& options = {});

/// `where` for bitmaps. All three broadcast to `out`. Works in place.
LANEWISE_API void where(const Mask& mask, const Bits& a, const Bits& b, const MutableBits& out,
                        const Options& options = {});

/// Borrows values of variable length, such as strings: value i is the `bytes` from `offsets[i]` to
/// `offsets[i + 1]`. Both are 1-D and contiguous. The offsets are i32 or i64, and one more than the
/// values; they never decrease, and need not start at 0. `bytes` has any dtype of one byte.
struct Ragged {
  View offsets;
  View bytes;
};

/// The same for writing. The offsets have the dtype of the input's, and start at 0. Either array
/// may be longer than the result, and what lies past the result is unspecified.
struct MutableRagged {
  MutableView offsets;
  MutableView bytes;
};

/// So many values take `count + 1` offsets, and so many `bytes`.
struct RaggedSize {
  std::int64_t count;
  std::int64_t bytes;
};

/// Copies the values that `mask` selects to `out`, in order. The mask has an entry for each value.
LANEWISE_API RaggedSize compress(const Ragged& x, const Mask& mask, const MutableRagged& out,
                                 const Options& options = {});

/// Copies the values that the 1-D `indices` name to `out`. Only their offsets are checked. It is an
/// error if the bytes are too many for offsets of i32.
LANEWISE_API RaggedSize take(const Ragged& x, const View& indices, const MutableRagged& out,
                             const Options& options = {});

/// What those two would return, and so the room that they need.
LANEWISE_API RaggedSize compressed_size(const Ragged& x, const Mask& mask,
                                        const Options& options = {});
LANEWISE_API RaggedSize taken_size(const Ragged& x, const View& indices,
                                   const Options& options = {});

}  // namespace lanewise
