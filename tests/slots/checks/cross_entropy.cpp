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
      settings.weights = draw_reals(trial, RealResults(trial).real(), count, 0, 2);
      weights = place(trial, "weights", *settings.weights);
    }
    if (trial.sometimes("smoothing")) settings.label_smoothing = trial.random().pick({0.1, 1.0});
    smoothing = {1 - settings.label_smoothing, settings.label_smoothing / std::max<Index>(count, 1),
                 0};
    for (Index c = 0; c < count; ++c) smoothing.on_classes += smoothing.on_class * weight(c);
  }

  /// Adds a z-loss at times.
  Scoring draw_scoring(Trial& trial) {
    if (trial.sometimes("z_loss")) settings.z_loss = 0.01;
    return {smoothing, settings.z_loss, trial.random().pick({1.0, -0.3, 512.0})};
  }

  double weight(Index c) const {
    return settings.weights ? static_cast<double>(settings.weights->number(c)) : 1;
  }

  reference::LossSettings settings;
  const std::byte* weights = nullptr;
  Smoothing smoothing{};
};

/// Rows that lie end to end, or if `is_planar` a plane for each class. `call(block, planes)` runs
/// the kernel.
void check_row_block(Trial& trial, bool is_planar, auto call) {
  Random& random = trial.random();
  RealResults results(trial);
  const DType real = results.real();
  const Index widest = is_planar ? 600 : max_short_row;
  const Index width = trial.choose_positive(
      "classes", 10, random.between(1, random.pick<Index>({5, 5, 20, 20, 20, widest})));
  const Index most = width > max_short_row ? 20 : random.pick<Index>({20, 20, max_short_rows});
  const Index rows = trial.choose_positive("rows", max_short_rows, random.between(1, most));
  if (width > widest || rows > max_short_rows) {
    throw std::invalid_argument("the kernel cannot take that many rows or classes");
  }
  // Planes of halves are left to the tests of the operator, which knows the tiers that take them.
  const Shape shape = is_planar ? Shape{width, rows} : Shape{rows, width};
  const PlaneLayout layout{rows * ElementType(real).size(), real};

  Classes classes(trial, width);
  reference::LossSettings& settings = classes.settings;
  settings.class_axis = is_planar ? 0 : 1;
  const Array& counted = settings.mask.emplace(draw_flags(trial, rows));
  Array x = draw_logits(trial, rows * width);
  Array spoilt = x;
  spoil_uncounted(trial, spoilt, Array(DType::boolean, {x.size()}));
  const auto owner =
      reference::owners(reference::LossKind::cross_entropy, shape, settings.class_axis);
  for (Index i = 0; i < x.size(); ++i) {
    if (!counted.is_set(owner[i])) x.copy(i, spoilt, i);
  }
  x.shape = shape;

  const DType label_dtype =
      trial.choose("labels", {"i64", "i32"}) == "i64" ? DType::i64 : DType::i32;
  Array labels = test::random_integers(label_dtype, {rows}, 0, width - 1, random);
  std::vector<double> label_weights(rows);
  for (Index row = 0; row < rows; ++row) {
    if (counted.is_set(row))
      label_weights[row] = classes.weight(static_cast<Index>(labels.number(row)));
  }
  spoil_uncounted(trial, labels, counted);
  const bool is_soft = trial.sometimes("probabilities");
  Array probabilities = draw_reals(trial, real, is_soft ? x.size() : 0, 0, 2.0 / width);
  if (is_soft) probabilities.shape = shape;
  if (trial.sometimes("sample_weights")) {
    settings.sample_weights = draw_reals(trial, real, rows, -1, 1);
  }

  std::byte* const logits = place(trial, "x", x);
  const RowBlock block{
      .x = logits,
      .rows = rows,
      .classes = width,
      .labels = {place(trial, "labels", labels), labels.type.size()},
      .probabilities = is_soft ? place(trial, "probabilities", probabilities) : nullptr,
      .counted = place_items(trial, "counted", as_words(counted)),
      .label_weights = classes.weights != nullptr && !is_soft
                           ? place_items(trial, "label_weights", label_weights)
                           : nullptr,
      .class_weights = classes.weights,
      .sample_weights = settings.sample_weights
                            ? place(trial, "sample_weights", *settings.sample_weights)
                            : nullptr,
      .scoring = classes.draw_scoring(trial),
      .each = results.draw_output("each", rows),
      .lse = results.draw_output("lse", rows),
      .grad = trial.sometimes("in-place") ? logits : results.draw_output("grad", rows * width)};

  const auto exact = reference::loss(reference::LossKind::cross_entropy, x,
                                     is_soft ? probabilities : labels, settings);
  const auto slack = [&](Index row, Number of, Number leeway = 1) {
    return counted.is_set(row) ? results.tolerance(of, exact.leeway[row] * leeway) : 0;
  };
  for (Index row = 0; row < rows; ++row) {
    results.add(exact.each[row], slack(row, exact.each[row]));
    results.expect("each", block.each, row, exact.each[row], slack(row, exact.each[row]));
    results.expect("lse", block.lse, row, exact.lse[row], slack(row, exact.lse[row], 10));
  }
  const double scale = block.scoring.grad_scale;
  for (Index i = 0; i < rows * width; ++i) {
    results.expect("grad", block.grad, i, exact.slopes[i] * scale,
                   slack(owner[i], exact.slopes[i]) * std::abs(scale));
  }
  results.run(rows * width, [&] { return call(block, BlockPlanes{layout, layout, layout}); });
}

}  // namespace

