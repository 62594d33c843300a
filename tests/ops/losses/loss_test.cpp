#include <cmath>
#include <numbers>

#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/literals.hpp"
#include "support/losses.hpp"
#include "support/sweep.hpp"

namespace lanewise::test {
namespace {

using Catch::Approx;
using Doubles = std::vector<double>;
using std::numbers::ln2;

const std::vector<ElementType> floats{DType::f32, DType::f64, DType::f16, DType::bf16};

TEST_CASE("losses of pairs match the reference", "[loss]") {
  sweep(floats, [](Trial& trial) {
    const LossKind kind = loss_kinds[trial.random().between(0, 5)];
    try_loss(trial, kind, trial.shape(trial.random().pick({0, 0, 2})));
  });
}

TEST_CASE("losses of labels match the reference at every number of classes", "[loss]") {
  sweep(floats, [](Trial& trial) {
    const LossKind kind = trial.random().chance(0.25) ? LossKind::nll : LossKind::cross_entropy;
    try_loss(trial, kind, trial.shape(trial.random().pick({1, 2, 3})));
  });
}

TEST_CASE("losses of labels match the reference at every number of short rows", "[loss]") {
  const auto body = [](Trial& trial) {
    const LossKind kind = trial.random().chance(0.25) ? LossKind::nll : LossKind::cross_entropy;
    Shape shape = trial.shape();
    const std::int64_t most = reference::product(shape) < 40 ? 140 : 12;
    if (shape.size() < max_rank) shape.push_back(trial.random().between(1, most));
    try_loss(trial, kind, shape);
  };
  sweep(floats, body, {.shrink = 7});
}

TEST_CASE("losses of labels match the reference along any class axis", "[loss]") {
  const auto body = [](Trial& trial) {
    Random& random = trial.random();
    const LossKind kind = random.chance(0.25) ? LossKind::nll : LossKind::cross_entropy;
    const Shape rows = trial.shape(random.pick({1, 2, 3}));
    const int axis = static_cast<int>(random.between(0, rows.size()));
    const std::int64_t most = reference::product(rows) < 40 ? 300 : 24;
    Shape shape;
    for (int i = 0; i <= rows.size() && rows.size() < max_rank; ++i) {
      shape.push_back(i == axis ? random.between(1, most) : rows[i - (i > axis ? 1 : 0)]);
    }
    if (!shape.empty())
      try_loss(trial, kind, shape, random.chance(0.5) ? axis : axis - shape.size());
  };
  sweep(floats, body, {.shrink = 7});
}

TEST_CASE("pairs that fill a block, or lie plain but for one array, are right", "[loss]") {
  Random random(1);
  for (const DType dtype : {DType::f32, DType::f64}) {
    for (const std::int64_t n : {70, 1024, 1025, 2048, 2049}) {
      const LossCase call = LossCase::random(LossKind::mse, dtype, {n}, random);
      for_each_tier([&] {
        CAPTURE(to_string(dtype), n);
        CHECK(call.fault(call.run()) == no_fault);
      });
    }
    const LossCase call = LossCase::random(LossKind::mse, dtype, {70}, random);
    for (int stepped = 0; stepped < 4; ++stepped) {
      const Placed x(call.x, {.stepped = stepped == 0}, random);
      const Placed target(call.target, {.stepped = stepped == 1}, random);
      const Placed each(call.x, {.stepped = stepped == 2}, random);
      const Placed grad(call.x, {.stepped = stepped == 3}, random);
      const Loss loss = mse(x.view(), target.view(), {.grad = grad.view(), .each = each.view()});
      CAPTURE(to_string(dtype), stepped);
      CHECK(call.fault({loss, each.read(), grad.read()}) == no_fault);
    }
  }
}

TEST_CASE("smoothing reads the class weights of each block of a long row", "[loss]") {
  Random random(1);
  LossCase call = LossCase::random(LossKind::cross_entropy, DType::f64, {1100}, random);
  call.settings.weights = random_floats(DType::f64, {1100}, 0.5, 2, random);
  call.settings.label_smoothing = 0.2;
  for_each_tier([&] { CHECK(call.fault(call.run()) == no_fault); });
}

TEST_CASE("what is left out affects nothing", "[loss]") {
  for_each_tier([] {
    Floats grad(4, 7);
    Floats each(2, 7);
    const MutableView rows(grad.data(), {2, 2});
    const Floats zeros(4);
    const View logits(zeros.data(), {2, 2});

    const Loss ignored = cross_entropy(logits, Ints{-100, -100}, {.grad = rows, .each = each});
    CHECK(Doubles{ignored.value, ignored.sum, ignored.weight} == Doubles{0, 0, 0});
    CHECK(same_bits(grad, zeros));
    CHECK(same_bits(each, Floats{0, 0}));

    const Loss padded = cross_entropy(logits, Ints{0, 99}, {.mask = Bytes{1, 0}, .grad = rows});
    CHECK(padded.value == Approx(0.693147));
    CHECK(padded.weight == 1);
    CHECK(grad == Floats{-0.5, 0.5, 0, 0});

    const Loss masked = mse(Floats{1, 2}, Floats{quiet_nan, 0},
                            {.mask = Bytes{0, 1}, .reduction = Reduction::sum, .grad = each});
    CHECK(masked.value == 4);
    CHECK(same_bits(each, Floats{0, 4}));
  });
}

TEST_CASE("a mean of weight 0 is 0, with a zero gradient", "[loss]") {
  for_each_tier([] {
    CHECK(mse(Floats{}, Floats{}).value == 0);
    CHECK(nll(View(nullptr, DType::f32, {0, 5}), Ints{}).value == 0);
    CHECK(cross_entropy(View(nullptr, DType::f32, {1, 0}), Ints{-100}).value == 0);

    Floats x{0, 0, quiet_nan, 0};
    const MutableView rows(x.data(), {2, 2});
    Floats each(2);
    const Loss loss = cross_entropy(
        rows, Ints{0, 0},
        {.weights = Floats{0, 1}, .label_smoothing = 0.5, .grad = rows, .each = each});
    CHECK(Doubles{loss.value, loss.weight} == Doubles{0, 0});
    CHECK(each[0] == Approx(ln2 / 4));
    CHECK(same_bits(x, Floats(4)));
  });
}

/// One row of f32 or f64: the given logits, and then -inf up to `classes`.
LossCase row_of(DType dtype, const Doubles& logits, std::int64_t classes, std::int64_t label) {
  LossCase row{LossKind::cross_entropy, Array(dtype, {classes}), Array(DType::i64, {})};
  for (std::int64_t c = 0; c < classes; ++c) {
    row.x.set_number(c, c < std::ssize(logits) ? logits[c] : -infinity);
  }
  row.target.set_number(0, label);
  return row;
}

// A peak that is missed matters only if it towers over the rest.
TEST_CASE("the peak and the label may lie in any lane, and at either end of a block", "[loss]") {
  const auto check_row = [](std::int64_t classes, std::int64_t peak) {
    Doubles logits(classes);
    logits[peak] = 1000;
    for (const DType dtype : {DType::f32, DType::f64}) {
      CAPTURE(to_string(dtype), classes, peak);
      CHECK(row_of(dtype, logits, classes, peak).run().loss.value == 0);
      CHECK(row_of(dtype, logits, classes, (peak + 1) % classes).run().loss.value == 1000);
    }
  };
  for_each_tier([&] {
    for (const std::int64_t classes : {7, 83}) {
      for (std::int64_t peak = 0; peak < classes; ++peak) check_row(classes, peak);
    }
    for (const std::int64_t peak : {1023, 1024, 2047, 2048, 2050}) check_row(2051, peak);
  });
}

TEST_CASE("logits that are not finite give what PyTorch gives", "[loss]") {
  const auto check_rows = [](DType dtype, std::int64_t classes) {
    INFO(to_string(dtype) << ", " << classes << " classes");
    const auto first_slopes = [](const LossResult& result) {
      const auto at = [&](int c) { return static_cast<double>(result.grad->number(c)); };
      return Doubles{at(0), at(1), at(2)};
    };
    const LossResult banned = row_of(dtype, {0, -infinity, 0}, classes, 0).run();
    CHECK(banned.loss.value == Approx(0.693147));
    CHECK(first_slopes(banned) == Doubles{-0.5, 0, 0.5});

    const LossResult impossible = row_of(dtype, {0, -infinity, 0}, classes, 1).run();
    CHECK(impossible.loss.value == infinity);
    CHECK(first_slopes(impossible) == Doubles{0.5, -1, 0.5});

    LossCase smoothed = row_of(dtype, {0, -infinity, 0}, classes, 0);
    smoothed.settings.label_smoothing = 0.1;
    CHECK(smoothed.run().loss.value == infinity);
    CHECK(smoothed.fault(smoothed.run()) == no_fault);

    for (const Doubles& logits : {Doubles{}, {0, infinity}, {quiet_nan, 0}, {5, 0, quiet_nan}}) {
      const LossResult result = row_of(dtype, logits, classes, 0).run();
      CHECK(std::isnan(result.loss.value));
      for (const double slope : first_slopes(result)) CHECK(std::isnan(slope));
    }
  };
  for_each_tier([&] {
    for (const std::int64_t classes : {3, 200, 2100}) {
      check_rows(DType::f32, classes);
      check_rows(DType::f64, classes);
    }
  });
}

// The expected values of the next three are PyTorch's, in f64.

TEST_CASE("class weights and label smoothing combine as in PyTorch", "[loss]") {
  for_each_tier([] {
    Doubles x{1, 2, 3};
    const Ints label{2};
    const Loss loss = cross_entropy(x, View(label.data(), {}),
                                    {.weights = Floats{2, 0, 0.5},
                                     .label_smoothing = 0.1,
                                     .reduction = Reduction::sum,
                                     .grad = x});
    const auto exactly = [](double value) { return Approx(value).epsilon(1e-13); };
    CHECK(loss.value == exactly(0.3507231810370029));
    CHECK(loss.weight == 0.5);
    CHECK(x[0] == exactly(-0.0186503609757971));
    CHECK(x[1] == exactly(0.1305218512292254));
    CHECK(x[2] == exactly(-0.1118714902534284));
  });
}

TEST_CASE("bce clamps its logs, and the divisor of its gradient", "[loss]") {
  for_each_tier([] {
    Doubles x{0, 1, 1e-20, -0.0, 1};
    Doubles each(5);
    bce(x, Doubles{1, 0, 1, 0, 1}, {.reduction = Reduction::sum, .grad = x, .each = each});
    CHECK(each[2] == Approx(46.051701859880914).epsilon(1e-14));
    CHECK(each == Doubles{100, 100, each[2], 0, 0});
    constexpr double steepest = 1000000003995.8029;
    CHECK(x == Doubles{-steepest, steepest, -steepest, 0, 0});
  });
}

TEST_CASE("bce_with_logits and kl_div hold at the ends of their ranges", "[loss]") {
  for_each_tier([] {
    Floats x{-1e30F, 1e30F, -200, 200, 0};
    Floats each(5);
    bce_with_logits(
        x, Floats{1, 0, 0, 1, 1},
        {.pos_weight = Floats{2}, .reduction = Reduction::sum, .grad = x, .each = each});
    CHECK(each[4] == Approx(2 * ln2));
    CHECK(each == Floats{2e30F, 1e30F, 0, 0, each[4]});
    CHECK(x == Floats{-2, 1, 0, 0, -1});

    kl_div(Floats{-5, -infinity, -1, -1, 0}, Floats{0, 0.5, -1, 1e-40F, 1e35F}, {.each = each});
    CHECK((each[0] == 0 && each[1] == infinity && std::isnan(each[2])));
    CHECK(each[3] == Approx(1e-40 * (std::log(1e-40) + 1)).epsilon(1e-4));
    CHECK(each[4] == Approx(1e35 * std::log(1e35)));

    kl_div(Floats(5), Floats{-1000, 80, 89, 1e30F, quiet_nan}, {.log_target = true, .each = each});
    CHECK(each[1] == Approx(80 * std::exp(80.0)));
    CHECK((each[0] == 0 && each[2] == infinity && each[3] == infinity && std::isnan(each[4])));
  });
}

TEST_CASE("a shift leaves no logits in the last position of a gradient in place", "[loss]") {
  for_each_tier([] {
    Floats x{0, 0, 0, 0, 7, quiet_nan};
    const MutableView steps(x.data(), {3, 2});
    Floats each(3);
    const Loss loss = cross_entropy(steps, Ints{99, 1, 0},
                                    {.reduction = Reduction::sum,
                                     .grad = steps,
                                     .each = each,
                                     .sample_weights = Floats{quiet_nan, 2, 4},
                                     .shift = true});
    CHECK(loss.weight == 2);
    CHECK(each == Floats{2 * std::numbers::ln2_v<float>, 4 * std::numbers::ln2_v<float>, 0});
    CHECK(x == Floats{1, -1, -2, 2, 0, 0});
    check_refused([&] { nll(steps, Ints{99, 1, 5}, {.shift = true}); }, {"has 5 at [2]"});
  });
}

TEST_CASE("a softcap makes infinite logits finite, and flat", "[loss]") {
  for_each_tier([] {
    for (const std::int64_t classes : {3, 200, 2100}) {
      LossCase row = row_of(DType::f32, {infinity, 0}, classes, 1);
      row.settings.softcap = 30;
      const LossResult result = row.run();
      CHECK(result.loss.value == Approx(30));
      CHECK((result.grad->number(0) == 0 && result.grad->number(2) == 0));
      CHECK(result.grad->number(1) == Approx(-1));
    }
  });
}

TEST_CASE("l1 is flat at 0 and at NaN, and is smooth_l1 with a beta of 0", "[loss]") {
  for_each_tier([] {
    const Floats x{quiet_nan, 0, infinity, -0.5};
    const Floats zeros(4);
    Floats grad(4);
    l1(x, zeros, {.reduction = Reduction::sum, .grad = grad});
    CHECK(grad == Floats{0, 0, 1, -1});
    smooth_l1(x, zeros, {.beta = 0, .reduction = Reduction::sum, .grad = grad, .grad_scale = 2});
    CHECK(grad == Floats{0, 0, 2, -2});
    smooth_l1(x, zeros, {.reduction = Reduction::sum, .grad = grad});
    CHECK(std::isnan(grad[0]));
    CHECK(Floats(grad.begin() + 1, grad.end()) == Floats{0, 1, -0.5});
  });
}

TEST_CASE("ignore_index is not narrowed to the labels' dtype", "[loss]") {
  for_each_tier([] {
    const Floats x{-1, -2};
    const NllOptions options{.ignore_index = (std::int64_t{1} << 32) + 1};
    CHECK(nll(View(x.data(), {1, 2}), Ints{1}, options).value == 2);
    CHECK(nll(View(x.data(), {1, 2}), Longs{options.ignore_index}, options).weight == 0);
  });
}

TEST_CASE("losses refuse bad arguments, and write nothing", "[loss][errors]") {
  constexpr auto dtype = Error::Kind::dtype;
  for (const LossKind kind : loss_kinds) {
    INFO("loss " << static_cast<int>(kind));
    const bool has_labels = reference::takes_labels(kind);
    const std::string target_name = has_labels ? "labels" : "target";
    Random random(1);
    LossCase good = LossCase::random(kind, DType::f32, {4, 3}, random);
    LossResult outputs = good.run();
    const MutableView grad = outputs.grad->mutable_view();
    const MutableView each = outputs.each->mutable_view();
    Floats spare(32);

    struct Call {
      View x;
      View target;
      LossSettings settings;
      LossViews views;
    };
    const auto refused = [&](const std::function<void(Call&)>& spoil, std::string_view cause,
                             Error::Kind error = Error::Kind::value) {
      Call call{good.x.view(), good.target.view(), {}, {.grad = grad, .each = each}};
      spoil(call);
      check_refused([&] { call_loss(kind, call.x, call.target, call.settings, call.views); },
                    {cause}, {grad, each, spare, good.x.view(), good.target.view()}, error);
    };
    const auto spare_as = [&](DType type, const Shape& shape) {
      return MutableView(spare.data(), type, shape);
    };
    const Shape items = good.target.shape;

    refused([&](Call& c) { c.x = spare_as(DType::i32, {4, 3}); }, "x has dtype i32", dtype);
    refused([&](Call& c) { c.target = spare_as(DType::f16, items); },
            target_name + " has dtype f16", dtype);
    refused([&](Call& c) { c.target = spare_as(good.target.type.dtype(), {3}); },
            target_name + " has shape [3]");
    refused([&](Call& c) { c.views.mask = spare_as(DType::u8, {3}); }, "mask has shape [3]");
    refused([&](Call& c) { c.views.mask = spare_as(DType::u8, {4, 3, 1}); }, "from axis 0");
    refused([&](Call& c) { c.views.grad = spare_as(DType::f16, {4, 3}); }, "grad has dtype", dtype);
    refused([&](Call& c) { c.views.grad = spare_as(DType::f32, {12}); }, "grad has shape [12]");
    refused([&](Call& c) { c.views.each = spare_as(DType::f16, items); }, "needs f32", dtype);
    refused([&](Call& c) { c.views.each = spare_as(DType::f32, {3}); }, "each has shape [3]");
    refused([&](Call& c) { c.settings.reduction = Reduction{2}; }, "reduction is 2");
    refused([&](Call& c) { c.views.execution.max_threads = -1; }, "max_threads is -1");

    refused(
        [&](Call& c) {
          c.views.grad.emplace(spare.data(), Shape{4, 3}, Strides{0, 4});
        },
        "grad overlaps itself");
    refused(
        [&](Call& c) {
          c.x = View(grad.data(), DType::f32, {4, 3}, {4, 16});
        },
        "grad overlaps x");
    refused([&](Call& c) { c.views.mask = View(grad.data(), DType::u8, {4}); },
            "grad overlaps mask");
    refused([&](Call& c) { c.views.each.emplace(good.x.at(0), DType::f32, items); },
            "each overlaps x");
    refused([&](Call& c) { c.views.each.emplace(good.target.at(0), DType::f32, items); },
            "each overlaps " + target_name);
    refused([&](Call& c) { c.views.each.emplace(grad.data(), DType::f32, items); },
            "each overlaps grad");

    refused([&](Call& c) { c.views.sample_weights = spare_as(DType::f32, {3}); },
            "sample_weights has shape [3]");
    refused([&](Call& c) { c.views.sample_weights = spare_as(DType::i32, {4}); },
            "sample_weights has dtype i32", dtype);
    refused([&](Call& c) { c.views.sample_weights = View(grad.data(), DType::f32, {4}); },
            "grad overlaps sample_weights");
    if (kind == LossKind::bce_with_logits) {
      refused([&](Call& c) { c.views.pos_weight = spare_as(DType::f32, {4}); },
              "pos_weight has shape [4]");
      refused([&](Call& c) { c.views.pos_weight = spare_as(DType::i32, {3}); },
              "pos_weight has dtype i32", dtype);
      refused([&](Call& c) { c.views.pos_weight = View(each.data(), DType::f32, {3}); },
              "each overlaps pos_weight");
    }

    for (const double bad : {-0.5, double{quiet_nan}}) {
      if (kind == LossKind::smooth_l1) refused([&](Call& c) { c.settings.beta = bad; }, "beta is");
    }
    for (const double bad : {-0.5, 1.5, double{quiet_nan}}) {
      if (kind != LossKind::cross_entropy) break;
      refused([&](Call& c) { c.settings.label_smoothing = bad; }, "label_smoothing is");
    }
    if (!has_labels) continue;
    refused([&](Call& c) { c.x = spare_as(DType::f32, {}); }, "a last axis of classes");
    refused([&](Call& c) { c.views.mask = spare_as(DType::u8, {4, 3}); }, "mask has shape [4, 3]");
    refused([&](Call& c) { c.views.weights = spare_as(DType::f32, {4}); }, "weights has shape [4]");
    refused([&](Call& c) { c.views.weights = spare_as(DType::i32, {3}); }, "weights has", dtype);
    refused([&](Call& c) { c.views.weights = View(grad.data(), DType::f32, {3}); },
            "grad overlaps weights");
    refused([&](Call& c) { c.target = View(grad.data(), DType::i32, {4}); },
            "grad overlaps labels");
    refused([&](Call& c) { c.settings.class_axis = 2; }, "class_axis is 2");
    refused([&](Call& c) { c.settings.class_axis = 0; }, "without its class axis, [3]");
    refused(
        [&](Call& c) {
          c = {spare_as(DType::f32, {3}), spare_as(DType::i32, {}), {.shift = true}, {}};
        },
        "an axis of positions");
    const View probabilities = spare_as(DType::f32, {4, 3});
    if (kind == LossKind::nll) {
      refused([&](Call& c) { c.target = probabilities; }, "needs an integer dtype", dtype);
      continue;
    }
    refused([&](Call& c) { c.target = grad; }, "grad overlaps labels");
    refused([&](Call& c) { c.target = probabilities, c.settings.ignore_index = 0; },
            "ignore_index is 0");
    refused(
        [&](Call& c) {
          c.target = probabilities, c.views.mask = spare_as(DType::u8, {4, 3});
        },
        "that of the rows of x, [4]");
    for (const double bad : {-1.0, double{infinity}, double{quiet_nan}}) {
      refused([&](Call& c) { c.settings.softcap = bad; }, "softcap is");
      refused([&](Call& c) { c.settings.z_loss = bad; }, "z_loss is");
    }
    refused([&](Call& c) { c.settings.softcap = 0; }, "softcap is 0");
    refused([&](Call& c) { c.views.lse = spare_as(DType::f32, {3}); }, "lse has shape [3]");
    refused([&](Call& c) { c.views.lse = spare_as(DType::f64, {4}); }, "lse has dtype", dtype);
    refused([&](Call& c) { c.views.lse = each; }, "lse overlaps each");
    refused([&](Call& c) { c.views.lse.emplace(grad.data(), DType::f32, items); },
            "lse overlaps grad");
  }
}

/// Checks that `bad` is refused at the start, in the body and in the tail of `values`, which is the
/// call's input or its target.
void check_value_refused(LossCase& call, Array& values, reference::Number bad,
                         const std::string& cause) {
  LossResult outputs = call.run();
  const LossViews views{.grad = outputs.grad->mutable_view(), .each = outputs.each->mutable_view()};
  const std::int64_t width = values.shape[1];
  for (const std::int64_t position : {std::int64_t{0}, width + 70, values.size() - 1}) {
    const Array saved = values;
    values.set_number(values.size() - 1, bad);
    values.set_number(position, bad);
    check_refused([&] { call_loss(call.kind, call.x.view(), call.target.view(), {}, views); },
                  {cause, "at " + to_string(Shape{position / width, position % width})},
                  {*views.grad, *views.each});
    values = saved;
  }
}

TEST_CASE("a lone value that is out of range is found in any lane", "[loss][errors]") {
  constexpr std::int64_t n = 64 + 3;
  const auto check_each_place = [](LossCase call, Array LossCase::*values, const char* cause) {
    for (std::int64_t i = 0; i < n; ++i) {
      (call.*values).set_number(i, 2);
      check_refused([&] { call.run(); }, {cause, "at " + to_string(Shape{i})});
      (call.*values).set_number(i, 0);
    }
  };
  for_each_tier([&] {
    for (const DType dtype : {DType::f32, DType::f64}) {
      const LossCase pairs{LossKind::bce, Array(dtype, {n}), Array(dtype, {n})};
      check_each_place(pairs, &LossCase::x, "x has 2");
      check_each_place(pairs, &LossCase::target, "target has 2");
    }
    for (const DType dtype : {DType::i32, DType::i64}) {
      check_each_place({LossKind::nll, Array(DType::f32, {n, 2}), Array(dtype, {n})},
                       &LossCase::target, "labels has 2");
    }
  });
}

TEST_CASE("labels may have any integer dtype", "[loss]") {
  for_each_tier([] {
    const Floats x = repeated(Floats{1, 2, 4, 8, 16, 32}, 200);
    const View rows(x.data(), {600, 2});
    for (const DType dtype : reference::integer_dtypes) {
      const int ignored = dtype == DType::i8 ? -1 : 255;
      Array labels(dtype, {600});
      for (int i = 0; i < 600; ++i) labels.set_number(i, i % 3 == 1 ? ignored : i % 3 / 2);
      const Loss loss = nll(rows, labels.view(), {.ignore_index = ignored});
      CHECK((loss.sum == -33 * 200 && loss.weight == 400));
      CHECK(cross_entropy(rows, labels.view(), {.ignore_index = ignored}).value ==
            cross_entropy(rows, repeated(Longs{0, -100, 1}, 200)).value);
    }
    // Cast back to i64, this would be the default `ignore_index`.
    const std::vector<std::uint64_t> wrapped{0 - std::uint64_t{100}};
    check_refused([&] { nll(View(x.data(), {1, 2}), wrapped); }, {"has 18446744073709551516"});
  });
}

TEST_CASE("the first counted value that is out of range is named", "[loss][errors]") {
  for_each_tier([] {
    const ForcedThreads threads(3);
    Random random(1);
    for (const DType dtype : reference::float_dtypes) {
      LossCase pairs = LossCase::random(LossKind::bce, dtype, {3, 701}, random);
      check_value_refused(pairs, pairs.x, 1.5, "bce: x has 1.5");
      check_value_refused(pairs, pairs.x, quiet_nan, "bce: x has nan");
      check_value_refused(pairs, pairs.target, -0.25, "bce: target has -0.25");
      check_value_refused(pairs, pairs.target, quiet_nan, "bce: target has nan");
    }
    for (const LossKind kind : {LossKind::nll, LossKind::cross_entropy}) {
      LossCase rows{kind, Array(DType::f32, {3, 201, 2}), Array(DType::i32, {3, 201})};
      check_value_refused(rows, rows.target, 2, "labels has 2");
      check_value_refused(rows, rows.target, -1, "labels has -1");
      rows.target = Array(DType::i64, {3, 201});
      check_value_refused(rows, rows.target, 0x1p32, "labels has 4294967296");
      check_value_refused(rows, rows.target, -1, "the 2 classes");
    }
    check_refused([] { nll(View(nullptr, DType::f32, {1, 0}), Ints{0}); }, {"the 0 classes"});
  });
}

}  // namespace
}  // namespace lanewise::test
