// The C front: that each argument and option arrives, and what only C can get wrong. The results
// themselves are swept by the other tests, and through C by the fuzz target.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "c/convert.hpp"
#include "lanewise/lanewise.h"
#include "lanewise/lanewise.hpp"
#include "support/catch.hpp"
#include "support/dlpack.hpp"
#include "support/execution.hpp"

// C's structs are meant to be initialised in part.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define CHECK_OK(call) CHECK_THAT(outcome(call), Catch::Matchers::Equals(""))

namespace {

namespace lw = lanewise;
using Bytes = std::vector<std::uint8_t>;
using Ints = std::vector<std::int32_t>;
using Longs = std::vector<std::int64_t>;
using Floats = std::vector<float>;

/// Owns an array, and passes for its view or its mask.
template <class T>
struct Array {
  Array(std::vector<T> items, const Longs& shape = {}) : values(std::move(items)) {
    view.dtype = LW_BOOL + static_cast<int>(lw::element_type_of<T>.dtype());
    view.data = values.data();
    view.rank = shape.empty() ? 1 : static_cast<int>(shape.size());
    view.shape[0] = std::ssize(values);
    std::copy(shape.begin(), shape.end(), view.shape);
  }
  Array(const Array&) = delete;

  operator const lw_view*() const { return &view; }
  operator const lw_mask*() const { return &mask; }

  std::vector<T> values;
  lw_mask mask{};
  lw_view& view = mask.view;
};

lw_mask bits(const void* data, std::int64_t length, std::int64_t offset = 0) {
  return {{.data = data, .dtype = LW_BIT, .rank = 1, .shape = {length}}, offset};
}

std::string outcome(lw_status status) { return status == LW_OK ? "" : lw_last_error(); }

void check_refused(lw_status status, const std::string& start, lw_status kind = LW_BAD_VALUE) {
  CHECK(outcome(status).substr(0, start.size()) == start);
  CHECK(status == kind);
}

}  // namespace

TEST_CASE("C: a value holds its kind and its data", "[c]") {
  const lw_view view{};
  CHECK(lw_value{}.kind == LW_VALUE_DEFAULT);
  CHECK((lw_int(-2).kind == LW_VALUE_INT && lw_int(-2).data.i == -2));
  CHECK((lw_uint(2).kind == LW_VALUE_UINT && lw_uint(2).data.u == 2));
  CHECK((lw_float(2.5).kind == LW_VALUE_FLOAT && lw_float(2.5).data.f == 2.5));
  CHECK((lw_array(&view).kind == LW_VALUE_ARRAY && lw_array(&view).data.array == &view));
}

TEST_CASE("C: compare and masks", "[c]") {
  const Array x(Ints{1, 2, 3});
  Array out(Bytes(3));
  const std::pair<lw_compare_op, Bytes> comparisons[] = {
      {LW_LESS, {1, 0, 0}},          {LW_LESS_EQUAL, {1, 1, 0}}, {LW_GREATER, {0, 0, 1}},
      {LW_GREATER_EQUAL, {0, 1, 1}}, {LW_EQUAL, {0, 1, 0}},      {LW_NOT_EQUAL, {1, 0, 1}}};
  for (const auto& [op, expected] : comparisons) {
    for (const lw_value two : {lw_int(2), lw_uint(2), lw_float(2)}) {
      CHECK_OK(lw_compare(x, op, two, out, nullptr));
      CHECK(out.values == expected);
    }
  }

  Array a(Bytes{0, 0, 9});
  a.mask.inverted = true;
  const Array b(Bytes{1, 0, 1});
  const std::pair<lw_combine_op, Bytes> combinations[] = {
      {LW_AND, {1, 0, 0}}, {LW_OR, {1, 1, 1}}, {LW_XOR, {0, 1, 1}}};
  for (const auto& [op, expected] : combinations) {
    CHECK_OK(lw_combine(a, op, b, out, nullptr));
    CHECK(out.values == expected);
  }

  std::uint8_t byte = 0b10000001;
  const lw_mask packed = bits(&byte, 3, 2);
  CHECK_OK(lw_pack(b, &packed, nullptr));
  CHECK(byte == 0b10010101);
  CHECK_OK(lw_unpack(&packed, out, nullptr));
  CHECK(out.values == b.values);

  std::int64_t count = 0;
  CHECK_OK(lw_count(&packed, &count, nullptr));
  CHECK(count == 2);
  Array positions(Longs(2));
  CHECK_OK(lw_nonzero(&packed, positions, &count, nullptr));
  CHECK(positions.values == Longs{0, 2});
}

