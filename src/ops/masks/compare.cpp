#include "lanewise/compare.hpp"

#include "base/check.hpp"
#include "base/scalar.hpp"
#include "walk/walk.hpp"

namespace lanewise {

using namespace detail;

void compare(const View& a, Compare op, const Operand& b, const MutableMask& out,
             const Options& options) {
  const Check check("compare", options.execution);
  const Arg left("a", a);
  const Arg result("out", out);
  check.known("op", op, Compare::not_equal);
  check.numeric(left);
  check.writable(result);
  bool in_place = check.feeds(left, result);
  Index bytes = bytes_of(left.array) + bytes_of(result.array);
  const View* const array = Access::view(b);
  if (array != nullptr) {
    const Arg right("b", *array);
    check.same_type(right, left);
    in_place |= check.feeds(right, result);
    bytes += bytes_of(right.array);
  }

  const KernelTable& table = kernels();
  const FoldedArray x = elementwise(left.array, result.array);
  const FoldedArray to = elementwise(result.array, result.array);

  if (array == nullptr) {
    const Interval interval = interval_of(op, Access::scalar(b), a.type());
    const auto step = [&](Index n, Source run, MaskSink sink) {
      table.within[a.dtype()](run, interval, n, sink);
    };
    return walk_all(options.execution, {bytes, in_place}, step, WriteMask{to}, Read(x));
  }

  const FoldedArray y = elementwise(Access::geometry(*array), result.array);
  const bool swapped = op == Compare::greater || op == Compare::greater_equal;
  const auto& relation = op == Compare::less || op == Compare::greater      ? table.less
                         : op == Compare::equal || op == Compare::not_equal ? table.equal
                                                                            : table.less_equal;
  const auto step = [&](Index n, Source first, Source second, MaskSink sink) {
    relation[a.dtype()](first, second, op == Compare::not_equal, n, sink);
  };
  walk_all(options.execution, {bytes, in_place}, step, WriteMask{to}, Read(swapped ? y : x),
           Read(swapped ? x : y));
}

}  // namespace lanewise
