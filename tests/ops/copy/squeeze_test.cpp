#include <array>
#include <type_traits>
#include <vector>

#include "lanewise/squeeze.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/sweep.hpp"

namespace lanewise::test {
namespace {

/// The view must show the elements of `x`, in their order and at their addresses.
void expect_reshaped(Trial& trial, const View& view, const Placed& x, const Shape& shape) {
  Array expected = x.values();
  expected.shape = shape;
  const std::string problem = difference(reference::load(view), expected);
  if (!problem.empty()) trial.fail(problem);
  if (view.data() != x.view().data()) trial.fail("the view moved");
}

TEST_CASE("squeeze and unsqueeze keep the elements of any view", "[squeeze]") {
  sweep({DType::f32, opaque(3)}, [](Trial& trial) {
    const Shape shape = trial.shape();
    const Placed& x = trial.input(trial.type(), shape);
    Shape bare;
    Shape rest;
    Axes axes;
    for (int axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] != 1) bare.push_back(shape[axis]);
      if (shape[axis] == 1 && trial.random().chance(0.5)) {
        axes.push_back(trial.either_sign(axis, shape.size()));
      } else {
        rest.push_back(shape[axis]);
      }
    }
    expect_reshaped(trial, squeeze(x.view()), x, bare);
    expect_reshaped(trial, squeeze(x.view(), axes), x, rest);
    expect_reshaped(trial, unsqueeze(squeeze(x.view(), axes), axes), x, shape);
  });
}

TEST_CASE("unsqueeze takes positions of the result, in any order", "[squeeze]") {
  std::array<float, 6> data{};
  const View x(data.data(), {2, 3});
  CHECK(unsqueeze(x, {3, 0}).shape() == Shape{1, 2, 3, 1});
  CHECK(unsqueeze(x, {-2}).shape() == Shape{2, 1, 3});
  CHECK(unsqueeze(x, {1}).is_contiguous());
  CHECK(unsqueeze(data, {0}).shape() == Shape{1, 6});
  CHECK(squeeze(View(data.data(), {1, 1})).rank() == 0);

  static_assert(std::is_same_v<decltype(squeeze(x)), View>);
  static_assert(std::is_same_v<decltype(squeeze(MutableView(data))), MutableView>);
  static_assert(std::is_same_v<decltype(unsqueeze(MutableView(data), {0})), MutableView>);
}

TEST_CASE("squeeze and unsqueeze refuse bad axes", "[squeeze][errors]") {
  std::array<float, 7> data{};
  const View x(data.data(), {1, 7});
  check_refused([&] { return squeeze(x, {1}); }, {"squeeze:", "7"});
  check_refused([&] { return squeeze(x, {2}); }, {"squeeze:", "2"});
  check_refused([&] { return squeeze(x, {-3}); }, {"squeeze:", "-3"});
  check_refused([&] { return squeeze(x, {0, -2}); }, {"squeeze:", "axes"});
  check_refused([&] { return unsqueeze(x, {3}); }, {"unsqueeze:", "3"});
  check_refused([&] { return unsqueeze(x, {1, -3}); }, {"unsqueeze:", "axes"});
  check_refused([&] { return unsqueeze(x, {0, 1, 2, 3, 4, 5, 6}); }, {"unsqueeze:", "9", "8"});
}

}  // namespace
}  // namespace lanewise::test