TEST_CASE("C: minimum, maximum and route", "[c]") {
  const Array a(Floats{1, NAN}), b(Floats{NAN, 1});
  Array out(Floats(2));
  Array winner(Bytes(2));
  const lw_value inputs[] = {lw_array(a), lw_array(b), lw_int(0)};
  const std::pair<lw_nan, Bytes> rules[] = {
      {LW_NAN_PROPAGATE, {1, 0}}, {LW_NAN_SKIP, {2, 2}}, {LW_NAN_KEEP_FIRST, {2, 0}}};
  for (const auto& [nan, expected] : rules) {
    const lw_minmax_options options{sizeof options, nan, winner};
    CHECK_OK(lw_minimum(inputs, 3, out, &options));
    CHECK(winner.values == expected);
  }

  std::vector<lw_value> many;
  many.reserve(1000);
  for (int k = 0; k < 1000; ++k) many.push_back(lw_int(k * 7 % 1000));
  Array which(Ints(2));
  const lw_minmax_options options{.struct_size = sizeof options, .winner = which};
  CHECK_OK(lw_maximum(many.data(), many.size(), out, &options));
  CHECK(out.values == Floats{999, 999});
  CHECK(which.values == Ints{857, 857});

  Floats grads(2000, -1), expected(2000);
  std::vector<lw_view> outs(1000, out.view);
  for (std::size_t k = 0; k < outs.size(); ++k) outs[k].data = &grads[2 * k];
  outs.back().rank = 9;
  check_refused(lw_route(which, out, outs.data(), outs.size(), nullptr), "lw_route: outs[999] has");
  CHECK(grads == Floats(2000, -1));
  outs.back().rank = 1;
  CHECK_OK(lw_route(which, out, outs.data(), outs.size(), nullptr));
  expected[1714] = expected[1715] = 999;
  CHECK(grads == expected);
}

TEST_CASE("C: select and copy", "[c]") {
  const Array x(Ints{1, 2, 3, 4}, {2, 2});
  const Array second(Bytes{0, 1});
  Array kept(Ints(2)), row(Ints(2), {1, 2}), out(Ints(4), {2, 2});
  std::int64_t count = 0;

  CHECK_OK(lw_compress(x, second, kept, &count, nullptr));
  CHECK((count == 2 && kept.values == Ints{2, 4}));
  CHECK_OK(lw_expand(kept, second, out, nullptr));
  CHECK(out.values == Ints{0, 2, 0, 4});

  const lw_compress_options by_rows{sizeof by_rows, lw_int(0)};
  CHECK_OK(lw_compress(x, second, row, &count, &by_rows));
  CHECK((count == 1 && row.values == Ints{3, 4}));
  const lw_expand_options to_rows{sizeof to_rows, lw_int(0), lw_int(-1)};
  CHECK_OK(lw_expand(row, second, out, &to_rows));
  CHECK(out.values == Ints{-1, -1, 3, 4});

  CHECK_OK(lw_compress_if(x, LW_LESS, lw_float(2.5), kept, &count, nullptr));
  CHECK((count == 2 && kept.values == Ints{1, 2}));
  CHECK_OK(lw_masked_copy(kept, second, out, nullptr));
  CHECK(out.values == Ints{-1, 1, 3, 2});
  CHECK_OK(lw_masked_fill(x, second, lw_int(7), out, nullptr));
  CHECK(out.values == Ints{1, 7, 3, 7});
  CHECK_OK(lw_where(second, lw_array(x), lw_int(7), out, nullptr));
  CHECK(out.values == Ints{7, 2, 7, 4});

  std::uint8_t validity = 0b01, filtered = 0b100;
  const lw_mask from = bits(&validity, 2), to = bits(&filtered, 1, 2);
  CHECK_OK(lw_compress_bits(&from, second, &to, &count, nullptr));
  CHECK((count == 1 && filtered == 0));
}

