#include <array>
#include <string>
#include <tuple>

#include "python/functions/functions.hpp"
#include "python/hosts/numpy.hpp"

namespace lanewise::python {
namespace {

constexpr const char* common_doc = R"(

`mask` is aligned from axis 0, and set means counted. What is left out affects nothing, even if it
is NaN. `reduction` is "mean" or "sum". `grad` gets the gradient times `grad_scale`, and may be `x`
itself. `each` gets the unreduced losses, as float32 (float64 for a float64 `x`).
`sample_weights` are aligned as `mask` is. They multiply each loss and its gradient, and leave
`Loss.weight` as it is.)";

constexpr const char* labels_doc = R"(

The classes lie along `class_axis`, which the labels lack. With `shift`, position t is scored against
label t + 1 along the last axis of the labels, and the last position is left out. `mask` and
`sample_weights` then go with the labels.)";

constexpr const char* cross_entropy_doc = R"(

Float labels of the shape of `x` are probabilities. With `softcap` the logits are
softcap * tanh(x / softcap). `z_loss` adds that much of the square of each row's log-sum-exp, which
`lse` gets in the shape and dtype of `each`.)";

Reduction to_reduction(nb::handle object) {
  // PyTorch's users will try "none", whose job the output `each` does here.
  if (nb::isinstance<nb::str>(object) && to_text(object) == "none") {
    refuse(unnamed, {"got 'none'"},
           {Reduction::mean, " or ", Reduction::sum, "; for the unreduced losses pass each=array"});
  }
  return to_enum<Reduction>(object);
}

/// An array, a list or one number.
std::optional<View> optional_weights(Call& call, Argument argument) {
  if (PyFloat_CheckExact(argument.object.ptr())) {
    argument.object = call.keep(numpy::as_array(argument.object));
  }
  return call.optional(&Call::floats, argument);
}

// `rest` come in the order in which this reads them.
template <auto& function, class Options, class... Handles>
Loss score(Call& call, nb::handle x, nb::handle target, Handles... rest) {
  Options options;
  constexpr bool has_labels = requires { options.ignore_index; };
  constexpr bool has_logits = requires { options.label_smoothing; };
  const View input = call.data({"x", x});
  const View truth = has_labels ? call.integers({"labels", target}) : call.data({"target", target});
  const std::array given{rest...};
  auto next = [at = given.begin()](const char* name) mutable { return Argument{name, *at++}; };

  if constexpr (requires { options.beta; }) options.beta = read(next("beta"), to_real);
  if constexpr (requires { options.pos_weight; }) {
    options.pos_weight = optional_weights(call, next("pos_weight"));
  }
  if constexpr (requires { options.log_target; }) {
    options.log_target = read(next("log_target"), to_flag);
  }
  if constexpr (has_labels) {
    options.weights = call.optional(&Call::floats, next("weights"));
    options.ignore_index = read(next("ignore_index"), to_integer);
  }
  if constexpr (has_logits) options.label_smoothing = read(next("label_smoothing"), to_real);
  options.mask = call.optional(&Call::mask, next("mask"));
  options.reduction = read(next("reduction"), to_reduction);
  options.grad = call.optional(&Call::writable_data, next("grad"));
  options.grad_scale = read(next("grad_scale"), to_real);
  options.each = call.optional(&Call::writable, next("each"));
  if (const Argument weights = next("sample_weights"); !weights.object.is_none()) {
    options.sample_weights = optional_weights(call, weights);
  }
  if constexpr (has_labels) {
    options.class_axis = read(next("class_axis"), to_integer);
    options.shift = read(next("shift"), to_flag);
  }
  if constexpr (has_logits) {
    if (const Argument cap = next("softcap"); !cap.object.is_none()) {
      options.softcap = read(cap, to_real);
    }
    options.z_loss = read(next("z_loss"), to_real);
    options.lse = call.optional(&Call::writable, next("lse"));
  }
  Loss loss;
  call.run([&] { loss = function(input, truth, options); });
  return loss;
}

template <class>
using Handle = nb::handle;

