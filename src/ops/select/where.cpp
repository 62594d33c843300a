#include "lanewise/where.hpp"

#include "walk/checked_values.hpp"
#include "walk/walk.hpp"

namespace lanewise {

using namespace detail;

namespace {

[[gnu::always_inline]] inline void select(const Arg& mask, const Input& a, const Input& b,
                                          const Arg& out, const Execution& execution) {
  const auto step = [](Index n, MaskSource selects, Source x, Source y, OutputRun to) {
    kernels().where[to.size](selects, x, y, n, to, to.size);
  };
  walk(execution, out.array, step, RowMask(mask.array), a, b,
       Output(out.array, Streaming::by_kernel));
}

}  // namespace

void where(const Mask& mask, const Operand& a, const Operand& b, const MutableView& out,
           const Options& options) {
  const Check check("where", options.execution);
  const Arg selects("mask", mask);
  const Arg result("out", out);
  check_entries(check, selects, options.execution);
  check.writable(result);
  check.feeds(selects, result);
  const Input where_set = input_for(check, "a", a, result);
  select(selects, where_set, input_for(check, "b", b, result), result, options.execution);
}

void masked_fill(const View& x, const Mask& mask, const Operand& value, const MutableView& out,
                 const Options& options) {
  const Check check("masked_fill", options.execution);
  const Arg input("x", x);
  const Arg selects("mask", mask);
  const Arg result("out", out);
  check_entries(check, selects, options.execution);
  check.same_type(input, result);
  check.writable(result);
  check.feeds(input, result);
  check.feeds(selects, result);
  select(selects, fill_for(check, "value", value, result), Input(input.array), result,
         options.execution);
}

}  // namespace lanewise