TEST_CASE("C: copy, reverse and shape", "[c]") {
  Array x(Ints{1, 2, 3, 4}, {2, 2}), out(Ints(4), {2, 2});
  const lw_view transposed = {x.view.data, LW_I32, 2, {2, 2}, {4, 8}, true, 0};
  CHECK_OK(lw_copy(&transposed, out, nullptr));
  CHECK(out.values == Ints{1, 3, 2, 4});

  const std::int64_t last = -1;
  CHECK_OK(lw_reverse(x, &last, 1, out, nullptr));
  CHECK(out.values == Ints{2, 1, 4, 3});

  const Array lengths(Ints{2, 0});
  CHECK_OK(lw_reverse_sequences(x, lengths, out, nullptr));
  CHECK(out.values == Ints{3, 2, 1, 4});
  const lw_reverse_sequences_options batch_first{sizeof batch_first, lw_int(1), lw_int(0)};
  CHECK_OK(lw_reverse_sequences(x, lengths, out, &batch_first));
  CHECK(out.values == Ints{2, 1, 3, 4});

  lw_view view = {x.view.data, LW_OPAQUE, 1, {2}, {8}, true, 4};
  const auto shape = [&] { return Longs(view.shape, view.shape + view.rank); };
  const std::int64_t ends[] = {0, 2};
  CHECK_OK(lw_unsqueeze(&view, ends, 2, &view));
  CHECK(shape() == Longs{1, 2, 1});
  CHECK_OK(lw_squeeze(&view, &last, 1, &view));
  CHECK(shape() == Longs{1, 2});
  CHECK_OK(lw_squeeze_all(&view, &view));
  CHECK(shape() == Longs{2});
  CHECK((view.data == x.view.data && view.strided && view.strides[0] == 8));
  CHECK((view.dtype == LW_OPAQUE && view.opaque_size == 4));
}

TEST_CASE("C: a field that was forgotten or left unwrapped is refused", "[c]") {
  std::int32_t numbers[] = {1, 2, 3, 4};
  const lw_view no_rank{.data = numbers, .dtype = LW_I32, .shape = {4}};
  std::int64_t count = -1;
  CHECK(lw_compress_if(&no_rank, LW_GREATER, lw_int(0), &no_rank, &count, nullptr) == LW_BAD_VALUE);
  CHECK(std::string(lw_last_error()).find("`rank`") != std::string::npos);
  CHECK(count == -1);

  const lw_view x{.data = numbers, .dtype = LW_I32, .rank = 2, .shape = {2, 2}};
  for (const std::int64_t bare : {1, 2, 3, 4}) {
    const lw_band_mask_options options{.struct_size = sizeof options, .left = {bare}};
    check_refused(lw_band_mask(&x, &x, &options),
                  "lw_band_mask: left needs an integer wrapped in lw_int()");
  }
  CHECK(numbers[2] == 3);
}

