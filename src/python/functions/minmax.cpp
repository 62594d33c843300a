#include <array>
#include <cstddef>
#include <memory_resource>
#include <span>
#include <vector>

#include "python/functions/functions.hpp"
#include "python/hosts/numpy.hpp"
#include "python/scalars.hpp"

namespace lanewise::python {
namespace {

/// A list of arrays and scalars.
class Inputs {
 public:
  Inputs(Call& call, std::span<const nb::handle> items, nb::handle out, bool are_bounds) {
    if (items.empty()) refuse("inputs", {"is empty"}, {"at least one input"});
    call.take_dtype_from(items, out);
    operands.reserve(items.size());
    for (const nb::handle item : items) {
      const Argument argument{"inputs", item};
      const std::size_t index = operands.size();
      const Operand& input = operands.emplace_back(are_bounds ? read_bound(call, argument, index)
                                                              : call.input(argument, index));
      if (shape_of(input) != shape) shape = broadcast(shape, shape_of(input));
    }
  }

 private:
  // The usual few inputs stay off the heap.
  alignas(Operand) std::array<std::byte, 8 * sizeof(Operand)> storage_;
  std::pmr::monotonic_buffer_resource arena_{storage_.data(), storage_.size()};

 public:
  std::pmr::vector<Operand> operands{&arena_};
  Shape shape;
};

/// A mask for each input, where None is one that is all set. They may widen `shape`.
std::vector<Mask> masks_of(Call& call, nb::handle list, Shape& shape) {
  static constexpr bool set = true;
  std::vector<Mask> masks;
  for (const nb::handle item : items_of(call, {"masks", list}, "a list or tuple of masks")) {
    const auto convert = [&] {
      return item.is_none() ? Mask(View(&set, {})) : call.mask({"masks", item});
    };
    masks.push_back(detail::converting({"masks", masks.size()}, convert));
    shape = broadcast(shape, masks.back().shape());
  }
  if (masks.empty()) refuse("masks", {"is empty"}, {"one for each input"});
  return masks;
}

Scalar scalar_fill(Call& call, nb::handle fill) {
  const Operand value = call.fill({"fill", fill});
  const View* const view = detail::Access::view(value);
  if (view == nullptr) return detail::Access::scalar(value);
  if (view->rank() != 0) refuse_type("fill", fill, {"a scalar"});
  return scalar_at(*view);
}

using Extremum = void(const Operands&, const MutableView&, const MinMaxOptions&);

template <Extremum& function>
nb::object extremum(Call& call, nb::handle inputs, nb::handle nan, nb::handle return_winner,
                    nb::handle masks, nb::handle fill, nb::handle out) {
  const auto items = items_of(call, {"inputs", inputs}, "a list or tuple, as in [a, b]");
  const bool with_winner = read({"return_winner", return_winner}, to_flag);
  const auto outs = outputs_of(call, with_winner ? out : nb::handle(Py_None), 2);
  const nb::handle values = with_winner ? outs(0) : out;
  Inputs given(call, items, values, /*are_bounds=*/true);

  MinMaxOptions options;
  options.nan = read({"nan", nan}, to_enum<Nan>);
  std::vector<Mask> counted;
  if (!masks.is_none()) options.masks = counted = masks_of(call, masks, given.shape);
  if (!fill.is_none()) {
    options.fill = scalar_fill(call, fill);
    if (masks.is_none()) refuse("fill", {"is given"}, {detail::Name("masks"), " too"});
  }
  auto result = call.output({"out", values}, given.shape);
  if (with_winner) {
    const bool fits_byte = items.size() + (counted.empty() ? 0 : 1) <= 256;
    const Element& index = fits_byte ? numpy::elements().u8 : numpy::elements().i32;
    const auto winner = call.output({"out[1]", outs(1)}, result.target.shape(), index);
    call.rename("winner", "out[1]");
    options.winner = winner.target;
    result.object = nb::make_tuple(result.object, winner.object);
  }
  return call.run(result, [&] { function(given.operands, result.target, options); });
}

nb::object choose(Call& call, nb::handle winner, nb::handle inputs, nb::handle out) {
  const View winners = call.integers({"winner", winner});
  const Inputs given(call, items_of(call, {"inputs", inputs}, "a list or tuple, as in [a, b]"), out,
                     /*are_bounds=*/false);
  const auto result = call.output({"out", out}, broadcast(given.shape, winners.shape()));
  return call.run(result, [&] { lanewise::choose(winners, given.operands, result.target); });
}

nb::list route(Call& call, nb::handle winner, nb::handle grad, nb::handle k, nb::handle out) {
  call.rename("outs", "out");
  const View winners = call.integers({"winner", winner});
  const View gradient = call.data({"grad", grad});
  const int count = read({"k", k}, to_int);
  if (count < 1) refuse("k", {"got ", count}, {"1 or more"});
  const auto outs = outputs_of(call, out, count);

  std::vector<MutableView> targets;
  targets.reserve(count);
  nb::list results;
  for (int i = 0; i < count; ++i) {
    const auto result = call.output({"out", outs(i)}, winners.shape());
    targets.push_back(result.target);
    results.append(result.object);
  }
  call.run([&] { lanewise::route(winners, gradient, targets); });
  return results;
}

}  // namespace

void bind_minmax(nb::module_& module) {
  const auto define_extremum = [&](const char* name, auto function, const char* doc) {
    define(module, name, function, "inputs"_a, "nan"_a = "propagate", "return_winner"_a = false,
           nb::kw_only(), "masks"_a = nb::none(), "fill"_a = nb::none(), "out"_a = nb::none(), doc);
  };
  define_extremum("minimum", extremum<minimum>,
                  R"(Return the element-wise minimum of a list of arrays and scalars, in one pass.

The earliest input wins a tie, and +0 ties with -0. `nan` is "propagate" (the first NaN wins),
"skip" (as fmin) or "keep_first" (as std::min). With `return_winner` the result, and `out`, is
a pair: the values, and the index of the input that supplied each. For indices of any
integer dtype pass `out=(None, indices)`.

With `masks`, one for each input or None, an input counts only where its mask is set. Where
none does, the result is `fill`, 0 by default, and the winner is the number of inputs.)");
  define_extremum(
      "maximum", extremum<maximum>,
      "Return the element-wise maximum of a list of arrays and scalars. See `minimum`.");
  define_with_out(module, "choose", choose, "winner"_a, "inputs"_a,
                  R"(Return each element from `inputs[winner]`, a list of arrays and scalars.

All of them broadcast, so one winner for each pixel serves all its bands.)");
  define_with_out(module, "route", route, "winner"_a, "grad"_a, "k"_a,
                  R"(Return the gradients of the `k` inputs of a minimum or maximum, as a list.

Array i is `grad` where `winner` is i, and 0 elsewhere.)");
}

}  // namespace lanewise::python
