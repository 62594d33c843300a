#pragma once

// The walk for compress and expand. One of their operands is compacted: it holds only the elements
// that a mask or a comparison selects, so its place depends on every step before.
//
// Another thread may change the selection between the pass that counts it and the pass that moves
// it. So each thread has a share of the compacted operand, and no step may use more.

#include "walk/prefix_sums.hpp"
#include "walk/walk.hpp"

namespace lanewise::detail {

/// A run of a compacted array, of which a kernel may read or write `length` elements.
template <class Run>
struct CompactedRun : Run {
  Index length;
};

/// Moves a reader or a writer by what each step used, within its share of the array.
template <class Inner>
class CompactedTraversal {
 public:
  CompactedTraversal(const FoldedArray& array, Index at, Index share, auto how)
      : inner_(array, at, how, Pace::uneven), left_(share) {}

  /// There is no limit if the rest of the share fits in one run.
  Index available() const { return inner_.available() < left_ ? inner_.available() : unlimited; }

  auto open(Index n) {
    constexpr Index slack = 64;  // lets a kernel use whole vectors to the end of the step
    const Index length = std::min({left_, inner_.available(), n + slack});
    return CompactedRun<decltype(inner_.open(length))>{inner_.open(length), length};
  }

  void close(Index /*n*/, Index used) {
    inner_.close(used);
    left_ -= used;
  }

 private:
  Inner inner_;
  Index left_;
};

template <Plan::Role Role>
struct CompactedOperand : ArrayOperand<Role> {
  /// `fits_any_selection` says that the array needs no check of its length, whatever is selected.
  CompactedOperand(const Geometry& array, bool fits)
      : ArrayOperand<Role>(array), fits_any_selection(fits) {}

  bool is_one_run(Index /*n*/) const { return this->array_->contiguous; }

  Index length(const Plan& plan) const { return plan[this->operand_index_].runs.size(); }

  bool fits_any_selection;
};

struct CompactedInput : CompactedOperand<Plan::Role::compacted_input> {
  using CompactedOperand::CompactedOperand;

  CompactedRun<Source> as_run(Index row = 1) const {
    return {{element(0), row * element_bytes()}, array_->size / row};
  }

  CompactedTraversal<Reader> traversal(const Plan& plan, Index at, Index share) const {
    return {plan[operand_index_], at, share, plan.traffic};
  }
};

struct CompactedOutput : CompactedOperand<Plan::Role::compacted_output> {
  using CompactedOperand::CompactedOperand;

  /// As if half were selected.
  Index bytes() const { return CompactedOperand::bytes() / 2; }
  CompactedRun<OutputRun> as_run(Index row = 1) const {
    return {{{element(0), row * element_bytes()}, row * element_bytes()}, array_->size / row};
  }

  CompactedTraversal<Writer> traversal(const Plan& plan, Index at, Index share) const {
    return {plan[operand_index_], at, share, plan.streaming(operand_index_, Streaming::by_tile)};
  }
};

/// Drops the bits that a step keeps beyond its share of the array.
class CompactedBitsTraversal : public BitAppender {
 public:
  CompactedBitsTraversal(const FoldedArray& array, Index at, Index share, Streaming streaming)
      : BitAppender(array, at, streaming), left_(share) {}

  void close(Index n, Index kept) {
    kept = std::min(kept, left_);
    BitAppender::close(n, kept);
    left_ -= kept;
  }

 private:
  Index left_;
};

/// A step gets a `BitSink`. The kernel writes past its last bit, so it never gets the array itself.
struct CompactedBits : CompactedOperand<Plan::Role::compacted_output> {
  using CompactedOperand::CompactedOperand;

  CompactedBitsTraversal traversal(const Plan& plan, Index at, Index share) const {
    return {plan[operand_index_], at, share, plan.streaming(operand_index_, Streaming::by_tile)};
  }
};

[[gnu::noinline]] Index walk_compacted_by_plan(const Execution& execution, const Geometry& domain,
                                               auto count, auto check_total, auto step,
                                               auto compacted, auto selector, auto... others) {
  if constexpr (requires {
                  compacted.as_run();
                  row_of_one_step(domain, selector, compacted);
                }) {
    if (const Index n = domain.size, row = row_of_one_step(domain, selector, compacted, others...);
        row != 0) {
      if (!compacted.fits_any_selection) check_total(row * count(n / row, selector.as_run(n, 0)));
      return row * step(n / row, compacted.as_run(row), selector.as_run(n, 0),
                        others.as_run(n, 0, row)...);
    }
  }
  Plan plan(domain, Plan::Order::row_major);
  Plan::ScalarRows scalar_rows;
  compacted.add_to(plan);
  selector.add_to(plan);
  (others.add_to(plan), ...);
  plan.finish(scalar_rows);

  const auto count_range = [&](Index begin, Index end) {
    // The counting kernels read several places side by side, which short steps would undo.
    auto reader = selector.traversal(plan, begin);
    reader.stop_prefetching();
    return traverse(end - begin, count, reader);
  };
  const auto write = [&, length = compacted.length(plan)](Index begin, Index end, Index first,
                                                          Index share) {
    first = std::min(first, length);
    share = std::min(share, length - first);
    return traverse(end - begin, step, compacted.traversal(plan, first, share),
                    selector.traversal(plan, begin), others.traversal(plan, begin)...);
  };
  const auto check = [&](Index total) { check_total(total * plan.row_length); };

  // If only threads need a counting pass, they pay from twice the size.
  const Index bytes = plan.traffic.bytes;
  const Chunks chunks(execution, plan.n, compacted.fits_any_selection ? bytes / 2 : bytes,
                      plan.seams());
  if (compacted.fits_any_selection && chunks.count() == 1)
    return plan.row_length * write(0, plan.n, 0, plan.n);
  if (compacted.fits_any_selection && plan.traffic.is_beyond_cache()) {
    return plan.row_length * chained_scan(chunks, plan.n, bytes, count_range, write);
  }
  return plan.row_length * count_then_write(chunks, count_range, check, write);
}

/// As `walk`, but in row-major order. The step gets a run of `compacted`, of `selector` and of the
/// `others`, and returns how many elements it selected. `count(n, a run of selector)` returns the
/// same, and writes nothing. The walk returns the total.
///
/// Unless `compacted` is known to be long enough, `check_total` gets that total before any write.
[[gnu::always_inline]] inline Index walk_compacted(const Execution& execution,
                                                   const Geometry& domain, auto count,
                                                   auto check_total, auto step,
                                                   const auto& compacted, const auto& selector,
                                                   const auto&... others) {
  if constexpr (requires { compacted.as_run(); }) {
    if (is_one_step(domain, compacted, selector, others...)) {
      const Index n = domain.size;
      if (!compacted.fits_any_selection) check_total(n > 0 ? count(n, selector.as_run(n, 0)) : 0);
      return n > 0 ? step(n, compacted.as_run(), selector.as_run(n, 0), others.as_run(n, 0)...) : 0;
    }
  }
  return walk_compacted_by_plan(execution, domain, count, check_total, step, compacted, selector,
                                others...);
}

/// The `count` of a selector that is a mask.
inline constexpr auto count_run = [](Index n, MaskSource mask) { return kernels().count(mask, n); };

}  // namespace lanewise::detail
