#pragma once

// The walk for compress and expand. One of their operands is packed: it holds only the elements
// that a mask or a comparison selects, so its place depends on every step before.

#include "walk/prefix_sums.hpp"
#include "walk/walk.hpp"

namespace lanewise::detail {

/// A run of a packed array, of which a kernel may read or write `length` elements.
template <class Run>
struct PackedRun : Run {
  Index length;
};

/// Moves a reader or a writer by what each step used, within its share of the array.
template <class Inner>
class PackedTraversal {
 public:
  PackedTraversal(const FoldedArray& array, Index at, Index share, auto how)
      : inner_(array, at, how, Pace::uneven), left_(std::min(share, array.runs.size() - at)) {}

  /// A step may be of any length if all that is left can be served at once.
  Index available() const { return inner_.available() < left_ ? inner_.available() : unlimited; }

  auto open(Index n) {
    const Index length = std::min({left_, inner_.available(), n + repeat_count});
    return PackedRun<decltype(inner_.open(length))>{inner_.open(length), length};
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
struct PackedOperand : ArrayOperand<Role> {
  /// `is_long_enough` says that the array needs no check of its length, whatever is selected.
  PackedOperand(const Geometry& array, bool long_enough)
      : ArrayOperand<Role>(array), is_long_enough(long_enough) {}

  bool is_one_run(Index /*n*/) const { return this->array_->contiguous; }

  bool is_long_enough;
};

struct PackedInput : PackedOperand<Plan::Role::packed_input> {
  using PackedOperand::PackedOperand;

  PackedRun<Source> run() const { return {{element(0), size()}, array_->size}; }

  PackedTraversal<Reader> traversal(const Plan& plan, Index at, Index share) const {
    return {plan[place_], at, share, plan.traffic};
  }
};

struct PackedOutput : PackedOperand<Plan::Role::packed_output> {
  using PackedOperand::PackedOperand;

  Index bytes() const { return PackedOperand::bytes() / 2; }
  PackedRun<OutputRun> run() const { return {{{element(0), size()}, size()}, array_->size}; }

  PackedTraversal<Writer> traversal(const Plan& plan, Index at, Index share) const {
    return {plan[place_], at, share, plan.streaming(place_, Streaming::by_tile)};
  }
};

/// A step gets a `BitSink`. The kernel writes past its last bit, so it never gets the array itself.
struct PackedBits : PackedOperand<Plan::Role::packed_output> {
  using PackedOperand::PackedOperand;

  BitAppender traversal(const Plan& plan, Index at, Index /*share*/) const {
    return {plan[place_], at, plan.streaming(place_, Streaming::by_tile)};
  }
};

[[gnu::noinline]] Index walk_packed_by_plan(const Execution& execution, const Geometry& domain,
                                            auto count, auto check_total, auto step, auto packed,
                                            auto selector, auto... others) {
  Plan plan(domain, Plan::Order::row_major);
  Plan::ScalarRows scalar_rows;
  packed.join(plan);
  selector.join(plan);
  (others.join(plan), ...);
  plan.settle(scalar_rows);

  const auto count_range = [&](Index begin, Index end) {
    // The counting kernels open several streams by themselves, which short steps would undo.
    auto reader = selector.traversal(plan, begin);
    reader.stop_prefetching();
    return traverse(end - begin, count, reader);
  };
  const auto write = [&](Index begin, Index end, Index first, Index share) {
    return traverse(end - begin, step, packed.traversal(plan, first, share),
                    selector.traversal(plan, begin), others.traversal(plan, begin)...);
  };
  const auto check = [&](Index total) { check_total(total * plan.row_length); };

  // Where one thread would need no count, threads start to pay later.
  const Index bytes = plan.traffic.bytes;
  const Chunks chunks(execution, plan.n, packed.is_long_enough ? bytes / 2 : bytes, plan.seams());
  if (packed.is_long_enough && chunks.count() == 1)
    return plan.row_length * write(0, plan.n, 0, plan.n);
  if (packed.is_long_enough && plan.traffic.is_beyond_cache()) {
    return plan.row_length * chained_scan(chunks, plan.n, bytes, count_range, write);
  }
  return plan.row_length * count_then_write(chunks, count_range, check, write);
}

/// As `walk`, but in row-major order. The step gets a run of `packed`, of `selector` and of the
/// `others`, and returns how many elements it selected. So does `count(n, a run of selector)`,
/// which writes nothing. Returns their total.
///
/// Unless `packed` is known to be long enough, `check_total` gets that total before any write.
[[gnu::always_inline]] inline Index walk_packed(const Execution& execution, const Geometry& domain,
                                                auto count, auto check_total, auto step,
                                                const auto& packed, const auto& selector,
                                                const auto&... others) {
  if constexpr (requires { packed.run(); }) {
    if (is_one_step(domain, packed, selector, others...)) {
      const Index n = domain.size;
      if (!packed.is_long_enough) check_total(n > 0 ? count(n, selector.run(n, 0)) : 0);
      return n > 0 ? step(n, packed.run(), selector.run(n, 0), others.run(n, 0)...) : 0;
    }
  }
  return walk_packed_by_plan(execution, domain, count, check_total, step, packed, selector,
                             others...);
}

/// The `count` of a selector that is a mask.
inline constexpr auto count_run = [](Index n, MaskSource mask) { return kernels().count(mask, n); };

}  // namespace lanewise::detail
