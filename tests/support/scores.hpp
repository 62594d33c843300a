#pragma once

#include "reference/masks.hpp"
#include "support/literals.hpp"
#include "support/sweep.hpp"
#include "support/token_faults.hpp"

namespace lanewise::test {

inline std::vector<ElementType> score_types() {
  return {reference::float_dtypes.begin(), reference::float_dtypes.end()};
}

/// Finite, of some spread about some centre, and at times whole numbers, of which many tie.
inline Array random_scores(ElementType type, const Shape& shape, Random& random) {
  const double centre = random.pick({0.0, 0.0, -60.0});
  const double spread = random.pick({0.01, 2.0, 10.0, 60.0});
  const bool is_whole = random.chance(0.3);
  Array scores(type, shape);
  for (std::int64_t i = 0, n = scores.size(); i < n; ++i) {
    const double score = centre + spread * (random.unit() - random.unit());
    scores.set_number(i, is_whole ? std::round(score) : score);
  }
  return scores;
}

/// The option `mask`, and the entries that it leaves, in the whole shape.
struct OptionalMask {
  OptionalMask(Trial& trial, const Shape& shape)
      : counted(reference::invert({DType::boolean, shape})) {
    if (trial.random().chance(0.4)) return;
    const Given<Mask> given = trial.mask(trial.broadcastable(shape));
    argument = given.argument;
    counted = reference::broadcast(given.values, shape);
  }

  std::optional<Mask> argument;
  Array counted;
};

inline void spoil_hidden(Array& scores, const Array& counted, Random& random) {
  for (std::int64_t i = 0, n = scores.size(); i < n; ++i) {
    if (!counted.is_set(i)) scores.set_number(i, random.pick({quiet_nan, infinity, 1e4F}));
  }
}

/// Fails for a fault, and for any write around the output.
inline void expect_no_fault(Trial& trial, const Placed& out, const std::string& fault) {
  if (!fault.empty()) trial.fail(fault);
  trial.expect(out, out.read());
}

}  // namespace lanewise::test
