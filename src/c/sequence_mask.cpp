#include "c/convert.hpp"
#include "c/status.hpp"

namespace lw = lanewise;
using namespace lanewise::c;

lw_status lw_sequence_mask(const lw_view* x, lw_sequence_mode mode, const lw_view* out,
                           const lw_sequence_mask_options* options) {
  return guarded(__func__, [&] {
    const auto given = current(options);
    lw::SequenceMaskOptions converted{.positions = to_optional_view(given.positions, "positions"),
                                      .execution = to_execution(given.execution)};
    set_option(converted.axis, given.axis, "axis");
    set_option(converted.batch, given.batch, "batch");
    set_option(converted.repeat_from_axis, given.repeat_from_axis, "repeat_from_axis");
    set_option(converted.radius, given.radius, "radius");
    set_option(converted.fill, given.fill, "fill");
    lw::sequence_mask(to_view(x, "x"), lw::SequenceMode{mode}, to_view(out, "out"), converted);
  });
}

lw_status lw_band_mask(const lw_view* x, const lw_view* out, const lw_band_mask_options* options) {
  return guarded(__func__, [&] {
    const auto given = current(options);
    lw::BandMaskOptions converted{.execution = to_execution(given.execution)};
    set_option(converted.left, given.left, "left");
    set_option(converted.right, given.right, "right");
    set_option(converted.offset, given.offset, "offset");
    set_option(converted.starts, given.starts, "starts");
    set_option(converted.lengths, given.lengths, "lengths");
    set_option(converted.fill, given.fill, "fill");
    lw::band_mask(to_view(x, "x"), to_view(out, "out"), converted);
  });
}
