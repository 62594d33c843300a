#include <algorithm>
#include <cmath>
#include <memory>

#include "lanewise/lanewise.hpp"
#include "lanewise/nn.hpp"
#include "targets/contest.hpp"

namespace lanewise::bench {
namespace {

enum class Pass { forward, backward };

constexpr Index rows = 64, columns = in_cache / rows, steps = 4;
constexpr int turns = 2;

/// Some of what a call returned. Functions are checked by the cases, and modules against them.
using Numbers = std::vector<double>;

Numbers numbers_in(double loss) { return {loss}; }

Numbers numbers_in(const View& view) {
  const auto* first = static_cast<const float*>(view.data());
  return {first, first + view.size()};
}

Numbers numbers_in(const std::vector<Tensor>& gradients) { return numbers_in(gradients.front()); }

bool agree(const Numbers& a, const Numbers& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](double x, double y) {
    return x == y || std::abs(x - y) <= 1e-6 * std::abs(y);
  });
}

/// Both calls take a turn, which picks the mask where there is one.
template <class ModuleCall, class FunctionCall>
Contest pair(Inputs& inputs, ModuleCall module, FunctionCall function, Index elements = in_cache) {
  Workload wrapper{&inputs, DType::f32, elements};
  wrapper.is_right = [=](int turn) {
    return agree(numbers_in(module(turn)), numbers_in(function(turn)));
  };
  Workload wrapped = wrapper;
  wrapper.run = in_turns(turns, module);
  wrapped.run = in_turns(turns, function);
  return {{"lanewise", wrapper}, {{"function", wrapped}}};
}

Tensor random_tensor(Inputs& inputs, const Shape& shape, int slot) {
  Index size = 1;
  for (const Index extent : shape) size *= extent;
  return Tensor::copy_of(inputs.numbers(DType::f32, size, slot).view(shape));
}

Tensor random_mask(Inputs& inputs, Index size, int slot) {
  return Tensor::copy_of(inputs.mask(DType::u8, size, half_set, slot).view());
}

/// A module of one tensor against `function(from, to)`.
template <class Function>
Contest unary(Inputs& inputs, Pass pass, const nn::Module& prototype, Function function) {
  const std::shared_ptr<nn::Module> module = prototype.clone();
  const Tensor x = random_tensor(inputs, {1, 256, 256}, 0), out = Tensor::zeros(x.shape());
  const Tensor y = Tensor::copy_of(module->forward(x));
  if (pass == Pass::forward) {
    return pair(
        inputs, [=](int) { return module->forward(x); }, [=](int) { return function(x, out); });
  }
  return pair(
      inputs, [=](int) { return module->backward(x, y); }, [=](int) { return function(y, out); });
}

Contest reverse_module(Inputs& inputs, Pass pass) {
  return unary(inputs, pass, nn::Reverse({.dim = 2}), [](const Tensor& x, const MutableView& out) {
    reverse(x, {2}, out);
    return out;
  });
}

Contest sequence_mask_module(Inputs& inputs, Pass pass) {
  SequenceMaskOptions options{.axis = 2};
  if (pass == Pass::backward) options.fill = 0;
  return unary(inputs, pass, nn::SequenceMask(SequenceMode::upper, {.axis = 2}),
               [options](const Tensor& x, const MutableView& out) {
                 sequence_mask(x, SequenceMode::upper, out, options);
                 return out;
               });
}

template <bool drops>
Contest view_module(Inputs& inputs, Pass pass) {
  const auto function = [squeezes = drops == (pass == Pass::forward)](const View& x, const View&) {
    return squeezes ? squeeze(x, {0}) : unsqueeze(x, {0});
  };
  if (drops) return unary(inputs, pass, nn::Squeeze({.dim = 0}), function);
  return unary(inputs, pass, nn::Unsqueeze(), function);
}

