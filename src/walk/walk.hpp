#pragma once

// The walk feeds a kernel. An operator gives it a `domain`, the array whose elements are visited; a
// `step`, which calls the kernel; and the operands. The walk merges their axes, shares the elements
// out among threads, and calls the step with a run of consecutive elements of each operand.

#include <atomic>

#include "walk/operands.hpp"

namespace lanewise::detail {

/// Whether a call is a single step: each operand is one run, and the call is too small for threads,
/// prefetching or stream stores. This is the short cut of every operator. A `Plan` would cost such
/// a call more than its kernel does.
[[gnu::always_inline]] inline bool is_one_step(const Geometry& domain, const auto&... operands) {
  const Thresholds& limits = thresholds();
  const Index bytes = (operands.bytes() + ...);
  return (operands.is_one_run(domain.size) && ...) && domain.contiguous &&
         bytes < 2 * limits.bytes_per_thread && bytes < limits.memory_path_bytes;
}

/// The same test under a mask with an entry for each short row, such as a pixel.
/// Returns the length of those rows if the call is a single step, and otherwise 0.
Index row_of_one_step(const Geometry& domain, const RowMask& mask, const auto&... operands) {
  if (!is_lane_size(domain.type.size()) || !is_one_step(domain, operands...)) return 0;
  const Index row = mask.row_length(domain.shape);
  // A scalar is repeated only `repeat_count` times, so no row may be longer.
  return row <= repeat_count && domain.size > 0 ? row : 0;
}

[[gnu::noinline]] Index walk_range(const Plan& plan, Index first, Index n, auto step,
                                   const auto&... operands) {
  return traverse(n, step, operands.traversal(plan, first)...);
}

[[gnu::noinline]] Index walk_by_plan(const Execution& execution, const Geometry& domain, auto step,
                                     auto... operands) {
  if constexpr (requires { row_of_one_step(domain, operands...); }) {
    if (const Index n = domain.size, row = row_of_one_step(domain, operands...); row != 0)
      return take_step(step, n / row, operands.as_run(n, 0, row)...);
  }
  Plan whole(domain, Plan::Order::memory);
  Plan::ScalarRows scalar_rows;
  (operands.add_to(whole), ...);
  whole.finish(scalar_rows);

  const Index panels = whole.panels();
  const Chunks chunks(execution, panels > 0 ? panels : whole.n, whole.traffic.bytes, whole.seams());
  std::atomic<Index> total = 0;
  chunks.run([&](Index begin, Index end) {
    Index sum = panels == 0 ? walk_range(whole, begin, end - begin, step, operands...) : 0;
    for (Index k = begin; panels > 0 && k < end; ++k) {
      const Plan panel(whole, k);
      sum += walk_range(panel, 0, panel.n, step, operands...);
    }
    if (sum != 0) total.fetch_add(sum, std::memory_order_relaxed);
  });
  return total.load(std::memory_order_relaxed);
}

/// Calls `step(count, a run of each operand...)` for all the elements of `domain`, in any order and
/// on any threads. Returns the sum of what the steps return, if they return a count.
[[gnu::always_inline]] inline Index walk(const Execution& execution, const Geometry& domain,
                                         auto step, const auto&... operands) {
  if (!is_one_step(domain, operands...)) return walk_by_plan(execution, domain, step, operands...);
  const Index n = domain.size;
  return n > 0 ? take_step(step, n, operands.as_run(n, 0)...) : 0;
}

/// The same for `n` elements from `first` on, on this thread, in the order of the domain's memory.
/// A step calls this if it has more operands than one walk can hold.
void walk_part(const Geometry& domain, Index first, Index n, Traffic traffic, auto step,
               auto... operands) {
  if (domain.contiguous && (operands.is_one_run(domain.size) && ...) && !traffic.streams()) {
    return step(n, operands.as_run(domain.size, first)...);
  }
  Plan plan(domain, Plan::Order::memory);
  (operands.add_to(plan), ...);
  plan.traffic = traffic;
  walk_range(plan, first, n, step, operands...);
}

}  // namespace lanewise::detail