TEST_CASE("C: sequence masks", "[c]") {
  const Array x(Ints{1, 2, 3, 4}, {2, 2}), positions(Ints{1, 2});
  Array out(Ints(4), {2, 2});
  lw_sequence_mask_options options{.struct_size = sizeof options, .fill = lw_int(0)};
  const std::pair<lw_sequence_mode, Ints> triangles[] = {{LW_UPPER, {1, 0, 3, 4}},
                                                         {LW_UPPERDIAG, {0, 0, 3, 0}},
                                                         {LW_LOWER, {1, 2, 0, 4}},
                                                         {LW_LOWERDIAG, {0, 2, 0, 0}}};
  for (const auto& [mode, expected] : triangles) {
    CHECK_OK(lw_sequence_mask(x, mode, out, &options));
    CHECK(out.values == expected);
  }
  options.positions = positions;
  CHECK_OK(lw_sequence_mask(x, LW_WINDOW, out, &options));
  CHECK(out.values == x.values);
  options.radius = lw_int(0);
  CHECK_OK(lw_sequence_mask(x, LW_WINDOW, out, &options));
  CHECK(out.values == Ints{0, 2, 0, 0});

  const Array cube(Ints{1, 2, 3, 4, 5, 6, 7, 8}, {2, 2, 2});
  Array masked(Ints(8), {2, 2, 2});
  options.repeat_from_axis = lw_int(-1);
  CHECK_OK(lw_sequence_mask(cube, LW_SEQUENCE, masked, &options));
  CHECK(masked.values == Ints{1, 2, 0, 0, 5, 6, 7, 8});
  options = {sizeof options, positions, lw_int(2), lw_int(0), {}, {}, lw_int(0)};
  CHECK_OK(lw_sequence_mask(cube, LW_SEQUENCE, masked, &options));
  CHECK(masked.values == Ints{1, 0, 3, 4, 5, 0, 7, 8});

  const Array one(Ints{1});
  Array keys(Ints(6), {1, 6});
  lw_band_mask_options band{sizeof band, lw_int(1), lw_int(0), lw_int(3), {}, {}, lw_int(0)};
  CHECK_OK(lw_band_mask(one, keys, &band));
  CHECK(keys.values == Ints{0, 0, 1, 1, 0, 0});
  band = {.struct_size = sizeof band, .starts = lw_int(1), .lengths = lw_int(5)};
  CHECK_OK(lw_band_mask(one, keys, &band));
  CHECK(keys.values == Ints{INT32_MIN, 1, 1, 1, 1, INT32_MIN});
}

TEST_CASE("C: losses", "[c]") {
  using Catch::Approx;
  const Array x(Floats{0.5, 4}), target(Floats{1, 1});
  const Array first(Bytes{1, 0});
  Array grad(Floats(2)), each(Floats(2));
  lw_loss loss{};

  CHECK_OK(lw_l1(x, target, &loss, nullptr));
  CHECK((loss.value == 1.75 && loss.sum == 3.5 && loss.weight == 2));
  lw_loss_options options{sizeof options, nullptr, LW_SUM, grad, {}, each};
  CHECK_OK(lw_mse(x, target, &loss, &options));
  CHECK((loss.value == 9.25 && grad.values == Floats{-1, 6} && each.values == Floats{0.25, 9}));
  options.mask = first;
  options.grad_scale = lw_int(8);
  CHECK_OK(lw_bce(x, target, &loss, &options));
  CHECK((loss.value == Approx(std::log(2)) && grad.values[0] == Approx(-16)));

  CHECK_OK(lw_smooth_l1(x, target, &loss, nullptr));
  CHECK(loss.sum == 0.125 + 2.5);
  const lw_smooth_l1_options sharper{sizeof sharper, lw_float(0.5)};
  CHECK_OK(lw_smooth_l1(x, target, &loss, &sharper));
  CHECK(loss.sum == 0.25 + 2.75);

  const Array scores(Floats{-1, -2, -3, -4, -5, -6}, {3, 2}), weights(Floats{1, 3});
  const Array padded(Ints{0, -100, 1}), labels(Ints{0, 0, 1});
  CHECK_OK(lw_nll(scores, padded, &loss, nullptr));
  CHECK(loss.value == 3.5);
  const lw_nll_options weighted{sizeof weighted, weights, lw_int(0)};
  CHECK_OK(lw_nll(scores, labels, &loss, &weighted));
  CHECK((loss.sum == 18 && loss.weight == 3));
  const lw_cross_entropy_options smoothed{sizeof smoothed, nullptr, lw_int(1), lw_float(0.5)};
  CHECK_OK(lw_cross_entropy(scores, labels, &loss, &smoothed));
  CHECK(loss.value == Approx(std::log1p(std::exp(-1)) + 0.25));

  const Array zeros(Floats(2)), two(Floats{2});
  const lw_bce_with_logits_options positive{
      .struct_size = sizeof positive, .pos_weight = weights, .sample_weights = two};
  CHECK_OK(lw_bce_with_logits(zeros, target, &loss, &positive));
  CHECK(loss.sum == Approx(8 * std::log(2)));
  CHECK_OK(lw_kl_div(x, target, &loss, nullptr));
  CHECK(loss.sum == -4.5);
  const lw_kl_div_options of_logs{sizeof of_logs, true};
  CHECK_OK(lw_kl_div(x, target, &loss, &of_logs));
  CHECK(loss.sum == Approx(-2.5 * std::exp(1)));

  // The first column is scored against the second label, and the second is left out.
  const Array next(Ints{9, 2});
  const lw_nll_options shifted{
      .struct_size = sizeof shifted, .shift = true, .class_axis = lw_int(0)};
  CHECK_OK(lw_nll(scores, next, &loss, &shifted));
  CHECK((loss.sum == 5 && loss.weight == 1));
  Array lse(Floats(2));
  const lw_cross_entropy_options capped{.struct_size = sizeof capped,
                                        .shift = true,
                                        .class_axis = lw_int(0),
                                        .softcap = lw_float(1e-9),
                                        .z_loss = lw_int(2),
                                        .lse = lse};
  CHECK_OK(lw_cross_entropy(scores, next, &loss, &capped));
  CHECK((lse.values[0] == Approx(std::log(3)) && lse.values[1] == 0));
  CHECK(loss.sum == Approx(std::log(3) * (1 + 2 * std::log(3))));
}

