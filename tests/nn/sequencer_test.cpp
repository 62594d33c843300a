#include "nn/helpers.hpp"

namespace lanewise::test {
namespace {

Tensor zeros(const Shape& shape) { return Tensor::zeros(shape, DType::f64); }

/// A sequencer as a user would write it: each step against the next row of the target.
struct NextStep : nn::AbstractSequencerCriterion {
  explicit NextStep(const Criterion& criterion)
      : AbstractSequencerCriterion(criterion, {.size_average = false}) {}

  std::unique_ptr<Criterion> clone() const override { return std::make_unique<NextStep>(*this); }

  std::vector<Tensor> step_targets(const Tensor& target, std::size_t steps) const override {
    std::vector<Tensor> targets(steps);
    for (std::size_t t = 0; t < steps; ++t) targets[t] = target[t + 1];
    return targets;
  }
};

TEST_CASE("A sequencer can be derived from", "[nn]") {
  NextStep next{nn::MSECriterion()};
  const Tensor x = counting({2, 1}), target = f64({3, 1}, {9, 3, 5});
  CHECK(next.forward(x, target) == 4 + 9);
  check_tensor(next.backward(x, target), {2, 1}, {-4, -6});
  check_refused([&] { next.step_criterion(-1); }, {"AbstractSequencerCriterion", "-1"});
}

TEST_CASE("The sequencers average over the batch, the steps, both or neither", "[nn]") {
  struct Row {
    bool over_batch, over_steps;
    double loss, loss_with_gap;
    Doubles grad;
  };
  const Tensor x = counting({3, 2, 1});
  for (const Row& row : {Row{true, false, 11.5, 47.5, {1, 2, 6, 0, 0, 0}},
                         Row{true, true, 23. / 6, 47.5 / 3, {1. / 3, 2. / 3, 2, 0, 0, 0}},
                         Row{false, false, 14, 50, {2, 4, 6, 0, 0, 0}},
                         Row{false, true, 14. / 3, 50. / 3, {2. / 3, 4. / 3, 2, 0, 0, 0}}}) {
    CAPTURE(row.over_batch, row.over_steps);
    const auto check = [&](nn::Criterion&& criterion, const Tensor& target) {
      criterion.set_zero_mask(u8({3, 2}, {0, 0, 0, 1, 1, 1}));
      check_tensor(criterion.backward(x, target), {3, 2, 1}, row.grad);
      CHECK(criterion.forward(x, target) == near(row.loss));
      criterion.set_zero_mask(u8({3, 2}, {0, 0, 0, 1, 1, 0}));
      CHECK(criterion.forward(x, target) == near(row.loss_with_gap));
      check_gradient(criterion, x, target);
    };
    const nn::MSECriterion step({.size_average = row.over_batch});
    const nn::SequencerOptions options{.size_average = row.over_steps};
    check(nn::SequencerCriterion(step, options), zeros({3, 2, 1}));
    check(nn::SequencerCriterion(nn::MaskZeroCriterion(step), options), zeros({3, 2, 1}));
    check(nn::RepeaterCriterion(step, options), zeros({2, 1}));
  }
  const Tensor padding = u8({3, 2}, {0, 0, 0, 1, 1, 0});
  CHECK(mse(x, zeros({3, 2, 1}), {.mask = ~Mask(padding)}).value == 12.5);
}

TEST_CASE("The sequencers take lists, whose shapes may differ", "[nn]") {
  const std::vector input{counting({2}), counting({2, 2})}, target{zeros({2}), zeros({2, 2})};
  nn::SequencerCriterion sequencer(nn::MSECriterion(), {.size_average = true});
  CHECK(sequencer.forward(input, target) == (2.5 + 7.5) / 2);
  sequencer.set_zero_mask(u8({2, 2}, {0, 0, 1, 0}));
  CHECK(sequencer.forward({input[0], input[1]}, target) == (2.5 + 12.5) / 2);
  const std::vector<Tensor> grads = sequencer.backward(input, target);
  for (const int t : {0, 1}) {
    check_differences(grads.at(t), input[t], [&] { return sequencer.forward(input, target); });
  }

  const std::vector steps{counting({2}), f64({2}, {-3, 5})};
  nn::RepeaterCriterion repeater(Cubic(), {.size_average = true});
  CHECK(repeater.forward(steps, target[0]) == (9 + 98) / 2.);
  for (const int t : {0, 1}) {
    check_differences(repeater.backward(steps, target[0]).at(t), steps[t],
                      [&] { return repeater.forward(steps, target[0]); });
  }
}

TEST_CASE("Braces around one tensor are a list of one step", "[nn]") {
  const Tensor x = counting({2}), zero = zeros({2});
  nn::SequencerCriterion sequencer{nn::MSECriterion()};
  CHECK(sequencer.forward(x, zero) == 5);
  CHECK(sequencer.forward({x}, {zero}) == 2.5);
  check_tensor(sequencer.backward({x}, {zero}).at(0), {2}, {1, 2});
  nn::RepeaterCriterion repeater{nn::MSECriterion()};
  CHECK(repeater.forward({x}, zero) == 2.5);
  check_tensor(repeater.backward({x}, zero).at(0), {2}, {1, 2});
}

TEST_CASE("A sequence of no steps has a loss of 0", "[nn]") {
  nn::SequencerCriterion sequencer(nn::MSECriterion(), {.size_average = true});
  const Tensor none = zeros({0, 2});
  CHECK(sequencer.forward(none, none) == 0);
  check_tensor(sequencer.backward(none, none), {0, 2}, {});
  CHECK(sequencer.backward(std::vector<Tensor>(), std::vector<Tensor>()).empty());
}

TEST_CASE("A sequencer scales a user's gradient in every float dtype", "[nn]") {
  nn::SequencerCriterion sequencer(Cubic(), {.size_average = true});
  for (const DType dtype : {DType::f16, DType::bf16, DType::f32, DType::f64}) {
    const Tensor grad = sequencer.backward(counting({2, 2}).to(dtype), zeros({2, 2}).to(dtype));
    CHECK(grad.dtype() == dtype);
    CHECK(values(grad) == Doubles{1.5, 6, 13.5, 24});
  }
}

TEST_CASE("A sequencer divides a half gradient by T before it rounds", "[nn]") {
  // Each step's own gradient, 80,000, is beyond f16.
  const Tensor x = f64({2, 1}, {40000, 40000}).to(DType::f16);
  nn::SequencerCriterion sequencer(nn::MSECriterion(), {.size_average = true});
  CHECK(values(sequencer.backward(x, Tensor::zeros({2, 1}, DType::f16))) == Doubles{40000, 40000});
}

TEST_CASE("Each step has its own clone, made on first use", "[nn]") {
  nn::SequencerCriterion sequencer{Cubic()};
  auto& second = dynamic_cast<Cubic&>(sequencer.step_criterion(1));
  second.weight = f64({}, {10});
  CHECK(sequencer.forward(counting({3, 1}), zeros({3, 1})) == 1 + 80 + 27);
  CHECK(&sequencer.step_criterion(1) == &second);

  const auto clone = sequencer.clone();
  second.weight = f64({}, {0});
  CHECK(clone->forward(counting({3, 1}), zeros({3, 1})) == 1 + 80 + 27);

  sequencer.to(DType::f32);
  CHECK(second.weight.dtype() == DType::f32);
  CHECK(dynamic_cast<Cubic&>(sequencer.step_criterion(9)).weight.dtype() == DType::f32);
  check_refused([&] { sequencer.step_criterion(-1); }, {"SequencerCriterion", "-1"});
  check_refused([&] { sequencer.step_criterion(INT64_MAX); },
                {"SequencerCriterion", "9223372036854775807"});
}

TEST_CASE("A sequencer nests in one of its class only when given options", "[nn]") {
  const Tensor x = f64({1, 2, 1}, {1, 3}), target = zeros({1, 2, 1});
  const nn::SequencerCriterion inner(nn::MSECriterion{});
  CHECK(nn::SequencerCriterion(inner).forward(x, target) == 5);
  CHECK(nn::SequencerCriterion(inner, {}).forward(x, target) == 1 + 9);
}

TEST_CASE("A sequencer hands row t of its mask to step t, until it is cleared", "[nn]") {
  nn::SequencerCriterion sequencer(nn::MSECriterion({.size_average = false}));
  const auto step = [&](int t) {
    return sequencer.step_criterion(t).forward(counting({2}), zeros({2}));
  };
  sequencer.set_zero_mask(u8({2, 2}, {0, 1, 1, 0}));
  sequencer.to(DType::f32);
  CHECK(Doubles{step(0), step(1), step(2)} == Doubles{1, 4, 5});
  CHECK(sequencer.clone()->forward(counting({2, 2}), zeros({2, 2})) == 1 + 16);
  sequencer.set_zero_mask(u8({1, 2}, {1, 1}));
  CHECK(Doubles{step(0), step(1)} == Doubles{0, 5});
  sequencer.clear_zero_mask();
  CHECK(sequencer.forward(counting({3, 1}), zeros({3, 1})) == 14);
}

TEST_CASE("A sequencer refuses what does not fit, and stays usable", "[nn]") {
  const Tensor x = counting({2, 2});
  nn::SequencerCriterion sequencer(nn::MSECriterion({.size_average = false}));
  sequencer.set_zero_mask(u8({2, 2}, {0, 1, 1, 0}));
  check_refused([&] { sequencer.set_zero_mask(u8({2}, {0, 0})); }, {"[2]", "rank 2 or more"});
  check_refused([&] { sequencer.forward(x, zeros({3, 2})); }, {"target has 3", "input has 2"});
  check_refused([&] { sequencer.backward({x[0], x[1]}, {x[0]}); }, {"target has 1"});
  check_refused([&] { sequencer.forward(x[0][0], x); }, {"input has rank 0"});
  for (const Shape& shape : {Shape{1, 2}, Shape{3, 2}, Shape{2, 1}, Shape{2, 3}, Shape{2}}) {
    const Tensor other = zeros(shape);
    check_refused([&] { sequencer.forward(other, other); }, {"SequencerCriterion", "zero mask"});
    check_refused([&] { sequencer.backward(other, other); }, {"SequencerCriterion", "zero mask"});
  }
  CHECK(sequencer.forward(x, zeros({2, 2})) == 17);

  nn::RepeaterCriterion unmaskable{Cubic()};
  check_refused([&] { unmaskable.set_zero_mask(u8({1, 1}, {1})); }, {"MaskZeroCriterion"});
  CHECK(unmaskable.forward(x, zeros({2})) == 100);
}

TEST_CASE("A ModuleCriterion goes outside a sequencer, never inside", "[nn]") {
  const nn::ModuleCriterion inner(nn::MSECriterion{}, nn::Reverse{});
  check_refused([&] { nn::SequencerCriterion{inner}; }, {"ModuleCriterion", "other way round"});
  check_refused([&] { nn::RepeaterCriterion{inner}; }, {"RepeaterCriterion", "other way round"});

  nn::ModuleCriterion outer(nn::SequencerCriterion(nn::MSECriterion{}), nn::Reverse{});
  outer.set_zero_mask(u8({2, 2}, {0, 1, 1, 1}));
  CHECK(outer.forward(counting({2, 2}), zeros({2, 2})) == 9);
  check_gradient(outer, counting({2, 2}), zeros({2, 2}));
}

TEST_CASE("Sequencers nest", "[nn]") {
  const nn::SequencerCriterion inner(nn::MSECriterion(), {.size_average = true});
  nn::SequencerCriterion outer(inner, {.size_average = true});
  const Tensor x = counting({2, 2, 2}), zero = zeros({2, 2, 2});
  outer.set_zero_mask(u8({2, 2, 2}, {0, 1, 1, 1, 1, 0, 0, 0}));
  check_refused([&] { outer.set_zero_mask(u8({2, 2}, {0, 0, 0, 0})); }, {"rank 2 or more"});
  CHECK(outer.forward(x, zero) == (1 + 0 + 36 + 56.5) / 4);
  check_gradient(outer, x, zero);
}

}  // namespace
}  // namespace lanewise::test
