#include <array>
#include <filesystem>
#include <iterator>
#include <utility>

#include "nn/helpers.hpp"
#include "support/execution.hpp"

namespace lanewise::test {
namespace {

struct Case {
  const char* name;
  std::unique_ptr<nn::Criterion> criterion;
  Tensor target;
  std::function<Loss(const Tensor& x, const Tensor& target)> function;
};

/// Each of the six losses, with its own options set, for an input [4, 3].
std::vector<Case> losses(bool average) {
  Random random(1);
  const Tensor dense = uniform({4, 3}, random), weights = f64({3}, {1, 2, 0.5});
  const Tensor labels = i64({4}, {2, 0, 7, 1});
  std::vector<Case> cases;
  cases.push_back({"mse", nn::MSECriterion({.size_average = average}).clone(), dense,
                   [](auto& x, auto& y) { return mse(x, y); }});
  cases.push_back({"l1", nn::AbsCriterion({.size_average = average}).clone(), dense,
                   [](auto& x, auto& y) { return l1(x, y); }});
  cases.push_back({"smooth_l1",
                   nn::SmoothL1Criterion({.beta = 0.3, .size_average = average}).clone(), dense,
                   [](auto& x, auto& y) { return smooth_l1(x, y, {.beta = 0.3}); }});
  cases.push_back({"bce", nn::BCECriterion({.size_average = average}).clone(), dense,
                   [](auto& x, auto& y) { return bce(x, y); }});
  cases.push_back(
      {"nll", nn::ClassNLLCriterion({weights, 7, average}).clone(), labels,
       [=](auto& x, auto& y) { return nll(x, y, {.weights = weights, .ignore_index = 7}); }});
  cases.push_back({"cross_entropy", nn::CrossEntropyCriterion({weights, 7, 0.1, average}).clone(),
                   labels, [=](auto& x, auto& y) {
                     return cross_entropy(
                         x, y, {.weights = weights, .ignore_index = 7, .label_smoothing = 0.1});
                   }});
  return cases;
}

/// A module as a user would write it: weight * x^2.
struct Square : nn::Module {
  Tensor forward(const Tensor& input) override {
    Doubles y = values(input);
    for (double& x : y) x *= values(weight)[0] * x;
    return f64(input.shape(), y);
  }
  Tensor backward(const Tensor& input, const Tensor& grad_output) override {
    Tensor grad = Tensor::copy_of(grad_output);
    for (int i = 0; i < grad.size(); ++i) at(grad, i) *= 2 * values(weight)[0] * at(input, i);
    return grad;
  }
  std::unique_ptr<Module> clone() const override { return std::make_unique<Square>(*this); }
  std::string name() const override { return "Square()"; }
  void to(DType dtype) override { weight = weight.to(dtype); }