TEST_CASE("C: a bad argument names the call and itself, and nothing is written", "[c]") {
  Array x(Ints{1, 2}), out(Ints{7, 7});
  Array flags(Bytes{1, 1});
  std::int64_t count = -1;
  const auto compress = [&] { return lw_compress(x, flags, out, &count, nullptr); };

  SECTION("what the library checks") {
    out.view.shape[0] = 1;
    check_refused(compress(), "lw_compress: out ");
    out.view.shape[0] = 2, out.view.dtype = LW_F32;
    check_refused(compress(), "lw_compress: ", LW_BAD_DTYPE);
  }
  SECTION("views") {
    const std::pair<lw_view, const char*> views[] = {
        {{x.view.data, LW_I32, 9}, "has rank 9"},
        {{x.view.data, LW_I32, -1}, "has rank -1"},
        {{x.view.data, LW_I32, 1, {2}, {4}}, "has strides"},
        {{x.view.data, LW_I32, 1, {-2}}, "is invalid: "},
        {{x.view.data, LW_OPAQUE, 1, {2}}, "is invalid: "},
        {{nullptr, LW_I32, 1, {2}}, "is invalid: "}};
    for (const auto& [view, complaint] : views) {
      x.view = view;
      CHECK(outcome(compress()).starts_with(std::string("lw_compress: x ") + complaint));
      CHECK(std::strstr(lw_last_error(), "View") == nullptr);
    }
    for (const lw_dtype dtype : {0, -1, int{LW_BIT}, int{LW_BIT_HIGH_FIRST}, LW_TIME64 + 1}) {
      x.view.dtype = dtype;
      check_refused(compress(), "lw_compress: x has dtype ", LW_BAD_DTYPE);
    }
  }
  SECTION("masks") {
    check_refused(lw_count(x, &count, nullptr), "lw_count: mask holds ");
    check_refused(lw_pack(flags, flags, nullptr), "lw_pack: out needs dtype LW_BIT", LW_BAD_DTYPE);
    flags.mask.inverted = true;
    check_refused(lw_compare(x, LW_LESS, lw_int(0), flags, nullptr), "lw_compare: out is inverted");
    flags.mask.bit_offset = 1;
    check_refused(compress(), "lw_compress: mask has a bit_offset");
  }
  SECTION("null pointers") {
    check_refused(lw_compress(nullptr, flags, out, &count, nullptr), "lw_compress: x is null");
    check_refused(lw_compress(x, nullptr, out, &count, nullptr), "lw_compress: mask is null");
    check_refused(lw_compress(x, flags, out, nullptr, nullptr),
                  "lw_compress: count is null, but is not optional");
    check_refused(lw_copy(x, nullptr, nullptr), "lw_copy: out is null");
    check_refused(lw_reverse(x, nullptr, 1, out, nullptr), "lw_reverse: axes is null");
    check_refused(lw_minimum(nullptr, 1, out, nullptr), "lw_minimum: inputs is null");
    check_refused(lw_where(flags, lw_int(0), lw_array(nullptr), out, nullptr),
                  "lw_where: b is null");
    check_refused(lw_set_isa(nullptr), "lw_set_isa: name is null");
    check_refused(lw_from_dlpack(nullptr, &x.view), "lw_from_dlpack: tensor is null");
  }
  SECTION("enumerators") {
    const lw_value input = lw_array(x);
    const lw_minmax_options nan{sizeof nan, 3};
    const lw_loss_options reduction{sizeof reduction, nullptr, 2};
    const Array real(Floats{1});
    lw_loss loss{};
    check_refused(lw_compare(x, 6, input, flags, nullptr), "lw_compare: op is 6");
    check_refused(lw_combine(flags, -1, flags, flags, nullptr), "lw_combine: op is -1");
    check_refused(lw_sequence_mask(x, 6, out, nullptr), "lw_sequence_mask: mode is 6");
    check_refused(lw_minimum(&input, 1, out, &nan), "lw_minimum: nan is 3");
    check_refused(lw_mse(real, real, &loss, &reduction), "lw_mse: reduction is 2");
  }
  SECTION("values") {
    const lw_value inputs[] = {lw_array(x), {}};
    check_refused(lw_maximum(inputs, 2, out, nullptr), "lw_maximum: inputs[1] needs a value");
    check_refused(lw_compress_if(x, LW_LESS, inputs[0], out, &count, nullptr),
                  "lw_compress_if: value needs a number");
    for (const lw_value axis : {lw_float(0), lw_int(1LL << 32), lw_uint(UINT64_MAX)}) {
      const lw_compress_options options{sizeof options, axis};
      check_refused(lw_compress(x, flags, out, &count, &options), "lw_compress: axis needs");
    }
  }
  CHECK((count == -1 && out.values == Ints{7, 7} && flags.values == Bytes{1, 1}));
}

