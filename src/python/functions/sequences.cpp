#include <optional>

#include "python/functions/functions.hpp"
#include "python/hosts/numpy.hpp"

namespace lanewise::python {
namespace {

nb::object copy(Call& call, nb::handle x, nb::handle out) {
  const View source = call.data({"x", x});
  const auto result = call.output({"out", out}, source.shape());
  return call.run(result, [&] { lanewise::copy(source, result.target); });
}

Axes all_axes(const View& view) {
  Axes axes;
  for (int axis = 0; axis < view.rank(); ++axis) axes.push_back(axis);
  return axes;
}

nb::object reverse(Call& call, nb::handle x, nb::handle axes, nb::handle out) {
  const View source = call.data({"x", x});
  const Axes reversed = axes.is_none() ? all_axes(source) : read({"axes", axes}, to_dims<Axes>);
  const auto result = call.output({"out", out}, source.shape());
  return call.run(result, [&] { lanewise::reverse(source, reversed, result.target); });
}

nb::object reverse_sequences(Call& call, nb::handle x, nb::handle lengths, nb::handle time_axis,
                             nb::handle batch_axis, nb::handle out) {
  const View source = call.data({"x", x});
  const View steps = call.integers({"lengths", lengths});
  call.expect_lengths("lengths", steps);
  const auto result = call.output({"out", out}, source.shape());
  const ReverseSequencesOptions options{.time_axis = read({"time_axis", time_axis}, to_int),
                                        .batch_axis = read({"batch_axis", batch_axis}, to_int)};
  return call.run(result,
                  [&] { lanewise::reverse_sequences(source, steps, result.target, options); });
}

std::optional<Operand> fill_of(Call& call, nb::handle fill) {
  if (!fill.is_none()) return call.fill({"fill", fill});
  // To the library these numbers are opaque, so it would fill with zeros in place of -inf.
  const Element& element = call.element();
  if (numpy::is_byte_swapped(element.numpy_dtype)) {
    refuse_type("fill", fill, {"a value, since x is not in native byte order"});
  }
  if (element.type.dtype() == DType::opaque &&
      (element.torch_dtype || numpy::is_unusual_number(element.numpy_dtype))) {
    refuse_type("fill", fill, {"a value, since lanewise has no -inf for ", element});
  }
  return std::nullopt;
}

nb::object sequence_mask(Call& call, nb::handle x, nb::handle mode, nb::handle positions,
                         nb::handle axis, nb::handle batch, nb::handle repeat_from_axis,
                         nb::handle radius, nb::handle fill, nb::handle out) {
  const View source = call.data({"x", x});
  const auto rule = read({"mode", mode}, to_enum<SequenceMode>);
  const SequenceMaskOptions options{
      .positions = call.optional(&Call::integers, {"positions", positions}),
      .axis = read({"axis", axis}, to_int),
      .batch = read_optional({"batch", batch}, to_int),
      .repeat_from_axis = read_optional({"repeat_from_axis", repeat_from_axis}, to_int),
      .radius = read({"radius", radius}, to_integer),
      .fill = fill_of(call, fill)};
  if (rule == SequenceMode::sequence && options.positions) {
    call.expect_lengths("positions", *options.positions);
  }
  const auto result = call.output({"out", out}, source.shape());
  return call.run(result, [&] { lanewise::sequence_mask(source, rule, result.target, options); });
}

nb::object band_mask(Call& call, nb::handle x, nb::handle left, nb::handle right, nb::handle offset,
                     nb::handle starts, nb::handle lengths, nb::handle fill, nb::handle out) {
  if (out.is_none()) call.rename("out", "x");  // the result has its shape
  const View source = call.data({"x", x});
  const BandMaskOptions options{
      .left = read_optional({"left", left}, to_integer),
      .right = read_optional({"right", right}, to_integer),
      .offset = call.integer_operand({"offset", offset}),
      .starts = call.optional(&Call::integer_operand, {"starts", starts}),
      .lengths = call.optional(&Call::integer_operand, {"lengths", lengths}),
      .fill = fill_of(call, fill)};
  if (options.lengths) call.expect_lengths("lengths", *options.lengths);
  const auto result = call.output({"out", out}, source.shape());
  return call.run(result, [&] { lanewise::band_mask(source, result.target, options); });
}

}  // namespace

void bind_sequences(nb::module_& module) {
  define_with_out(
      module, "copy", copy, "x"_a,
      "Return a C-contiguous copy of `x`, whatever its strides, or copy it into `out`.");
  define_with_out(module, "reverse", reverse, "x"_a, "axes"_a = nb::none(),
                  "Return `x` reversed along one axis, several distinct ones or, for None, all.");
  define_with_out(module, "reverse_sequences", reverse_sequences, "x"_a, "lengths"_a,
                  "time_axis"_a = 0, "batch_axis"_a = 1,
                  "Return `x` with the first `lengths[b]` steps of each sequence b reversed.");
  define_with_out(
      module, "sequence_mask", sequence_mask, "x"_a, "mode"_a, "positions"_a = nb::none(),
      "axis"_a = 1, "batch"_a = nb::none(), "repeat_from_axis"_a = nb::none(), "radius"_a = 10,
      "fill"_a = nb::none(),
      R"(Return `x` with all but one interval of each row filled, as Caffe2's SequenceMask.

The axes before `axis` number the rows i, and the rest the columns j. `mode` says what is filled:
"sequence" (j >= positions[i]), "window" (|j - positions[i]| > radius), "upper" (j > i),
"upperdiag" (j >= i), "lower" (j < i) or "lowerdiag" (j <= i). The axes up to `batch`, and those
from `repeat_from_axis` on, share one mask. The default fill is -inf, or an integer's lowest value.)");
  define_with_out(module, "band_mask", band_mask, "x"_a, "left"_a = nb::none(),
                  "right"_a = nb::none(), "offset"_a = 0, "starts"_a = nb::none(),
                  "lengths"_a = nb::none(), "fill"_a = nb::none(),
                  R"(Return attention scores [..., Q, K] with the keys outside a band filled.

Query i keeps key j where `i + offset - left <= j <= i + offset + right` and
`start <= j < length`. Causal is `right=0`, and a window of W keys adds `left=W-1`. `offset`,
`starts` and `lengths` are integers, or arrays aligned from axis 0. The default fill is -inf, or
an integer's lowest value.)");
}

}  // namespace lanewise::python
