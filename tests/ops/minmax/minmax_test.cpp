#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "lanewise/minmax.hpp"
#include "lanewise/tensor.hpp"
#include "reference/minmax.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/literals.hpp"
#include "support/sweep.hpp"

namespace lanewise::test {
namespace {

constexpr std::array nan_rules{Nan::propagate, Nan::skip, Nan::keep_first};

void try_extreme(Trial& trial, std::int64_t input_count) {
  Random& random = trial.random();
  const Shape shape = trial.shape();
  const Placed& out = trial.output(trial.type(), shape);
  const std::int64_t alias = trial.sometimes("in place") ? random.between(0, input_count - 1) : -1;
  std::vector<Operand> inputs;
  std::vector<Array> values;
  for (std::int64_t k = 0; k < input_count; ++k) {
    auto input =
        k == alias ? Given<Operand>{out.view(), out.values()} : trial.operand(trial.type(), shape);
    inputs.push_back(input.argument);
    values.push_back(std::move(input.values));
  }

  const DType winner_dtype = input_count <= 256 && random.chance(0.5)
                                 ? DType::u8
                                 : random_integer_dtype(0, input_count - 1, random);
  const Placed& winner = trial.output(winner_dtype, shape);
  MinMaxOptions options{.nan = trial.choose("nan", nan_rules), .execution = trial.execution()};
  if (!trial.sometimes("no winner")) options.winner = winner.view();

  const bool least = trial.choose("minimum", std::array{false, true});
  (least ? minimum : maximum)(inputs, out.view(), options);
  const auto expected =
      (least ? reference::minimum : reference::maximum)(values, options.nan, winner_dtype);
  trial.expect(out, expected.values);
  if (options.winner) trial.expect(winner, expected.winner);
}

void try_route(Trial& trial, int output_count) {
  Random& random = trial.random();
  const Shape shape = trial.shape();
  const DType winner_dtype = random_integer_dtype(0, output_count - 1, random);
  const Placed& winner =
      trial.place(random_integers(winner_dtype, shape, 0, output_count - 1, random));
  std::vector<const Placed*> outs(output_count);
  std::vector<MutableView> views;
  for (auto& out : outs) {
    out = &trial.output(trial.type(), shape);
    views.push_back(out->view());
  }
  const Placed& grad = trial.sometimes("in place")
                           ? *random.pick(outs)
                           : trial.input(trial.type(), trial.broadcastable(shape));

  route(winner.view(), grad.view(), views, {trial.execution()});
  const auto expected =
      reference::route(winner.values(), reference::broadcast(grad.values(), shape), output_count);
  for (int k = 0; k < output_count; ++k) trial.expect(*outs[k], expected[k]);
}

/// Whether the minimum of `column`, each value repeated into an input, is input `index`.
bool wins(const Floats& column, Nan rule, std::uint8_t index, std::size_t length = 131) {
  std::vector<Floats> inputs;
  for (const float value : column) inputs.emplace_back(length, value);
  Floats out(length, 99);
  Bytes winner(length, 99);
  minimum(std::vector<View>(inputs.begin(), inputs.end()), out, {.nan = rule, .winner = winner});
  return same_bits(out, inputs[index]) && winner == Bytes(length, index);
}

TEST_CASE("minimum and maximum of a few inputs match the reference", "[minmax]") {
  sweep(ordered_types(), [](Trial& trial) {
    try_extreme(trial, trial.random().pick({1, 2, 2, 2, 3, 3, 4, 4, 5, 9}));
  });
}

TEST_CASE("minimum and maximum of up to 300 inputs match the reference", "[minmax]") {
  const auto body = [](Trial& trial) {
    const std::int64_t some = trial.random().between(6, 70);
    try_extreme(trial, trial.random().pick<std::int64_t>({some, some, some, 129, 256, 257, 300}));
  };
  sweep({DType::u8, DType::i16, DType::bf16, DType::f32, DType::i64}, body, {.shrink = 23});
}

TEST_CASE("a winner past 255 survives lanes of one byte", "[minmax]") {
  for_each_tier([] {
    std::vector<Bytes> inputs(300, Bytes(300, 0));
    Ints expected(300);
    for (int k = 0; k < 300; ++k) {
      inputs[k][k] = 1;
      expected[k] = k;
    }
    Bytes out(300);
    Ints winner(300, -1);
    maximum(std::vector<View>(inputs.begin(), inputs.end()), out, {.winner = winner});
    CHECK(winner == expected);
  });
}

TEST_CASE("each NaN rule picks its winner", "[minmax]") {
  for_each_tier([] {
    CHECK(wins({1, quiet_nan, 0}, Nan::propagate, 1));
    CHECK(wins({quiet_nan, 1, 0}, Nan::propagate, 0));
    CHECK(wins({1, -quiet_nan, quiet_nan}, Nan::propagate, 1));
    CHECK(wins({1, quiet_nan, 0}, Nan::skip, 2));
    CHECK(wins({quiet_nan, 1, 0}, Nan::skip, 2));
    CHECK(wins({1, quiet_nan, 2, 3}, Nan::skip, 0));
    CHECK(wins({quiet_nan, infinity}, Nan::skip, 1));
    CHECK(wins({quiet_nan, -quiet_nan}, Nan::skip, 0));
    CHECK(wins({1, quiet_nan, 0}, Nan::keep_first, 2));
    CHECK(wins({quiet_nan, 1, 0}, Nan::keep_first, 0));
  });
}

TEST_CASE("+0 ties with -0 at every length, and the earlier wins", "[minmax]") {
  for_each_tier([] {
    for (std::size_t length = 0; length <= 130; ++length) {
      CAPTURE(length);
      const Floats plus(length, 0.0F);
      const Floats minus(length, -0.0F);
      Floats out(length, 99);
      minimum({plus, minus}, out);
      CHECK(same_bits(out, plus));
      maximum({minus, plus}, out);
      CHECK(same_bits(out, minus));
      CHECK(wins({0.0F, -0.0F}, Nan::skip, 0, length));
    }
  });
}

TEST_CASE("a scalar input follows the same NaN rule", "[minmax]") {
  for_each_tier([] {
    const Floats x = repeated(Floats{quiet_nan, 1, 20}, 43);
    Floats out(x.size());
    minimum({x, 10}, out);
    CHECK(same_bits(out, repeated(Floats{quiet_nan, 1, 10}, 43)));
  });
}

TEST_CASE("a bound that cannot bind is no error, and never wins", "[minmax]") {
  for_each_tier([] {
    const Bytes pixels = repeated(Bytes{0, 7, 255}, 500);
    Bytes out(pixels.size());
    Bytes narrow(pixels.size());
    Longs wide(pixels.size());
    minimum({pixels, 1023}, out, {.winner = narrow});
    CHECK((out == pixels && narrow == Bytes(pixels.size(), 0)));
    minimum({infinity, 255.5, pixels, 300}, out, {.winner = narrow});
    CHECK((out == pixels && narrow == Bytes(pixels.size(), 2)));
    maximum({-1, pixels, 7}, out, {.winner = wide});
    CHECK((out == repeated(Bytes{7, 7, 255}, 500) && wide == repeated(Longs{2, 1, 1}, 500)));
    maximum({-1, pixels}, out);
    CHECK(out == pixels);
  });
}

TEST_CASE("NaT plays the part of NaN", "[minmax]") {
  for_each_tier([] {
    const std::vector<time64> times{{time64::nat}, {-5}, {9}};
    std::vector<time64> out(3);
    maximum({times, time64{0}}, out);
    CHECK(same_bits(out, std::vector<time64>{{time64::nat}, {0}, {9}}));
    minimum({infinity, times}, out);
    CHECK(same_bits(out, times));
    check_refused(
        [&] {
          minimum({times, infinity}, out, {.nan = Nan::skip});
        },
        {"inputs[1] is inf"});
    minimum({times, 0}, out, {.nan = Nan::skip});
    CHECK(same_bits(out, std::vector<time64>{{0}, {-5}, {0}}));
  });
}

TEST_CASE("route matches the reference", "[minmax]") {
  sweep(movable_types(), [](Trial& trial) {
    try_route(trial, trial.random().pick({1, 2, 2, 3, 5}));
  });
}

TEST_CASE("route to up to 300 outputs matches the reference", "[minmax]") {
  const auto body = [](Trial& trial) { try_route(trial, trial.random().pick({17, 40, 256, 300})); };
  sweep({DType::u8, DType::f32}, body, {.shrink = 23});
}

TEST_CASE("of tied inputs only the first gets the gradient", "[minmax]") {
  for_each_tier([] {
    Floats out(1);
    Bytes winner(1, 99);
    minimum({Floats{2}, Floats{2}, Floats{5}}, out, {.winner = winner});
    std::array<Floats, 3> grads{Floats{9}, Floats{9}, Floats{9}};
    route(winner, Floats{6}, {grads[0], grads[1], grads[2]});
    CHECK(grads == std::array{Floats{6}, Floats{0}, Floats{0}});
  });
}

TEST_CASE("the lists may be containers of mutable views or of tensors", "[minmax]") {
  const auto try_list = [](const auto& list) {
    Floats out(3);
    Bytes winner(3);
    maximum(list, out);
    CHECK(out == Floats{3, 5, 2});
    minimum(Operands(list), out, {.winner = winner});
    CHECK(out == Floats{1, 4, -1});
    route(winner, Floats{7, 8, 9}, list);
    CHECK(same_bits(list[0], Floats{7, 0, 0}));
    CHECK(same_bits(list[1], Floats{0, 8, 9}));
  };
  Floats a{1, 5, 2}, b{3, 4, -1};
  try_list(std::vector{Tensor::copy_of(a), Tensor::copy_of(b)});
  try_list(std::array<MutableView, 2>{a, b});
}

TEST_CASE("minimum and maximum refuse bad arguments", "[minmax][errors]") {
  const Floats a(5);
  Floats out(5, 9);
  Ints ints(5, 9);
  Floats floats(5, 9);
  Bytes winner(5, 9);
  Bytes short_winner(4, 9);
  const MutableView blocks(out.data(), opaque(4), {5});
  const auto dtype = Error::Kind::dtype;

  check_refused([&] { minimum(std::vector<View>{}, out); }, {"minimum: inputs"}, {out});
  check_refused(
      [&] {
        maximum({a, ints}, out);
      },
      {"maximum: inputs[1]", "i32", "f32"}, {out}, dtype);
  check_refused([&] { minimum({a, Floats(4)}, out); }, {"minimum: inputs[1]", "[4]", "[5]"}, {out});
  check_refused([&] { minimum({blocks}, blocks); }, {"minimum:", "opaque"}, {out}, dtype);
  check_refused([&] { minimum({ints, 2.5}, ints); }, {"minimum: inputs[1]", "2.5", "i32"}, {ints});
  check_refused(
      [&] {
        maximum({winner, 300}, winner);
      },
      {"maximum: inputs[1]", "300", "u8"}, {winner});
  check_refused(
      [&] {
        minimum({400, 300}, winner);
      },
      {"minimum: inputs[1]", "300", "u8"}, {winner});
  check_refused([&] { minimum({a}, out, {.nan = static_cast<Nan>(3)}); }, {"minimum: nan", "3"},
                {out});
  check_refused([&] { minimum({a}, out, {.winner = floats}); }, {"minimum: winner", "f32"},
                {out, floats}, dtype);
  check_refused([&] { minimum({a}, out, {.winner = short_winner}); },
                {"minimum: winner", "[4]", "[5]"}, {out, short_winner});
  check_refused([&] { minimum(std::vector<View>(257, a), out, {.winner = winner}); },
                {"minimum: winner", "257"}, {out, winner}, dtype);
}

TEST_CASE("route refuses bad arguments", "[minmax][errors]") {
  const Bytes winner(5);
  const Floats grad(5, 1);
  Floats out(5, 9);
  Floats shorter(4, 9);
  Ints ints(5, 9);
  const auto dtype = Error::Kind::dtype;

  check_refused([&] { route(Floats(5), grad, {out}); }, {"route: winner", "f32"}, {out}, dtype);
  check_refused(
      [&] {
        route(winner, grad, {out, ints});
      },
      {"route: outs[1]", "i32", "f32"}, {out, ints}, dtype);
  check_refused(
      [&] {
        route(winner, grad, {out, shorter});
      },
      {"route: outs[1]", "[4]", "[5]"}, {out, shorter});
  check_refused([&] { route(winner, shorter, {out}); }, {"route: grad", "[4]", "[5]"}, {out});
  check_refused([&] { route(winner, grad, std::vector<MutableView>{}); }, {"route:"});
}

TEST_CASE("route finds a bad winner anywhere before it writes", "[minmax][errors]") {
  const auto body = [](Trial& trial) {
    Random& random = trial.random();
    Array values = random_integers(trial.type().dtype(), trial.shape(), 0, 1, random);
    if (values.size() == 0) return;
    const int bad =
        trial.type() == DType::u8 ? random.pick({2, 128, 255}) : random.pick({2, 256, -1});
    values.set_number(random.between(0, values.size() - 1), bad);
    const View winner = trial.place(values).view();
    const MutableView first = trial.output(DType::f32, values.shape).view();
    const MutableView second = trial.output(DType::f32, values.shape).view();
    check_refused(
        [&] {
          route(winner, first, {first, second}, {trial.execution()});
        },
        {"route: winner", std::to_string(bad)});
  };
  sweep({DType::u8, DType::i16, DType::i64}, body);
}

}  // namespace
}  // namespace lanewise::test
