#include "reference/select.hpp"
#include "reference/masks.hpp"
#include "slots/checks.hpp"
#include "slots/checks/shortage.hpp"
#include "slots/operands.hpp"

namespace lanewise::slots {
namespace {

/// At times one that allows stream stores.
Sink draw_streamable_sink(Trial& trial, Index n) {
  if (!trial.sometimes("streamed")) return draw_sink(trial, "out", n);
  const Index size = trial.type().size();
  return {trial.memory().allocate("out", n * size, cache_line), size, true};
}

/// The flags with only the first `count` set ones left.
Array first_set(Array flags, Index count) {
  for (Index i = 0; i < flags.size(); ++i) flags.set_flag(i, flags.is_set(i) && count-- > 0);
  return flags;
}

}  // namespace

void check::expand(Trial& trial, active::expand kernel) {
  const Index n = trial.length();
  const Index size = trial.type().size();
  const MaskInput mask = draw_mask(trial, "mask", n);
  const Index selected = reference::count(mask.values);
  const Index stock =
      trial.sometimes("short")
          ? draw_shortage(trial, selected)
          : selected + trial.choose("spare", 0, trial.random().pick({0, 0, 1, 7, 63, 200}));
  const Index used = std::min(selected, stock);
  const Input values = draw_source(trial, "values", draw_values(trial, stock));
  const Input others = draw_source(trial, "others", draw_values(trial, n));
  const bool in_place = others.is_writable() && trial.sometimes("in-place");
  const Sink out = in_place ? others.sink() : draw_streamable_sink(trial, n);
  expect(trial, out,
         reference::masked_copy(values.values, first_set(mask.values, used), others.values));
  trial.run_counting(n, used, [&] {
    return kernel(values.source, stock, mask.source, others.source, n, out, size);
  });
}

void check::where(Trial& trial, active::where kernel) {
  const Index n = trial.length();
  const Index size = trial.type().size();
  const MaskInput mask = draw_mask(trial, "mask", n);
  const Input a = draw_source(trial, "a", draw_values(trial, n));
  const Input b = draw_source(trial, "b", draw_values(trial, n));
  Sink out = draw_streamable_sink(trial, n);
  const std::string_view over = trial.choose("over", {"nothing", "nothing", "a", "b", "b", "mask"});
  if (over == "a" && a.is_writable()) out = a.sink();
  if (over == "b" && b.is_writable()) out = b.sink();
  if (over == "mask" && size == 1 && mask.is_writable_as(false)) out = {mask.sink().data, 1};
  expect(trial, out, reference::where(mask.values, a.values, b.values));
  trial.run(n, [&] { kernel(mask.source, a.source, b.source, n, out, size); });
}

}  // namespace lanewise::slots
