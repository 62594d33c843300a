#include "lanewise/top_k.hpp"

#include <numeric>

#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/scores.hpp"

namespace lanewise::test {
namespace {

TEST_CASE("argmax and argmin match the reference", "[top_k]") {
  sweep(numeric_types(), [](Trial& trial) {
    const Shape shape = trial.shape(1);
    const Placed& x = trial.input(trial.type(), shape);
    const OptionalMask mask(trial, shape);
    const Nan nan = trial.choose("nan", std::array{Nan::propagate, Nan::skip, Nan::keep_first});
    const bool largest = trial.choose("largest", std::array{false, true});
    const Placed& out = trial.output(DType::i64, reference::rows_of(shape));
    (largest ? argmax : argmin)(x.view(), out.view(), {mask.argument, nan, trial.execution()});
    trial.expect(out, reference::arg_extreme(x.values(), mask.counted, largest, nan));
  });
}

TEST_CASE("top_k matches the reference", "[top_k]") {
  const auto body = [](Trial& trial) {
    const Shape shape = trial.shape(1);
    const Placed& x = trial.input(trial.type(), shape);
    const OptionalMask mask(trial, shape);
    const std::int64_t length = shape[shape.size() - 1];
    const std::int64_t k = std::min(
        length,
        trial.choose("k", std::array<std::int64_t, 7>{0, 1, 3, 50, 129, length / 2, length}));
    const bool largest = trial.choose("largest", std::array{false, true});
    const reference::Best best = reference::top_k(x.values(), mask.counted, k, largest);
    const Placed& values = trial.output(trial.type(), best.values.shape);
    const Placed& indices = trial.output(DType::i64, best.values.shape);
    top_k(x.view(), k, values.view(), indices.view(), {mask.argument, largest, trial.execution()});
    trial.expect(indices, best.indices);
    trial.expect(values, best.values);
  };
  sweep(numeric_types(), body);
}

TEST_CASE("top_k puts NaN above the numbers, and the earlier of equals first", "[top_k]") {
  const Floats x{0.F, -quiet_nan, 2, -0.F, infinity, 2};
  Floats values(6);
  Longs indices(6);
  top_k(x, 6, values, indices);
  CHECK(indices == Longs{1, 4, 2, 5, 0, 3});
  top_k(x, 6, values, indices, {.mask = Bytes{1, 1, 1, 1, 0, 0}, .largest = false});
  CHECK(indices == Longs{0, 3, 2, 1, -1, -1});
  CHECK(same_bits(values, Floats{0.F, -0.F, 2, -quiet_nan, infinity, infinity}));
}

TEST_CASE("argmax and top_k find the end of an ascending row", "[top_k]") {
  Floats x(20'001), values(2);
  std::iota(x.begin(), x.end(), -10'000.F);
  for_each_tier([&] {
    Longs indices(2);
    top_k(x, 2, values, indices);
    CHECK(indices == Longs{20'000, 19'999});
    argmax(x, MutableView(&indices[1], {}));
    CHECK(indices[1] == 20'000);
  });
}

TEST_CASE("argmax and top_k refuse bad arguments", "[top_k]") {
  Floats x(4), values(2);
  Longs indices(2, 7);
  Ints narrow(2);
  check_refused([&] { top_k(x, 5, values, indices); }, {"top_k: k is 5", "from 0 to 4"}, {indices});
  check_refused([&] { top_k(x, -1, values, indices); }, {"k is -1"}, {indices});
  check_refused([&] { top_k(x, 3, values, indices); }, {"values has shape [2]", "[3]"}, {indices});
  check_refused([&] { top_k(x, 2, MutableView(x.data(), {2}), indices); }, {"values overlaps x"});
  check_refused([&] { top_k(x, 2, values, narrow); }, {"indices", "i64"}, {}, Error::Kind::dtype);
  check_refused([&] { argmin(x, indices); }, {"argmin: out has shape [2]", "[]"}, {indices});
  check_refused([&] { argmax(x, MutableView(indices.data(), {}), {.nan = Nan{3}}); }, {"nan is 3"});
  check_refused([&] { argmax(View(x.data(), opaque(4), {4}), MutableView(indices.data(), {})); },
                {"x has dtype opaque[4]"}, {indices}, Error::Kind::dtype);
}

}  // namespace
}  // namespace lanewise::test
