// Each case copies one view of an array to a contiguous output: a matrix, or an RGB image.

#include <algorithm>
#include <array>
#include <cmath>

#include "cases/cases.hpp"
#include "lanewise/copy.hpp"

namespace lanewise::bench {
namespace {

constexpr Index rgb = 3;

struct Axis {
  Index extent;
  /// In elements.
  Index stride;
};

/// Outermost first.
using Layout = std::array<Axis, 3>;

constexpr Axis unused{1, 0};

/// The view starts at element `first` of an array that it spans.
void build_copy_of(Workload& work, const Layout& layout, Index first = 0) {
  Index stored = first + 1;
  Shape shape;
  Strides strides;
  work.elements = 1;
  for (const Axis& axis : layout) {
    if (axis.stride == unused.stride) continue;
    shape.push_back(axis.extent);
    strides.push_back(bytes_of(work.dtype, axis.stride));
    stored += (axis.extent - 1) * std::max<Index>(axis.stride, 0);
    work.elements *= axis.extent;
  }
  const Array x = work.in.emplace_back(work.memory->numbers(work.dtype, stored, 0));
  const Array out = work.add_output();
  work.bytes = 2 * out.bytes();
  work.run = repeating([from = View(x.data + bytes_of(x.dtype, first), x.dtype, shape, strides),
                        to = out.view(shape)] { copy(from, to); });
  work.is_right = [=](int) {
    const auto [outer, middle, inner] = layout;
    Index next = 0;
    for (Index i = 0; i < outer.extent; ++i) {
      for (Index j = 0; j < middle.extent; ++j) {
        const Index row = first + i * outer.stride + j * middle.stride;
        for (Index k = 0; k < inner.extent; ++k) {
          if (out[next++] != x[row + k * inner.stride]) return false;
        }
      }
    }
    return true;
  };
}

/// The nearest multiple of 16, as the sides of real matrices and images mostly are.
Index side_of_square(Index area) {
  return std::max<Index>(16, 16 * std::lround(std::sqrt(area) / 16));
}

void build_copy(Workload& work) { build_copy_of(work, {unused, unused, {work.elements, 1}}); }

void build_copy_strided(Workload& work) {
  build_copy_of(work, {unused, unused, {work.elements, 2}});
}

void build_copy_transposed(Workload& work) {
  const Index side = work.row = side_of_square(work.elements);
  build_copy_of(work, {unused, {side, 1}, {side, side}});
}

// Clockwise: the first row of the result is the first column, from the bottom up.
void build_rotate(Workload& work) {
  const Index side = side_of_square(work.elements / rgb), pitch = work.row = side * rgb;
  build_copy_of(work, {{{side, rgb}, {side, -pitch}, {rgb, 1}}}, (side - 1) * pitch);
}

void build_hwc_to_chw(Workload& work) {
  build_copy_of(work, {unused, {rgb, 1}, {work.cut_into_rows(), rgb}});
}

void build_chw_to_hwc(Workload& work) {
  const Index pixels = work.cut_into_rows();
  build_copy_of(work, {unused, {pixels, 1}, {rgb, pixels}});
}

}  // namespace

std::vector<Case> layout_cases() {
  using enum DType;
  return {
      {"copy", build_copy, {f32}},
      {"copy_strided", build_copy_strided, dtype_of_each_size()},
      {"copy_transposed", build_copy_transposed, dtype_of_each_size()},
      {.name = "rotate_rgb", .build = build_rotate, .dtypes = {u8}, .row = rgb},
      {.name = "hwc_to_chw", .build = build_hwc_to_chw, .dtypes = {u8, f32}, .row = rgb},
      {.name = "chw_to_hwc", .build = build_chw_to_hwc, .dtypes = {u8, f32}, .row = rgb},
  };
}

}  // namespace lanewise::bench
