#include <algorithm>
#include <cmath>

#include "reference/loss.hpp"
#include "slots/checks.hpp"
#include "slots/checks/reals.hpp"
#include "support/verdict.hpp"

namespace lanewise::slots {
namespace {

/// Whole words, whose bits past the last flag are clear.
std::vector<std::uint64_t> as_words(const Array& flags) {
  std::vector<std::uint64_t> words((flags.size() + 63) / 64);
  reference::store_bits(flags, words.data(), 0, {1});
  return words;
}

void check_labels(Trial& trial, CountLabels* const& kernel, DType dtype) {
  Random& random = trial.random();
  const Index n = trial.length();
  const auto classes = random.pick<Index>({1, 10, 1000, Index{1} << 33});
  const auto ignore_index = random.pick<Index>({-100, 0, 5, (Index{1} << 32) + 5});
  const double strays = trial.sometimes("strays") ? 3.0 / std::max<Index>(n, 1) : 0;
  Array labels = test::random_integers(dtype, {n}, 0, std::min<Index>(classes - 1, 999), random);
  for (Index i = 0; i < n; ++i) {
    Index label = random.chance(0.2) ? ignore_index : static_cast<Index>(labels.number(i));
    if (random.chance(strays)) label = random.pick<Index>({-1, classes, INT32_MIN, Index{1} << 32});
    if (reference::fits(dtype, label)) labels.set_number(i, label);
  }
  const MaskInput mask = draw_mask(trial, "mask", n);

  Array counted(DType::boolean, {n});
  LabelCount expected{0, -1};
  for (Index i = n - 1; i >= 0; --i) {
    const Number label = labels.number(i);
    if (!mask.values.is_set(i) || label == ignore_index) continue;
    counted.set_flag(i, true);
    ++expected.counted;
    if (label < 0 || label >= classes) expected.first_out_of_range = i;
  }
  const std::vector<std::uint64_t> words = as_words(counted);
  const std::byte* const data = place(trial, "labels", labels);
  std::byte* const out = trial.memory().allocate("counted", 8 * std::ssize(words), 8);
  trial.memory().expect(out, words.data(), 8 * std::ssize(words));

  LabelCount result{};
  const auto call = [&] {
    result =
        kernel(data, mask.source, n, ignore_index, classes, reinterpret_cast<std::uint64_t*>(out));
  };
  trial.run(n, call, [&] {
    trial.expect_equal("counted", result.counted, expected.counted);
    trial.expect_equal("first_out_of_range", result.first_out_of_range,
                       expected.first_out_of_range);
  });
}

Array draw_logits(Trial& trial, Index n) {
  const double spread = trial.is_timed() ? 8 : trial.random().pick({1.0, 8.0, 120.0});
  const double centre = trial.random().pick({0.0, 0.0, -1000.0});
  return draw_reals(trial, trial.type().dtype(), n, centre - spread, centre + spread);
}

Number greatest(const Array& values) {
  Number peak = -std::numeric_limits<Number>::infinity();
  for (Index i = 0, n = values.size(); i < n; ++i) peak = std::max(peak, values.number(i));
  return peak;
}

/// One of `n` classes, or at times one of another block.
Index draw_label(Trial& trial, Index n) {
  Random& random = trial.random();
  return trial.choose("label", 0,
                      random.chance(0.7) ? random.between(0, n) : random.between(-70, n + 70));
}

/// The weights of the classes, and how a row's target is spread over them.
struct Classes {
  Classes(Trial& trial, Index count) {
    settings.reduction = Reduction::sum;
    if (trial.sometimes("weights")) {
      settings.weights = draw_reals(trial, trial.type().dtype(), count, 0, 2);
      weights = place(trial, "weights", *settings.weights);
    }
    if (trial.sometimes("smoothing")) settings.label_smoothing = trial.random().pick({0.1, 1.0});
    smoothing = {1 - settings.label_smoothing, settings.label_smoothing / std::max<Index>(count, 1),
                 0};
    for (Index c = 0; c < count; ++c) smoothing.on_classes += smoothing.on_class * weight(c);
  }

