#include <cmath>
#include <cstring>

#include "slots/checks.hpp"
#include "slots/operands.hpp"

namespace lanewise::slots {
namespace {

/// Adds to the bits of an element, which moves a float by that many of its own steps.
void nudge(Array& values, Index i, Index steps) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, values.at(i), values.type.size());
  bits += steps;
  std::memcpy(values.at(i), &bits, values.type.size());
}

/// Moves half of the values to where rounding to `narrow` is hardest: halfway between two of its
/// values, or a step from there.
void move_near_ties(Trial& trial, Array& values, DType narrow) {
  Random& random = trial.random();
  const bool with_ties = trial.choose("ties", {"yes", "yes", "no"}) == "yes";
  Array ends = test::random_array(narrow, values.shape, test::Values::mixed, random);
  for (Index i = 0, n = values.size(); i < n; ++i) {
    const reference::Number low = ends.number(i);
    nudge(ends, i, 1);
    const reference::Number middle = (low + ends.number(i)) / 2;
    if (std::isfinite(middle) && random.chance(0.5)) {
      values.set_number(i, middle);
      nudge(values, i, random.between(-1, 1));
    }
    if (!with_ties) *values.at(i) |= std::byte{1};
  }
}

void check_convert(Trial& trial, ConvertFloats* const& kernel, ElementType from, ElementType to) {
  const Index n = trial.length();
  Array values = test::random_array(from, {n}, test::Values::mixed, trial.random());
  if (trial.is_timed()) {
    values = draw_reals(trial, from.dtype(), n, -3, 3);
  } else if (to.size() < from.size()) {
    move_near_ties(trial, values, to.dtype());
  }
  const std::byte* const in = place(trial, "from", values);
  const Sink out{trial.memory().allocate("to", n * to.size()), to.size()};

  // A NaN stays a NaN, with any payload.
  Array converted(to, {n});
  std::vector<Index> nans;
  for (Index i = 0; i < n; ++i) {
    const reference::Number value = values.number(i);
    converted.set_number(i, value);
    if (std::isnan(value)) nans.push_back(i);
  }
  expect(trial, out, converted);
  for (const Index i : nans) trial.memory().allow(out.at(i), to.size());
  const auto verify = [&] {
    for (const Index i : nans) {
      if (std::isnan(reference::decode(to.dtype(), out.at(i)))) continue;
      trial.fail("element " + std::to_string(i) + " is a number, expected a NaN");
    }
  };
  const auto call = [&] { kernel(in, n, out.data); };
  trial.run(n, call, verify);
}

}  // namespace

void check::f16_to_f32(Trial& trial, active::f16_to_f32 kernel) {
  check_convert(trial, kernel, DType::f16, DType::f32);
}

void check::bf16_to_f32(Trial& trial, active::bf16_to_f32 kernel) {
  check_convert(trial, kernel, DType::bf16, DType::f32);
}

void check::f64_to_f32(Trial& trial, active::f64_to_f32 kernel) {
  check_convert(trial, kernel, DType::f64, DType::f32);
}

void check::f32_to_f16(Trial& trial, active::f32_to_f16 kernel) {
  check_convert(trial, kernel, DType::f32, DType::f16);
}

void check::f32_to_bf16(Trial& trial, active::f32_to_bf16 kernel) {
  check_convert(trial, kernel, DType::f32, DType::bf16);
}

void check::f32_to_f64(Trial& trial, active::f32_to_f64 kernel) {
  check_convert(trial, kernel, DType::f32, DType::f64);
}

}  // namespace lanewise::slots
