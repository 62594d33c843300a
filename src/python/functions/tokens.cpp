// From scores to a token.

#include "python/functions/functions.hpp"
#include "python/hosts/numpy.hpp"

namespace lanewise::python {
namespace {

/// `x` without its last axis.
Shape rows_of(const View& x) { return replace_axes(x.shape(), std::max(x.rank() - 1, 0), 1, {}); }

/// NumPy and PyTorch take an axis where these calls take their mask, and 0 or 1 would pass for one.
std::optional<Mask> mask_of(Call& call, nb::handle mask) {
  if (is_atom(mask) && !PyBool_Check(mask.ptr()) && PyIndex_Check(mask.ptr()) != 0) {
    refuse_type("mask", mask, {"Bits, an array or a list; the axis is always the last"});
  }
  return call.optional(&Call::mask, {"mask", mask});
}

SoftmaxOptions softmax_options(Call& call, nb::handle mask, nb::handle scale, nb::handle left,
                               nb::handle right, nb::handle offset, nb::handle starts,
                               nb::handle lengths) {
  SoftmaxOptions options{.mask = mask_of(call, mask),
                         .scale = read({"scale", scale}, to_real),
                         .left = read_optional({"left", left}, to_integer),
                         .right = read_optional({"right", right}, to_integer),
                         .offset = call.integer_operand({"offset", offset}),
                         .starts = call.optional(&Call::integer_operand, {"starts", starts}),
                         .lengths = call.optional(&Call::integer_operand, {"lengths", lengths})};
  if (options.lengths) call.expect_lengths("lengths", *options.lengths);
  return options;
}

template <decltype(lanewise::softmax)& function>
nb::object normalize(Call& call, nb::handle x, nb::handle mask, nb::handle scale, nb::handle left,
                     nb::handle right, nb::handle offset, nb::handle starts, nb::handle lengths,
                     nb::handle out) {
  const View scores = call.data({"x", x});
  const auto options = softmax_options(call, mask, scale, left, right, offset, starts, lengths);
  const auto result = call.output({"out", out}, scores.shape());
  return call.run(result, [&] { function(scores, result.target, options); });
}

template <decltype(lanewise::softmax_grad)& function>
nb::object normalize_grad(Call& call, nb::handle y, nb::handle grad, nb::handle mask,
                          nb::handle scale, nb::handle left, nb::handle right, nb::handle offset,
                          nb::handle starts, nb::handle lengths, nb::handle out) {
  const View results = call.data({"y", y});
  const View slopes = call.data({"grad", grad});
  const auto options = softmax_options(call, mask, scale, left, right, offset, starts, lengths);
  const auto result = call.output({"out", out}, results.shape());
  return call.run(result, [&] { function(results, slopes, result.target, options); });
}

template <decltype(lanewise::argmax)& function>
nb::object find_extreme(Call& call, nb::handle x, nb::handle mask, nb::handle nan, nb::handle out) {
  const View values = call.data({"x", x});
  const ArgMaxOptions options{mask_of(call, mask), read({"nan", nan}, to_enum<Nan>)};
  const auto result = call.output({"out", out}, rows_of(values), numpy::elements().i64);
  return call.run(result, [&] { function(values, result.target, options); });
}

nb::object top_k(Call& call, nb::handle x, nb::handle k, nb::handle mask, nb::handle largest,
                 nb::handle out) {
  const View source = call.data({"x", x});
  const std::int64_t count = read({"k", k}, to_integer);
  const TopKOptions options{mask_of(call, mask), read({"largest", largest}, to_flag)};
  const auto outs = outputs_of(call, out, 2);
  call.rename("values", "out[0]");
  call.rename("indices", "out[1]");
  // The library refuses a `k` that is out of range.
  Shape shape = rows_of(source);
  shape.push_back(std::clamp<std::int64_t>(
      count, 0, source.rank() > 0 ? source.shape()[source.rank() - 1] : 0));
  const auto values = call.output({"out[0]", outs(0)}, shape);
  const auto indices = call.output({"out[1]", outs(1)}, shape, numpy::elements().i64);
  call.run([&] { lanewise::top_k(source, count, values.target, indices.target, options); });
  return nb::make_tuple(values.object, indices.object);
}

nb::object apply_token_mask(Call& call, nb::handle logits, nb::handle bitmask, nb::handle rows) {
  call.data({"logits", logits});  // settles the dtype, by which an error names it
  const MutableView scores = call.writable_data({"logits", logits});
  const View allowed = call.integers({"bitmask", bitmask});
  const TokenMaskOptions options{call.optional(&Call::integers, {"rows", rows})};
  call.run([&] { lanewise::apply_token_mask(scores, allowed, options); });
  return nb::borrow(logits);
}

/// One number, or an array or a list with one for each row.
Operand per_row(Call& call, Argument option) {
  if (const std::optional<Scalar> number = read(option, to_scalar)) return *number;
  if (option.object.is_none())
    refuse_type(option.name, option.object, {"a number, or one for each row"});
  return call.floats(option);
}

/// `depth` stops at a list that holds itself, which NumPy then refuses.
nb::object with_none_as(int off, nb::handle given, int depth = 0) {
  if (given.is_none()) return nb::int_(off);
  if (!is_list(given) || depth == max_rank) return nb::borrow(given);
  nb::list numbers;
  for (const nb::handle item : given) numbers.append(with_none_as(off, item, depth + 1));
  return numbers;
}

/// None stands for `off`, in a list too: each request of a batch sets only the filters it wants.
Argument filter(Call& call, Argument option, int off) {
  nb::object numbers = with_none_as(off, option.object);
  // Python's small integers are never freed.
  return {option.name, is_list(option.object) ? call.keep(numbers) : nb::handle(numbers)};
}

template <class Options>
Options filters(Call& call, nb::handle temperature, nb::handle top_k, nb::handle top_p,
                nb::handle min_p, nb::handle mask, nb::handle bitmask) {
  return {.temperature = per_row(call, filter(call, {"temperature", temperature}, 1)),
          .top_k = call.integer_operand(filter(call, {"top_k", top_k}, 0)),
          .top_p = per_row(call, filter(call, {"top_p", top_p}, 1)),
          .min_p = per_row(call, filter(call, {"min_p", min_p}, 0)),
          .mask = mask_of(call, mask),
          .bitmask = call.optional(&Call::integers, {"bitmask", bitmask})};
}

nb::object truncate(Call& call, nb::handle logits, nb::handle temperature, nb::handle top_k,
                    nb::handle top_p, nb::handle min_p, nb::handle mask, nb::handle bitmask,
                    nb::handle out) {
  const View scores = call.data({"logits", logits});
  const auto options =
      filters<TruncateOptions>(call, temperature, top_k, top_p, min_p, mask, bitmask);
  const auto result = call.output({"out", out}, scores.shape());
  return call.run(result, [&] { lanewise::truncate(scores, result.target, options); });
}

nb::object sample(Call& call, nb::handle logits, nb::handle uniform, nb::handle temperature,
                  nb::handle top_k, nb::handle top_p, nb::handle min_p, nb::handle mask,
                  nb::handle bitmask, nb::handle return_log_prob, nb::handle out) {
  const View scores = call.data({"logits", logits});
  const Operand draws = per_row(call, {"uniform", uniform});
  auto options = filters<SampleOptions>(call, temperature, top_k, top_p, min_p, mask, bitmask);
  const bool with_log_prob = read({"return_log_prob", return_log_prob}, to_flag);
  const auto outs = outputs_of(call, with_log_prob ? out : nb::handle(Py_None), 2);
  call.rename("tokens", with_log_prob ? "out[0]" : "out");
  call.rename("log_prob", "out[1]");
  auto result =
      call.output({"out", with_log_prob ? outs(0) : out}, rows_of(scores), numpy::elements().i64);
  if (with_log_prob) {
    const Element& real =
        scores.dtype() == DType::f64 ? numpy::elements().f64 : numpy::elements().f32;
    const auto log_prob = call.output({"out[1]", outs(1)}, rows_of(scores), real);
    options.log_prob = log_prob.target;
    result.object = nb::make_tuple(result.object, log_prob.object);
  }
  return call.run(result, [&] { lanewise::sample(scores, draws, result.target, options); });
}

void bind_softmax(nb::module_& module) {
  const auto define_softmax = [&](const char* name, auto body, const char* doc,
                                  const auto&... arrays) {
    define_with_out(module, name, body, arrays..., "mask"_a = nb::none(), "scale"_a = 1.0,
                    "left"_a = nb::none(), "right"_a = nb::none(), "offset"_a = 0,
                    "starts"_a = nb::none(), "lengths"_a = nb::none(), doc);
  };
  define_softmax(
      "softmax", normalize<softmax>,
      R"(Return the softmax of `scale * x` along the last axis, over the entries that count.

An entry counts if `mask` selects it and it lies in the band, which is as for `band_mask`. The
others get 0, and so does a row with nothing.)",
      "x"_a);
  define_softmax("log_softmax", normalize<log_softmax>,
                 "Return the logarithm of `softmax`, with -inf for its zeros.", "x"_a);
  define_softmax(
      "softmax_grad", normalize_grad<softmax_grad>,
      "Return the gradient at x, given `y = softmax(x)` with the same options, and the one at y.",
      "y"_a, "grad"_a);
  define_softmax("log_softmax_grad", normalize_grad<log_softmax_grad>,
                 "Return the gradient at x, given `y = log_softmax(x)` and the one at y.", "y"_a,
                 "grad"_a);
}

}  // namespace

