#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace lanewise::bench {

/// Interpolates between neighbours. `samples` is not empty.
inline double quantile(std::vector<double> samples, double fraction) {
  std::sort(samples.begin(), samples.end());
  const double position = fraction * static_cast<double>(samples.size() - 1);
  const double below = std::floor(position);
  return std::lerp(samples[static_cast<std::size_t>(below)],
                   samples[static_cast<std::size_t>(std::ceil(position))], position - below);
}

inline double median(const std::vector<double>& samples) { return quantile(samples, 0.5); }

inline double geometric_mean(const std::vector<double>& ratios) {
  double sum = 0;
  for (const double ratio : ratios) sum += std::log(ratio);
  return std::exp(sum / static_cast<double>(ratios.size()));
}

/// The interquartile range over the median, which one disturbed repetition does not move.
inline double spread(const std::vector<double>& samples) {
  return (quantile(samples, 0.75) - quantile(samples, 0.25)) / median(samples);
}

inline double standard_deviation(const std::vector<double>& samples) {
  const auto count = static_cast<double>(samples.size());
  double mean = 0, squares = 0;
  for (const double sample : samples) mean += sample / count;
  for (const double sample : samples) squares += (sample - mean) * (sample - mean);
  return std::sqrt(squares / (count - 1));
}

/// Student's t: the standard errors to each side of a mean that make its 95% interval.
inline double t_95(int degrees_of_freedom) {
  constexpr double few[] = {12.706, 4.303, 3.182, 2.776};
  // From five degrees on, this series is within 1%.
  const double inverse = 1.0 / degrees_of_freedom;
  return degrees_of_freedom <= 4 ? few[degrees_of_freedom - 1]
                                 : 1.96 + 2.372 * inverse + 2.823 * inverse * inverse;
}

/// A row whose spread is above this is marked as noisy.
inline constexpr double noisy_spread = 0.1;

}  // namespace lanewise::bench
