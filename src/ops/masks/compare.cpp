#include "lanewise/compare.hpp"

#include "lanewise/mask_ops.hpp"
#include "walk/walk.hpp"

namespace lanewise {

using namespace detail;

namespace {

/// Any non-zero bool is 1, as it is in a mask.
[[gnu::noinline]] void compare_bools(const Mask& a, Compare op, const Mask& b,
                                     const MutableMask& out, const Options& options) {
  using enum Compare;
  if (op == equal || op == not_equal)
    return combine(op == equal ? ~a : a, Combine::bit_xor, b, out, options);
  const Combine both_or_either = op == less || op == greater ? Combine::bit_and : Combine::bit_or;
  if (op == less || op == less_equal) return combine(~a, both_or_either, b, out, options);
  combine(a, both_or_either, ~b, out, options);
}

}  // namespace

void compare(const View& a, Compare op, const Operand& b, const MutableMask& out,
             const Options& options) {
  const Check check("compare", options.execution);
  const Arg left("a", a);
  const Arg result("out", out);
  check.known("op", op, Compare::not_equal);
  check.ordered(left);
  check.writable(result);
  check.feeds(left, result);

  if (Access::view(b) == nullptr) {
    const auto step = [kernel = kernels().within[a.dtype()],
                       interval = interval_of(op, Access::scalar(b), a.type())](
                          Index n, Source x, MaskSink sink) { kernel(x, interval, n, sink); };
    walk(options.execution, result.array, step, Input(left.array), MaskOutput(result.array));
    return;
  }

  const Arg right("b", *Access::view(b));
  check.same_type(right, left);
  check.feeds(right, result);
  if (a.dtype() == DType::boolean) return compare_bools(a, op, *Access::view(b), out, options);
  const KernelTable& table = kernels();
  const auto& relation = op == Compare::less || op == Compare::greater      ? table.less
                         : op == Compare::equal || op == Compare::not_equal ? table.equal
                                                                            : table.less_equal;
  const auto step = [kernel = relation[a.dtype()], op](Index n, Source x, Source y, MaskSink sink) {
    kernel(x, y, op == Compare::not_equal, n, sink);
  };
  const bool swapped = op == Compare::greater || op == Compare::greater_equal;
  walk(options.execution, result.array, step, Input(swapped ? right.array : left.array),
       Input(swapped ? left.array : right.array), MaskOutput(result.array));
}

}  // namespace lanewise
