#include "c/convert.hpp"
#include "c/status.hpp"

namespace lw = lanewise;
using namespace lanewise::c;

namespace {

lw::Ragged to_ragged(const lw_ragged* x) {
  return {to_view(&required(x, "x").offsets, "x.offsets"), to_view(&x->bytes, "x.bytes")};
}

lw::MutableRagged to_output_ragged(const lw_ragged& out) {
  return {to_view(&out.offsets, "out.offsets"), to_view(&out.bytes, "out.bytes")};
}

lw_ragged_size from_size(lw::RaggedSize size) { return {size.count, size.bytes}; }

}  // namespace

lw_status lw_take(const lw_view* x, const lw_view* indices, const lw_view* out,
                  const lw_take_options* options) {
  return guarded(__func__, [&] {
    const auto given = current(options);
    lw::TakeOptions converted{.execution = to_execution(given.execution)};
    set_option(converted.axis, given.axis, "axis");
    lw::take(to_view(x, "x"), to_view(indices, "indices"), to_view(out, "out"), converted);
  });
}

lw_status lw_take_bits(const lw_mask* x, const lw_view* indices, const lw_mask* out,
                       const lw_options* options) {
  return guarded(__func__, [&] {
    lw::take(to_bits(x, "x"), to_view(indices, "indices"), to_output_bits(out, "out"),
             to_options(options));
  });
}

lw_status lw_expand_bits(const lw_mask* values, const lw_mask* mask, bool fill, const lw_mask* out,
                         const lw_options* options) {
  return guarded(__func__, [&] {
    lw::expand(to_bits(values, "values"), to_mask(mask, "mask"), to_output_bits(out, "out"),
               {.fill = fill, .execution = to_options(options).execution});
  });
}

lw_status lw_where_bits(const lw_mask* mask, const lw_mask* a, const lw_mask* b, const lw_mask* out,
                        const lw_options* options) {
  return guarded(__func__, [&] {
    lw::where(to_mask(mask, "mask"), to_bits(a, "a"), to_bits(b, "b"), to_output_bits(out, "out"),
              to_options(options));
  });
}

lw_status lw_compress_ragged(const lw_ragged* x, const lw_mask* mask, const lw_ragged* out,
                             lw_ragged_size* size, const lw_options* options) {
  return guarded(__func__, size, "size", [&] {
    const lw::Ragged values = to_ragged(x);
    const lw::Mask selects = to_mask(mask, "mask");
    if (out == nullptr) return from_size(lw::compressed_size(values, selects, to_options(options)));
    return from_size(lw::compress(values, selects, to_output_ragged(*out), to_options(options)));
  });
}

lw_status lw_take_ragged(const lw_ragged* x, const lw_view* indices, const lw_ragged* out,
                         lw_ragged_size* size, const lw_options* options) {
  return guarded(__func__, size, "size", [&] {
    const lw::Ragged values = to_ragged(x);
    const lw::View places = to_view(indices, "indices");
    if (out == nullptr) return from_size(lw::taken_size(values, places, to_options(options)));
    return from_size(lw::take(values, places, to_output_ragged(*out), to_options(options)));
  });
}
