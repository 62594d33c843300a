#include "lanewise/mask_ops.hpp"

#include "walk/checked_values.hpp"
#include "walk/walk.hpp"

namespace lanewise {

using namespace detail;

namespace {

void convert(const Check& check, const Arg& mask, const Arg& out, const Execution& execution) {
  check.writable(out);
  check.feeds(mask, out);
  check_entries(check, mask, execution);
  const auto step = [](Index n, MaskSource run, MaskSink sink) {
    kernels().convert_mask(run, n, sink);
  };
  walk(execution, out.array, step, MaskInput(mask.array), MaskOutput(out.array));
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
  check.feeds(left, result);
  check.feeds(right, result);
  check_entries(check, left, options.execution);
  check_entries(check, right, options.execution);

  const KernelTable& table = kernels();
  auto* const kernel = op == Combine::bit_and  ? table.mask_and
                       : op == Combine::bit_or ? table.mask_or
                                               : table.mask_xor;
  const auto step = [kernel](Index n, MaskSource first, MaskSource second, MaskSink sink) {
    kernel(first, second, n, sink);
  };
  walk(options.execution, result.array, step, MaskInput(left.array), MaskInput(right.array),
       MaskOutput(result.array));
}

void pack(const Mask& mask, const MutableBits& out, const Options& options) {
  convert(Check("pack", options.execution), {"mask", mask}, {"out", out}, options.execution);
}

void unpack(const Mask& mask, const MutableView& out, const Options& options) {
  const Check check("unpack", options.execution);
  const Arg result("out", out);
  check.either_type(result, DType::boolean, DType::u8);
  convert(check, {"mask", mask}, result, options.execution);
}

std::int64_t count(const Mask& mask, const Options& options) {
  const Check check("count", options.execution);
  check_entries(check, {"mask", mask}, options.execution);
  return count_set(Access::geometry(mask), options.execution);
}

}  // namespace lanewise
