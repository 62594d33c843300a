#include "lanewise/mask_ops.hpp"

#include "base/check.hpp"
#include "walk/tally.hpp"
#include "walk/walk.hpp"

namespace lanewise {

using namespace detail;

namespace {

void convert(const Check& check, const Arg& mask, const Arg& out, const Execution& execution) {
  check.writable(out);
  const bool in_place = check.feeds(mask, out);

  const auto step = [kernel = kernels().convert_mask](Index n, MaskSource run, MaskSink sink) {
    kernel(run, n, sink);
  };
  const FoldedArray from = elementwise(mask.array, out.array);
  const FoldedArray to = elementwise(out.array, out.array);
  const Index bytes = bytes_of(mask.array) + bytes_of(out.array);
  walk_all(execution, {bytes, in_place}, step, WriteMask{to}, ReadMask{from});
}

}  // namespace

void combine(const Mask& a, Combine op, const Mask& b, const MutableMask& out,
             const Options& options) {
  const Check check("combine", options.execution);
  const Arg left("a", a);
  const Arg right("b", b);
  const Arg result("out", out);
  check.known("op", op, Combine::bit_xor);
  check.writable(result);
  bool in_place = check.feeds(left, result);
  in_place |= check.feeds(right, result);

  const KernelTable& table = kernels();
  auto* const kernel = op == Combine::bit_and  ? table.mask_and
                       : op == Combine::bit_or ? table.mask_or
                                               : table.mask_xor;
  const auto step = [&](Index n, MaskSource first, MaskSource second, MaskSink sink) {
    kernel(first, second, n, sink);
  };
  const FoldedArray x = elementwise(left.array, result.array);
  const FoldedArray y = elementwise(right.array, result.array);
  const FoldedArray to = elementwise(result.array, result.array);
  const Index bytes = bytes_of(left.array) + bytes_of(right.array) + bytes_of(result.array);
  walk_all(options.execution, {bytes, in_place}, step, WriteMask{to}, ReadMask{x}, ReadMask{y});
}

void pack(const Mask& mask, const MutableBits& out, const Options& options) {
  convert(Check("pack", options.execution), {"mask", mask}, {"out", out}, options.execution);
}

void unpack(const Mask& mask, const MutableView& out, const Options& options) {
  const Check check("unpack", options.execution);
  const Arg result("out", out);
  if (out.dtype() != DType::boolean && out.dtype() != DType::u8) {
    check.fail_dtype(result, {"bool or u8"});
  }
  convert(check, {"mask", mask}, result, options.execution);
}

std::int64_t count(const Mask& mask, const Options& options) {
  const Check check("count", options.execution);
  return count_set(Access::geometry(mask), options.execution);
}

}  // namespace lanewise
