#include "lanewise/squeeze.hpp"

#include "base/check.hpp"

namespace lanewise {

using namespace detail;

namespace {

View without_axes(const View& x, auto dropped) {
  Shape shape;
  Strides strides;
  for (int i = 0; i < x.rank(); ++i) {
    if (dropped(i)) continue;
    shape.push_back(x.shape()[i]);
    strides.push_back(x.strides()[i]);
  }
  return {x.data(), x.type(), shape, strides};
}

}  // namespace

View squeeze(const View& x) {
  return without_axes(x, [&](int axis) { return x.shape()[axis] == 1; });
}

View squeeze(const View& x, const Axes& axes) {
  const Check check("squeeze");
  return without_axes(x, [&, named = check.distinct_axes(axes, x.rank())](int axis) {
    if ((named >> axis & 1) == 0) return false;
    if (x.shape()[axis] != 1) check.fail_shape({"x", x}, {"extent 1 along axis ", axis});
    return true;
  });
}

View unsqueeze(const View& x, const Axes& axes) {
  const Check check("unsqueeze");
  const int rank = x.rank() + axes.size();
  if (rank > max_rank) {
    check.fail("axes",
               {axes, " would give ", Name("x"), " rank ", rank, ", but the most is ", max_rank});
  }
  const unsigned added = check.distinct_axes(axes, rank);
  Shape shape;
  Strides strides;
  for (int i = 0, old = 0; i < rank; ++i) {
    const bool is_new = (added >> i & 1) != 0;
    shape.push_back(is_new ? 1 : x.shape()[old]);
    strides.push_back(is_new ? x.type().size() : x.strides()[old++]);
  }
  return {x.data(), x.type(), shape, strides};
}

}  // namespace lanewise
