#include "c/convert.hpp"
#include "c/status.hpp"

namespace lw = lanewise;
using namespace lanewise::c;

namespace {

std::optional<lw::Mask> to_within(const lw_mask* within) {
  if (within == nullptr) return std::nullopt;
  return to_mask(within, "within");
}

// A converted copy of a list would need the heap, so each item is converted when it is read.

lw::detail::Items<lw::Operand> to_inputs(const lw_value* inputs, size_t count) {
  return {to_span(inputs, count, "inputs").data(), count, [](const void* items, size_t i) {
            return to_operand(static_cast<const lw_value*>(items)[i], {"inputs", i});
          }};
}

lw::detail::Items<lw::MutableView> to_outs(const lw_view* outs, size_t count) {
  return {to_span(outs, count, "outs").data(), count, [](const void* items, size_t i) {
            return to_view(static_cast<const lw_view*>(items) + i, {"outs", i});
          }};
}

lw::detail::Items<lw::Mask> to_masks(const lw_mask* masks, size_t count) {
  return {masks, masks != nullptr ? count : 0, [](const void* items, size_t i) {
            return to_mask(static_cast<const lw_mask*>(items) + i, {"masks", i});
          }};
}

lw::MinMaxOptions to_minmax_options(const lw_minmax_options* options, size_t input_count) {
  const auto given = current(options);
  lw::MinMaxOptions converted{.nan = lw::Nan{given.nan},
                              .winner = to_optional_view(given.winner, "winner"),
                              .execution = to_execution(given.execution),
                              .masks = to_masks(given.masks, input_count)};
  if (given.fill.kind != LW_VALUE_DEFAULT) converted.fill = to_scalar(given.fill, "fill");
  return converted;
}

}  // namespace

lw_status lw_compare(const lw_view* a, lw_compare_op op, lw_value b, const lw_mask* out,
                     const lw_options* options) {
  return guarded(__func__, [&] {
    lw::compare(to_view(a, "a"), lw::Compare{op}, to_operand(b, "b"), to_output_mask(out, "out"),
                to_options(options));
  });
}

lw_status lw_compare_within(const lw_view* a, lw_compare_op op, lw_value b, const lw_mask* within,
                            const lw_mask* out, const lw_options* options) {
  return guarded(__func__, [&] {
    lw::compare(to_view(a, "a"), lw::Compare{op}, to_operand(b, "b"), to_output_mask(out, "out"),
                {.execution = to_options(options).execution, .within = to_within(within)});
  });
}

lw_status lw_between(const lw_view* x, lw_value low, lw_value high, const lw_mask* out,
                     const lw_between_options* options) {
  return guarded(__func__, [&] {
    const auto given = current(options);
    lw::between(to_view(x, "x"), to_scalar(low, "low"), to_scalar(high, "high"),
                to_output_mask(out, "out"),
                {.closed = lw::Closed{given.closed},
                 .within = to_within(given.within),
                 .execution = to_execution(given.execution)});
  });
}

lw_status lw_is_in(const lw_view* x, const lw_view* values, const lw_mask* out,
                   const lw_is_in_options* options) {
  return guarded(__func__, [&] {
    const auto given = current(options);
    auto* const scratch = static_cast<std::byte*>(given.scratch);
    lw::is_in(to_view(x, "x"), to_view(values, "values"), to_output_mask(out, "out"),
              {.within = to_within(given.within),
               .scratch = {scratch, scratch != nullptr ? given.scratch_bytes : 0},
               .execution = to_execution(given.execution)});
  });
}

lw_status lw_is_in_scratch_bytes(const lw_view* values, int64_t* bytes) {
  return guarded(__func__, bytes, "bytes",
                 [&] { return lw::is_in_scratch_bytes(to_view(values, "values")); });
}

lw_status lw_combine(const lw_mask* a, lw_combine_op op, const lw_mask* b, const lw_mask* out,
                     const lw_options* options) {
  return guarded(__func__, [&] {
    lw::combine(to_mask(a, "a"), lw::Combine{op}, to_mask(b, "b"), to_output_mask(out, "out"),
                to_options(options));
  });
}

lw_status lw_pack(const lw_mask* mask, const lw_mask* out, const lw_options* options) {
  return guarded(__func__, [&] {
    lw::pack(to_mask(mask, "mask"), to_output_bits(out, "out"), to_options(options));
  });
}

lw_status lw_unpack(const lw_mask* mask, const lw_view* out, const lw_options* options) {
  return guarded(__func__, [&] {
    lw::unpack(to_mask(mask, "mask"), to_view(out, "out"), to_options(options));
  });
}

lw_status lw_count(const lw_mask* mask, int64_t* count, const lw_options* options) {
  return guarded(__func__, count, "count",
                 [&] { return lw::count(to_mask(mask, "mask"), to_options(options)); });
}

lw_status lw_nonzero(const lw_mask* mask, const lw_view* out, int64_t* count,
                     const lw_options* options) {
  return guarded(__func__, count, "count", [&] {
    return lw::nonzero(to_mask(mask, "mask"), to_view(out, "out"), to_options(options));
  });
}

lw_status lw_minimum(const lw_value* inputs, size_t input_count, const lw_view* out,
                     const lw_minmax_options* options) {
  return guarded(__func__, [&] {
    lw::minimum(to_inputs(inputs, input_count), to_view(out, "out"),
                to_minmax_options(options, input_count));
  });
}

