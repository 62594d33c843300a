#include "reference/masks.hpp"
#include "slots/checks.hpp"
#include "slots/operands.hpp"

namespace lanewise::slots {
namespace {

/// A mask of its own, or at times `input` itself.
MaskSink draw_sink_over(Trial& trial, const MaskInput& input) {
  const MaskSink out = draw_mask_sink(trial, input.values.size());
  return input.is_writable_as(out.packed) && trial.sometimes("in-place") ? input.sink() : out;
}

void check_combine(Trial& trial, CombineMasks* const& kernel, Combine op) {
  const Index n = trial.length();
  const MaskInput a = draw_mask(trial, "a", n);
  const MaskInput b = draw_mask(trial, "b", n);
  const MaskSink out = draw_sink_over(trial, trial.random().chance(0.5) ? a : b);
  expect(trial, out, reference::combine(a.values, op, b.values));
  trial.run(n, [&] { kernel(a.source, b.source, n, out); });
}

BitPatch draw_bit_patch(Trial& trial, std::string_view name, std::string_view layout, Index rows,
                        Index columns) {
  Random& random = trial.random();
  Index stride = layout == "strided" ? random.pick({2, 3, 9, -1, -5}) : 1;
  Index row_stride = columns * std::abs(stride);
  if (layout == "padded") row_stride = (columns + random.between(1, 70)) * random.pick({1, -1});
  if (layout == "transposed") std::tie(stride, row_stride) = std::pair(rows, 1);
  if (layout == "repeated") std::tie(stride, row_stride) = std::pair(0, random.between(0, 1));

  const Index first = random.between(0, 7);
  const Index across = (columns - 1) * stride;
  const Index down = (rows - 1) * row_stride;
  const Index lowest = (first + std::min<Index>(across, 0) + std::min<Index>(down, 0)) >> 3;
  const Index highest = (first + std::max<Index>(across, 0) + std::max<Index>(down, 0)) >> 3;
  return {trial.memory().allocate(name, highest - lowest + 1) - lowest, first, stride, row_stride};
}

}  // namespace

void check::count(Trial& trial, active::count kernel) {
  const Index n = trial.length();
  const MaskInput mask = draw_mask(trial, "mask", n);
  trial.run_counting(n, reference::count(mask.values), [&] { return kernel(mask.source, n); });
}

void check::convert_mask(Trial& trial, active::convert_mask kernel) {
  const Index n = trial.length();
  const MaskInput mask = draw_mask(trial, "mask", n);
  const MaskSink out = draw_sink_over(trial, mask);
  expect(trial, out, mask.values);
  trial.run(n, [&] { kernel(mask.source, n, out); });
}

void check::mask_and(Trial& trial, active::mask_and kernel) {
  check_combine(trial, kernel, Combine::bit_and);
}

void check::mask_or(Trial& trial, active::mask_or kernel) {
  check_combine(trial, kernel, Combine::bit_or);
}

void check::mask_xor(Trial& trial, active::mask_xor kernel) {
  check_combine(trial, kernel, Combine::bit_xor);
}

void check::copy_bits(Trial& trial, active::copy_bits kernel) {
  Random& random = trial.random();
  const Index columns =
      trial.choose_positive("columns", 100, random.between(1, random.pick({8, 70, 300})));
  const Index rows = trial.choose_positive("rows", 160, random.between(1, 20));
  const auto to_layout = trial.choose("to", {"rows", "rows", "padded", "strided", "transposed"});
  const auto from_layout =
      trial.choose("from", {"padded", "rows", "strided", "transposed", "repeated"});
  const BitPatch to = draw_bit_patch(trial, "to", to_layout, rows, columns);
  const BitPatch from = draw_bit_patch(trial, "from", from_layout, rows, columns);
  const Array bits =
      reference::load_bits(from.data, {rows, columns}, from.first, {from.row_stride, from.stride});
  for (Index i = 0; i < rows * columns; ++i) {
    trial.memory().expect_bit(to.data, to.at(i / columns, i % columns), bits.is_set(i));
  }
  trial.run(rows * columns, [&] { kernel(to, from, rows, columns); });
}

void check::mirror_bits(Trial& trial, active::mirror_bits kernel) {
  const Index bytes = trial.length();
  const std::byte* const from = trial.memory().allocate("from", bytes);
  std::byte* const to = trial.memory().allocate("to", bytes);
  const Array bits = reference::load_bits(from, {8 * bytes}, 0, {1}, /*high_bit_first=*/true);
  for (Index i = 0; i < 8 * bytes; ++i) trial.memory().expect_bit(to, i, bits.is_set(i));
  trial.run(bytes, [&] { kernel(from, bytes, to); });
}

void check::repeat_mask(Trial& trial, active::repeat_mask kernel) {
  const Index n = trial.length();
  const int times = trial.choose("times", {"3", "2"}) == "3" ? 3 : 2;
  const MaskInput mask = draw_mask(trial, "mask", n);
  const Index room = (n + 63) / 64 * times * 8;
  std::byte* const out = trial.memory().allocate("out", room);
  for (Index i = 0; i < n * times; ++i) {
    trial.memory().expect_bit(out, i, mask.values.is_set(i / times));
  }
  trial.memory().allow_bits(out, n * times, 8 * room);
  trial.run(n, [&] { kernel(mask.source, n, times, out); });
}

}  // namespace lanewise::slots
