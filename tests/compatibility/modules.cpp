// Uses every name of release 0.1.0's lanewise/nn.hpp.

#include <functional>
#include <memory>
#include <numbers>
#include <string>

#include "values.hpp"

namespace {

namespace nn = lw::nn;
using lw::Tensor;
using Tensors = std::vector<Tensor>;

Tensor square() { return floats({2, 2}, {1, 2, 3, 4}); }
Tensor zeros() { return Tensor::zeros({2, 2}); }
Tensor second_row() { return Tensor::of<bool>({2}, {false, true}); }

void tensors() {
  EXPECT(Tensor().shape() == lw::Shape{0});
  EXPECT(holds(Tensor::zeros({2}, lw::DType::i8), {0, 0}));
  EXPECT(holds(square()[1], {3, 4}) && holds(square().reshape({4}).slice(1, 3), {2, 3}));
  EXPECT(square().to(lw::DType::f16).dtype() == lw::DType::f16);
  const std::vector<int> values{1, 2};
  EXPECT(Tensor::of<int>({2}, lw::List<int>(values)).to_vector<int>() == values);
  EXPECT(holds(nn::zero_mask_of(floats({2, 2}, {0, 1, 0, 0}), 1), {0, 1}));
}

void modules_of_one_tensor() {
  nn::Reverse reverse(nn::ReverseOptions{.dim = 1, .in_place = true, .execution = one_thread});
  const Tensor x = square();
  EXPECT(reverse.in_place() && reverse.forward(x).data() == x.data() && holds(x, {2, 1, 4, 3}));
  EXPECT(holds(nn::Reverse().backward(x, square()), {3, 4, 1, 2}));

  const std::unique_ptr<nn::Module> clone = reverse.clone();
  nn::AbstractModule& base = *clone;
  base.to(lw::DType::f64);
  base.clear_state();
  EXPECT(base == reverse && base != nn::Reverse());
  EXPECT(base.name() == "Reverse(dim=1, in_place=true)");
  EXPECT(base.hash() == std::hash<nn::Reverse>()(reverse));

  const Tensor ones = Tensor::zeros({1, 1, 2, 1});
  nn::Squeeze squeeze(nn::SqueezeOptions{.dim = 0, .num_input_dims = 3});
  EXPECT(squeeze.forward(ones).shape() == lw::Shape(1, 2, 1));
  EXPECT(squeeze.backward(ones, squeeze.forward(ones)).shape() == ones.shape());
  EXPECT(nn::Squeeze().set_num_input_dims(3).forward(ones).shape() == lw::Shape(1, 2));
  nn::Unsqueeze unsqueeze(nn::UnsqueezeOptions{.dim = 1, .num_input_dims = 1});
  EXPECT(unsqueeze.forward(x).shape() == lw::Shape(2, 2, 1));
  EXPECT(unsqueeze.backward(x, unsqueeze.forward(x)).shape() == x.shape());
  EXPECT(nn::Unsqueeze().set_num_input_dims(1).forward(x).shape() == lw::Shape(2, 1, 2));
}

void sequence_masks() {
  const nn::SequenceMaskModuleOptions options{.axis = 1,
                                              .batch = {},
                                              .repeat_from_axis = {},
                                              .radius = 0,
                                              .fill = 9,
                                              .grad = false,
                                              .execution = one_thread};
  nn::SequenceMask upper(lw::SequenceMode::upper, options);
  EXPECT(!upper.needs_positions() && holds(upper.forward(square()), {1, 9, 3, 4}));
  EXPECT(holds(upper.backward(square(), square()), {1, 0, 3, 4}));

  nn::SequenceMask padding(lw::SequenceMode::sequence, {.grad = true});
  const Tensors input{square(), Tensor::of<int>({2}, {2, 1})};
  EXPECT(padding.needs_positions() && holds(padding.forward(input), {1, 2, 3, 0}));
  EXPECT(holds(padding.backward(input, square()).at(0), {1, 2, 3, 0}));
}

void modules_of_tables() {
  const Tensors pair{floats({2}, {1, NAN}), floats({2}, {3, 4})};
  nn::CMinTable minimum(nn::MinMaxTableOptions{.nan = lw::Nan::skip, .execution = one_thread});
  nn::MinMaxTable& table = minimum;
  EXPECT(holds(table.forward(pair), {1, 4}));
  EXPECT(holds(table.backward(pair, floats({2}, {7, 8})).at(1), {0, 8}));
  const std::unique_ptr<nn::TableModule> maximum = nn::CMaxTable().clone();
  EXPECT(holds(maximum->forward({square()[0], square()[1]}), {3, 4}));
  EXPECT(*maximum == nn::CMaxTable(nn::MinMaxTableOptions{}) && *maximum != nn::CMinTable());

  nn::BooleanMask rows(nn::SelectOptions{.indices = true, .execution = one_thread});
  nn::Select& select = rows;
  EXPECT(holds(select.forward({square(), second_row()}), {3, 4}) && holds(select.indices(), {1}));
  const Tensors grads = nn::BooleanMask().backward({square(), second_row()}, square().slice(0, 1));
  EXPECT(holds(grads.at(0), {0, 0, 1, 2}) && grads.at(1).size() == 0);
  EXPECT(holds(nn::MaskedSelect().forward({square()[0], second_row()}), {2}));
  EXPECT(nn::MaskedSelect(nn::SelectOptions{}) == *nn::MaskedSelect().clone());
}

void criteria() {
  nn::MSECriterion mse(nn::CriterionOptions{.size_average = false, .execution = one_thread});
  nn::LossCriterion& loss = mse;
  loss.set_zero_mask(second_row());
  EXPECT(loss.clone()->forward(square(), zeros()) == 5 && !loss.weights());
  EXPECT(holds(loss.backward(square(), zeros()), {2, 4, 0, 0}));
  loss.clear_zero_mask();
  loss.clear_state();
  EXPECT(loss.forward(square(), zeros()) == 30);

  const nn::CriterionOptions summed{.size_average = false};
  EXPECT(nn::AbsCriterion().forward(square(), zeros()) == 2.5);
  EXPECT(nn::AbsCriterion(summed).forward(square(), zeros()) == 10);
  const Tensor halves = floats({2}, {0.5, 0.5});
  EXPECT(near(nn::BCECriterion().forward(halves, halves), std::numbers::ln2));
  EXPECT(near(nn::BCECriterion(summed).forward(halves, halves), 2 * std::numbers::ln2));
  const nn::SmoothL1CriterionOptions smooth{
      .beta = 2, .size_average = false, .execution = one_thread};
  EXPECT(nn::SmoothL1Criterion().forward(square(), zeros()) == 2);
  EXPECT(nn::SmoothL1Criterion(smooth).forward(square(), zeros()) == 6.25);

  const Tensor weights = floats({2}, {1, 3}), labels = Tensor::of<int>({2}, {1, 0});
  nn::ClassNLLCriterion nll(nn::ClassNLLCriterionOptions{
      .weights = weights, .ignore_index = 0, .size_average = false, .execution = one_thread});
  EXPECT(nll.forward(square(), labels) == -6);
  nll.to(lw::DType::f64);
  EXPECT(nll.weights().value().dtype() == lw::DType::f64);
  EXPECT(nn::ClassNLLCriterion().forward(square(), labels) == -2.5);
  nn::CrossEntropyCriterion entropy(nn::CrossEntropyCriterionOptions{.weights = weights,
                                                                     .ignore_index = 0,
                                                                     .label_smoothing = 0.5,
                                                                     .size_average = false,
                                                                     .execution = one_thread});
  EXPECT(near(entropy.forward(zeros(), labels), 2.5 * std::numbers::ln2));
  EXPECT(near(nn::CrossEntropyCriterion().forward(zeros(), labels), std::numbers::ln2));
}

void decorators() {
  nn::MaskZeroCriterion masked(nn::MSECriterion(),
                               nn::MaskZeroCriterionOptions{.execution = one_thread});
  masked.set_zero_mask(second_row());
  EXPECT(masked.forward(square(), zeros()) == 2.5);
  EXPECT(holds(masked.backward(square(), zeros()), {1, 2, 0, 0}));
  EXPECT(masked.criterion().forward(square(), zeros()) == 7.5);

  nn::ModuleCriterion reversed(nn::MSECriterion(), nn::Reverse(), nullptr,
                               nn::ModuleCriterionOptions{.execution = one_thread});
  EXPECT(reversed.forward(square(), square()) == 4);
  EXPECT(holds(reversed.backward(square(), square()), {-1, -1, 1, 1}));
  EXPECT(*reversed.input_module() == nn::Reverse() && reversed.target_module() == nullptr);
  EXPECT(reversed.criterion().forward(square(), square()) == 0);
}

void sequencers() {
  const Tensor a = square()[0], b = square()[1], zero = zeros()[0];
  const Tensors steps{a, b}, targets{zero, zero};
  nn::SequencerCriterion sequencer(nn::MSECriterion(), nn::SequencerOptions{.size_average = true});
  EXPECT(sequencer.forward(square(), zeros()) == 7.5 && sequencer.forward(steps, targets) == 7.5);
  EXPECT(sequencer.forward({a}, {zero}) == 2.5);
  EXPECT(holds(sequencer.backward(square(), zeros()), {0.5, 1, 1.5, 2}));
  EXPECT(holds(sequencer.backward(steps, targets).at(1), {1.5, 2}));
  EXPECT(holds(sequencer.backward({a}, {zero}).at(0), {1, 2}));
  EXPECT(sequencer.step_criterion(1).forward(b, zero) == 12.5);
  sequencer.set_zero_mask(Tensor::of<bool>({2, 2}, {false, false, false, true}));
  EXPECT(sequencer.forward(square(), zeros()) == 5.75);

  nn::RepeaterCriterion repeater{nn::MSECriterion()};
  EXPECT(repeater.forward(square(), zero) == 15 && repeater.forward(steps, zero) == 15);
  EXPECT(repeater.forward({a}, zero) == 2.5);
  EXPECT(holds(repeater.backward(square(), zero), {1, 2, 3, 4}));
  EXPECT(holds(repeater.backward(steps, zero).at(1), {3, 4}));
  EXPECT(holds(repeater.backward({a}, zero).at(0), {1, 2}));
}

// A user's classes, which override every virtual function of the four bases.

struct Identity final : nn::Module {
  Tensor forward(const Tensor& input) override { return input; }
  Tensor backward(const Tensor&, const Tensor& grad_output) override { return grad_output; }
  std::unique_ptr<Module> clone() const override { return std::make_unique<Identity>(*this); }
  std::string name() const override { return "Identity()"; }
  bool in_place() const override { return true; }
  void clear_state() override {}
  void to(lw::DType) override {}
};

struct First final : nn::TableModule {
  Tensor forward(lw::List<Tensor> input) override { return input.front(); }
  Tensors backward(lw::List<Tensor>, const Tensor& grad_output) override { return {grad_output}; }
  std::unique_ptr<TableModule> clone() const override { return std::make_unique<First>(*this); }
  std::string name() const override { return "First()"; }
};

/// Its gradient is its target, except in a sequencer, which gets its input.
struct Distance final : nn::Criterion {
  double forward(const Tensor& input, const Tensor& target) override {
    return lw::l1(input, target).sum;
  }
  Tensor backward(const Tensor&, const Tensor& target) override { return target; }
  std::unique_ptr<Criterion> clone() const override { return std::make_unique<Distance>(*this); }
  void to(lw::DType) override {}
  void clear_state() override {}
  void set_zero_mask(const lw::Mask&) override {}
  void clear_zero_mask() override {}
  void backward_into(const Tensor& input, const Tensor&, double, const Tensor& grad) override {
    lw::reverse(input, {}, grad);
  }
};

/// Holds every step against the first target.
struct AgainstFirst final : nn::AbstractSequencerCriterion {
  AgainstFirst() : AbstractSequencerCriterion(Distance(), {}, "AgainstFirst") {}
  using AbstractSequencerCriterion::backward_steps;
  using AbstractSequencerCriterion::forward_steps;
  std::unique_ptr<Criterion> clone() const override {
    return std::make_unique<AgainstFirst>(*this);
  }
  Tensors step_targets(const Tensor& target, std::size_t steps) const override {
    return Tensors(steps, target[0]);
  }
};

void derived_classes() {
  EXPECT(nn::ModuleCriterion(Distance(), Identity(), Identity()).forward(square(), zeros()) == 10);
  EXPECT(holds(First().clone()->forward({square(), zeros()}), {1, 2, 3, 4}));
  AgainstFirst sequencer;
  EXPECT(sequencer.clone()->forward(square(), square()) == 4);
  EXPECT(sequencer.forward_steps({square()}, {zeros()}) == 10);
  EXPECT(holds(sequencer.backward_steps({square()}, {zeros()}).at(0), {1, 2, 3, 4}));
}

}  // namespace

int main() {
  tensors();
  modules_of_one_tensor();
  sequence_masks();
  modules_of_tables();
  criteria();
  decorators();
  sequencers();
  derived_classes();
}
