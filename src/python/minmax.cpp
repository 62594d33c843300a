#include <array>
#include <cstddef>
#include <memory_resource>
#include <span>
#include <vector>

#include "functions.hpp"
#include "numpy.hpp"

namespace lanewise::python {
namespace {

// From a tuple, because another thread could empty a list while the library runs without the GIL.
std::span<const nb::handle> items_of(Call& call, Argument list, const char* needed) {
  if (!is_list(list.object)) refuse_type(list.name, list.object, {needed});
  PyObject* const tuple = call.keep(nb::tuple(list.object)).ptr();
  static_assert(sizeof(nb::handle) == sizeof(PyObject*));
  return {reinterpret_cast<const nb::handle*>(PySequence_Fast_ITEMS(tuple)),
          static_cast<std::size_t>(PyTuple_GET_SIZE(tuple))};
}

// Gives output i of `count`, which is None if `out` is.
auto outputs_of(Call& call, nb::handle out, std::size_t count) {
  std::span<const nb::handle> items;
  if (!out.is_none()) {
    items = items_of(call, {"out", out}, "a list or tuple of arrays");
    if (items.size() != count) refuse("out", {"has ", items.size(), " arrays"}, {count});
  }
  return [=](std::size_t i) { return items.empty() ? out : items[i]; };
}

using Extremum = void(const Operands&, const MutableView&, const MinMaxOptions&);

template <Extremum& function>
nb::object extremum(Call& call, nb::handle inputs, nb::handle nan, nb::handle return_winner,
                    nb::handle out) {
  const auto items = items_of(call, {"inputs", inputs}, "a list or tuple, as in [a, b]");
  if (items.empty()) refuse("inputs", {"is empty"}, {"at least one input"});

  const bool with_winner = read({"return_winner", return_winner}, to_flag);
  const auto outs = outputs_of(call, with_winner ? out : nb::handle(Py_None), 2);
  const nb::handle values = with_winner ? outs(0) : out;
  call.take_dtype_from(items, values);

  // The usual few inputs stay off the heap.
  alignas(Operand) std::array<std::byte, 8 * sizeof(Operand)> storage;
  std::pmr::monotonic_buffer_resource arena(storage.data(), storage.size());
  std::pmr::vector<Operand> operands(&arena);
  operands.reserve(items.size());
  Shape shape;
  for (const nb::handle item : items) {
    const Operand& input = operands.emplace_back(call.input({"inputs", item}, operands.size()));
    if (shape_of(input) != shape) shape = broadcast(shape, shape_of(input));
  }
  MinMaxOptions options;
  options.nan = read({"nan", nan}, to_enum<Nan>);
  auto result = call.output({"out", values}, shape);
  if (with_winner) {
    const Element& index = items.size() <= 256 ? numpy::elements().u8 : numpy::elements().i32;
    const auto winner = call.output({"out[1]", outs(1)}, result.target.shape(), index);
    call.rename("winner", "out[1]");
    options.winner = winner.target;
    result.object = nb::make_tuple(result.object, winner.object);
  }
  return call.run(result, [&] { function(operands, result.target, options); });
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
    define_with_out(module, name, function, "inputs"_a, "nan"_a = "propagate",
                    "return_winner"_a = false, doc);
  };
  define_extremum("minimum", extremum<minimum>,
                  R"(Return the element-wise minimum of a list of arrays and scalars, in one pass.

The earliest input wins a tie, and +0 ties with -0. `nan` is "propagate" (the first NaN wins),
"skip" (as fmin) or "keep_first" (as std::min). With `return_winner` the result, and `out`, is
a pair: the values, and the index of the input that supplied each. For indices of any
integer dtype pass `out=(None, indices)`.)");
  define_extremum(
      "maximum", extremum<maximum>,
      "Return the element-wise maximum of a list of arrays and scalars. See `minimum`.");
  define_with_out(module, "route", route, "winner"_a, "grad"_a, "k"_a,
                  R"(Return the gradients of the `k` inputs of a minimum or maximum, as a list.

Array i is `grad` where `winner` is i, and 0 elsewhere.)");
}

}  // namespace lanewise::python
