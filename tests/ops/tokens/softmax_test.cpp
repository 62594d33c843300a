#include "lanewise/softmax.hpp"

#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/scores.hpp"

namespace lanewise::test {
namespace {

struct SoftmaxCase {
  explicit SoftmaxCase(Trial& trial) : shape(trial.shape(1)), mask(trial, shape) {
    Random& random = trial.random();
    options = {.mask = mask.argument,
               .scale = random.pick({1.0, 1.0, 0.125, 3.0, -0.5}),
               .execution = trial.execution()};
    const std::int64_t keys = shape[shape.size() - 1];
    reference::BandRule rule;
    const auto bound = [&](std::optional<Array>& values, std::int64_t low, std::int64_t high) {
      const auto rank = static_cast<std::size_t>(random.between(0, shape.size() - 1));
      values = random_integers(DType::i32, std::span(shape.begin(), rank), low, high, random);
      return Operand(trial.place(*values).view());
    };
    if (trial.sometimes("right")) rule.right = options.right = random.between(0, keys);
    if (trial.sometimes("left")) rule.left = options.left = random.between(0, keys);
    if (trial.sometimes("offset")) options.offset = bound(rule.offset, -2, keys);
    if (trial.sometimes("starts")) options.starts = bound(rule.starts, -2, keys / 2);
    if (trial.sometimes("lengths")) options.lengths = bound(rule.lengths, keys / 3, keys + 2);
    mask.counted = reference::within_band(mask.counted, rule);
    logarithms = trial.choose("logarithms", std::array{false, true});
  }

