#pragma once

// A traversal takes one operand through a walk, and hands the kernel contiguous runs whatever the
// layout. Long runs are used where they lie. Anything else passes through a tile on the stack,
// which stays in the L1 cache.
//
// Readers and writers have the same three steps: `available()` is the most elements that one can
// serve at once, `open(n)` serves them, and `close(n)` moves past them.

#include <algorithm>

#include "runtime/threads.hpp"
#include "walk/folded.hpp"

namespace lanewise::detail {

inline constexpr Index tile_bytes = 4096;
/// Larger elements never pass through a tile.
inline constexpr Index max_tiled_size = 1024;
inline constexpr Index unlimited = INT64_MAX;

/// What a whole call does to memory, which decides how each of its operands is treated.
struct Traffic {
  /// Read plus written.
  Index bytes = 0;
  bool in_place = false;

  bool is_beyond_cache() const { return bytes >= thresholds().memory_path_bytes; }

  /// Stream stores save reading each line of the output, unless that is being read anyway.
  bool streams() const { return !in_place && is_beyond_cache() && thresholds().stream_stores; }

  /// Whether to prefetch an input of this size. A kernel in place may skip most of it, and one that
  /// only reads prefetches by itself.
  bool prefetches(Index input_bytes) const {
    return input_bytes < bytes && !in_place &&
           input_bytes > bytes / 100 * thresholds().prefetched_percent;
  }
};

/// Whether a traversal moves in step with the others, or by however many elements a mask selects.
enum class Pace { even, uneven };

class Traversal {
 public:
  Traversal(const Traversal&) = delete;

 protected:
  [[gnu::always_inline]] Traversal(const FoldedArray& array, Index position, Pace pace)
      : array_(array),
        cursor_(array.runs, position),
        direct_(array.is_contiguous() || runs_serve(pace)) {}

  Index offset() const { return cursor_.offsets()[0]; }
  Index servable() const { return direct_ ? cursor_.rest_of_run() : tile_bytes / array_.size; }

  /// The length of a step beyond the cache: whole mask words where they fit, and `least` if that
  /// does. Loads and stores are both in flight only while steps are short, but shorter ones than
  /// these lose more to the walk between them.
  Index memory_step(Index least = 64) const {
    constexpr Index bytes = 2048;
    if (array_.packed) return 8 * bytes;
    return std::min(std::max(least, bytes / array_.size / 64 * 64), tile_bytes / array_.size);
  }

  const FoldedArray& array_;
  Cursor<1> cursor_;
  /// Whether the kernel gets the array's own memory, and not a tile.
  bool direct_;

 private:
  /// At an uneven pace, the last few elements of each run could take many tiny steps.
  bool runs_serve(Pace pace) const {
    constexpr Index min_run_bytes = 512;  // below this, copying a run costs less than a step
    const Index size = array_.size;
    if (size > max_tiled_size || array_.is_one_repeated()) return true;
    if (array_.tiled || (is_lane_size(size) && array_.stride() != size && array_.stride() != 0))
      return false;
    return array_.runs.rank == 1 ||
           (pace == Pace::even && array_.runs.inner().extent * size >= min_run_bytes);
  }
};

enum class Copy { to_tile, from_tile };

/// Copies the next `n` elements or bits of an array to or from consecutive places, and moves past
/// them.
void copy_tile(Copy direction, const FoldedArray& array, Cursor<1>& cursor, Index n,
               std::byte* tile);

/// Returns what `step` does, or 0 if that is nothing.
[[gnu::always_inline]] inline Index take_step(auto& step, auto... arguments) {
  if constexpr (std::is_void_v<decltype(step(arguments...))>) {
    step(arguments...);
    return 0;
  } else {
    return step(arguments...);
  }
}

/// Takes `n` elements through the traversals together, as `step(count, the run of each...)`.
/// Returns the sum of what the steps return. A traversal that depends on that has a `close(n,
/// result)`.
[[gnu::flatten]] Index traverse(Index n, auto step, auto&&... traversals) {
  Index total = 0;
  while (n > 0) {
    Index count = n;
    ((count = std::min(count, traversals.available())), ...);
    const Index result = take_step(step, count, traversals.open(count)...);
    const auto close = [&](auto& traversal) {
      if constexpr (requires { traversal.close(count, result); }) {
        traversal.close(count, result);
      } else {
        traversal.close(count);
      }
    };
    (close(traversals), ...);
    total += result;
    n -= count;
  }
  return total;
}

}  // namespace lanewise::detail
