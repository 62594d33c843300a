#include "lanewise/reverse.hpp"

#include "lanewise/copy.hpp"
#include "walk/patches.hpp"

namespace lanewise {

using namespace detail;

namespace {

/// Swaps the front half along the outermost reversed axis with the mirrored back half. An odd
/// extent leaves a middle slice, which is then reversed along the remaining axes.
void reverse_in_place(const Geometry& array, unsigned axes, const Execution& execution) {
  Shape shape = array.shape;
  Side front(array);
  const AxisOrder order = widest_stride_first(array.strides);
  for (int i = 0; i < shape.size(); ++i) {
    const int axis = order[i];
    const Index extent = shape[axis];
    if ((axes >> axis & 1) == 0 || extent == 1) continue;
    Side back = front;
    back.flip(axes, shape);
    shape[axis] = extent / 2;
    swap_patches(front, back, shape, array.type.size(), execution);
    if (extent % 2 == 0) return;
    front.data += extent / 2 * front.strides[axis];
    shape[axis] = 1;
  }
}

void copy_reversed(const char* call, const View& x, const Axes& axes, const MutableView& out,
                   const Options& options) {
  const Check check(call, options.execution);
  const Arg input("x", x);
  const Arg result("out", out);
  const unsigned reversed = check.distinct_axes(axes, x.rank());
  check.same_shape(result, input);
  const bool in_place = check.output_for(result, input);
  const bool is_small = is_one_step(result.array, Input(input.array), Input(result.array));
  if (x.size() == 0) return;
  if (in_place) return reverse_in_place(result.array, reversed, options.execution);

  // With none of its axes reversed, or all, a contiguous array is one row.
  if (is_small && (axes.empty() || axes.size() == x.rank())) {
    const Index size = x.type().size();
    const Index first = axes.empty() ? 0 : x.size() - 1;
    return kernels().copy(
        {static_cast<std::byte*>(out.data()), size, 0},
        {const_cast<std::byte*>(input->data) + first * size, axes.empty() ? size : -size, 0},
        {1, x.size(), size});
  }
  Side from(input.array);
  from.flip(reversed, x.shape());
  copy_patches(result.array, from, options.execution);
}

}  // namespace

void copy(const View& x, const MutableView& out, const Options& options) {
  copy_reversed("copy", x, {}, out, options);
}

void reverse(const View& x, const Axes& axes, const MutableView& out, const Options& options) {
  copy_reversed("reverse", x, axes, out, options);
}

}  // namespace lanewise
