#include "reference/tokens.hpp"

#include <cmath>

#include "reference/masks.hpp"
#include "slots/checks.hpp"
#include "slots/checks/reals.hpp"
#include "support/verdict.hpp"

namespace lanewise::slots {
namespace {

constexpr double no_score = -std::numeric_limits<double>::infinity();

/// A run of scores up to 0, of which some are -inf and some tie.
struct ScoreInput {
  ScoreInput(Trial& trial, std::string_view name, Index length, bool has_holes = true)
      : n(length), values(draw_reals(trial, trial.type().dtype(), n, -depth(trial), 0)) {
    for (Index i = 0; i < n && !trial.is_timed(); ++i) {
      if (trial.random().chance(0.1)) values.set_number(i, has_holes && i % 2 == 0 ? no_score : -1);
    }
    data = place(trial, name, values);
  }

  static double depth(Trial& trial) {
    return trial.is_timed() ? 8 : trial.random().pick({2, 8, 200});
  }

  double operator[](Index i) const { return static_cast<double>(values.number(i)); }

  std::byte* draw_output(Trial& trial) const {
    if (trial.sometimes("in-place")) return data;
    return trial.memory().allocate("out", std::ssize(values.bytes));
  }

  Index n;
  Array values;
  std::byte* data;
};

Weighting draw_weighting(Trial& trial) {
  return {trial.random().pick({0.0, 0.5}), trial.random().pick({1.0, 0.125, 7.0})};
}

double weight_of(double score, Weighting weighting) {
  return std::exp((score - weighting.peak) * weighting.rate);
}

void run_writing(RealResults& results, Index n, const std::function<void()>& call) {
  results.run(n, [&] {
    call();
    return 0;
  });
}

void check_slopes(Trial& trial, SoftmaxSlopes* const& kernel, bool logarithms) {
  RealResults results(trial);
  const ScoreInput y(trial, "y", trial.length(), logarithms);
  const ScoreInput grad(trial, "grad", y.n, false);
  std::byte* const out = (trial.random().chance(0.5) ? y : grad).draw_output(trial);
  constexpr double sum = -1.5, scale = 0.25;
  for (Index i = 0; i < y.n; ++i) {
    const double own = logarithms ? grad[i] : y[i] * grad[i];
    const double others = (logarithms ? std::exp(y[i]) : y[i]) * sum;
    results.expect("out", out, i, scale * (own - others),
                   results.tolerance(std::abs(own) + std::abs(others)));
  }
  run_writing(results, y.n, [&] { kernel(y.data, grad.data, y.n, sum, scale, out); });
}

}  // namespace

void check::score_peak(Trial& trial, active::score_peak kernel) {
  RealResults results(trial);
  const Index n = trial.length();
  Array x = draw_reals(trial, results.real(), n, -9, -1);
  if (n > 0 && trial.sometimes("special")) {
    x.set_number(trial.random().between(0, n - 1),
                 trial.random().pick({no_score, -no_score, std::nan("")}));
  }
  Number peak = no_score;
  for (Index i = 0; i < n; ++i) {
    if (x.number(i) > peak || std::isnan(x.number(i))) peak = x.number(i);
  }
  const std::byte* const data = place(trial, "x", x);
  results.add(peak, 0);
  results.run(n, [&] { return kernel(data, n); });
}

void check::score_weights(Trial& trial, active::score_weights kernel) {
  RealResults results(trial);
  const ScoreInput x(trial, "x", trial.length());
  const Weighting weighting = draw_weighting(trial);
  const double floor = trial.random().pick({no_score, -1.0});
  std::byte* const out = trial.sometimes("sum-only") ? nullptr : x.draw_output(trial);
  for (Index i = 0; i < x.n; ++i) {
    const double weight = x[i] >= floor ? weight_of(x[i], weighting) : 0;
    const Number slack = weight == 0 ? 0 : results.tolerance(weight);
    results.expect("out", out, i, weight, slack);
    results.add(weight, slack);
  }
  results.run(x.n, [&] { return kernel(x.data, x.n, weighting, floor, out); });
}

void check::rough_weight(Trial& trial, active::rough_weight kernel) {
  RealResults results(trial);
  const ScoreInput x(trial, "x", trial.length());
  const Weighting weighting = draw_weighting(trial);
  for (Index i = 0; i < x.n; ++i) {
    const double weight = weight_of(x[i], weighting);
    results.add(weight, 0.05 * weight + 1e-37);
  }
  results.run(x.n, [&] { return kernel(x.data, x.n, weighting); });
}

void check::sift_scores(Trial& trial, active::sift_scores kernel) {
  const ScoreInput x(trial, "x", trial.length());
  const Weighting weighting = draw_weighting(trial);
  const double low = trial.random().pick({-1.0, -1.5, -1000.0});
  const double high = trial.random().pick({-1.0, -0.5, 0.0});
  const Index size = trial.type().size();
  std::byte* const out = trial.memory().allocate("out", x.n * size);
  Sifted exact{};
  for (Index i = 0; i < x.n; ++i) {
    exact.weight += weight_of(x[i], weighting);
    if (x[i] > high) exact.weight_above += weight_of(x[i], weighting);
    if (x[i] >= low && x[i] <= high)
      trial.memory().expect(out + size * exact.kept++, x.values.at(i), size);
  }
  trial.memory().allow(out + size * exact.kept, size * (x.n - exact.kept));
  Sifted found{};
  const auto call = [&] { found = kernel(x.data, x.n, weighting, low, high, out); };
  trial.run(x.n, call, [&] {
    trial.expect_equal("kept", found.kept, exact.kept);
    test::Verdict verdict(trial.type().dtype());
    verdict.check("weight", 0, found.weight, exact.weight, verdict.tolerance(exact.weight));
    verdict.check("weight_above", 0, found.weight_above, exact.weight_above,
                  verdict.tolerance(exact.weight_above));
    if (!verdict.text.empty()) trial.fail(verdict.text);
  });
}

void check::rescale(Trial& trial, active::rescale kernel) {
  RealResults results(trial);
  const ScoreInput x(trial, "x", trial.length());
  const Rescaling rescaling{0.5, trial.random().pick({1.0, 0.3}), -trial.random().unit()};
  std::byte* const out = x.draw_output(trial);
  for (Index i = 0; i < x.n; ++i) {
    const double exact = (x[i] - rescaling.origin) * rescaling.factor + rescaling.addend;
    results.expect("out", out, i, exact, results.tolerance(exact));
  }
  run_writing(results, x.n, [&] { kernel(x.data, x.n, rescaling, out); });
}

void check::divide_kept(Trial& trial, active::divide_kept kernel) {
  RealResults results(trial);
  const ScoreInput x(trial, "x", trial.length());
  const double floor = trial.random().pick({-1000.0, -1.0});
  const double divisor = trial.random().pick({1.0, 0.75});
  std::byte* const out = x.draw_output(trial);
  for (Index i = 0; i < x.n; ++i) {
    const double exact = x[i] >= floor ? x[i] / divisor : no_score;
    results.expect("out", out, i, reference::round_to(results.real(), exact), 0);
  }
  run_writing(results, x.n, [&] { kernel(x.data, x.n, floor, divisor, out); });
}

void check::dot(Trial& trial, active::dot kernel) {
  RealResults results(trial);
  const ScoreInput a(trial, "a", trial.length(), false);
  const ScoreInput b(trial, "b", a.n, false);
  const bool has_ones = trial.sometimes("ones");
  for (Index i = 0; i < a.n; ++i) {
    const double term = has_ones ? a[i] : a[i] * b[i];
    results.add(term, results.tolerance(term));
  }
  results.run(a.n, [&] { return kernel(a.data, has_ones ? nullptr : b.data, a.n); });
}

void check::softmax_slopes(Trial& trial, active::softmax_slopes kernel) {
  check_slopes(trial, kernel, false);
}

void check::log_softmax_slopes(Trial& trial, active::log_softmax_slopes kernel) {
  check_slopes(trial, kernel, true);
}

void check::find_extreme(Trial& trial, active::find_extreme kernel) {
  const Index n = trial.length();
  const Array x = draw_values(trial, n);
  const std::byte* const data = place(trial, "x", x);
  const bool is_masked = trial.sometimes("masked");
  const MaskSource all{nullptr, MaskSource::Form::all_clear, 0, true};
  const MaskInput mask = is_masked ? draw_mask(trial, "mask", n)
                                   : MaskInput{reference::invert({DType::boolean, {n}}), all};
  const bool largest = trial.choose("largest", {"yes", "no"}) == "yes";
  const bool nan_wins = trial.choose("nan-wins", {"yes", "no"}) == "yes";
  // The search goes on from a first run to a second.
  const Index split = trial.is_timed() ? 0 : trial.random().between(0, n) / 8 * 8;
  const Array position =
      reference::arg_extreme(x, mask.values, largest, nan_wins ? Nan::propagate : Nan::skip);
  trial.run_counting(n, static_cast<Index>(position.number(0)), [&] {
    ExtremeSearch search{largest, nan_wins};
    kernel(data, mask.source, 0, split, search);
    kernel(data + split * trial.type().size(), from_entry(mask.source, split), split, n - split,
           search);
    return search.position;
  });
}

}  // namespace lanewise::slots