void check::count_labels_i32(Trial& trial, active::count_labels_i32 kernel) {
  check_labels(trial, kernel, DType::i32);
}

void check::count_labels_i64(Trial& trial, active::count_labels_i64 kernel) {
  check_labels(trial, kernel, DType::i64);
}

void check::short_rows(Trial& trial, active::short_rows kernel) {
  check_row_block(trial, /*is_planar=*/false,
                  [&](const RowBlock& block, const BlockPlanes&) { return kernel(block); });
}

void check::planar_rows(Trial& trial, active::planar_rows kernel) {
  check_row_block(trial, /*is_planar=*/true, [&](const RowBlock& block, const BlockPlanes& planes) {
    return kernel(block, planes);
  });
}

void check::softcap(Trial& trial, active::softcap kernel) {
  RealResults results(trial);
  const Index n = trial.length();
  const Array x = draw_logits(trial, n);
  const double cap = trial.random().pick({0.5, 30.0, 1e6, 1e18});
  std::byte* const data = place(trial, "x", x);
  std::byte* const out =
      trial.sometimes("in-place") ? data : trial.memory().allocate("out", std::ssize(x.bytes));
  for (Index i = 0; i < n; ++i) {
    const double capped = cap * std::tanh(static_cast<double>(x.number(i)) / cap);
    results.expect("out", out, i, capped, results.tolerance(capped, 0) / 16);
  }
  results.run(n, [&] {
    kernel(data, n, cap, out);
    return 0;
  });
}

void check::softcap_slopes(Trial& trial, active::softcap_slopes kernel) {
  RealResults results(trial);
  const Index n = trial.length();
  const double cap = trial.random().pick({0.5, 30.0, 1e18});
  Array capped = draw_reals(trial, results.real(), n, -cap, cap);
  Array slopes = draw_reals(trial, results.real(), n, -1, 1);
  const Array counted = draw_flags(trial, n);
  spoil_uncounted(trial, capped, counted);
  for (Index i = 0; i < n; ++i) {
    if (!counted.is_set(i)) slopes.set_number(i, 0);
  }
  std::byte* const logits = place(trial, "capped", capped);
  std::byte* const data = place(trial, "slopes", slopes);
  std::byte* const out = trial.sometimes("in-place")
                             ? trial.random().pick({logits, data})
                             : trial.memory().allocate("out", std::ssize(slopes.bytes));
  for (Index i = 0; i < n; ++i) {
    const Number share = capped.number(i) / cap;
    const Number slope = counted.is_set(i) ? slopes.number(i) * (1 - share * share) : 0;
    results.expect("out", out, i, slope, counted.is_set(i) ? results.tolerance(slope) : 0);
  }
  results.run(n, [&] {
    kernel(logits, data, n, cap, out);
    return 0;
  });
}

void check::row_peak(Trial& trial, active::row_peak kernel) {
  RealResults results(trial);
  const Index n = std::max<Index>(trial.length(), 1);
  const Array x = draw_logits(trial, n);
  const std::byte* const data = place(trial, "x", x);
  results.add(greatest(x), 0);
  results.run(n, [&] { return kernel(data, n); });
}

void check::row_spread(Trial& trial, active::row_spread kernel) {
  RealResults results(trial);
  const Index n = trial.length();
  const Array given = draw_reals(trial, results.real(), n, 0, 1);
  const Classes classes(trial, n);
  const Smoothing smoothing = classes.smoothing;
  std::byte* const data = place(trial, "probabilities", given);
  std::byte* const out =
      trial.sometimes("in-place") ? data : trial.memory().allocate("out", std::ssize(given.bytes));
  for (Index c = 0; c < n; ++c) {
    const Number part =
        (given.number(c) * smoothing.on_label + smoothing.on_class) * classes.weight(c);
    results.expect("out", out, c, part, results.tolerance(part, 0));
    results.add(part, results.tolerance(part, 0));
  }
  results.run(n, [&] { return kernel(data, n, classes.weights, smoothing, out); });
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
  results.run(n, [&] { return kernel(data, n, peak, {classes.weights, on_class}); });
}