// Defines `name(x, target, own..., *, mask, ..., sample_weights, keywords...)`.
template <auto& function, class Options = LossOptions, class... Own, class... Keywords>
void define_loss(nb::module_& module, const char* name, const char* target, const std::string& doc,
                 const std::tuple<Own...>& own = {}, const Keywords&... keywords) {
  using H = nb::handle;
  const auto body =
      &score<function, Options, Handle<Own>..., H, H, H, H, H, H, Handle<Keywords>...>;
  const auto define_with = [&](const Own&... first) {
    define(module, name, body, "x"_a, Parameter{target}, first..., nb::kw_only(),
           "mask"_a = nb::none(), "reduction"_a = "mean", "grad"_a = nb::none(),
           "grad_scale"_a = 1.0, "each"_a = nb::none(), "sample_weights"_a = nb::none(),
           keywords..., (doc + common_doc).c_str());
  };
  std::apply(define_with, own);
}

void construct_loss(Call& /*call*/, Loss* self, nb::handle value, nb::handle sum,
                    nb::handle weight) {
  new (self) Loss{read({"value", value}, to_real), read({"sum", sum}, to_real),
                  read({"weight", weight}, to_real)};
}

nb::tuple fields_of(const Loss& loss) { return nb::make_tuple(loss.value, loss.sum, loss.weight); }

void bind_result(nb::module_& module) {
  nb::class_<Loss> type(
      module, "Loss", nb::is_final(),
      "The result of a loss. Shards combine by adding their `sum` and their `weight`.");
  define_constructor(type, "Loss", construct_loss, "value"_a, "sum"_a, "weight"_a);
  type.def_ro("value", &Loss::value, "The loss under the reduction that was asked for.")
      .def_ro("sum", &Loss::sum, "The sum of the counted losses.")
      .def_ro("weight", &Loss::weight, "What the mean divides by.")
      .def("__float__", [](const Loss& self) { return self.value; })
      .def(
          "__eq__",
          [](const Loss& self, const Loss& other) {
            return fields_of(self).equal(fields_of(other));
          },
          nb::is_operator())
      .def("__hash__", [](const Loss& self) { return nb::hash(fields_of(self)); })
      .def("__repr__",
           [](const Loss& self) {
             return nb::str("Loss(value={}, sum={}, weight={})").format(*fields_of(self));
           })
      .def("__reduce__",
           [](const Loss& self) { return nb::make_tuple(nb::type<Loss>(), fields_of(self)); });
}

}  // namespace

void bind_losses(nb::module_& module) {
  bind_result(module);
  define_loss<mse>(module, "mse", "target", "Return the Loss (x - target)^2.");
  define_loss<l1>(module, "l1", "target", "Return the Loss |x - target|.");
  define_loss<smooth_l1, SmoothL1Options>(
      module, "smooth_l1", "target",
      "Return the Loss that is quadratic in x - target below `beta`, and linear from there on.",
      std::tuple("beta"_a = 1.0));
  define_loss<bce>(module, "bce", "target",
                   "Return the binary cross-entropy Loss of probabilities and targets in [0, 1].");
  define_loss<bce_with_logits, BceWithLogitsOptions>(
      module, "bce_with_logits", "target",
      "Return the binary cross-entropy Loss of logits. `pos_weight` weighs positive targets, and\n"
      "broadcasts from the last axis.",
      std::tuple("pos_weight"_a = nb::none()));
  define_loss<kl_div, KlDivOptions>(
      module, "kl_div", "target",
      "Return the Loss target * (log(target) - x), for log-probabilities `x`. With `log_target`,\n"
      "the target holds logs too.",
      std::tuple("log_target"_a = false));
  define_loss<nll, NllOptions>(
      module, "nll", "labels",
      std::string("Return the Loss -weights[label] * x[label], for log-probabilities [..., C].") +
          labels_doc,
      std::tuple("weights"_a = nb::none(), "ignore_index"_a = -100), "class_axis"_a = -1,
      "shift"_a = false);
  define_loss<cross_entropy, CrossEntropyOptions>(
      module, "cross_entropy", "labels",
      std::string("Return the cross-entropy Loss of logits [..., C] and labels [...].") +
          labels_doc + cross_entropy_doc,
      std::tuple("weights"_a = nb::none(), "ignore_index"_a = -100, "label_smoothing"_a = 0.0),
      "class_axis"_a = -1, "shift"_a = false, "softcap"_a = nb::none(), "z_loss"_a = 0.0,
      "lse"_a = nb::none());
}

}  // namespace lanewise::python
