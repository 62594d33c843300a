#include "lanewise/reverse.hpp"

#include <algorithm>

#include "cases/cases.hpp"

namespace lanewise::bench {
namespace {

void build_reverse(Workload& work) {
  const Array x = work.add_input(), out = work.add_output();
  work.bytes = 2 * x.bytes();
  work.run = repeating([x = x.view(), axes = Axes{0}, out = out.view()] { reverse(x, axes, out); });
  work.is_right = [=](int) { return out.holds([&](Index i) { return x[x.size - 1 - i]; }); };
}

void build_mirror(Workload& work) {
  constexpr Index channels = 3, width = 256;
  work.elements = std::max(work.elements, work.row);
  const Shape shape{work.cut_into_rows(), width, channels};
  const Array x = work.add_input(), out = work.add_output();
  work.bytes = 2 * x.bytes();
  work.run = repeating(
      [x = x.view(shape), axes = Axes{1}, out = out.view(shape)] { reverse(x, axes, out); });
  work.is_right = [=](int) {
    return out.holds([&](Index i) {
      const Index column = i / channels % width;
      return x[i + (width - 1 - 2 * column) * channels];
    });
  };
}

void build_reverse_sequences(Workload& work) {
  const Shape shape{work.cut_into_rows(), work.row};
  const Index steps = work.row;
  const Array x = work.add_input(), out = work.add_output();
  const Array lengths = work.add_indices(DType::i32, x.size / steps, steps + 1);
  work.bytes = 2 * x.bytes() + 2 * lengths.bytes();
  work.run = repeating([x = x.view(shape), lengths = lengths.view(), out = out.view(shape)] {
    reverse_sequences(x, lengths, out, {.time_axis = 1, .batch_axis = 0});
  });
  work.is_right = [=](int) {
    return out.holds([&](Index i) {
      const Index step = i % steps, length = static_cast<Index>(lengths[i / steps]);
      return x[step < length ? i + length - 1 - 2 * step : i];
    });
  };
}

}  // namespace

std::vector<Case> reverse_cases() {
  return {
      {"reverse", build_reverse, dtype_of_each_size()},
      {.name = "mirror_rgb", .build = build_mirror, .dtypes = {DType::u8}, .row = 256 * 3},
      {.name = "reverse_sequences",
       .build = build_reverse_sequences,
       .dtypes = {DType::f32},
       .row = 256},
  };
}

}  // namespace lanewise::bench