void check::row_exponentials(Trial& trial, active::row_exponentials kernel) {
  RealResults results(trial);
  const Index n = trial.length();
  const Array x = draw_logits(trial, n);
  const auto peak = static_cast<double>(greatest(x));
  const Index label = draw_label(trial, n);
  std::byte* const data = place(trial, "x", x);
  std::byte* const out =
      trial.sometimes("in-place") && x.type == results.real()
          ? data
          : trial.memory().allocate("out", n * ElementType(results.real()).size());
  for (Index c = 0; c < n; ++c) {
    const double power = std::exp(static_cast<double>(x.number(c) - peak));
    results.expect("out", out, c, power, results.tolerance(power));
    if (c != label) results.add(power, results.tolerance(power));
  }
  results.run(n, [&] { return kernel(data, n, peak, label, out, data); });
}

void check::row_score(Trial& trial, active::row_score kernel) {
  Random& random = trial.random();
  const Index n = random.between(1, 40);
  Array x = draw_logits(trial, n);
  x.shape = {1, n};
  Classes classes(trial, n);
  const Array labels = test::random_integers(DType::i32, {1}, 0, n - 1, random);
  const auto label = static_cast<Index>(labels.number(0));
  const Scoring scoring = classes.draw_scoring(trial);
  const Smoothing& smoothing = scoring.smoothing;

  const auto peak = static_cast<double>(greatest(x));
  RowSums<double> sums{.peak = peak,
                       .label_logit = static_cast<double>(x.number(label) - peak),
                       .others = 0,
                       .spread = smoothing.on_classes,
                       .shortfall = 0,
                       .label_weight = classes.weight(label),
                       .sample_weight = random.pick({1.0, -0.5})};
  for (Index c = 0; c < n; ++c) {
    const auto logit = static_cast<double>(x.number(c) - peak);
    if (c != label) sums.others += std::exp(logit);
    sums.shortfall -= logit * smoothing.on_class * classes.weight(c);
  }
  const auto exact =
      reference::loss(reference::LossKind::cross_entropy, x, labels, classes.settings);
  const Number factor =
      (smoothing.on_label * sums.label_weight + sums.spread + 2 * scoring.z_loss * exact.lse[0]) /
      (std::exp(sums.label_logit) + sums.others);

  RowScore score{};
  const auto call = [&] { score = kernel(sums, scoring); };
  trial.run(1, call, [&] {
    test::Verdict verdict(trial.type().dtype());
    const auto check_scaled = [&](const char* name, double actual, Number wanted, double by) {
      verdict.check(name, 0, actual, wanted * by,
                    verdict.tolerance(wanted, exact.leeway[0]) * std::abs(by));
    };
    const double scale = scoring.grad_scale * sums.sample_weight;
    check_scaled("loss", score.loss, exact.each[0], sums.sample_weight);
    check_scaled("lse", score.lse, exact.lse[0], 1);
    check_scaled("factor", score.slopes.factor, factor, scale);
    check_scaled("scale", score.slopes.scale, 1, scale);
    check_scaled("label_slope", score.slopes.label_slope, exact.slopes[label], scale);
    if (!verdict.text.empty()) trial.fail(verdict.text);
  });
}

void check::row_slopes(Trial& trial, active::row_slopes kernel) {
  Random& random = trial.random();
  RealResults results(trial);
  const ElementType type = trial.type();
  const Index n = trial.length();
  const Array powers = draw_reals(trial, results.real(), n, 0, 1);
  const Classes classes(trial, n);
  const Index label = draw_label(trial, n);
  const RowSlopes<double> row{random.unit(), random.unit(), -random.unit()};
  const Spread spread{classes.weights, random.unit()};
  std::byte* const data = place(trial, "exponentials", powers);
  std::byte* const out =
      trial.sometimes("in-place") ? data : trial.memory().allocate("out", n * type.size());
  for (Index c = 0; c < n; ++c) {
    const Number slope =
        c == label ? row.label_slope
                   : powers.number(c) * row.factor - row.scale * spread.factor * classes.weight(c);
    results.expect("slopes", out, c, slope, results.tolerance(slope), type.dtype());
  }
  results.run(n, [&] {
    kernel(data, n, row, label, spread, out);
    return 0;
  });
}

}  // namespace lanewise::slots
