#include <cmath>

#include "cases/cases.hpp"
#include "lanewise/loss.hpp"

// Each case takes the mean and its gradient. `grad_scale` undoes most of the mean's division, so
// that gradients stay far above the tolerance of their check.

namespace lanewise::bench {
namespace {

constexpr Density counted_rows{"70", 0.7};

/// Twice the documented tolerance, plus the rounding to `dtype`.
bool is_close(double got, double exact, DType dtype) {
  const double rounding = dtype == DType::bf16 ? 0x1p-8 : dtype == DType::f16 ? 0x1p-11 : 0;
  const double relative = dtype == DType::f64 ? 1e-10 : 2e-5 + rounding;
  const double absolute = dtype == DType::f64 ? 2e-12 : 2e-6;
  return std::abs(got - exact) <= relative * std::abs(exact) + absolute;
}

struct Term {
  double loss;
  double gradient;
};

Term mse_term(double x, double target) { return {(x - target) * (x - target), 2 * (x - target)}; }

Term l1_term(double x, double target) {
  return {std::abs(x - target), x == target ? 0 : std::copysign(1.0, x - target)};
}

// Inputs differ by less than 1, so this puts about half of them on either branch.
constexpr double beta = 0.25;

Term smooth_l1_term(double x, double target) {
  const double d = x - target;
  if (std::abs(d) < beta) return {d * d / (2 * beta), d / beta};
  return {std::abs(d) - beta / 2, std::copysign(1.0, d)};
}

Term bce_term(double x, double target) {
  return {-target * std::log(x) - (1 - target) * std::log(1 - x), (x - target) / (x * (1 - x))};
}

Term bce_with_logits_term(double x, double target) {
  return {std::log1p(std::exp(x)) - target * x, 1 / (1 + std::exp(-x)) - target};
}

Term kl_div_term(double x, double target) { return {target * (std::log(target) - x), -target}; }

template <class Options>
void build_pointwise(Workload& work, Loss (*loss)(const View&, const View&, const Options&),
                     Options options, Term (*term)(double, double)) {
  const Array x = work.add_input(), target = work.add_input(), grad = work.add_output();
  double* result = work.add_result();
  options.grad = grad.view();
  options.grad_scale = static_cast<double>(x.size);
  work.bytes = 3 * x.bytes();
  work.run = repeating(
      [=, x = x.view(), target = target.view()] { *result = loss(x, target, options).value; });
  work.is_right = [=](int) {
    double sum = 0;
    for (Index i = 0; i < x.size; ++i) {
      const Term exact = term(x.number(i), target.number(i));
      if (!is_close(grad.number(i), exact.gradient, x.dtype)) return false;
      sum += exact.loss;
    }
    return is_close(*result, sum / static_cast<double>(x.size), DType::f32);
  };
}

void build_mse(Workload& work) { build_pointwise(work, mse, {}, mse_term); }

void build_l1(Workload& work) { build_pointwise(work, l1, {}, l1_term); }

void build_smooth_l1(Workload& work) {
  build_pointwise(work, smooth_l1, {.beta = beta}, smooth_l1_term);
}

void build_bce(Workload& work) {
  build_pointwise(work, bce, {}, bce_term);
  // Inputs and targets are checked before anything is written.
  work.bytes += 2 * work.in[0].bytes();
}

void build_bce_with_logits(Workload& work) {
  build_pointwise(work, bce_with_logits, {}, bce_with_logits_term);
}

void build_kl_div(Workload& work) { build_pointwise(work, kl_div, {}, kl_div_term); }

/// Takes a row of `x`, leaves its gradient in its place, and returns its loss.
using RowLoss = double (*)(std::vector<double>& row, Index label);

double nll_row(std::vector<double>& row, Index label) {
  const double loss = -row[label];
  row.assign(row.size(), 0);
  row[label] = -1;
  return loss;
}

double cross_entropy_row(std::vector<double>& row, Index label) {
  double sum = 0;
  for (double& logit : row) sum += logit = std::exp(logit);
  for (double& exponential : row) exponential /= sum;
  const double loss = -std::log(row[label]);
  row[label] -= 1;
  return loss;
}

/// A `planar` x is [classes, rows].
template <class Options>
void build_by_label(Workload& work, Loss (*loss)(const View&, const View&, const Options&),
                    RowLoss row_loss, bool reads_rows, bool planar = false) {
  const Index rows = work.cut_into_rows(), classes = work.row;
  const Array x = work.add_input(), grad = work.add_output();
  const Array labels = work.add_indices(DType::i64, rows, classes);
  // A lone row is always counted, or some calls would have nothing to do.
  const Masks masks = work.add_masks(rows, rows == 1 ? Density{"100", 1} : counted_rows);
  double* result = work.add_result();

  const Shape shape = planar ? Shape{classes, rows} : Shape{rows, classes};
  const auto at = [=](Index r, Index c) { return planar ? c * rows + r : r * classes + c; };
  std::vector<Options> options;
  for (const Mask& mask : masks.views()) {
    options.push_back({.mask = mask,
                       .grad = grad.view(shape),
                       .grad_scale = 1.0 * rows,
                       .class_axis = planar ? 0 : 1});
  }
  const Index read = (planar ? rows : masks.mean_count()) * (reads_rows ? classes : 1);
  work.bytes = 2 * (masks.bytes() + labels.bytes()) + bytes_of(x.dtype, read) + grad.bytes();
  // A lone element brings its whole line from memory.
  work.moves_only(x, reads_rows ? read : read * cache_line / bytes_of(x.dtype, 1));
  work.run = in_turns(masks.turns(), [=, x = x.view(shape), labels = labels.view()](int turn) {
    *result = loss(x, labels, options[turn]).value;
  });
  work.is_right = [=](int turn) {
    const double share = masks.counts[turn] == 0 ? 0 : 1.0 / masks.counts[turn];
    double mean = 0;
    std::vector<double> row(classes);
    for (Index r = 0; r < rows; ++r) {
      const bool counted = masks.arrays[turn][r] != 0;
      for (Index c = 0; c < classes; ++c) row[c] = counted ? x.number(at(r, c)) : 0;
      if (counted) mean += share * row_loss(row, static_cast<Index>(labels[r]));
      for (Index c = 0; c < classes; ++c) {
        if (!is_close(grad.number(at(r, c)), row[c] * share * rows, x.dtype)) return false;
      }
    }
    return is_close(*result, mean, DType::f32);
  };
}

void build_nll(Workload& work) { build_by_label(work, nll, nll_row, false); }

void build_cross_entropy(Workload& work) {
  build_by_label(work, cross_entropy, cross_entropy_row, true);
}

void build_segmentation(Workload& work) {
  build_by_label(work, cross_entropy, cross_entropy_row, true, true);
}

}  // namespace

std::vector<Case> loss_cases() {
  using enum DType;
  const std::vector<DType> floats{f32, f16, bf16, f64};
  return {
      {"mse", build_mse, floats},
      {"l1", build_l1, {f32}},
      {"smooth_l1", build_smooth_l1, {f32}},
      {"bce", build_bce, {f32}},
      {"bce_with_logits", build_bce_with_logits, {f32, bf16}},
      {"kl_div", build_kl_div, {f32}},
      {.name = "nll", .build = build_nll, .dtypes = {f32}, .row = 1024},
      {.name = "cross_entropy", .build = build_cross_entropy, .dtypes = floats, .row = 1024},
      {.name = "cross_entropy_10", .build = build_cross_entropy, .dtypes = {f32}, .row = 10},
      {.name = "cross_entropy_32k",
       .build = build_cross_entropy,
       .dtypes = {f32, bf16},
       .row = 32768},
      {.name = "cross_entropy_planes",
       .build = build_segmentation,
       .dtypes = {f32, bf16},
       .row = 21},
  };
}

}  // namespace lanewise::bench
