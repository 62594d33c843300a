#include <string>

#include "functions.hpp"

namespace lanewise::python {
namespace {

constexpr std::array<std::string_view, 2> reductions{"mean", "sum"};

constexpr const char* common_doc = R"(

`mask` is aligned from axis 0, and set means counted. What is left out affects nothing, even if it
is NaN. `reduction` is "mean" or "sum". `grad` gets the gradient times `grad_scale`, and may be `x`
itself. `each` gets the unreduced losses, as float32 (float64 for a float64 `x`).)";

Reduction to_reduction(nb::handle object) {
  // PyTorch's third reduction is an output here.
  if (nb::isinstance<nb::str>(object) && to_text(object) == "none") {
    fail_value("got 'none', needs 'mean' or 'sum'; for the unreduced losses pass each=array");
  }
  return static_cast<Reduction>(to_index(object, reductions));
}

// Defines `name(x, target, extras..., *, mask, reduction, grad, grad_scale, each)`.
// `own_options(call, extras...)` gives the library's options, with the loss's own fields set.
template <class Options, class... Extras, class... Names>
void define(nb::module_& module, const char* name, const char* target_name,
            Loss (*function)(const View&, const View&, const Options&),
            Options (*own_options)(Call&, Extras...), const char* doc,
            const Names&... extra_names) {
  const auto binding = [=](nb::handle x, nb::handle target, Extras... extras, nb::handle mask,
                           nb::handle reduction, nb::handle grad, nb::handle grad_scale,
                           nb::handle each) {
    constexpr bool has_labels = requires(Options options) { options.ignore_index; };
    Call call(name);
    const View input = call.data({"x", x});
    const View truth =
        has_labels ? call.integers({target_name, target}) : call.data({target_name, target});
    Options options = own_options(call, extras...);
    options.mask = call.optional(&Call::mask, {"mask", mask});
    options.reduction = call.read({"reduction", reduction}, to_reduction);
    options.grad = call.optional(&Call::writable, {"grad", grad});
    options.grad_scale = call.read({"grad_scale", grad_scale}, to_real);
    options.each = call.optional(&Call::writable, {"each", each});
    Loss loss;
    call.run([&] { loss = function(input, truth, options); });
    return loss;
  };
  module.def(name, binding, "x"_a, nb::arg(target_name).none(), extra_names..., nb::kw_only(),
             "mask"_a = nb::none(), "reduction"_a = "mean", "grad"_a = nb::none(),
             "grad_scale"_a = 1.0, "each"_a = nb::none(), (std::string(doc) + common_doc).c_str());
}

LossOptions plain_options(Call& /*call*/) { return {}; }

SmoothL1Options smooth_l1_options(Call& call, nb::handle beta) {
  return {.beta = call.read({"beta", beta}, to_real)};
}

NllOptions nll_options(Call& call, nb::handle weights, nb::handle ignore_index) {
  return {.weights = call.optional(&Call::floats, {"weights", weights}),
          .ignore_index = call.read({"ignore_index", ignore_index}, to_integer)};
}

CrossEntropyOptions cross_entropy_options(Call& call, nb::handle weights, nb::handle ignore_index,
                                          nb::handle label_smoothing) {
  return {.weights = call.optional(&Call::floats, {"weights", weights}),
          .ignore_index = call.read({"ignore_index", ignore_index}, to_integer),
          .label_smoothing = call.read({"label_smoothing", label_smoothing}, to_real)};
}

void construct_loss(Loss* self, nb::handle value, nb::handle sum, nb::handle weight) {
  const Call call("Loss");
  new (self) Loss{call.read({"value", value}, to_real), call.read({"sum", sum}, to_real),
                  call.read({"weight", weight}, to_real)};
}

nb::tuple fields_of(const Loss& loss) { return nb::make_tuple(loss.value, loss.sum, loss.weight); }

void bind_result(nb::module_& module) {
  nb::class_<Loss>(module, "Loss", nb::is_final(),
                   "The result of a loss. Shards combine by adding their `sum` and their `weight`.")
      .def("__init__", construct_loss, "value"_a, "sum"_a, "weight"_a)
      .def_ro("value", &Loss::value, "The loss under the reduction that was asked for.")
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
  define(module, "mse", "target", mse, plain_options, "Return the Loss (x - target)^2.");
  define(module, "l1", "target", l1, plain_options, "Return the Loss |x - target|.");
  define(module, "smooth_l1", "target", smooth_l1, smooth_l1_options,
         "Return the Loss that is quadratic in x - target below `beta`, and linear from there on.",
         "beta"_a = 1.0);
  define(module, "bce", "target", bce, plain_options,
         "Return the binary cross-entropy Loss of probabilities and targets in [0, 1].");
  define(module, "nll", "labels", nll, nll_options,
         "Return the Loss -weights[label] * x[label], for log-probabilities [..., C].",
         "weights"_a = nb::none(), "ignore_index"_a = -100);
  define(module, "cross_entropy", "labels", cross_entropy, cross_entropy_options,
         "Return the cross-entropy Loss of logits [..., C] and labels [...].",
         "weights"_a = nb::none(), "ignore_index"_a = -100, "label_smoothing"_a = 0.0);
}

}  // namespace lanewise::python