TEST_CASE("C: a fault is worded in C's names, where C++ uses its own", "[c]") {
  Array x(Ints{1, 2});
  Array real(Floats{1, 2});
  Array flags(Bytes{1, 1});
  const auto in_cpp = [](const auto& call) {
    try {
      call();
    } catch (const lw::Error& error) {
      return std::string(error.what());
    }
    return std::string();
  };

  CHECK(outcome(lw_copy(x, real, nullptr)) ==
        "lw_copy: out has dtype LW_F32, but needs that of x, LW_I32");
  CHECK(in_cpp([&] { lw::copy(x.values, real.values); }) ==
        "copy: out has dtype f32, but needs that of x, i32");

  CHECK(outcome(lw_compare(x, 6, lw_int(0), flags, nullptr)) ==
        "lw_compare: op is 6, but needs to be from LW_LESS to LW_NOT_EQUAL");
  CHECK(in_cpp([&] { lw::compare(x.values, lw::Compare{6}, 0, flags.values); }) ==
        "compare: op is 6, but needs to be from Compare::less to Compare::not_equal");

  CHECK(outcome(lw_pack(flags, x, nullptr)) == "lw_pack: out needs dtype LW_BIT");
  CHECK(outcome(lw_combine(flags, LW_OR, flags, x, nullptr)) ==
        "lw_combine: out is invalid: the mask has dtype LW_I32, but needs LW_BOOL or LW_U8");
  CHECK(in_cpp([&] { lw::combine(flags.values, lw::Combine::bit_or, flags.values, x.values); }) ==
        "Mask: the mask has dtype i32, but needs bool or u8");

  // These two enumerations are not simply their C++ names in capitals.
  CHECK(outcome(lw_combine(flags, 3, flags, flags, nullptr)).ends_with("from LW_AND to LW_XOR"));
  const lw_value input = lw_array(x);
  const lw_minmax_options nan{sizeof nan, 3};
  CHECK(outcome(lw_minimum(&input, 1, x, &nan))
            .ends_with("from LW_NAN_PROPAGATE to LW_NAN_KEEP_FIRST"));
}

