#pragma once

#include <cmath>
#include <cstdint>
#include <iomanip>
#include <sstream>
#include <string>

#include "reference/number.hpp"

namespace lanewise::test {

using reference::Number;

/// Keeps the first result of a loss that is out of tolerance.
class Verdict {
 public:
  explicit Verdict(DType dtype)
      : relative_(dtype == DType::f64 ? 1e-12 : 1e-5),
        absolute_(dtype == DType::f64 ? 1e-12 : 1e-6) {}

  Number tolerance(Number exact, Number leeway = 1) const {
    return relative_ * std::abs(exact) + absolute_ * leeway;
  }

  /// `actual` is some number within `slack` of `exact`, rounded to `dtype`.
  void check(const char* name, std::int64_t position, Number actual, Number exact, Number slack,
             DType dtype = DType::f64) {
    if (actual == exact || (std::isnan(actual) && std::isnan(exact))) return;
    if (std::isfinite(exact) && std::abs(actual - exact) <= slack) return;
    if (actual >= reference::round_to(dtype, exact - slack) &&
        actual <= reference::round_to(dtype, exact + slack)) {
      return;
    }
    if (!text.empty()) return;
    std::ostringstream out;
    out << std::setprecision(17) << name << '[' << position << "] is " << actual << ", expected "
        << exact << " within " << slack;
    text = out.str();
  }

  std::string text;

 private:
  Number relative_;
  Number absolute_;
};

}  // namespace lanewise::test
