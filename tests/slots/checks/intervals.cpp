#include "slots/checks/intervals.hpp"

#include <cstring>

namespace lanewise::slots {
namespace {

std::uint64_t highest_key(const Array& values) {
  return UINT64_MAX >> (64 - 8 * values.type.size());
}

std::uint64_t key_of(const Array& values, Index i) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, values.at(i), values.type.size());
  const std::uint64_t magnitude = highest_key(values) / 2;
  return reference::is_float(values.type.dtype()) && bits > magnitude ? bits ^ magnitude : bits;
}

}  // namespace

Interval draw_interval(Trial& trial, const Array& values) {
  Random& random = trial.random();
  const std::uint64_t highest = highest_key(values);
  if (trial.is_timed() || trial.options().density) {
    const reference::Number share = trial.options().density.value_or(0.5);
    return {0, static_cast<std::uint64_t>(share * highest), false};
  }
  const auto draw_end = [&] {
    if (values.size() == 0 || random.chance(0.2)) return random.bits();
    return key_of(values, random.between(0, values.size() - 1)) + random.between(-1, 1);
  };
  const std::uint64_t low = draw_end();
  const std::uint64_t between = draw_end() - low;
  const auto span = random.pick<std::uint64_t>({between, between, between, 0, 1, highest});
  return {low, span & highest, trial.sometimes("inverted")};
}

Array in_interval(const Array& values, Interval interval) {
  Array flags(DType::boolean, values.shape);
  for (Index i = 0, n = flags.size(); i < n; ++i) {
    const std::uint64_t distance = (key_of(values, i) - interval.low) & highest_key(values);
    flags.set_flag(i, (distance <= interval.span) != interval.inverted);
  }
  return flags;
}

}  // namespace lanewise::slots
