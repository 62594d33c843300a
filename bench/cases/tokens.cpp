#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "cases/cases.hpp"
#include "lanewise/sampling.hpp"
#include "lanewise/softmax.hpp"
#include "lanewise/top_k.hpp"

namespace lanewise::bench {
namespace {

constexpr Index vocabulary = 50'257;
constexpr double banned = -std::numeric_limits<double>::infinity();
/// The inputs lie between 0 and 1. Over this, they span about as much as a model's logits.
constexpr double temperature = 1.0 / 32;

bool is_near(double actual, double exact, DType dtype) {
  const double relative = dtype == DType::bf16 ? 1e-2 : dtype == DType::f16 ? 2e-3 : 1e-4;
  return actual == exact || std::abs(actual - exact) <= relative * std::abs(exact) + 2e-7;
}

/// The columns of a row, greatest first.
std::vector<Index> ranked_columns(const Array& x, Index first, Index length) {
  std::vector<double> values(length);
  for (Index c = 0; c < length; ++c) values[c] = x.number(first + c);
  std::vector<Index> columns(length);
  std::iota(columns.begin(), columns.end(), 0);
  std::ranges::stable_sort(columns, [&](Index a, Index b) { return values[a] > values[b]; });
  return columns;
}

/// Checking every row of a large case would take far longer than timing it.
bool holds_in_some_rows(Index rows, auto holds) {
  for (Index r = 0; r < rows; r += rows / 16 + 1) {
    if (!holds(r)) return false;
  }
  return holds(rows - 1);
}

// Softmax.

/// Row r counts its first `kept(r)` scores.
void expect_softmax(Workload& work, auto kept) {
  const Array x = work.in[0], out = work.out[0];
  const Index row = work.row, rows = x.size / row;
  Index read = 0;
  for (Index r = 0; r < rows; ++r) read += kept(r);
  work.bytes = work.moves_only(x, read) + out.bytes();
  work.is_right = [=](int) {
    return holds_in_some_rows(rows, [&](Index r) {
      double total = 0;
      for (Index c = 0; c < kept(r); ++c) total += std::exp(x.number(r * row + c));
      for (Index c = 0; c < row; ++c) {
        const double exact = c < kept(r) ? std::exp(x.number(r * row + c)) / total : 0;
        if (!is_near(out.number(r * row + c), exact, x.dtype)) return false;
      }
      return true;
    });
  };
}

void build_softmax(Workload& work) {
  const Shape shape{work.cut_into_rows(), work.row};
  work.run = repeating([x = work.add_input().view(shape), out = work.add_output().view(shape),
                        options = SoftmaxOptions{}] { softmax(x, out, options); });
  expect_softmax(work, [row = work.row](Index) { return row; });
}

// Squares of 512 x 512. While few would fit, one square of any size keeps closer to `elements`.
void build_causal_softmax(Workload& work) {
  const Index side =
      work.elements >= 8 * 512 * 512 ? 512 : static_cast<Index>(std::sqrt(work.elements));
  work.row = side * side;
  const Shape shape{work.cut_into_rows(), side, side};
  work.row = side;
  work.run = repeating([x = work.add_input().view(shape), out = work.add_output().view(shape),
                        options = SoftmaxOptions{.right = 0}] { softmax(x, out, options); });
  expect_softmax(work, [=](Index r) { return r % side + 1; });
}

void build_softmax_grad(Workload& work) {
  const Index rows = work.cut_into_rows(), row = work.row;
  const Shape shape{rows, row};
  const Array y = work.add_input(), grad = work.add_input(), out = work.add_output();
  work.bytes = 3 * out.bytes();
  work.run = repeating([y = y.view(shape), grad = grad.view(shape), out = out.view(shape),
                        options = SoftmaxOptions{}] { softmax_grad(y, grad, out, options); });
  work.is_right = [=](int) {
    return holds_in_some_rows(rows, [&](Index r) {
      double sum = 0;
      for (Index i = r * row; i < (r + 1) * row; ++i) sum += y.number(i) * grad.number(i);
      for (Index i = r * row; i < (r + 1) * row; ++i) {
        if (!is_near(out.number(i), y.number(i) * (grad.number(i) - sum), y.dtype)) return false;
      }
      return true;
    });
  };
}

// The best of each row.

void build_argmax(Workload& work) {
  const Index rows = work.cut_into_rows(), row = work.row;
  const Array x = work.add_input(), out = work.add_output(DType::i64, rows);
  work.bytes = x.bytes() + out.bytes();
  work.run = repeating([x = x.view({rows, row}), out = out.view(), options = ArgMaxOptions{}] {
    argmax(x, out, options);
  });
  work.is_right = [=](int) {
    return holds_in_some_rows(rows, [&](Index r) {
      return static_cast<Index>(out[r]) == ranked_columns(x, r * row, row)[0];
    });
  };
}

void build_top_50(Workload& work) {
  const Index rows = work.cut_into_rows(), row = work.row, k = std::min<Index>(50, row);
  const Array x = work.add_input(), values = work.add_output(work.dtype, rows * k);
  const Array indices = work.add_output(DType::i64, rows * k);
  work.bytes = x.bytes() + values.bytes() + indices.bytes();
  work.run = repeating([k, x = x.view({rows, row}), values = values.view({rows, k}),
                        indices = indices.view({rows, k}),
                        options = TopKOptions{}] { top_k(x, k, values, indices, options); });
  work.is_right = [=](int) {
    return holds_in_some_rows(rows, [&](Index r) {
      const std::vector<Index> best = ranked_columns(x, r * row, row);
      for (Index j = 0; j < k; ++j) {
        if (static_cast<Index>(indices[r * k + j]) != best[j]) return false;
        if (values[r * k + j] != x[r * row + best[j]]) return false;
      }
      return true;
    });
  };
}

// Sampling.

/// Adds masks of whole words for each row, and returns them as token bitmasks.
std::vector<View> add_bitmasks(Workload& work, Index rows) {
  const Index words = (work.row + 31) / 32;
  work.mask_dtype = bit;
  std::vector<View> bitmasks;
  for (const Array& bits : work.add_masks(32 * rows * words, work.density).arrays) {
    bitmasks.emplace_back(bits.data, DType::i32, Shape{rows, words});
  }
  return bitmasks;
}

bool is_allowed(const Array& bits, Index row_length, Index r, Index token) {
  return bits[r * ((row_length + 31) / 32 * 32) + token] != 0;
}

void build_token_mask(Workload& work) {
  const Index rows = work.cut_into_rows(), row = work.row;
  const Array logits = work.add_output();
  const std::vector<View> bitmasks = add_bitmasks(work, rows);
  work.updates_output = true;
  work.bytes = work.masks.bytes() + 2 * logits.bytes();
  work.run = in_turns(work.masks.turns(), [=, logits = logits.view({rows, row})](int turn) {
    apply_token_mask(logits, bitmasks[turn]);
  });
  work.is_right = [=, masks = work.masks](int turn) {
    const std::uint64_t untouched =
        0x0101010101010101U * Workload::poison >> (64 - 8 * bytes_of(logits.dtype, 1));
    for (Index i = 0; i < logits.size; ++i) {
      const bool allowed = is_allowed(masks.arrays[turn], row, i / row, i % row);
      if (allowed ? logits[i] != untouched : logits.number(i) != banned) return false;
    }
    return true;
  };
}

/// The probability of each token of a row, under top-k if `k` is not 0, and top-p 0.9.
std::vector<double> nucleus(const Array& x, Index first, Index length, Index k, auto allows) {
  std::vector<Index> order = ranked_columns(x, first, length);
  std::erase_if(order, [&](Index token) { return !allows(token); });
  const auto logit = [&](Index token) { return x.number(first + token); };
  while (k > 0 && std::ssize(order) > k && logit(order.back()) < logit(order[k - 1]))
    order.pop_back();
  const auto weight = [&](Index token) { return std::exp(logit(token) / temperature); };
  double total = 0, kept = 0;
  for (const Index token : order) total += weight(token);
  std::vector<double> shares(length);
  for (const Index token : order) {
    if (kept < 0.9 * total) kept += shares[token] = weight(token);
  }
  for (double& share : shares) share /= kept;
  return shares;
}

void build_sample(Workload& work, bool has_all_filters) {
  constexpr double uniform = 0.6;
  const Index rows = work.cut_into_rows(), row = work.row, k = has_all_filters ? 50 : 0;
  const Array x = work.add_input(), tokens = work.add_output(DType::i64, rows);
  std::vector<SampleOptions> options{{.temperature = temperature, .top_k = k, .top_p = 0.9}};
  work.bytes = x.bytes() + tokens.bytes();
  if (has_all_filters) {
    const std::vector<View> bitmasks = add_bitmasks(work, rows);
    options.resize(bitmasks.size(), options[0]);
    for (std::size_t turn = 0; turn < options.size(); ++turn)
      options[turn].bitmask = bitmasks[turn];
    work.bytes += work.masks.bytes();
  }
  work.run = in_turns(static_cast<int>(options.size()),
                      [=, x = x.view({rows, row}), tokens = tokens.view()](int turn) {
                        sample(x, uniform, tokens, options[turn]);
                      });
  work.is_right = [=, masks = work.masks](int turn) {
    return holds_in_some_rows(rows, [&](Index r) {
      if (tokens[r] >= static_cast<std::uint64_t>(row)) return false;
      const auto token = static_cast<Index>(tokens[r]);
      const std::vector<double> shares = nucleus(x, r * row, row, k, [&](Index t) {
        return !has_all_filters || is_allowed(masks.arrays[turn], row, r, t);
      });
      // Rounding may keep one token more or fewer, which moves the others by its share.
      constexpr double slack = 1e-3;
      const double before = std::accumulate(shares.begin(), shares.begin() + token, 0.0);
      return shares[token] > 0 && before - slack <= uniform &&
             uniform <= before + shares[token] + slack;
    });
  };
}

void build_truncate(Workload& work) {
  const Index rows = work.cut_into_rows(), row = work.row, k = std::min<Index>(50, row);
  const Array x = work.add_input(), out = work.add_output();
  work.bytes = x.bytes() + out.bytes();
  work.run = repeating([x = x.view({rows, row}), out = out.view({rows, row}),
                        options = TruncateOptions{.temperature = temperature, .top_k = k}] {
    truncate(x, out, options);
  });
  work.is_right = [=](int) {
    return holds_in_some_rows(rows, [&](Index r) {
      const double least = x.number(r * row + ranked_columns(x, r * row, row)[k - 1]);
      for (Index i = r * row; i < (r + 1) * row; ++i) {
        if (out.number(i) != (x.number(i) >= least ? x.number(i) / temperature : banned))
          return false;
      }
      return true;
    });
  };
}

void build_sample_top_p(Workload& work) { build_sample(work, false); }
void build_sample_filtered(Workload& work) { build_sample(work, true); }

}  // namespace

std::vector<Case> token_cases() {
  using enum DType;
  return {
      {.name = "softmax", .build = build_softmax, .dtypes = {f32, f16, bf16, f64}, .row = 1024},
      {"causal_softmax", build_causal_softmax, {f32, bf16}},
      {.name = "softmax_grad", .build = build_softmax_grad, .dtypes = {f32}, .row = 1024},
      {.name = "argmax", .build = build_argmax, .dtypes = ordered_dtypes(), .row = vocabulary},
      {.name = "top_50", .build = build_top_50, .dtypes = {f32, bf16}, .row = vocabulary},
      {"token_mask", build_token_mask, {f32, bf16}, bit, vocabulary},
      {.name = "truncate_top_50", .build = build_truncate, .dtypes = {f32}, .row = vocabulary},
      {.name = "sample_top_p",
       .build = build_sample_top_p,
       .dtypes = {f32, bf16},
       .row = vocabulary},
      {.name = "sample_filtered",
       .build = build_sample_filtered,
       .dtypes = {f32, bf16},
       .row = vocabulary},
  };
}

}  // namespace lanewise::bench
