#pragma once

#include <cstdint>
#include <vector>

#include "lanewise/minmax.hpp"
#include "reference/sequence_mask.hpp"

// Rows lie along the last axis. `counted` is an array of bool in the shape of `x`.

namespace lanewise::reference {

/// All the axes but the last.
Shape rows_of(const Shape& shape);

/// `flags`, less those outside the band.
Array within_band(Array flags, const BandRule& rule);
/// `flags`, less those that the bitmask bans. Its rows broadcast to theirs.
Array within_bitmask(Array flags, const Array& bitmask);

std::vector<double> softmax(const Array& x, const Array& counted, double scale, bool logarithms);

struct Slope {
  double value;
  /// Of the terms that it is made of, which may cancel.
  double magnitude;
};

std::vector<Slope> softmax_grad(const Array& y, const Array& grad, const Array& counted,
                                double scale, bool logarithms);

Array arg_extreme(const Array& x, const Array& counted, bool largest, Nan nan);

struct Best {
  Array values;
  Array indices;
};

Best top_k(const Array& x, const Array& counted, std::int64_t k, bool largest);

struct TokenFilters {
  double temperature = 1;
  double top_k = 0;
  double top_p = 1;
  double min_p = 0;
};

/// The allowed tokens of one row of logits. Every filter keeps a front of their `order`.
struct RankedTokens {
  RankedTokens(const Array& x, const Array& counted, std::int64_t row);

  /// Whether there are any, and none is NaN or +inf.
  bool is_legal() const { return legal && !order.empty(); }
  /// Beside the likeliest token's.
  double log_weight(std::int64_t token, double temperature) const;
  std::int64_t survivors(const TokenFilters& filters) const;

  std::vector<double> logits;
  /// The likeliest first, and the earlier first among equals.
  std::vector<std::int64_t> order;
  bool legal = true;
};

}  // namespace lanewise::reference
