// Accuracy at any size, gradients, threads, and rows that are not read.

#include <cmath>
#include <limits>
#include <numbers>

#include "support/catch.hpp"
#include "support/guarded_buffer.hpp"
#include "support/literals.hpp"
#include "support/losses.hpp"

namespace lanewise::test {
namespace {

using Catch::Approx;

void check_on_each_tier(const LossCase& call) {
  for_each_tier([&] { CHECK(call.fault(call.run()) == no_fault); });
}

/// One row of equal logits, but for the label's, which is the first.
LossCase confident_row(DType dtype, std::int64_t classes, double label_logit) {
  LossCase row{LossKind::cross_entropy, Array(dtype, {classes}), Array(DType::i32, {})};
  row.x.set_number(0, label_logit);
  row.settings.reduction = Reduction::sum;
  return row;
}

TEST_CASE("lane sums swallow no small terms", "[loss][accuracy]") {
  Random random(1);
  LossCase row = confident_row(DType::f32, 128'256, 20);
  for (std::int64_t c = 1; c < 128'256; ++c) {
    const double radius = std::sqrt(-2 * std::log(1 - random.unit()));
    row.x.set_number(c, 1.5 * radius * std::cos(2 * std::numbers::pi * random.unit()));
  }
  check_on_each_tier(row);

  // The peak is among the terms when the label is another class. Each of the rest is then just
  // under half of its last place.
  for (const std::int64_t classes : {128, 5000}) {
    LossCase wrong = confident_row(DType::f32, classes, 16.7);
    wrong.target.set_number(0, classes - 1);
    check_on_each_tier(wrong);
  }
}

TEST_CASE("a heavy class weight magnifies no rounding error", "[loss][accuracy]") {
  Random random(1);
  for (const std::int64_t classes : {2, 10, 300}) {
    for (const double smoothing : {0.0, 1e-6, 0.1, 1.0}) {
      INFO(classes << " classes, smoothing " << smoothing);
      // The second row is nearly the target itself, so that its slopes are small differences.
      const double fitted = std::log((1 - smoothing) * classes / (smoothing + 1e-9) + 1);
      for (const double label_logit : {18.0, fitted}) {
        LossCase row = confident_row(DType::f32, classes, label_logit);
        row.settings.weights = random_floats(DType::f32, {classes}, 5000, 5001, random);
        row.settings.label_smoothing = smoothing;
        check_on_each_tier(row);
      }
    }
  }
}

TEST_CASE("sums over a row do not overflow", "[loss][accuracy]") {
  LossCase halves = confident_row(DType::f16, 32'000, 0);
  for (std::int64_t c = 0; c < 32'000; ++c) halves.x.set_number(c, 30);
  halves.settings.label_smoothing = 0.1;
  for_each_tier([&] { CHECK(halves.run().loss.value == Approx(10.3735)); });

  // Attention code bans a class with the lowest finite value.
  for (const std::int64_t classes : {100, 300}) {
    LossCase banned = confident_row(DType::f32, classes, 1);
    for (int c = 5; c < 90; ++c) banned.x.set_number(c, std::numeric_limits<float>::lowest());
    banned.settings.label_smoothing = 0.1;
    check_on_each_tier(banned);
  }
}

TEST_CASE("exp and log hold over their whole ranges", "[loss][accuracy]") {
  for (const DType dtype : {DType::f32, DType::f64}) {
    constexpr std::int64_t n = 1000;
    const double lowest_power = dtype == DType::f32 ? -150 : -1075;
    LossCase logs{LossKind::bce, Array(dtype, {n, 2}), Array(dtype, {n, 2})};
    LossCase exps{LossKind::cross_entropy, Array(dtype, {n, 2}), Array(DType::i32, {n})};
    for (std::int64_t i = 0; i < n; ++i) {
      const double power = lowest_power * std::pow(i / (n - 1.0), 3);
      logs.x.set_number(2 * i, std::exp2(power));
      logs.target.set_number(2 * i, 1);
      logs.x.set_number(2 * i + 1, 1 - std::exp2(power));
      exps.x.set_number(2 * i + i % 2, power);
    }
    // The weight lifts tiny exponentials above the absolute tolerance.
    exps.settings.weights = Array(dtype, {2});
    exps.settings.weights->set_number(0, 1e20);
    exps.settings.reduction = Reduction::sum;
    check_on_each_tier(logs);
    check_on_each_tier(exps);
  }
}

TEST_CASE("totals add no error of note", "[loss][accuracy]") {
  constexpr std::int64_t n = 1'000'003;
  const auto mean_of = [](auto value) {
    const decltype(value) zero = 0;
    return l1(View(&value, {n}, {0}), View(&zero, {n}, {0})).value;
  };
  for_each_tier([&] {
    CHECK(mean_of(0.1F) == Approx(0.1F).epsilon(5e-7));
    CHECK(mean_of(0.1) == Approx(0.1).epsilon(2e-15));
  });
}

TEST_CASE("a total in f32 is finite up to the documented size of its terms", "[loss][accuracy]") {
  constexpr std::int64_t rows = 256, classes = 10;
  const Floats zeros(1024);
  const Ints labels(rows);
  const auto smoothed = [&](float low, Floats& each) {
    const Floats logits = repeated(Floats{0, low}, rows * classes / 2);
    return cross_entropy(View(logits.data(), {rows, classes}), labels,
                         {.label_smoothing = 0.5, .each = each});
  };
  for_each_tier([&] {
    Floats each(1024);
    CHECK(l1(Floats(1024, 3.3e35F), zeros).value == Approx(3.3e35));
    CHECK(l1(Floats(1024, 1e36F), zeros, {.each = each}).value == infinity);
    CHECK(each == Floats(1024, 1e36F));

    // A row's loss is a quarter of the gap between its logits.
    each.resize(rows);
    CHECK(smoothed(-4 * 1.3e36F, each).value == Approx(1.3e36));
    CHECK(smoothed(std::numeric_limits<float>::lowest(), each).value == infinity);
    CHECK(each[0] == Approx(std::numeric_limits<float>::max() / 4));
  });
}

TEST_CASE("class weights may lie outside the range of f32", "[loss][accuracy]") {
  const auto try_weight = [](std::int64_t classes, double weight, double smoothing) {
    CAPTURE(classes, weight, smoothing);
    const Floats logits(classes);
    const std::vector<double> weights(classes, weight);
    Floats grad(classes);
    const Loss loss = cross_entropy(View(logits.data(), {1, classes}), Ints{0},
                                    {.weights = weights,
                                     .label_smoothing = smoothing,
                                     .grad = MutableView(grad.data(), {1, classes})});
    const double share = 1 / static_cast<double>(classes);
    CHECK(loss.value == Approx(-std::log(share)));
    CHECK(grad[0] == Approx((1 - smoothing) * (share - 1)));
    CHECK(grad[1] == Approx((1 - smoothing) * share));
  };
  for_each_tier([&] {
    for (const std::int64_t classes : {2, 200}) {
      for (const double weight : {1e-300, 1e-50, 1e-40, 1e-17, 1e17, 3e38, 1e50}) {
        for (const double smoothing : {0.0, 0.1}) try_weight(classes, weight, smoothing);
      }
    }
    // Only the smoothing sees the second weight.
    const std::vector uneven{1.0, 1e50};
    const Floats logits(2);
    const Loss loss = cross_entropy(View(logits.data(), {1, 2}), Ints{0},
                                    {.weights = uneven, .label_smoothing = 5e-51});
    CHECK(loss.value == Approx(1.25 * std::numbers::ln2));
  });
}

TEST_CASE("halves convert exactly, and gradients round to nearest", "[loss][accuracy]") {
  for (const DType dtype : {DType::f16, DType::bf16}) {
    // Halves of every kind, but for the bf16 whose squares overflow f32.
    LossCase call{LossKind::mse, Array(dtype, {1 << 16}), Array(dtype, {1 << 16})};
    for (int i = 0; i < 1 << 16; i += 7) {
      std::memcpy(call.x.at(i), &i, 2);
      const reference::Number value = call.x.number(i);
      if (std::isfinite(value) && std::abs(value) > 1e17) call.x.set_number(i, 0);
    }
    call.settings.reduction = Reduction::sum;
    call.settings.grad_scale = 0.3;
    check_on_each_tier(call);
  }
}

// Not f16, whose ties the Bochs emulator rounds the wrong way.
TEST_CASE("a bf16 gradient halfway between two values rounds to the even one", "[loss][accuracy]") {
  constexpr int n = 128;
  LossCase call{LossKind::mse, Array(DType::bf16, {n}), Array(DType::bf16, {n})};
  call.settings.reduction = Reduction::sum;
  call.settings.grad_scale = 0.75;
  Array expected(DType::bf16, {n});
  for (int i = 0; i < n; ++i) {
    call.x.set_number(i, n + i);
    expected.set_number(i, 1.5 * (n + i));
  }
  for_each_tier([&] { CHECK(difference(*call.run().grad, expected).empty()); });
}

/// With a mask, and every option that the loss has.
LossCase elaborate_case(LossKind kind, DType dtype, const Shape& shape, Random& random) {
  LossCase call = LossCase::random(kind, dtype, shape, random);
  call.settings = {.mask = random_integers(DType::u8, {shape[0]}, 0, 3, random),
                   .grad_scale = 3,
                   .beta = 1.5,
                   .weights = random_floats(DType::f64, {shape[1]}, 0.5, 2, random),
                   .ignore_index = 1,
                   .label_smoothing = 0.2,
                   .sample_weights = random_floats(DType::f32, {shape[0]}, 0.5, 2, random),
                   .pos_weight = random_floats(DType::f32, {shape[1]}, 0.5, 2, random),
                   .log_target = call.settings.log_target,
                   .z_loss = 0.01};
  if (kind == LossKind::cross_entropy && random.chance(0.5)) call.settings.softcap = 2;
  return call;
}

TEST_CASE("gradients match finite differences", "[loss][gradient]") {
  const auto check_gradient = [](LossKind kind, const Shape& shape, Reduction reduction) {
    INFO("loss " << static_cast<int>(kind) << " of " << to_string(shape));
    Random random(2);
    LossCase call = elaborate_case(kind, DType::f64, shape, random);
    call.x = random_floats(DType::f64, shape, 0.05, 0.95, random);
    call.settings.reduction = reduction;
    const LossResult result = call.run();
    REQUIRE(result.loss.weight > 0);

    constexpr double step = 1e-6;
    for (std::int64_t i = 0; i < call.x.size(); i += 1 + call.x.size() / 40) {
      const auto value_at = [&](double offset) {
        LossCase moved = call;
        moved.x.set_number(i, call.x.number(i) + offset);
        return moved.run().loss.value;
      };
      const double slope = (value_at(step) - value_at(-step)) / (2 * step);
      CHECK(result.grad->number(i) / call.settings.grad_scale == Approx(slope).margin(1e-6));
    }
  };
  for_each_tier([&] {
    for (const LossKind kind : loss_kinds) {
      check_gradient(kind, {7, 5}, Reduction::mean);
      check_gradient(kind, {4, 131}, Reduction::sum);
    }
  });
}

TEST_CASE("neither threads nor the layout of an array changes a bit", "[loss][threads]") {
  Random random(3);
  for (const LossKind kind : loss_kinds) {
    for (const Shape& shape : {Shape{3001, 7}, Shape{75, 301}, Shape{9, 2501}}) {
      const DType dtype = random.pick({DType::f32, DType::f32, DType::f64, DType::bf16});
      INFO("loss " << static_cast<int>(kind) << " of " << to_string(dtype) << to_string(shape));
      const LossCase call = elaborate_case(kind, dtype, shape, random);
      const Placed x(call.x, random_layout(random), random);
      const Placed target(call.target, random_layout(random), random);
      const Placed mask(*call.settings.mask, random_layout(random), random);
      const Placed grad(call.x, random_layout(random), random);

      for_each_tier([&] {
        const LossResult alone = call.run({.max_threads = 1});
        for (const int threads : {1, 2, 7, 64}) {
          INFO(threads << " threads");
          const ForcedThreads forced(threads);
          ShuffledPool pool(threads);
          CHECK(call.run(pool.execution()) == alone);
          CHECK((pool.most_tasks() > 1) == (threads > 1));

          const LossViews views{.weights = call.settings.weights->view(),
                                .mask = mask.mask(),
                                .grad = grad.view(),
                                .execution = pool.execution(),
                                .sample_weights = call.settings.sample_weights->view(),
                                .pos_weight = call.settings.pos_weight->view()};
          const Loss loss = call_loss(kind, x.view(), target.view(), call.settings, views);
          CHECK(LossResult{loss, alone.each, grad.read(), alone.lse} == alone);
        }
      });
    }
  }
}

/// Plain for variant 0. The others have, in turn, probabilities, a cap, and smoothing.
LossCase cross_entropy_variant(int variant, DType dtype, const Shape& shape,
                               std::int64_t class_axis, Random& random) {
  LossCase call = LossCase::random(LossKind::cross_entropy, dtype, shape, random, class_axis);
  if (variant == 1) call.draw_probabilities(dtype, random);
  if (variant == 2) call.settings.softcap = 5;
  if (variant == 3) call.settings.label_smoothing = 0.1;
  if (variant % 2 == 1) call.settings.weights = random_floats(dtype, {shape[1]}, 0.5, 2, random);
  return call;
}

TEST_CASE("threads share one long row, and change no bit of it", "[loss][threads]") {
  Random random(4);
  for (int variant = 0; variant < 4; ++variant) {
    for (const DType dtype : {DType::f32, variant % 2 == 0 ? DType::bf16 : DType::f64}) {
      CAPTURE(variant, to_string(dtype));
      const LossCase call = cross_entropy_variant(variant, dtype, {1, 17'001}, -1, random);
      for_each_tier([&] {
        const LossResult alone = call.run({.max_threads = 1});
        CHECK(call.fault(alone) == no_fault);
        for (const int threads : {2, 7}) {
          const ForcedThreads forced(threads);
          ShuffledPool pool(threads);
          CHECK(call.run(pool.execution()) == alone);
          CHECK(pool.most_tasks() > 1);
        }
        Array in_place = call.x;
        LossViews views{.grad = in_place.mutable_view()};
        if (call.settings.weights) views.weights = call.settings.weights->view();
        call_loss(call.kind, in_place.view(), call.target.view(), call.settings, views);
        CHECK(in_place == *alone.grad);
      });
    }
  }
}

TEST_CASE("planes of any number of classes are right, on any threads", "[loss][threads]") {
  Random random(5);
  for (const Shape& shape : {Shape{3, 21, 10, 19}, Shape{2, 150, 19}, Shape{1, 600, 17}}) {
    for (int variant = 0; variant < 4; ++variant) {
      const DType dtype = random.pick(reference::float_dtypes);
      CAPTURE(to_string(shape), variant, to_string(dtype));
      const LossCase call = cross_entropy_variant(variant, dtype, shape, 1, random);
      for_each_tier([&] {
        const LossResult alone = call.run({.max_threads = 1});
        CHECK(call.fault(alone) == no_fault);
        const ForcedThreads forced(3);
        ShuffledPool pool(3);
        CHECK(call.run(pool.execution()) == alone);
      });
    }
  }
}

TEST_CASE("planes and pixels of a few classes give the same bits", "[loss]") {
  Random random(6);
  for (const DType dtype : reference::float_dtypes) {
    const LossCase call = cross_entropy_variant(3, dtype, {2, 21, 130}, 1, random);
    const std::int64_t size = ElementType(dtype).size();
    Array pixels = call.x;
    const MutableView last(pixels.at(0), dtype, call.x.shape, {21 * 130 * size, size, 21 * size});
    for_each_tier([&] {
      reference::store(call.x, last);
      const LossResult planar = call.run();
      const Loss loss = call_loss(call.kind, last, call.target.view(), call.settings,
                                  {.weights = call.settings.weights->view(), .grad = last});
      CHECK(LossResult{loss, planar.each, reference::load(last), planar.lse} == planar);
    });
  }
}

TEST_CASE("long rows that are left out are not read", "[loss]") {
  constexpr std::int64_t length = 129;
  const Bytes mask{1, 0};
  const Ints labels{0, 0};
  for (const DType dtype : reference::float_dtypes) {
    // The second row lies in the guard page.
    const GuardedBuffer first_row(length * ElementType(dtype).size(), Edge::end);
    std::memset(first_row.data(), 0, first_row.bytes().size());
    const View x(first_row.data(), dtype, {2, length});
    std::array<double, 2 * length> storage{};
    const MutableView grad(storage.data(), dtype, x.shape());

    for_each_tier([&] {
      for (const LossKind kind : loss_kinds) {
        const bool has_labels = reference::takes_labels(kind);
        const Loss loss =
            call_loss(kind, x, has_labels ? View(labels) : x, {}, {.mask = mask, .grad = grad});
        CHECK(loss.weight == (has_labels ? 1 : length));
      }
      CHECK(cross_entropy(x, Ints{0, -100}).value == Approx(std::log(length)));
    });
  }
}

}  // namespace
}  // namespace lanewise::test
