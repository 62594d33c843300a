#include "lanewise/where.hpp"

#include "base/check.hpp"
#include "walk/repeat.hpp"
#include "walk/stretches.hpp"
#include "walk/walk.hpp"

namespace lanewise {

using namespace detail;

namespace {

/// Checks the operands of one selection, adds up their traffic, and runs it.
class Selection {
 public:
  [[gnu::always_inline]] Selection(const Check& check, const Arg& mask, const Arg& out)
      : check_(check), mask_(mask), out_(out), bytes_(bytes_of(mask.array) + bytes_of(out.array)) {
    check.writable(out);
    in_place_ = check.feeds(mask, out);
  }

  [[gnu::always_inline]] FoldedArray array(const Arg& side) {
    check_.same_type(side, out_);
    in_place_ |= check_.feeds(side, out_);
    bytes_ += bytes_of(side.array);
    return elementwise(side.array, out_.array);
  }

  [[gnu::always_inline]] FoldedArray operand(Name name, const Operand& side) {
    const View* const view = Access::view(side);
    return view != nullptr ? array({name, *view})
                           : repeat_scalar(check_, name, Access::scalar(side), out_);
  }

  [[gnu::always_inline]] void run(const FoldedArray& a, const FoldedArray& b,
                                  const Execution& execution) const {
    const FoldedArray mask = elementwise(mask_.array, out_.array);
    const FoldedArray to = elementwise(out_.array, out_.array);
    if (mask.stride() == 0) return run_on_stretches(mask, a, b, to, execution);
    select(mask, a, b, to, execution);
  }

 private:
  [[gnu::noinline]] void run_on_stretches(FoldedArray mask, FoldedArray a, FoldedArray b,
                                          FoldedArray to, const Execution& execution) const {
    const auto unless_repeated = [](FoldedArray& side) {
      return side.runs.rank == 1 && side.stride() == 0 ? nullptr : &side;
    };
    FoldedArray* const array_a = unless_repeated(a);
    FoldedArray* const array_b = unless_repeated(b);
    const Index length = group_stretches(mask, {&to, array_a, array_b});
    std::array<StretchTile, 2> tiles;
    if (array_a == nullptr) group_repeated(a, length, tiles[0]);
    if (array_b == nullptr) group_repeated(b, length, tiles[1]);
    select(mask, a, b, to, execution);
  }

  [[gnu::always_inline]] void select(const FoldedArray& mask, const FoldedArray& a,
                                     const FoldedArray& b, const FoldedArray& to,
                                     const Execution& execution) const {
    const auto step = [&, kernel = kernels().where[to.size]](Index n, MaskSource selects, Source x,
                                                             Source y, Sink sink) {
      kernel(selects, x, y, n, sink, to.size);
    };
    walk_all(execution, {bytes_, in_place_}, step, Write{to}, ReadMask{mask}, Read(a), Read(b));
  }

  const Check& check_;
  const Arg& mask_;
  const Arg& out_;
  Index bytes_;
  bool in_place_;
};

}  // namespace

void where(const Mask& mask, const Operand& a, const Operand& b, const MutableView& out,
           const Options& options) {
  const Check check("where", options.execution);
  const Arg selects("mask", mask);
  const Arg result("out", out);
  Selection selection(check, selects, result);
  const FoldedArray where_set = selection.operand("a", a);
  selection.run(where_set, selection.operand("b", b), options.execution);
}

void masked_fill(const View& x, const Mask& mask, const Operand& value, const MutableView& out,
                 const Options& options) {
  const Check check("masked_fill", options.execution);
  const Arg selects("mask", mask);
  const Arg result("out", out);
  Selection selection(check, selects, result);
  const FoldedArray kept = selection.array({"x", x});
  selection.run(repeat_fill(check, "value", value, result), kept, options.execution);
}

}  // namespace lanewise
