#include "lanewise/sequence_mask.hpp"

#include <functional>
#include <limits>
#include <numeric>

#include "ops/sequence_masks/bounds.hpp"

namespace lanewise {

using namespace detail;

namespace {

Scalar lowest_of(ElementType type) {
  const DType dtype = type.dtype();
  if (dtype >= DType::f16 && dtype <= DType::f64) return -std::numeric_limits<double>::infinity();
  if (dtype >= DType::i8 && dtype <= DType::i64) return Index{-1} << (8 * type.size() - 1);
  return 0;
}

Input fill_of(const Check& check, const std::optional<Operand>& fill, const Arg& out) {
  return fill ? fill_for(check, "fill", *fill, out)
              : fill_for(check, "fill", lowest_of(out->type), out);
}

/// The four extents that `sequence_mask` reads its array as.
struct Extents {
  Index batch;
  Index rows;
  Index columns;
  Index depth;
};

Extents split_axes(const Check& check, const Shape& shape, SequenceMode mode,
                   const SequenceMaskOptions& options) {
  const int rank = shape.size();
  const int axis = check.axis("axis", options.axis, rank);
  const int batch = options.batch ? check.axis("batch", *options.batch, rank) : -1;
  if (batch >= axis) {
    check.fail("batch", {"is axis ", batch},
               {"to come before ", Name("axis"), ", which is ", axis});
  }
  int repeat = rank;
  if (options.repeat_from_axis) {
    const Name name = "repeat_from_axis";
    if (options.batch) check.fail_value(name, "given", {Name("batch"), " to be absent"});
    if (mode != SequenceMode::sequence) {
      check.fail_value(name, "given", {Name("mode"), " to be ", SequenceMode::sequence});
    }
    repeat = check.axis(name, *options.repeat_from_axis, rank);
    if (repeat < axis) {
      check.fail(name, {"is axis ", repeat},
                 {"to be at or after ", Name("axis"), ", which is ", axis});
    }
  }
  const auto product = [&](int first, int last) {
    return std::accumulate(shape.begin() + first, shape.begin() + last, Index{1},
                           std::multiplies());
  };
  return {product(0, batch + 1), product(batch + 1, axis), product(axis, repeat),
          product(repeat, rank)};
}

/// A band whose batch repeats the same rows, along which only one track moves.
Band batched(const Extents& extents, const Runs<1>& rows, Band::Track track) {
  Shape shape;
  Strides moving;
  const auto add_axis = [&](Index extent, Index stride) {
    if (extent == 1) return;
    shape.push_back(extent);
    moving.push_back(stride);
  };
  add_axis(extents.batch, 0);
  for (int i = rows.rank - 1; i >= 0; --i) add_axis(rows.axes[i].extent, rows.axes[i].strides[0]);
  std::array<const Strides*, Band::tracks> tracks;
  tracks.fill(&Band::still);
  tracks[track] = &moving;
  return {shape, tracks, extents.columns};
}

Band triangle(SequenceMode mode, const Extents& extents) {
  Band band = batched(extents, Runs<1>(extents.rows, {1}), Band::diagonal);
  const bool keeps_left = mode == SequenceMode::upper || mode == SequenceMode::upperdiag;
  (keeps_left ? band.right : band.left) = 0;
  if (mode == SequenceMode::upperdiag) band.offset.constant = -1;
  if (mode == SequenceMode::lowerdiag) band.offset.constant = 1;
  return band;
}

Band band_of_positions(const Check& check, SequenceMode mode, const Extents& extents,
                       const SequenceMaskOptions& options, const Arg& out) {
  const bool is_window = mode == SequenceMode::window;
  if (!options.positions) {
    check.fail("positions", {"is missing, but ", Name("mode"), " ",
                             is_window ? SequenceMode::window : SequenceMode::sequence, " needs a ",
                             is_window ? "centre" : "length", " for each row"});
  }
  const Arg positions("positions", *options.positions);
  const PerRow values = integers_per_row(check, positions, out);
  if (positions->size != extents.rows) {
    check.fail_shape(positions, {extents.rows, " entries, one for each row"});
  }
  const Runs<1> rows(positions->shape, {&positions->strides}, 0);
  if (rows.rank == max_rank && extents.batch != 1) {
    check.fail(positions.name,
               {"has ", max_rank,
                " axes of which no two are contiguous, but with a batch needs fewer; pass a "
                "contiguous copy"});
  }
  Band band = batched(extents, rows, is_window ? Band::offsets : Band::lengths);
  band.depth = extents.depth;
  (is_window ? band.offset : band.length) = values;
  if (is_window && options.radius >= 0) band.left = band.right = options.radius;
  if (is_window && options.radius < 0) band.length.constant = 0;
  return band;
}

}  // namespace

void sequence_mask(const View& x, SequenceMode mode, const MutableView& out,
                   const SequenceMaskOptions& options) {
  const Check check("sequence_mask", options.execution);
  const Arg input("x", x);
  const Arg result("out", out);
  check.known("mode", mode, SequenceMode::lowerdiag);
  check.same_shape(result, input);
  const bool in_place = check.output_for(result, input);
  const Extents extents = split_axes(check, x.shape(), mode, options);
  const Band band = mode == SequenceMode::sequence || mode == SequenceMode::window
                        ? band_of_positions(check, mode, extents, options, result)
                        : triangle(mode, extents);
  keep_band(band, input.array, fill_of(check, options.fill, result), result.array, in_place,
            options.execution);
}

void band_mask(const View& x, const MutableView& out, const BandMaskOptions& options) {
  const Check check("band_mask", options.execution);
  const Arg input("x", x);
  const Arg result("out", out);
  if (out.rank() < 2) check.fail_shape(result, {"rank 2 or more, as [..., queries, keys]"});
  const bool in_place = check.output_for(result, input);
  const Band band = band_of(check, BandBounds(options), result);
  keep_band(band, input.array, fill_of(check, options.fill, result), result.array, in_place,
            options.execution);
}

}  // namespace lanewise