template <class Table, decltype(&minimum) extreme>
Contest table_module(Inputs& inputs, Pass pass) {
  const auto module = std::make_shared<Table>();
  std::vector<Tensor> x, outs;
  for (int slot = 0; slot < 4; ++slot) {
    x.push_back(random_tensor(inputs, {in_cache}, slot));
    outs.push_back(Tensor::zeros({in_cache}));
  }
  const Tensor winner = Tensor::zeros({in_cache}, DType::u8);
  const auto forward = [=, views = std::vector<View>(x.begin(), x.end())](int) -> View {
    extreme(views, outs[0], {.nan = Nan::keep_first, .winner = winner});
    return outs[0];
  };
  const auto module_forward = [=](int) { return module->forward(x); };
  if (pass == Pass::forward) return pair(inputs, module_forward, forward);

  module_forward(0);
  forward(0);
  return pair(
      inputs, [=](int) { return module->backward(x, x[0]); },
      [=, views = std::vector<MutableView>(outs.begin(), outs.end())](int) -> View {
        route(winner, x[0], views);
        return outs[0];
      });
}

template <class Select, Index row>
Contest select_module(Inputs& inputs, Pass pass) {
  const auto module = std::make_shared<Select>();
  const Shape shape = row == 1 ? Shape{in_cache} : Shape{in_cache / row, row};
  const Tensor x = random_tensor(inputs, shape, 0), out = Tensor::zeros(shape);
  std::vector<std::vector<Tensor>> arguments;
  std::vector<Tensor> kept;
  std::vector<View> results;
  for (int turn = 0; turn < turns; ++turn) {
    const Tensor mask = random_mask(inputs, shape[0], turn);
    arguments.push_back({x, mask});
    kept.push_back(x.slice(0, count(mask)));
    results.push_back(out.slice(0, count(mask)));
  }
  if (pass == Pass::forward) {
    return pair(
        inputs, [=](int turn) { return module->forward(arguments[turn]); },
        [=](int turn) {
          compress(x, arguments[turn][1], out, {.axis = 0});
          return results[turn];
        });
  }
  return pair(
      inputs, [=](int turn) { return module->backward(arguments[turn], kept[turn]); },
      [=](int turn) -> View {
        expand(kept[turn], arguments[turn][1], out, {.axis = 0});
        return View(out);
      });
}

/// A criterion against `function(grad)`, which returns the loss and fills `grad` if it is given.
template <class Function>
Contest scored(Inputs& inputs, Pass pass, const nn::Criterion& prototype, const Tensor& x,
               const Tensor& target, Function function) {
  const std::shared_ptr<nn::Criterion> criterion = prototype.clone();
  if (pass == Pass::forward) {
    return pair(
        inputs, [=](int) { return criterion->forward(x, target); },
        [=](int) { return function(std::nullopt); }, x.size());
  }
  return pair(
      inputs, [=](int) { return criterion->backward(x, target); },
      [=, grad = std::optional(Tensor::zeros(x.shape()))](int) -> View {
        function(grad);
        return *grad;
      },
      x.size());
}

using Gradient = const std::optional<Tensor>&;

template <class Criterion, auto loss, bool has_labels = false>
Contest step_criterion(Inputs& inputs, Pass pass) {
  const Tensor x = random_tensor(inputs, {rows, columns}, 0);
  const Tensor target = has_labels
                            ? Tensor::copy_of(inputs.indices(DType::i64, rows, columns).view())
                            : random_tensor(inputs, x.shape(), 1);
  return scored(inputs, pass, Criterion(), x, target,
                [=](Gradient grad) { return loss(x, target, {.grad = grad}).value; });
}

Contest mask_zero_criterion(Inputs& inputs, Pass pass) {
  const Shape shape{rows, columns};
  const Tensor x = random_tensor(inputs, shape, 0), target = random_tensor(inputs, shape, 1);
  const Tensor live = random_mask(inputs, rows, 0);
  const Shape gathered{count(live), columns};
  const Tensor a = Tensor::zeros(gathered), b = Tensor::zeros(gathered);
  const std::optional<Tensor> inner = Tensor::zeros(gathered);
  nn::MaskZeroCriterion criterion(nn::MSECriterion{});
  criterion.set_zero_mask(~Mask(live));
  return scored(inputs, pass, criterion, x, target, [=](Gradient grad) {
    compress(x, live, a, {.axis = 0});
    compress(target, live, b, {.axis = 0});
    const double value = mse(a, b, {.grad = grad ? inner : grad}).value;
    if (grad) expand(*inner, live, *grad, {.axis = 0});
    return value;
  });
}