TEST_CASE("C: options from a newer header, or of a size that no release had", "[c]") {
  const Array value(Ints{5});
  const Array flags(Bytes{0, 1});
  Array out(Ints(2));
  struct {
    lw_expand_options options{.struct_size = sizeof options, .fill = lw_int(9)};
    lw_value added{};
  } newer;
  const auto expand = [&] { return lw_expand(value, flags, out, &newer.options); };

  newer.options.struct_size = sizeof newer;
  CHECK_OK(expand());
  CHECK(out.values == Ints{9, 5});
  newer.added = lw_int(0);
  check_refused(expand(), "lw_expand: options sets a field that");

  for (const std::size_t size :
       {std::size_t{0}, sizeof(void*), offsetof(lw_expand_options, execution),
        sizeof(lw_expand_options) + 1, SIZE_MAX - 7}) {
    newer.options.struct_size = size;
    check_refused(expand(), "lw_expand: options has struct_size");
  }
  const lw_execution unsized{.struct_size = offsetof(lw_execution, context)};
  newer.options = {.struct_size = sizeof newer.options, .execution = &unsized};
  check_refused(expand(), "lw_expand: execution has struct_size 24");

  const Array scores(Ints{1, 2, 3, 4}, {2, 2});
  const lw_band_mask_options causal{.struct_size = sizeof(lw_options), .right = lw_int(0)};
  check_refused(lw_band_mask(scores, scores, &causal),
                "lw_band_mask: options has struct_size 16, but needs the sizeof of its own type, "
                "which is at least 112");
}

// Programs built against 0.1.0 pass these sizes, however the structs grow.
static_assert(lw::c::first_size<lw_execution> == 32);
static_assert(lw::c::first_size<lw_options> == 16);
static_assert(lw::c::first_size<lw_minmax_options> == 32);
static_assert(lw::c::first_size<lw_compress_options> == 32);
static_assert(lw::c::first_size<lw_expand_options> == 48);
static_assert(lw::c::first_size<lw_reverse_sequences_options> == 48);
static_assert(lw::c::first_size<lw_sequence_mask_options> == 104);
static_assert(lw::c::first_size<lw_band_mask_options> == 112);
static_assert(lw::c::first_size<lw_loss_options> == 64);
static_assert(lw::c::first_size<lw_smooth_l1_options> == 80);
static_assert(lw::c::first_size<lw_nll_options> == 88);
static_assert(lw::c::first_size<lw_cross_entropy_options> == 104);

TEST_CASE("C: each thread has its own message", "[c]") {
  check_refused(lw_set_isa("abacus"), "lw_set_isa: ");
  const std::string mine = lw_last_error();
  std::string at_first, after_failing;
  std::thread([&] {
    at_first = lw_last_error();
    after_failing = outcome(lw_set_isa(std::string(5000, 'x').c_str()));
  }).join();
  CHECK(at_first.empty());
  CHECK(after_failing.starts_with("lw_set_isa: "));
  CHECK(lw_last_error() == mine);
}

TEST_CASE("C: tiers and the version", "[c]") {
  CHECK(std::string(lw_version()) == std::to_string(LANEWISE_VERSION_MAJOR) + "." +
                                         std::to_string(LANEWISE_VERSION_MINOR) + "." +
                                         std::to_string(LANEWISE_VERSION_PATCH));
  const std::string_view before = lw::isa();
  const auto tiers = lw::available_isas();
  for (std::size_t i = 0; i < tiers.size(); ++i) {
    const char* name = "";
    CHECK_OK(lw_set_isa(lw_available_isa(i)));
    CHECK_OK(lw_isa(&name));
    CHECK((name == tiers[i] && lw::isa() == tiers[i]));
  }
  CHECK(lw_available_isa(tiers.size()) == nullptr);
  lw::set_isa(before);
}

