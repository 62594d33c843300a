// Minimum and maximum with masks, and choose, which applies their winner to other arrays.

#include <array>
#include <vector>

#include "lanewise/minmax.hpp"
#include "reference/minmax.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/literals.hpp"
#include "support/sweep.hpp"

namespace lanewise::test {
namespace {

/// Arrays and scalars for `out`, one of which is at times `out` itself.
struct InputList {
  InputList(Trial& trial, const Placed& out) {
    const std::int64_t count = trial.random().pick({1, 2, 3, 4, 7, 8, 9, 16});
    const std::int64_t alias =
        trial.sometimes("in place") ? trial.random().between(0, count - 1) : -1;
    for (std::int64_t k = 0; k < count; ++k) {
      auto input = k == alias ? Given<Operand>{out.view(), out.values()}
                              : trial.operand(trial.type(), out.values().shape);
      operands.push_back(input.argument);
      values.push_back(std::move(input.values));
    }
  }

  std::vector<Operand> operands;
  std::vector<Array> values;
};

TEST_CASE("minimum and maximum with masks match the reference", "[minmax]") {
  const auto body = [](Trial& trial) {
    Random& random = trial.random();
    const Shape shape = trial.shape();
    const Placed& out = trial.output(trial.type(), shape);
    const InputList inputs(trial, out);
    std::vector<Mask> masks;
    std::vector<Array> flags;
    while (masks.size() < inputs.values.size()) {
      const Given<Mask> mask = trial.mask(trial.broadcastable(shape));
      masks.push_back(mask.argument);
      flags.push_back(reference::broadcast(mask.values, shape));
    }
    const DType winner_dtype = random.pick(reference::integer_dtypes);
    const Placed& winner = trial.output(winner_dtype, shape);
    MinMaxOptions options{
        .nan = trial.choose("nan", std::array{Nan::propagate, Nan::skip, Nan::keep_first}),
        .execution = trial.execution(),
        .masks = masks,
        .fill = random_fill(trial.type(), random)};
    if (!trial.sometimes("no winner")) options.winner = winner.view();
    const bool least = trial.choose("minimum", std::array{false, true});
    (least ? minimum : maximum)(inputs.operands, out.view(), options);
    const auto expected = reference::masked_extreme(
        least, inputs.values, flags, reference::from_scalar(trial.type(), options.fill),
        options.nan, winner_dtype);
    trial.expect(out, expected.values);
    if (options.winner) trial.expect(winner, expected.winner);
  };
  sweep({DType::boolean, DType::u8, DType::f16, DType::f32, DType::time64}, body, {.shrink = 2});
}

TEST_CASE("choose matches the reference", "[minmax]") {
  const auto body = [](Trial& trial) {
    Random& random = trial.random();
    const Shape shape = trial.shape();
    const Placed& out = trial.output(trial.type(), shape);
    const InputList inputs(trial, out);
    const Placed& winner = trial.place(random_integers(random.pick(reference::integer_dtypes),
                                                       trial.broadcastable(shape), 0,
                                                       std::ssize(inputs.values) - 1, random));
    choose(winner.view(), inputs.operands, out.view(), {trial.execution()});
    trial.expect(out,
                 reference::choose(reference::broadcast(winner.values(), shape), inputs.values));
  };
  sweep(movable_types(), body, {.shrink = 2});
}

TEST_CASE("an input that does not count wins no tie", "[minmax]") {
  for_each_tier([] {
    const Bytes white(3, 255);
    const Bytes first{1, 0, 0};
    const Bytes second{1, 1, 0};
    Bytes out(3);
    Bytes winner(3);
    minimum({white, white}, out,
            {.winner = winner, .masks = std::array<Mask, 2>{first, second}, .fill = 7});
    CHECK((out == Bytes{255, 255, 7} && winner == Bytes{0, 1, 2}));
  });
}

TEST_CASE("masks and choose take more inputs than a byte can number", "[minmax]") {
  std::vector<Operand> inputs;
  std::vector<Bytes> flags(300, Bytes(300));
  Ints ramp(300);
  for (int k = 0; k < 300; ++k) {
    inputs.emplace_back(k);
    flags[k][k] = 1;
    ramp[k] = k;
  }
  const std::vector<Mask> masks(flags.begin(), flags.end());
  for_each_tier([&] {
    Ints out(300);
    Ints winner(300);
    minimum(inputs, out, {.winner = winner, .masks = masks});
    CHECK((out == ramp && winner == ramp));
    out.assign(300, -1);
    choose(winner, inputs, out);
    CHECK(out == ramp);
  });
}

TEST_CASE("masks and choose refuse bad arguments", "[minmax][errors]") {
  const Bytes x(2);
  Bytes out(2, 9);
  Bytes winner(2, 9);
  const std::vector<Mask> one(1, x);
  const std::vector<Mask> many(256, x);
  check_refused(
      [&] {
        minimum({x, x}, out, {.masks = one});
      },
      {"masks is a list of 1", "2 inputs"}, {out});
  check_refused([&] { minimum({x}, out, {.masks = one, .fill = -1}); }, {"fill is -1"}, {out});
  check_refused([&] { minimum({x}, out, {.masks = std::vector<Mask>(1, out)}); },
                {"out overlaps masks[0]"}, {out});
  check_refused([&] { minimum(std::vector<View>(256, x), out, {.winner = winner, .masks = many}); },
                {"winner has dtype u8"}, {out, winner}, Error::Kind::dtype);
  check_refused([&] { choose(Ints{0, 2}, {x, 1}, out); }, {"winner holds 2 at position 1"}, {out});
  check_refused([&] { choose(Ints{0, 0}, {x, 256}, out); }, {"inputs[1] is 256"}, {out});
  check_refused([&] { choose(Ints{0, 0, 0}, {x}, out); }, {"choose: winner", "[3]"}, {out});
}

}  // namespace
}  // namespace lanewise::test