lw_status lw_maximum(const lw_value* inputs, size_t input_count, const lw_view* out,
                     const lw_minmax_options* options) {
  return guarded(__func__, [&] {
    lw::maximum(to_inputs(inputs, input_count), to_view(out, "out"),
                to_minmax_options(options, input_count));
  });
}

lw_status lw_choose(const lw_view* winner, const lw_value* inputs, size_t input_count,
                    const lw_view* out, const lw_options* options) {
  return guarded(__func__, [&] {
    lw::choose(to_view(winner, "winner"), to_inputs(inputs, input_count), to_view(out, "out"),
               to_options(options));
  });
}

lw_status lw_route(const lw_view* winner, const lw_view* grad, const lw_view* outs,
                   size_t out_count, const lw_options* options) {
  return guarded(__func__, [&] {
    lw::route(to_view(winner, "winner"), to_view(grad, "grad"), to_outs(outs, out_count),
              to_options(options));
  });
}

lw_status lw_compress(const lw_view* x, const lw_mask* mask, const lw_view* out, int64_t* count,
                      const lw_compress_options* options) {
  return guarded(__func__, count, "count", [&] {
    const auto given = current(options);
    lw::CompressOptions converted{.execution = to_execution(given.execution)};
    set_option(converted.axis, given.axis, "axis");
    return lw::compress(to_view(x, "x"), to_mask(mask, "mask"), to_view(out, "out"), converted);
  });
}

lw_status lw_compress_bits(const lw_mask* x, const lw_mask* mask, const lw_mask* out,
                           int64_t* count, const lw_options* options) {
  return guarded(__func__, count, "count", [&] {
    return lw::compress(to_bits(x, "x"), to_mask(mask, "mask"), to_output_bits(out, "out"),
                        to_options(options));
  });
}

lw_status lw_compress_if(const lw_view* x, lw_compare_op op, lw_value value, const lw_view* out,
                         int64_t* count, const lw_options* options) {
  return guarded(__func__, count, "count", [&] {
    return lw::compress_if(to_view(x, "x"), lw::Compare{op}, to_scalar(value, "value"),
                           to_view(out, "out"), to_options(options));
  });
}

lw_status lw_expand(const lw_view* values, const lw_mask* mask, const lw_view* out,
                    const lw_expand_options* options) {
  return guarded(__func__, [&] {
    const auto given = current(options);
    lw::ExpandOptions converted{.execution = to_execution(given.execution)};
    set_option(converted.axis, given.axis, "axis");
    set_option(converted.fill, given.fill, "fill");
    lw::expand(to_view(values, "values"), to_mask(mask, "mask"), to_view(out, "out"), converted);
  });
}

lw_status lw_masked_copy(const lw_view* values, const lw_mask* mask, const lw_view* dst,
                         const lw_options* options) {
  return guarded(__func__, [&] {
    lw::masked_copy(to_view(values, "values"), to_mask(mask, "mask"), to_view(dst, "dst"),
                    to_options(options));
  });
}

lw_status lw_masked_fill(const lw_view* x, const lw_mask* mask, lw_value value, const lw_view* out,
                         const lw_options* options) {
  return guarded(__func__, [&] {
    lw::masked_fill(to_view(x, "x"), to_mask(mask, "mask"), to_operand(value, "value"),
                    to_view(out, "out"), to_options(options));
  });
}

lw_status lw_where(const lw_mask* mask, lw_value a, lw_value b, const lw_view* out,
                   const lw_options* options) {
  return guarded(__func__, [&] {
    lw::where(to_mask(mask, "mask"), to_operand(a, "a"), to_operand(b, "b"), to_view(out, "out"),
              to_options(options));
  });
}

lw_status lw_copy(const lw_view* x, const lw_view* out, const lw_options* options) {
  return guarded(__func__,
                 [&] { lw::copy(to_view(x, "x"), to_view(out, "out"), to_options(options)); });
}

lw_status lw_reverse(const lw_view* x, const int64_t* axes, size_t axis_count, const lw_view* out,
                     const lw_options* options) {
  return guarded(__func__, [&] {
    lw::reverse(to_view(x, "x"), to_axes(axes, axis_count), to_view(out, "out"),
                to_options(options));
  });
}

lw_status lw_reverse_sequences(const lw_view* x, const lw_view* lengths, const lw_view* out,
                               const lw_reverse_sequences_options* options) {
  return guarded(__func__, [&] {
    const auto given = current(options);
    lw::ReverseSequencesOptions converted{.execution = to_execution(given.execution)};
    set_option(converted.time_axis, given.time_axis, "time_axis");
    set_option(converted.batch_axis, given.batch_axis, "batch_axis");
    lw::reverse_sequences(to_view(x, "x"), to_view(lengths, "lengths"), to_view(out, "out"),
                          converted);
  });
}

lw_status lw_squeeze(const lw_view* x, const int64_t* axes, size_t axis_count, lw_view* out) {
  return guarded(__func__, out, "out", [&] {
    return from_view(lw::squeeze(to_view(x, "x"), to_axes(axes, axis_count)));
  });
}

lw_status lw_squeeze_all(const lw_view* x, lw_view* out) {
  return guarded(__func__, out, "out", [&] { return from_view(lw::squeeze(to_view(x, "x"))); });
}

lw_status lw_unsqueeze(const lw_view* x, const int64_t* axes, size_t axis_count, lw_view* out) {
  return guarded(__func__, out, "out", [&] {
    return from_view(lw::unsqueeze(to_view(x, "x"), to_axes(axes, axis_count)));
  });
}