TEST_CASE("C: the host's pool", "[c]") {
  const lw::test::ForcedThreads forced(8);
  lw::test::ShuffledPool pool(1, 2);
  lw_execution execution{sizeof execution, 1, pool.execution().parallel_for, &pool};
  const lw_options options{sizeof options, &execution};
  const Array flags(Bytes(100000, 1));
  std::int64_t count = 0;

  CHECK_OK(lw_count(flags, &count, &options));
  CHECK(pool.most_tasks() == 0);
  execution.max_threads = 0;
  CHECK_OK(lw_count(flags, &count, &options));
  CHECK((count == 100000 && pool.most_tasks() > 1));

  execution.parallel_for = [](void*, std::int64_t, void (*)(void*, std::int64_t), void*) {
    throw std::runtime_error("the pool is shut");
  };
  check_refused(lw_count(flags, &count, &options), "lw_count: the pool is shut", LW_FAILED);
  execution.parallel_for = [](void*, std::int64_t, void (*)(void*, std::int64_t), void*) {
    throw lw::Error(lw::Error::Kind::dtype, "View: out is f32");
  };
  // The host's text is passed on as it is, although it looks like ours.
  check_refused(lw_count(flags, &count, &options), "lw_count: View: out is f32", LW_BAD_DTYPE);
  check_refused(lw_set_max_threads(-1), "lw_set_max_threads: ");
}

TEST_CASE("C: a DLPack tensor becomes a view", "[c]") {
  Longs memory{0, 1, 2, 3, 4};
  std::int64_t shape[] = {2, 2}, strides[] = {1, 2};
  DLTensor tensor{memory.data(), {kDLCPU, 0}, 2, {kDLInt, 64, 1}, shape, strides, 8};
  lw_view view{};
  Array out(Longs(4), {2, 2});

  CHECK_OK(lw_from_dlpack(&tensor, &view));
  CHECK(view.data == &memory[1]);
  CHECK_OK(lw_reverse(&view, nullptr, 0, out, nullptr));
  CHECK(out.values == Longs{1, 3, 2, 4});

  tensor.strides = nullptr;
  const std::pair<DLDataType, lw_dtype> types[] = {
      {{kDLBool, 8, 1}, LW_BOOL},   {{kDLInt, 8, 1}, LW_I8},         {{kDLUInt, 32, 1}, LW_U32},
      {{kDLFloat, 16, 1}, LW_F16},  {{kDLBfloat, 16, 1}, LW_BF16},   {{kDLFloat, 64, 1}, LW_F64},
      {{kDLUInt, 8, 3}, LW_OPAQUE}, {{kDLComplex, 64, 1}, LW_OPAQUE}};
  for (const auto& [type, dtype] : types) {
    tensor.dtype = type;
    CHECK_OK(lw_from_dlpack(&tensor, &view));
    CHECK((view.dtype == dtype && view.strides[0] == 2 * type.bits / 8 * type.lanes));
  }

  const auto refused = [&](auto spoil, const std::string& complaint, lw_status kind) {
    DLTensor bad = tensor;
    spoil(bad);
    check_refused(lw_from_dlpack(&bad, &view), "lw_from_dlpack: tensor" + complaint, kind);
  };
  strides[0] = INT64_MAX;
  refused([](auto& t) { t.device.device_type = kDLCUDA; }, " has device type 2", LW_BAD_VALUE);
  refused([](auto& t) { t.dtype.bits = 4; }, " has elements of 4 bits", LW_BAD_DTYPE);
  refused([](auto& t) { t.ndim = -1; }, " has rank -1", LW_BAD_VALUE);
  refused([](auto& t) { t.shape = nullptr; }, ".shape is null", LW_BAD_VALUE);
  refused([&](auto& t) { t.strides = strides; }, " has a stride that overflows", LW_BAD_VALUE);
}
