#include "lanewise/take.hpp"
#include "walk/checked_values.hpp"
#include "walk/compacted.hpp"

namespace lanewise {

using namespace detail;

namespace {

/// The kernel reads past its last bit, so a step gets a copy of as many as it could use.
class PaddedBits {
 public:
  PaddedBits(const FoldedArray& array, Index position) : array_(array), position_(position) {}

  static Index available() { return 8 * piece_bytes; }

  const std::byte* open(Index n) {
    const Index count = clamped(array_.runs.size() - position_, 0, n);
    std::fill(&tile_[count / 8], &tile_[n / 8] + padding, std::byte{0});
    FoldedArray copy(tile_.data(), 1, count, 1);
    copy.packed = true;
    const auto step = [](Index length, MaskSource from, MaskSink to) {
      kernels().convert_mask(from, length, to);
    };
    if (count == 0) return tile_.data();
    traverse(count, step, MaskReader(array_, position_), MaskWriter(copy, 0, Streaming::none));
    return tile_.data();
  }

  void close(Index /*n*/, Index used) { position_ += used; }

 private:
  static constexpr Index piece_bytes = 2048;
  static constexpr Index padding = 24;

  const FoldedArray& array_;
  Index position_;
  std::array<std::byte, piece_bytes + padding> tile_;
};

struct CompactedBitsInput : CompactedOperand<Plan::Role::compacted_input> {
  using CompactedOperand::CompactedOperand;

  PaddedBits traversal(const Plan& plan, Index at, Index /*share*/) const {
    return {plan[operand_index_], at};
  }
};

}  // namespace

void expand(const Bits& values, const Mask& mask, const MutableBits& out,
            const ExpandBitsOptions& options) {
  const Check check("expand", options.execution);
  const Arg compacted("values", values);
  const Arg selects("mask", mask);
  const Arg result("out", out);
  check_entries(check, selects, options.execution);
  check.rank_1(compacted);
  check.writable(result);
  check.broadcasts(selects, result);
  check.apart(result, compacted);
  check.apart(result, selects);

  const auto check_total = [&](Index total) {
    if (total == values.size()) return;
    check.fail_shape(compacted, {"exactly the ", total, " that the mask selects"});
  };
  const auto step = [&](Index n, const std::byte* bits, MaskSource selection, MaskSink to) {
    return kernels().expand_bitmap(bits, selection, options.fill, n, to);
  };
  walk_compacted(options.execution, result.array, count_run, check_total, step,
                 CompactedBitsInput(compacted.array, false), MaskInput(selects.array),
                 MaskOutput(result.array));
}

void where(const Mask& mask, const Bits& a, const Bits& b, const MutableBits& out,
           const Options& options) {
  const Check check("where", options.execution);
  const Arg selects("mask", mask);
  const Arg where_set("a", a);
  const Arg elsewhere("b", b);
  const Arg result("out", out);
  check_entries(check, selects, options.execution);
  check.writable(result);
  check.feeds(selects, result);
  check.feeds(where_set, result);
  check.feeds(elsewhere, result);

  const auto step = [](Index n, MaskSource selection, MaskSource x, MaskSource y, MaskSink to) {
    kernels().where_bitmap(selection, x, y, n, to);
  };
  walk(options.execution, result.array, step, MaskInput(selects.array), MaskInput(where_set.array),
       MaskInput(elsewhere.array), MaskOutput(result.array));
}

}  // namespace lanewise