  double weight(Index c) const {
    return settings.weights ? static_cast<double>(settings.weights->number(c)) : 1;
  }

  reference::LossSettings settings;
  const std::byte* weights = nullptr;
  Smoothing smoothing{};
};

}  // namespace

void check::count_labels_i32(Trial& trial, active::count_labels_i32 kernel) {
  check_labels(trial, kernel, DType::i32);
}

void check::count_labels_i64(Trial& trial, active::count_labels_i64 kernel) {
  check_labels(trial, kernel, DType::i64);
}

void check::short_rows(Trial& trial, active::short_rows kernel) {
  Random& random = trial.random();
  RealResults results(trial);
  const Index width = trial.choose_positive(
      "classes", 10, random.between(1, random.pick<Index>({5, 20, max_short_row})));
  const Index rows = trial.choose_positive(
      "rows", max_short_rows, random.between(1, random.pick<Index>({20, 20, max_short_rows})));
  if (width > max_short_row || rows > max_short_rows) {
    throw std::invalid_argument("short_rows cannot take that many rows or classes");
  }
  Classes classes(trial, width);
  const Array counted = draw_flags(trial, rows);
  Array x = draw_logits(trial, rows * width);
  x.shape = {rows, width};
  const DType label_dtype =
      trial.choose("labels", {"i64", "i32"}) == "i64" ? DType::i64 : DType::i32;
  Array labels = test::random_integers(label_dtype, {rows}, 0, width - 1, random);
  std::vector<double> label_weights(rows);
  for (Index row = 0; row < rows; ++row) {
    if (counted.is_set(row))
      label_weights[row] = classes.weight(static_cast<Index>(labels.number(row)));
  }
  spoil_uncounted(trial, x, counted, width);
  spoil_uncounted(trial, labels, counted);

  std::byte* const logits = place(trial, "x", x);
  const ShortRows block{
      .x = logits,
      .rows = rows,
      .classes = width,
      .labels = {place(trial, "labels", labels), labels.type.size()},
      .counted = place_items(trial, "counted", as_words(counted)),
      .label_weights =
          classes.weights != nullptr ? place_items(trial, "label_weights", label_weights) : nullptr,
      .class_weights = classes.weights,
      .smoothing = classes.smoothing,
      .grad_scale = random.pick({1.0, -0.3, 512.0}),
      .each = results.draw_output("each", rows),
      .grad = trial.sometimes("in-place") ? logits : results.draw_output("grad", rows * width)};

  classes.settings.mask = counted;
  const auto exact =
      reference::loss(reference::LossKind::cross_entropy, x, labels, classes.settings);
  for (Index row = 0; row < rows; ++row) {
    const auto slack = [&](Number of) { return counted.is_set(row) ? results.tolerance(of) : 0; };
    results.add(exact.each[row], slack(exact.each[row]));
    results.expect("each", block.each, row, exact.each[row], slack(exact.each[row]));
    for (Index i = row * width; i < (row + 1) * width; ++i) {
      results.expect("grad", block.grad, i, exact.slopes[i] * block.grad_scale,
                     slack(exact.slopes[i]) * std::abs(block.grad_scale));
    }
  }
  results.run(rows * width, [&] { return kernel(block); });
}

void check::row_peak(Trial& trial, active::row_peak kernel) {
  RealResults results(trial);
  const Index n = std::max<Index>(trial.length(), 1);
  const Array x = draw_logits(trial, n);
  const std::byte* const data = place(trial, "x", x);
  results.add(greatest(x), 0);
  results.run(n, [&] { return kernel(data, n); });
}

void check::row_shortfall(Trial& trial, active::row_shortfall kernel) {
  RealResults results(trial);
  const Index n = trial.length();
  const Array x = draw_logits(trial, n);
  const Classes classes(trial, n);
  const auto peak = static_cast<double>(greatest(x));
  const double on_class = trial.random().unit();
  const std::byte* const data = place(trial, "x", x);
  for (Index c = 0; c < n; ++c) {
    const Number term = (peak - x.number(c)) * classes.weight(c) * on_class;
    results.add(term, results.tolerance(term));
  }
  results.run(n, [&] { return kernel(data, n, peak, classes.weights, on_class); });
}

void check::row_exponentials(Trial& trial, active::row_exponentials kernel) {
  RealResults results(trial);
  const Index n = trial.length();
  const Array x = draw_logits(trial, n);
  const auto peak = static_cast<double>(greatest(x));
  const Index label = draw_label(trial, n);
  std::byte* const data = place(trial, "x", x);
  std::byte* const out =
      trial.sometimes("in-place") ? data : trial.memory().allocate("out", std::ssize(x.bytes));
  for (Index c = 0; c < n; ++c) {
    const double power = std::exp(static_cast<double>(x.number(c) - peak));
    results.expect("out", out, c, power, results.tolerance(power));
    if (c != label) results.add(power, results.tolerance(power));
  }
  results.run(n, [&] { return kernel(data, n, peak, label, out); });
}

void check::row_score(Trial& trial, active::row_score kernel) {
  Random& random = trial.random();
  const Index n = random.between(1, 40);
  Array x = draw_logits(trial, n);
  x.shape = {1, n};
  const Classes classes(trial, n);
  const Array labels = test::random_integers(DType::i32, {1}, 0, n - 1, random);
  const auto label = static_cast<Index>(labels.number(0));
  const Smoothing smoothing = classes.smoothing;
  const double scale = random.pick({1.0, -0.3, 512.0});

  const Number peak = greatest(x);
  RowSums<double> sums{static_cast<double>(x.number(label) - peak), 0, 0, classes.weight(label)};
  for (Index c = 0; c < n; ++c) {
    const auto logit = static_cast<double>(x.number(c) - peak);
    if (c != label) sums.others += std::exp(logit);
    sums.shortfall -= logit * smoothing.on_class * classes.weight(c);
  }
  const auto exact =
      reference::loss(reference::LossKind::cross_entropy, x, labels, classes.settings);
  const double factor = (smoothing.on_label * sums.label_weight + smoothing.on_classes) /
                        (std::exp(sums.label_logit) + sums.others);

  RowScore<double> score{};
  const auto call = [&] { score = kernel(sums, smoothing, scale); };
  trial.run(1, call, [&] {
    test::Verdict verdict(trial.type().dtype());
    const auto check_scaled = [&](const char* name, double actual, Number wanted, double by) {
      verdict.check(name, 0, actual, wanted * by, verdict.tolerance(wanted) * std::abs(by));
    };
    check_scaled("loss", score.loss, exact.each[0], 1);
    check_scaled("factor", score.factor, factor, scale);
    check_scaled("label_slope", score.label_slope, exact.slopes[label], scale);
    if (!verdict.text.empty()) trial.fail(verdict.text);
  });
}

void check::row_slopes(Trial& trial, active::row_slopes kernel) {
  Random& random = trial.random();
  RealResults results(trial);
  const Index n = trial.length();
  const Array powers = draw_reals(trial, results.real(), n, 0, 1);
  const Classes classes(trial, n);
  const Index label = draw_label(trial, n);
  const RowScore<double> score{0, random.unit(), -random.unit()};
  const double on_class = random.unit();
  std::byte* const data = place(trial, "exponentials", powers);
  for (Index c = 0; c < n; ++c) {
    const Number slope = c == label
                             ? score.label_slope
                             : powers.number(c) * score.factor - on_class * classes.weight(c);
    results.expect("slopes", data, c, slope, results.tolerance(slope));
  }
  results.run(n, [&] {
    kernel(data, n, score, label, classes.weights, on_class);
    return 0;
  });
}

}  // namespace lanewise::slots
