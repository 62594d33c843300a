#include <array>
#include <string>

#include "functions.hpp"

namespace lanewise::python {
namespace {

constexpr const char* common_doc = R"(

`mask` is aligned from axis 0, and set means counted. What is left out affects nothing, even if it
is NaN. `reduction` is "mean" or "sum". `grad` gets the gradient times `grad_scale`, and may be `x`
itself. `each` gets the unreduced losses, as float32 (float64 for a float64 `x`).)";

Reduction to_reduction(nb::handle object) {
  // PyTorch's users will try "none", whose job the output `each` does here.
  if (nb::isinstance<nb::str>(object) && to_text(object) == "none") {
    refuse(unnamed, {"got 'none'"},
           {Reduction::mean, " or ", Reduction::sum, "; for the unreduced losses pass each=array"});
  }
  return to_enum<Reduction>(object);
}

// `own` are the arguments of this loss alone: `beta`, or `weights`, `ignore_index` and then perhaps
// `label_smoothing`.
template <auto& function, class Options, class... Own>
Loss score(Call& call, nb::handle x, nb::handle target, Own... own, nb::handle mask,
           nb::handle reduction, nb::handle grad, nb::handle grad_scale, nb::handle each) {
  Options options;
  constexpr bool has_labels = requires { options.ignore_index; };
  const View input = call.data({"x", x});
  const View truth = has_labels ? call.integers({"labels", target}) : call.data({"target", target});
  [[maybe_unused]] const std::array<nb::handle, sizeof...(Own)> given{own...};
  if constexpr (requires { options.beta; }) options.beta = read({"beta", given[0]}, to_real);
  if constexpr (has_labels) {
    options.weights = call.optional(&Call::floats, {"weights", given[0]});
    options.ignore_index = read({"ignore_index", given[1]}, to_integer);
  }
  if constexpr (requires { options.label_smoothing; }) {
    options.label_smoothing = read({"label_smoothing", given[2]}, to_real);
  }
  options.mask = call.optional(&Call::mask, {"mask", mask});
  options.reduction = read({"reduction", reduction}, to_reduction);
  options.grad = call.optional(&Call::writable_data, {"grad", grad});
  options.grad_scale = read({"grad_scale", grad_scale}, to_real);
  options.each = call.optional(&Call::writable, {"each", each});
  Loss loss;
  call.run([&] { loss = function(input, truth, options); });
  return loss;
}

template <class>
using Handle = nb::handle;

// Defines `name(x, target, own..., *, mask, reduction, grad, grad_scale, each)`.
template <auto& function, class Options = LossOptions, class... Own>
void define_loss(nb::module_& module, const char* name, const char* target, const char* doc,
                 const Own&... own) {
  define(module, name, &score<function, Options, Handle<Own>...>, "x"_a, Parameter{target}, own...,
         nb::kw_only(), "mask"_a = nb::none(), "reduction"_a = "mean", "grad"_a = nb::none(),
         "grad_scale"_a = 1.0, "each"_a = nb::none(), (std::string(doc) + common_doc).c_str());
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
      "beta"_a = 1.0);
  define_loss<bce>(module, "bce", "target",
                   "Return the binary cross-entropy Loss of probabilities and targets in [0, 1].");
  define_loss<nll, NllOptions>(
      module, "nll", "labels",
      "Return the Loss -weights[label] * x[label], for log-probabilities [..., C].",
      "weights"_a = nb::none(), "ignore_index"_a = -100);
  define_loss<cross_entropy, CrossEntropyOptions>(
      module, "cross_entropy", "labels",
      "Return the cross-entropy Loss of logits [..., C] and labels [...].",
      "weights"_a = nb::none(), "ignore_index"_a = -100, "label_smoothing"_a = 0.0);
}

}  // namespace lanewise::python