Contest module_criterion(Inputs& inputs, Pass pass) {
  const Shape shape{in_cache};
  const Tensor x = random_tensor(inputs, shape, 0), target = random_tensor(inputs, shape, 1);
  const Tensor reversed = Tensor::zeros(shape);
  const std::optional<Tensor> inner = Tensor::zeros(shape);
  const nn::ModuleCriterion criterion(nn::MSECriterion{}, nn::Reverse{});
  return scored(inputs, pass, criterion, x, target, [=](Gradient grad) {
    reverse(x, {0}, reversed);
    const double value = mse(reversed, target, {.grad = grad ? inner : grad}).value;
    if (grad) reverse(*inner, {0}, *grad);
    return value;
  });
}

template <class Sequencer>
Contest sequence_criterion(Inputs& inputs, Pass pass) {
  constexpr bool repeats = std::is_same_v<Sequencer, nn::RepeaterCriterion>;
  const Tensor x = random_tensor(inputs, {steps, rows, columns}, 0);
  const Tensor targets = random_tensor(inputs, x.shape(), 1);
  const Tensor padding = random_mask(inputs, steps * rows, 0).reshape({steps, rows});
  Sequencer criterion(nn::MSECriterion{});
  criterion.set_zero_mask(padding);
  return scored(inputs, pass, criterion, x, repeats ? targets[0] : targets, [=](Gradient grad) {
    double sum = 0;
    for (Index t = 0; t < steps; ++t) {
      LossOptions options{.mask = ~Mask(padding[t])};
      if (grad) options.grad = (*grad)[t];
      sum += mse(x[t], targets[repeats ? 0 : t], options).value;
    }
    return sum;
  });
}

}  // namespace

std::vector<Target> module_targets() {
  using namespace nn;
  const std::vector<std::pair<std::string, Contest (*)(Inputs&, Pass)>> modules{
      {"CMinTable", table_module<CMinTable, minimum>},
      {"CMaxTable", table_module<CMaxTable, maximum>},
      {"Squeeze", view_module<true>},
      {"Unsqueeze", view_module<false>},
      {"Reverse", reverse_module},
      {"BooleanMask", select_module<BooleanMask, 16>},
      {"MaskedSelect", select_module<MaskedSelect, 1>},
      {"SequenceMask", sequence_mask_module},
      {"MSECriterion", step_criterion<MSECriterion, mse>},
      {"AbsCriterion", step_criterion<AbsCriterion, l1>},
      {"SmoothL1Criterion", step_criterion<SmoothL1Criterion, smooth_l1>},
      {"BCECriterion", step_criterion<BCECriterion, bce>},
      {"ClassNLLCriterion", step_criterion<ClassNLLCriterion, nll, true>},
      {"CrossEntropyCriterion", step_criterion<CrossEntropyCriterion, cross_entropy, true>},
      {"MaskZeroCriterion", mask_zero_criterion},
      {"ModuleCriterion", module_criterion},
      {"SequencerCriterion", sequence_criterion<SequencerCriterion>},
      {"RepeaterCriterion", sequence_criterion<RepeaterCriterion>},
  };
  std::vector<Target> targets;
  for (const auto& [name, contest] : modules) {
    for (const Pass pass : {Pass::forward, Pass::backward}) {
      targets.push_back({"modules/" + name + (pass == Pass::forward ? "/forward" : "/backward"),
                         {Goal::time, 1.15},
                         [pass, build = contest](Inputs& inputs) { return build(inputs, pass); },
                         std::string(isa())});
    }
  }
  return targets;
}

}  // namespace lanewise::bench
