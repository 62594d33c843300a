#include "c/convert.hpp"
#include "c/status.hpp"

namespace lw = lanewise;
using namespace lanewise::c;

namespace {

std::optional<lw::Mask> mask_option(const lw_mask* mask) {
  if (mask == nullptr) return std::nullopt;
  return to_mask(mask, "mask");
}

lw::SoftmaxOptions to_softmax_options(const lw_softmax_options* options) {
  const auto given = current(options);
  lw::SoftmaxOptions converted{.mask = mask_option(given.mask),
                               .execution = to_execution(given.execution)};
  set_option(converted.scale, given.scale, "scale");
  set_option(converted.left, given.left, "left");
  set_option(converted.right, given.right, "right");
  set_option(converted.offset, given.offset, "offset");
  set_option(converted.starts, given.starts, "starts");
  set_option(converted.lengths, given.lengths, "lengths");
  return converted;
}

lw::ArgMaxOptions to_argmax_options(const lw_argmax_options* options) {
  const auto given = current(options);
  return {mask_option(given.mask), lw::Nan{given.nan}, to_execution(given.execution)};
}

/// The options that `truncate` and `sample` share.
template <class Options>
Options to_filters(const auto& given) {
  Options converted{.mask = mask_option(given.mask),
                    .bitmask = to_optional_view(given.bitmask, "bitmask"),
                    .execution = to_execution(given.execution)};
  set_option(converted.temperature, given.temperature, "temperature");
  set_option(converted.top_k, given.top_k, "top_k");
  set_option(converted.top_p, given.top_p, "top_p");
  set_option(converted.min_p, given.min_p, "min_p");
  return converted;
}

}  // namespace

lw_status lw_softmax(const lw_view* x, const lw_view* out, const lw_softmax_options* options) {
  return guarded(__func__, [&] {
    lw::softmax(to_view(x, "x"), to_view(out, "out"), to_softmax_options(options));
  });
}

lw_status lw_log_softmax(const lw_view* x, const lw_view* out, const lw_softmax_options* options) {
  return guarded(__func__, [&] {
    lw::log_softmax(to_view(x, "x"), to_view(out, "out"), to_softmax_options(options));
  });
}

lw_status lw_softmax_grad(const lw_view* y, const lw_view* grad, const lw_view* out,
                          const lw_softmax_options* options) {
  return guarded(__func__, [&] {
    lw::softmax_grad(to_view(y, "y"), to_view(grad, "grad"), to_view(out, "out"),
                     to_softmax_options(options));
  });
}

lw_status lw_log_softmax_grad(const lw_view* y, const lw_view* grad, const lw_view* out,
                              const lw_softmax_options* options) {
  return guarded(__func__, [&] {
    lw::log_softmax_grad(to_view(y, "y"), to_view(grad, "grad"), to_view(out, "out"),
                         to_softmax_options(options));
  });
}

lw_status lw_argmax(const lw_view* x, const lw_view* out, const lw_argmax_options* options) {
  return guarded(__func__, [&] {
    lw::argmax(to_view(x, "x"), to_view(out, "out"), to_argmax_options(options));
  });
}

lw_status lw_argmin(const lw_view* x, const lw_view* out, const lw_argmax_options* options) {
  return guarded(__func__, [&] {
    lw::argmin(to_view(x, "x"), to_view(out, "out"), to_argmax_options(options));
  });
}

lw_status lw_top_k(const lw_view* x, int64_t k, const lw_view* values, const lw_view* indices,
                   const lw_top_k_options* options) {
  return guarded(__func__, [&] {
    const auto given = current(options);
    lw::top_k(to_view(x, "x"), k, to_view(values, "values"), to_view(indices, "indices"),
              {mask_option(given.mask), !given.smallest, to_execution(given.execution)});
  });
}

lw_status lw_apply_token_mask(const lw_view* logits, const lw_view* bitmask,
                              const lw_token_mask_options* options) {
  return guarded(__func__, [&] {
    const auto given = current(options);
    lw::apply_token_mask(to_view(logits, "logits"), to_view(bitmask, "bitmask"),
                         {to_optional_view(given.rows, "rows"), to_execution(given.execution)});
  });
}

lw_status lw_truncate(const lw_view* logits, const lw_view* out,
                      const lw_truncate_options* options) {
  return guarded(__func__, [&] {
    lw::truncate(to_view(logits, "logits"), to_view(out, "out"),
                 to_filters<lw::TruncateOptions>(current(options)));
  });
}

lw_status lw_sample(const lw_view* logits, lw_value uniform, const lw_view* tokens,
                    const lw_sample_options* options) {
  return guarded(__func__, [&] {
    const auto given = current(options);
    auto converted = to_filters<lw::SampleOptions>(given);
    converted.log_prob = to_optional_view(given.log_prob, "log_prob");
    lw::sample(to_view(logits, "logits"), to_operand(uniform, "uniform"), to_view(tokens, "tokens"),
               converted);
  });
}
