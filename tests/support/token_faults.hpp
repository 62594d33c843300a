#pragma once

// Judges the results of softmax and sampling, which are right within a tolerance. Each function
// returns the first fault that it finds, or an empty string.

#include "reference/tokens.hpp"
#include "support/verdict.hpp"

namespace lanewise::test {

inline std::string softmax_fault(const reference::Array& actual, const std::vector<double>& exact) {
  const DType dtype = actual.type.dtype();
  Verdict verdict(dtype);
  for (std::int64_t i = 0; i < std::ssize(exact); ++i) {
    verdict.check("out", i, actual.number(i), exact[i], verdict.tolerance(exact[i]), dtype);
  }
  return verdict.text;
}

/// Hidden entries have no magnitude, and must be exactly 0.
inline std::string slopes_fault(const reference::Array& actual,
                                const std::vector<reference::Slope>& exact) {
  const DType dtype = actual.type.dtype();
  Verdict verdict(dtype);
  for (std::int64_t i = 0; i < std::ssize(exact); ++i) {
    const auto [value, magnitude] = exact[i];
    verdict.check("out", i, actual.number(i), value,
                  magnitude == 0 ? 0 : verdict.tolerance(magnitude), dtype);
  }
  return verdict.text;
}

/// One row under its filters. Rounding may move `top_p` and `uniform` by `slack`.
class FilteredRow {
 public:
  FilteredRow(const reference::RankedTokens& tokens, reference::TokenFilters filters, DType dtype)
      : tokens_(tokens),
        temperature_(filters.temperature),
        dtype_(dtype),
        slack_(dtype == DType::f64 ? 1e-12 : 1e-5) {
    const double top_p = filters.top_p;
    if (top_p < 1) filters.top_p = top_p - slack_;
    fewest_ = tokens.survivors(filters);
    filters.top_p = top_p + slack_;
    most_ = tokens.survivors(filters);
  }

  std::string truncation_fault(const reference::Array& out, std::int64_t row) const {
    const std::int64_t length = std::ssize(tokens_.logits);
    std::vector<Number> expected(length, -std::numeric_limits<Number>::infinity());
    for (std::int64_t place = 0; place < most_; ++place) {
      const std::int64_t token = tokens_.order[place];
      if (place >= fewest_ && std::isinf(out.number(row * length + token))) break;
      expected[token] = quotient(tokens_.logits[token]);
    }
    Verdict verdict(dtype_);
    for (std::int64_t i = row * length; i < (row + 1) * length; ++i) {
      verdict.check("out", i, out.number(i), expected[i - row * length], 0, dtype_);
    }
    return verdict.text;
  }

  /// `log_prob` is null if it was not asked for.
  std::string draw_fault(double uniform, std::int64_t token, const Number* log_prob) const {
    const Verdict verdict(dtype_ == DType::f64 ? dtype_ : DType::f32);
    double total = 0;
    double before = 0;
    bool survives = false;
    for (std::int64_t place = 0; place < most_; ++place) {
      const std::int64_t other = tokens_.order[place];
      const double weight = std::exp(tokens_.log_weight(other, temperature_));
      total += weight;
      before += other < token ? weight : 0;
      survives = survives || other == token;
      if (place + 1 < fewest_ || !survives) continue;
      const double exact = tokens_.log_weight(token, temperature_) - std::log(total);
      if (uniform >= before / total - slack_ &&
          uniform <= before / total + std::exp(exact) + slack_ &&
          (log_prob == nullptr || std::abs(*log_prob - exact) <= verdict.tolerance(exact))) {
        return "";
      }
    }
    return "token " + std::to_string(token) +
           (survives ? " or its log_prob" : ", which is removed,") + " is wrong for " +
           std::to_string(uniform);
  }

 private:
  Number quotient(double logit) const {
    if (temperature_ == 0) return logit;
    if (dtype_ == DType::f64) return logit / temperature_;
    return static_cast<float>(logit) / static_cast<float>(temperature_);
  }

  const reference::RankedTokens& tokens_;
  double temperature_;
  DType dtype_;
  double slack_;
  std::int64_t fewest_;
  std::int64_t most_;
};

}  // namespace lanewise::test