void bind_tokens(nb::module_& module) {
  bind_softmax(module);
  define_with_out(
      module, "argmax", find_extreme<argmax>, "x"_a, "mask"_a = nb::none(), "nan"_a = "propagate",
      R"(Return the first index of the greatest entry along the last axis, or -1 for none.

Only the entries that `mask` selects take part. `nan` is as for `maximum`.)");
  define_with_out(module, "argmin", find_extreme<argmin>, "x"_a, "mask"_a = nb::none(),
                  "nan"_a = "propagate",
                  "Return the first index of the least entry along the last axis. See `argmax`.");
  define_with_out(module, "top_k", top_k, "x"_a, "k"_a, "mask"_a = nb::none(), "largest"_a = true,
                  R"(Return the values and the indices of the `k` best entries along the last axis.

The best comes first, and the earlier among equals. NaN is larger than any number. Where
`mask` leaves fewer than `k`, the rest have the index -1.)");
  define(module, "apply_token_mask", apply_token_mask, "logits"_a, "bitmask"_a,
         "rows"_a = nb::none(),
         R"(Write -inf over the logits of the tokens that `bitmask` bans, and return `logits`.

`bitmask` is int32, as xgrammar and llguidance fill it. Tokens past its end are banned. `rows`
picks the rows to treat.)");
  define(module, "truncate", truncate, "logits"_a, "temperature"_a = 1.0, "top_k"_a = nb::none(),
         "top_p"_a = nb::none(), "min_p"_a = nb::none(), "mask"_a = nb::none(), nb::kw_only(),
         "bitmask"_a = nb::none(), "out"_a = nb::none(),
         R"(Return the logits over the temperature, with -inf for what the filters remove.

`mask` and `bitmask` apply first, and then `top_k`, `top_p` and `min_p`, as in transformers.
Each option is one number, or one for each row. None turns it off, also in a list.)");
  define(module, "sample", sample, "logits"_a, "uniform"_a, "temperature"_a = 1.0,
         "top_k"_a = nb::none(), "top_p"_a = nb::none(), "min_p"_a = nb::none(),
         "mask"_a = nb::none(), nb::kw_only(), "bitmask"_a = nb::none(),
         "return_log_prob"_a = false, "out"_a = nb::none(),
         R"(Return a token for each row, drawn from the softmax of `truncate` before it rounds.

`uniform` is in [0, 1), and picks by cumulative probability in token order. Temperature 0 is
`argmax`. With `return_log_prob` the result, and `out`, is a pair.)");
}

}  // namespace lanewise::python