  Shape shape;
  OptionalMask mask;
  SoftmaxOptions options;
  bool logarithms;
};

TEST_CASE("softmax and log_softmax match the reference", "[softmax]") {
  const auto body = [](Trial& trial) {
    const SoftmaxCase call(trial);
    Random& random = trial.random();
    Array scores = random_scores(trial.type(), call.shape, random);
    for (int i = 0; i < 2 && scores.size() > 0 && random.chance(0.3); ++i) {
      scores.set_number(random.between(0, scores.size() - 1),
                        random.pick({-infinity, -infinity, infinity, quiet_nan}));
    }
    spoil_hidden(scores, call.mask.counted, random);
    const Placed& x = trial.place(scores);
    const Placed& out = trial.sometimes("in place") ? x : trial.output(trial.type(), call.shape);
    (call.logarithms ? log_softmax : softmax)(x.view(), out.view(), call.options);

    const Array results = out.read();
    const auto exact =
        reference::softmax(scores, call.mask.counted, call.options.scale, call.logarithms);
    for (std::int64_t i = 0; i < std::ssize(exact); ++i) {
      if (!call.mask.counted.is_set(i) && results.number(i) != exact[i]) trial.fail("not hidden");
    }
    expect_no_fault(trial, out, softmax_fault(results, exact));
  };
  sweep(score_types(), body);
}

TEST_CASE("the gradients of softmax match the reference", "[softmax]") {
  const auto body = [](Trial& trial) {
    const SoftmaxCase call(trial);
    const Array& counted = call.mask.counted;
    Random& random = trial.random();
    Array results = random_scores(trial.type(), call.shape, random);
    const auto exact = reference::softmax(results, counted, 1, call.logarithms);
    for (std::int64_t i = 0; i < std::ssize(exact); ++i) results.set_number(i, exact[i]);
    Array pulls = random_scores(trial.type(), call.shape, random);
    spoil_hidden(results, counted, random);
    spoil_hidden(pulls, counted, random);
    const Placed& y = trial.place(results);
    const Placed& grad = trial.place(pulls);
    const Placed& out = trial.sometimes("over y")      ? y
                        : trial.sometimes("over grad") ? grad
                                                       : trial.output(trial.type(), call.shape);
    (call.logarithms ? log_softmax_grad : softmax_grad)(y.view(), grad.view(), out.view(),
                                                        call.options);
    const auto slopes =
        reference::softmax_grad(results, pulls, counted, call.options.scale, call.logarithms);
    expect_no_fault(trial, out, slopes_fault(out.read(), slopes));
  };
  sweep(score_types(), body);
}

TEST_CASE("the gradients of softmax are its derivatives", "[softmax]") {
  const std::vector<double> x{0.3, -1, 2, 0.5, 1.5}, pull{1, -2, 0.5, 3, -1};
  const Bytes mask{1, 1, 0, 1, 1};
  const SoftmaxOptions options{.mask = mask, .scale = 0.7};
  for (const bool logarithms : {false, true}) {
    std::vector<double> y(5), slopes(5);
    const auto pulled = [&](const std::vector<double>& at) {
      (logarithms ? log_softmax : softmax)(at, y, options);
      double sum = 0;
      for (std::size_t i = 0; i < 5; ++i) sum += mask[i] != 0 ? pull[i] * y[i] : 0;
      return sum;
    };
    const double centre = pulled(x);
    (logarithms ? log_softmax_grad : softmax_grad)(y, pull, slopes, options);
    for (std::size_t i = 0; i < 5; ++i) {
      std::vector<double> moved = x;
      moved[i] += 1e-7;
      CHECK(std::abs((pulled(moved) - centre) / 1e-7 - slopes[i]) < 1e-5);
    }
  }
}

TEST_CASE("a row with nothing gets zeros from softmax, and no NaN", "[softmax]") {
  for_each_tier([] {
    // The first query of a left-padded sequence sees only padding.
    const Floats x{5, 5, 5, 5, 5, 5, -infinity, -infinity, -infinity};
    Floats out(9, 7);
    softmax(View(x.data(), {3, 3}), MutableView(out.data(), {3, 3}), {.right = 0, .starts = 1});
    CHECK(out == Floats{0, 0, 0, 0, 1, 0, 0, 0, 0});
    log_softmax(View(x.data(), {3, 3}), MutableView(out.data(), {3, 3}), {.right = 0, .starts = 1});
    CHECK(std::count(out.begin(), out.end(), -infinity) == 8);
    CHECK(out[4] == 0);
  });
}

TEST_CASE("softmax takes scores and scales of any size", "[softmax]") {
  for_each_tier([] {
    constexpr float most = std::numeric_limits<float>::max();
    const auto shares = [](const Floats& x, double scale) {
      Floats out(x.size());
      softmax(x, out, {.scale = scale});
      return out;
    };
    CHECK(shares({most, -most, most}, 4) == Floats{0.5, 0, 0.5});
    CHECK(shares({-most, -most}, 1) == Floats{0.5, 0.5});
    CHECK(shares({1, 2}, 0) == Floats{0.5, 0.5});
    CHECK(shares({1, 2}, 1e-40) == Floats{0.5, 0.5});
    CHECK(shares({most, 2}, 1e36) == Floats{1, 0});
    CHECK(shares({-most, 2}, -4) == Floats{1, 0});
    for (const double scale : {0.0, 1e-50}) {
      CHECK(shares({1, 2, -infinity}, scale) == Floats{0.5, 0.5, 0});
      CHECK(shares({-infinity, -infinity}, scale) == Floats{0, 0});
    }
  });
}

TEST_CASE("softmax refuses bad arguments", "[softmax]") {
  Floats x(6, 1), out(6, 7);
  Ints whole(6);
  const auto refused = [&](const SoftmaxOptions& options, std::string_view message) {
    check_refused([&] { softmax(x, out, options); }, {message}, {out});
  };
  refused({.mask = Bytes(5)}, "softmax: mask has shape [5]");
  refused({.mask = Ints{0, 1, 2, 0, 0, 0}}, "softmax: mask");
  refused({.scale = quiet_nan}, "scale is nan");
  refused({.scale = 1e37}, "to 1e+36");
  refused({.left = -1}, "left is -1");
  refused({.lengths = whole}, "lengths has shape [6]");
  check_refused([&] { softmax(whole, whole); }, {"x has dtype i32"}, {}, Error::Kind::dtype);
  check_refused([&] { softmax(View(x.data(), {}), MutableView(out.data(), {})); },
                {"rank 1 or more"});
  check_refused([&] { log_softmax(View(x.data(), {5}), MutableView(&x[1], {5})); },
                {"out overlaps x"}, {x});
  check_refused([&] { softmax_grad(x, Floats(5), out); }, {"grad has shape [5]"}, {out});
}

}  // namespace
}  // namespace lanewise::test
