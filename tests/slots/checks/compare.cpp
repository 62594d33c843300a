#include "reference/masks.hpp"
#include "slots/checks.hpp"
#include "slots/checks/intervals.hpp"

namespace lanewise::slots {
namespace {

/// A mask of its own, or at times the bytes of `input`.
MaskSink draw_sink_over(Trial& trial, const Input& input) {
  const MaskSink out = draw_mask_sink(trial, input.values.size());
  const bool fits = !out.packed && input.source.stride == 1;
  return fits && trial.sometimes("in-place") ? MaskSink{input.sink().data, false} : out;
}

void check_compare(Trial& trial, CompareArrays* const& kernel, Compare op) {
  const Index n = trial.length();
  const Input a = draw_source(trial, "a", draw_values(trial, n));
  const Input b = draw_source(trial, "b", draw_values(trial, n));
  const bool inverted = trial.sometimes("inverted");
  const MaskSink out = draw_sink_over(trial, trial.random().chance(0.5) ? a : b);
  const Array holds = reference::compare(a.values, op, b.values);
  expect(trial, out, inverted ? reference::invert(holds) : holds);
  trial.run(n, [&] { kernel(a.source, b.source, inverted, n, out); });
}

}  // namespace

void check::less(Trial& trial, active::less kernel) { check_compare(trial, kernel, Compare::less); }

void check::less_equal(Trial& trial, active::less_equal kernel) {
  check_compare(trial, kernel, Compare::less_equal);
}

void check::equal(Trial& trial, active::equal kernel) {
  check_compare(trial, kernel, Compare::equal);
}

void check::within(Trial& trial, active::within kernel) {
  const Index n = trial.length();
  const Input x = draw_source(trial, "x", draw_values(trial, n));
  const Interval interval = draw_interval(trial, x.values);
  const MaskSink out = draw_sink_over(trial, x);
  expect(trial, out, in_interval(x.values, interval));
  trial.run(n, [&] { kernel(x.source, interval, n, out); });
}

void check::count_within(Trial& trial, active::count_within kernel) {
  const Index n = trial.length();
  const Input x = draw_source(trial, "x", draw_values(trial, n));
  const Interval interval = draw_interval(trial, x.values);
  trial.run_counting(n, reference::count(in_interval(x.values, interval)),
                     [&] { return kernel(x.source, interval, n); });
}

}  // namespace lanewise::slots
