#include "reference/tokens.hpp"

#include <algorithm>
#include <cmath>

namespace lanewise::reference {
namespace {

constexpr double lowest_score = -std::numeric_limits<double>::infinity();

std::int64_t row_length(const Array& x) { return x.shape[x.shape.size() - 1]; }

/// Calls `visit(row, positions)` with the flat positions of each row's entries that count.
void for_each_counted_row(const Array& counted, auto visit) {
  const std::int64_t length = row_length(counted);
  for (std::int64_t row = 0, rows = product(rows_of(counted.shape)); row < rows; ++row) {
    std::vector<std::int64_t> positions;
    for (std::int64_t i = row * length; i < (row + 1) * length; ++i) {
      if (counted.is_set(i)) positions.push_back(i);
    }
    visit(row, positions);
  }
}

Number worst_number(DType dtype, bool largest) {
  if (is_float(dtype)) return largest ? lowest_score : -lowest_score;
  if (dtype == DType::boolean) return largest ? 0 : 1;
  const Number values = std::ldexp(Number{1}, 8 * static_cast<int>(ElementType(dtype).size()));
  const Number least = fits(dtype, -1) ? -values / 2 : 0;
  return largest ? least : least + values - 1;
}

}  // namespace

Shape rows_of(const Shape& shape) { return std::span(shape.begin(), shape.size() - 1); }

Array within_band(Array flags, const BandRule& rule) {
  const Shape shape = flags.shape;
  if (shape.size() == 1) flags.shape = {1, shape[0]};
  flags = band_mask(flags, rule, Array(flags.type, {}));
  flags.shape = shape;
  return flags;
}

Array within_bitmask(Array flags, const Array& bitmask) {
  const std::int64_t length = row_length(flags);
  const std::int64_t words = row_length(bitmask);
  Shape shape = rows_of(flags.shape);
  shape.push_back(words);
  Array given = bitmask;
  if (given.size() == words) given.shape = {words};
  const Array spread = broadcast(given, shape);
  for (std::int64_t i = 0, n = flags.size(); i < n; ++i) {
    const std::int64_t token = i % length;
    const bool is_allowed =
        token < 32 * words &&
        (static_cast<std::int64_t>(spread.number(i / length * words + token / 32)) >> token % 32 &
         1);
    if (!is_allowed) flags.set_flag(i, false);
  }
  return flags;
}

std::vector<double> softmax(const Array& x, const Array& counted, double scale, bool logarithms) {
  std::vector<double> y(x.size(), logarithms ? lowest_score : 0);
  for_each_counted_row(counted, [&](std::int64_t /*row*/, const auto& positions) {
    const auto score = [&](std::int64_t i) {
      return scale == 0 && std::isinf(x.number(i)) ? x.number(i) : scale * x.number(i);
    };
    Number peak = lowest_score;
    for (const std::int64_t i : positions) {
      if (score(i) > peak || std::isnan(score(i))) peak = score(i);
    }
    if (peak == lowest_score) return;
    double total = 0;
    for (const std::int64_t i : positions) {
      y[i] = static_cast<double>(score(i) - peak);
      total += std::exp(y[i]);
    }
    for (const std::int64_t i : positions) {
      y[i] = logarithms ? y[i] - std::log(total) : std::exp(y[i]) / total;
    }
  });
  return y;
}

std::vector<Slope> softmax_grad(const Array& y, const Array& grad, const Array& counted,
                                double scale, bool logarithms) {
  std::vector<Slope> slopes(y.size());
  for_each_counted_row(counted, [&](std::int64_t /*row*/, const auto& positions) {
    double sum = 0;
    double magnitude = 0;
    for (const std::int64_t i : positions) {
      const auto term = static_cast<double>(grad.number(i) * (logarithms ? 1 : y.number(i)));
      sum += term;
      magnitude += std::abs(term);
    }
    for (const std::int64_t i : positions) {
      const auto result = static_cast<double>(y.number(i));
      const double share = logarithms ? std::exp(result) : result;
      const double own = static_cast<double>(grad.number(i)) * (logarithms ? 1 : share);
      slopes[i] = {scale * (own - share * sum),
                   std::abs(scale) * (std::abs(own) + std::abs(share) * magnitude)};
    }
  });
  return slopes;
}

Array arg_extreme(const Array& x, const Array& counted, bool largest, Nan nan) {
  Array out(DType::i64, rows_of(x.shape));
  for_each_counted_row(counted, [&](std::int64_t row, const auto& positions) {
    std::int64_t best = positions.empty() ? -1 : positions[0];
    for (const std::int64_t i : positions) {
      const Number held = x.number(best);
      const Number next = x.number(i);
      if ((largest ? next > held : next < held) ||
          (nan == Nan::propagate && std::isnan(next) && !std::isnan(held)) ||
          (nan == Nan::skip && std::isnan(held) && !std::isnan(next))) {
        best = i;
      }
    }
    out.set_number(row, best < 0 ? -1 : best - row * row_length(x));
  });
  return out;
}

Best top_k(const Array& x, const Array& counted, std::int64_t k, bool largest) {
  Shape shape = rows_of(x.shape);
  shape.push_back(k);
  Best best{{x.type, shape}, {DType::i64, shape}};
  std::vector<Number> numbers(x.size());
  for (std::int64_t i = 0; i < std::ssize(numbers); ++i) numbers[i] = x.number(i);
  const auto is_less = [&](std::int64_t a, std::int64_t b) {
    return numbers[a] < numbers[b] || (!std::isnan(numbers[a]) && std::isnan(numbers[b]));
  };
  for_each_counted_row(counted, [&](std::int64_t row, std::vector<std::int64_t> positions) {
    std::ranges::stable_sort(positions, [&](std::int64_t a, std::int64_t b) {
      return largest ? is_less(b, a) : is_less(a, b);
    });
    for (std::int64_t j = 0; j < k; ++j) {
      const bool exists = j < std::ssize(positions);
      best.indices.set_number(row * k + j, exists ? positions[j] - row * row_length(x) : -1);
      exists ? best.values.copy(row * k + j, x, positions[j])
             : best.values.set_number(row * k + j, worst_number(x.type.dtype(), largest));
    }
  });
  return best;
}

RankedTokens::RankedTokens(const Array& x, const Array& counted, std::int64_t row)
    : logits(row_length(x), lowest_score) {
  for (std::int64_t token = 0; token < std::ssize(logits); ++token) {
    const std::int64_t i = row * std::ssize(logits) + token;
    if (counted.is_set(i)) logits[token] = static_cast<double>(x.number(i));
    if (std::isfinite(logits[token])) {
      order.push_back(token);
    } else if (logits[token] != lowest_score) {
      legal = false;
    }
  }
  std::ranges::stable_sort(order,
                           [&](std::int64_t a, std::int64_t b) { return logits[a] > logits[b]; });
}

double RankedTokens::log_weight(std::int64_t token, double temperature) const {
  return temperature == 0 ? 0 : (logits[token] - logits[order[0]]) / temperature;
}

std::int64_t RankedTokens::survivors(const TokenFilters& filters) const {
  if (filters.temperature == 0) return 1;
  const auto logit = [&](std::int64_t place) { return logits[order[place]]; };
  const auto weight = [&](std::int64_t place) {
    return std::exp(log_weight(order[place], filters.temperature));
  };
  std::int64_t kept = std::ssize(order);
  if (filters.top_k > 0 && filters.top_k < static_cast<double>(kept)) {
    const double least = logit(static_cast<std::int64_t>(filters.top_k) - 1);
    while (logit(kept - 1) < least) --kept;
  }
  if (filters.top_p < 1) {
    double total = 0;
    for (std::int64_t place = 0; place < kept; ++place) total += weight(place);
    std::int64_t taken = 1;
    for (double sum = 1; taken < kept && sum < filters.top_p * total;) sum += weight(taken++);
    kept = taken;
  }
  while (logit(kept - 1) < logit(0) + filters.temperature * std::log(filters.min_p)) --kept;
  return kept;
}

}  // namespace lanewise::reference