  Tensor weight = f64({}, {1});
};

TEST_CASE("Each loss criterion gives its function's value, and its gradient", "[nn]") {
  Random random(2);
  const Tensor x = uniform({4, 3}, random);
  for (const bool average : {true, false}) {
    for (const auto& [name, criterion, target, function] : losses(average)) {
      CAPTURE(name, average);
      const Loss whole = function(x, target), front = function(x.slice(0, 3), target.slice(0, 3));
      CHECK(criterion->forward(x, target) == near(average ? whole.value : whole.sum));
      check_gradient(*criterion, x, target);

      // Gathering the live rows and masking in the call agree.
      nn::MaskZeroCriterion gathering(*criterion);
      for (nn::Criterion* masked : {criterion.get(), static_cast<nn::Criterion*>(&gathering)}) {
        masked->set_zero_mask(u8({4}, {0, 0, 0, 1}));
        CHECK(masked->forward(x, target) == near(average ? front.value : front.sum));
        check_gradient(*masked, x, target);
        masked->clear_zero_mask();
        CHECK(masked->forward(x, target) == near(average ? whole.value : whole.sum));
      }

      const nn::RepeaterCriterion steps(*criterion, {.size_average = true});
      check_gradient(steps, uniform({3, 4, 3}, random), target);
    }
  }
}

TEST_CASE("A zero mask of the wrong size is an error, and never broadcasts", "[nn]") {
  const Tensor x = Tensor::zeros({4, 3}, DType::f64);
  std::vector<Case> cases = losses(true);
  cases.push_back({"gathering", nn::MaskZeroCriterion(Cubic()).clone(), x, {}});
  for (const Case& each : cases) {
    INFO(each.name);
    for (const Shape& shape : {Shape{1}, Shape{3}, Shape{5}, Shape{4, 1}, Shape{4, 3, 1}}) {
      each.criterion->set_zero_mask(Tensor::zeros(shape, DType::u8));
      check_refused([&] { each.criterion->forward(x, each.target); }, {"[4, 3]", to_string(shape)});
      check_refused([&] { each.criterion->backward(x, each.target); }, {"Criterion", "zero mask"});
    }
    check_refused([&] { each.criterion->set_zero_mask(u8({}, {0})); }, {"rank 0"});
    each.criterion->set_zero_mask(u8({4}, {1, 1, 1, 1}));
    CHECK(each.criterion->forward(x, each.target) == 0);
    check_tensor(each.criterion->backward(x, each.target), {4, 3}, Doubles(12));
  }
}

TEST_CASE("A zero mask is copied, from bytes or bits", "[nn]") {
  const Tensor x = counting({3}), zero = Tensor::zeros({3}, DType::f64);
  nn::MSECriterion criterion;
  std::array<std::uint8_t, 3> bytes{0, 128, 0};
  criterion.set_zero_mask(bytes);
  bytes = {};
  CHECK(criterion.forward(x, zero) == 5);

  const auto clone = criterion.clone();
  const std::uint8_t bits = 0b0110;
  for (int call = 0; call < 3; ++call) criterion.set_zero_mask(Bits(&bits, {3}, 1));
  CHECK(criterion.forward(x, zero) == 9);
  CHECK(clone->forward(x, zero) == 5);
}

TEST_CASE("Padding and ignored labels affect nothing", "[nn]") {
  nn::CrossEntropyCriterion entropy;
  const Tensor logits = Tensor::zeros({2, 2}), ignored = i64({2}, {-100, -100});
  CHECK(entropy.forward(logits, ignored) == 0);
  check_tensor(entropy.backward(logits, ignored), {2, 2}, {0, 0, 0, 0});
  entropy.set_zero_mask(u8({2}, {0, 1}));
  CHECK(entropy.forward(logits, i64({2}, {0, 99})) == near(0.693147));

  nn::MSECriterion summed({.size_average = false});
  summed.set_zero_mask(u8({2}, {1, 0}));
  CHECK(summed.forward(counting({2}), f64({2}, {NAN, 0})) == 4);
  CHECK(values(summed.backward(counting({2}), f64({2}, {NAN, 0}))) == Doubles{0, 4});
}

TEST_CASE("Criteria refuse bad options at construction", "[nn]") {
  const Execution negative{.max_threads = -1};
  check_refused([&] { nn::MSECriterion({.execution = negative}); }, {"max_threads"});
  check_refused([&] { nn::MaskZeroCriterion(Cubic(), {.execution = negative}); }, {"max_threads"});
  check_refused([] { nn::SmoothL1Criterion({.beta = -1}); }, {"beta"});
  check_refused([] { nn::CrossEntropyCriterion({.label_smoothing = 2}); }, {"label_smoothing"});
  check_refused([] { nn::ClassNLLCriterion({.weights = counting({2, 2})}); }, {"weights"});
  check_refused([] { nn::CrossEntropyCriterion({.weights = i64({1}, {1})}); }, {"weights"}, {},
                Error::Kind::dtype);
}

TEST_CASE("A cast converts the weights and keeps the mask", "[nn]") {
  const Tensor weights = f64({2}, {2049, 1}), x = f64({2, 2}, {-1, 0, 0, -1});
  const Tensor labels = i64({2}, {0, 1});
  nn::ClassNLLCriterion criterion({.weights = weights, .size_average = false});
  at(weights, 0) = 0;
  nn::MaskZeroCriterion gathering(criterion);
  nn::ModuleCriterion chained(criterion, nn::Squeeze());
  for (nn::Criterion* each : std::array<nn::Criterion*, 3>{&criterion, &gathering, &chained}) {
    each->set_zero_mask(u8({2}, {0, 1}));
    const auto before = each->clone();
    each->to(DType::f16);
    CHECK(each->forward(x, labels) == 2048);
    CHECK(before->forward(x, labels) == 2049);
    check_refused([&] { each->to(DType::i32); }, {"i32"}, {}, Error::Kind::dtype);
  }
  CHECK(criterion.weights()->dtype() == DType::f16);

  nn::ModuleCriterion own(Cubic{}, Square{}, Square{});
  own.to(DType::f32);
  CHECK(dynamic_cast<Cubic&>(own.criterion()).weight.dtype() == DType::f32);
  CHECK(dynamic_cast<Square&>(*own.input_module()).weight.dtype() == DType::f32);
  CHECK(dynamic_cast<Square&>(*own.target_module()).weight.dtype() == DType::f32);
}

TEST_CASE("MaskZeroCriterion gives a mask to a criterion that has none", "[nn]") {
  Cubic cubic;
  const Tensor x = f64({3, 2}, {1, 2, NAN, 4, 5, 6}), zero = Tensor::zeros({3, 2}, DType::f64);
  const Tensor padding = u8({3}, {0, 1, 0});
  check_refused([&] { cubic.set_zero_mask(padding); }, {"cannot mask", "MaskZeroCriterion"});
  check_refused([&] { nn::ModuleCriterion(cubic, nullptr).set_zero_mask(padding); },
                {"cannot mask"});

  nn::MaskZeroCriterion masked(cubic);
  CHECK(std::isnan(masked.forward(x, zero)));
  masked.set_zero_mask(padding);
  check_refused([&] { masked.forward(x, zero.slice(0, 2)); }, {"target", "[2, 2]", "[3]"});
  check_tensor(masked.backward(x, zero), {3, 2}, {3, 12, 0, 0, 75, 108});
  CHECK(masked.forward(x, zero) == 350);
  check_gradient(masked, x, zero);

  masked.set_zero_mask(u8({3}, {1, 1, 1}));
  *cubic.calls = 0;
  CHECK(masked.forward(x, zero) == 0);
  CHECK(values(masked.backward(x, zero)) == Doubles(6));
  CHECK(*cubic.calls == 0);
}

TEST_CASE("A criterion that holds another starts with masking off", "[nn]") {
  const Tensor x = counting({1, 1}), zero = Tensor::zeros({1, 1}, DType::f64);
  nn::MSECriterion masked;
  masked.set_zero_mask(u8({1}, {1}));
  CHECK(nn::MaskZeroCriterion(masked).forward(x, zero) == 1);
  CHECK(nn::ModuleCriterion(masked, nullptr).forward(x, zero) == 1);
  CHECK(nn::SequencerCriterion(masked).forward(x, zero) == 1);
  CHECK(masked.forward(x, zero) == 0);
}

TEST_CASE("A user's gradient of the wrong shape is an error", "[nn]") {
  struct Flat : Cubic {
    Tensor backward(const Tensor& input, const Tensor&) override { return input[0]; }
    std::unique_ptr<Criterion> clone() const override { return std::make_unique<Flat>(*this); }
  };
  const Tensor x = counting({2, 3});
  nn::MaskZeroCriterion masked{Flat()};
  masked.set_zero_mask(u8({2}, {0, 0}));
  check_refused([&] { masked.backward(x, x); }, {"returned f64 [3]", "f64 [2, 3]"});
  check_refused([&] { nn::SequencerCriterion(Flat()).backward(x, x); }, {"returned f64 []"});
}

TEST_CASE("ModuleCriterion scores the modules' outputs, and chains the gradient", "[nn]") {
  const Tensor x = counting({3}), target = f64({3}, {1, 0, 0});
  const nn::MSECriterion summed({.size_average = false});
  nn::ModuleCriterion both(summed, Square(), nn::Reverse());
  CHECK(both.forward(x, target) == 1 + 16 + 64);
  check_gradient(both, x, target);
  both.set_zero_mask(u8({3}, {0, 1, 0}));
  CHECK(both.forward(x, target) == 1 + 64);
  check_gradient(both, x, target);
  both.clear_zero_mask();
  CHECK(both.forward(x, target) == 1 + 16 + 64);

  nn::ModuleCriterion target_only(summed, nullptr, nn::Reverse());
  CHECK(target_only.forward(x, target) == 1 + 4 + 4);
  check_gradient(target_only, x, target);
}

TEST_CASE("ModuleCriterion shields its arguments from in-place modules", "[nn]") {
  const Tensor x = counting({3}), target = f64({3}, {1, 0, 0});
  const nn::Reverse in_place({.in_place = true});
  nn::ModuleCriterion criterion(nn::MSECriterion({.size_average = false}), in_place, in_place);
  CHECK(criterion.forward(x, target) == 13);
  CHECK(values(x) == Doubles{1, 2, 3});
  CHECK(values(target) == Doubles{1, 0, 0});
  CHECK(values(criterion.backward(x, target)) == Doubles{0, 4, 6});
}

TEST_CASE("ModuleCriterion shields a gradient that is the caller's tensor", "[nn]") {
  struct Dot : Cubic {
    Tensor backward(const Tensor&, const Tensor& target) override { return target; }
    std::unique_ptr<Criterion> clone() const override { return std::make_unique<Dot>(*this); }
  };
  const Tensor target = counting({3});
  nn::ModuleCriterion criterion(Dot(), nn::Reverse({.in_place = true}));
  CHECK(values(criterion.backward(counting({3}), target)) == Doubles{3, 2, 1});
  CHECK(values(target) == Doubles{1, 2, 3});
}

TEST_CASE("ModuleCriterion refuses what no call could satisfy", "[nn]") {
  const nn::MSECriterion loss;
  for (const SequenceMode mode : {SequenceMode::sequence, SequenceMode::window}) {
    const nn::SequenceMask mask(mode);
    check_refused([&] { nn::ModuleCriterion(loss, mask); }, {"input_module", "positions"});
    check_refused([&] { nn::ModuleCriterion(loss, nullptr, mask); },
                  {"target_module", "positions"});
  }
  check_refused([&] { nn::ModuleCriterion(loss, nullptr, nullptr, {{.max_threads = -1}}); },
                {"ModuleCriterion", "max_threads"});

  nn::ModuleCriterion triangle(loss, nn::SequenceMask(SequenceMode::upper, {.fill = 0}));
  CHECK(triangle.forward(counting({2, 2}), counting({2, 2})) == 1);
}

#if LANEWISE_STARTS_THREADS && defined(__linux__)

// CTest runs this one in a fresh process, which has no workers yet.
TEST_CASE("Criteria that are kept to one thread start no other", "[.one-thread]") {
  const auto threads = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  const Tensor x = counting({2, 64, 64}), weights = counting({4096});
  const Execution one{.max_threads = 1};
  const nn::MSECriterion loss({.execution = one});
  const nn::Reverse in_place({.in_place = true, .execution = one});
  const ForcedThreads forced(2);
  const auto at_first = threads();

  nn::SequencerCriterion sequencer(nn::MaskZeroCriterion(loss, {one}));
  sequencer.backward(x, x);
  CHECK(threads() == at_first);
  sequencer.set_zero_mask(Tensor::zeros(x.shape(), DType::boolean));
  sequencer.backward(x, x);
  CHECK(threads() == at_first);
  nn::ModuleCriterion(loss, in_place, in_place, {.execution = one}).backward(x, x);
  CHECK(threads() == at_first);
  const nn::ClassNLLCriterion weighted({.weights = weights, .execution = one});
  CHECK(threads() == at_first);
  CHECK(values(Tensor::copy_of(x)) == values(x));
  CHECK(threads() == at_first);

  nn::ModuleCriterion(loss, in_place).forward(x, x);
  CHECK(threads() > at_first);
}

#endif

}  // namespace
}  // namespace lanewise::test
