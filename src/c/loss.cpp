#include "c/convert.hpp"
#include "c/status.hpp"

namespace lw = lanewise;
using namespace lanewise::c;

namespace {

/// Converts whichever fields this loss's options have.
template <class Options, class Given>
Options to_loss_options(const Given& given) {
  Options options;
  if constexpr (requires { given.beta; }) set_option(options.beta, given.beta, "beta");
  if constexpr (requires { given.pos_weight; }) {
    options.pos_weight = to_optional_view(given.pos_weight, "pos_weight");
  }
  if constexpr (requires { given.log_target; }) options.log_target = given.log_target;
  if constexpr (requires { given.weights; }) {
    options.weights = to_optional_view(given.weights, "weights");
    set_option(options.ignore_index, given.ignore_index, "ignore_index");
    set_option(options.class_axis, given.class_axis, "class_axis");
    options.shift = given.shift;
  }
  if constexpr (requires { given.label_smoothing; }) {
    set_option(options.label_smoothing, given.label_smoothing, "label_smoothing");
    set_option(options.softcap, given.softcap, "softcap");
    set_option(options.z_loss, given.z_loss, "z_loss");
    options.lse = to_optional_view(given.lse, "lse");
  }
  if (given.mask != nullptr) options.mask = to_mask(given.mask, "mask");
  options.reduction = lw::Reduction{given.reduction};
  options.grad = to_optional_view(given.grad, "grad");
  set_option(options.grad_scale, given.grad_scale, "grad_scale");
  options.each = to_optional_view(given.each, "each");
  options.execution = to_execution(given.execution);
  options.sample_weights = to_optional_view(given.sample_weights, "sample_weights");
  return options;
}

template <class Options, class Given>
lw_status score(const char* call,
                lw::Loss (&function)(const lw::View&, const lw::View&, const Options&),
                const lw_view* x, const lw_view* truth, const char* truth_name, lw_loss* loss,
                const Given* options) {
  return guarded(call, loss, "loss", [&] {
    const auto [value, sum, weight] = function(to_view(x, "x"), to_view(truth, truth_name),
                                               to_loss_options<Options>(current(options)));
    return lw_loss{value, sum, weight};
  });
}

}  // namespace

lw_status lw_mse(const lw_view* x, const lw_view* target, lw_loss* loss,
                 const lw_loss_options* options) {
  return score(__func__, lw::mse, x, target, "target", loss, options);
}

lw_status lw_l1(const lw_view* x, const lw_view* target, lw_loss* loss,
                const lw_loss_options* options) {
  return score(__func__, lw::l1, x, target, "target", loss, options);
}

lw_status lw_smooth_l1(const lw_view* x, const lw_view* target, lw_loss* loss,
                       const lw_smooth_l1_options* options) {
  return score(__func__, lw::smooth_l1, x, target, "target", loss, options);
}

lw_status lw_bce(const lw_view* x, const lw_view* target, lw_loss* loss,
                 const lw_loss_options* options) {
  return score(__func__, lw::bce, x, target, "target", loss, options);
}

lw_status lw_bce_with_logits(const lw_view* x, const lw_view* target, lw_loss* loss,
                             const lw_bce_with_logits_options* options) {
  return score(__func__, lw::bce_with_logits, x, target, "target", loss, options);
}

lw_status lw_kl_div(const lw_view* x, const lw_view* target, lw_loss* loss,
                    const lw_kl_div_options* options) {
  return score(__func__, lw::kl_div, x, target, "target", loss, options);
}

lw_status lw_nll(const lw_view* x, const lw_view* labels, lw_loss* loss,
                 const lw_nll_options* options) {
  return score(__func__, lw::nll, x, labels, "labels", loss, options);
}

lw_status lw_cross_entropy(const lw_view* x, const lw_view* labels, lw_loss* loss,
                           const lw_cross_entropy_options* options) {
  return score(__func__, lw::cross_entropy, x, labels, "labels", loss, options);
}
