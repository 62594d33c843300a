#include "reference/minmax.hpp"
#include "slots/checks.hpp"
#include "slots/operands.hpp"

namespace lanewise::slots {
namespace {

void check_extremum(Trial& trial, Extremum* const& kernel, decltype(reference::minimum) plain) {
  static constexpr std::array<std::string_view, max_extremum_inputs> names{"a", "b", "c", "d",
                                                                           "e", "f", "g", "h"};
  Random& random = trial.random();
  const Index n = trial.length();
  const Index drawn = random.chance(0.5) ? 2 : random.between(1, max_extremum_inputs);
  const auto count = static_cast<int>(trial.choose_positive("inputs", 2, drawn));
  std::vector<Array> values;
  std::vector<Source> sources;
  for (int k = 0; k < count; ++k) {
    Input input = draw_source(trial, names.at(k), draw_values(trial, n));
    values.push_back(std::move(input.values));
    sources.push_back(input.source);
  }

  Sink out = draw_sink(trial, "out", n);
  const bool with_winner = trial.choose("winner", {"no", "yes"}) == "yes";
  Sink winner{with_winner ? trial.memory().allocate("winner", n) : nullptr, 1};
  if (const Source input = random.pick(sources); input.stride != 0 && trial.sometimes("in-place")) {
    const bool is_winner = with_winner && input.stride == 1 && random.chance(0.5);
    (is_winner ? winner : out).data = const_cast<std::byte*>(input.data);
  }

  const reference::Extreme best = plain(values, trial.nan(), DType::u8);
  expect(trial, out, best.values);
  if (with_winner) expect(trial, winner, best.winner);
  trial.run(n, [&] { kernel(sources.data(), count, n, out.data, winner.data); });
}

void check_renumber(Trial& trial, Renumber* const& kernel, DType dtype, int highest_base) {
  Random& random = trial.random();
  const Index n = trial.length();
  const auto base = static_cast<int>(
      trial.choose("base", 7, random.chance(0.3) ? 0 : random.between(1, highest_base)));
  const Array local = test::random_integers(DType::u8, {n}, 0, max_extremum_inputs - 1, random);
  Array winners = test::random_integers(dtype, {n}, 0, highest_base, random);
  const std::byte* const of_group = place(trial, "of_group", local);
  std::byte* const out = place(trial, "winner", winners);
  for (Index i = 0; i < n; ++i) {
    if (local.is_set(i) || base == 0) winners.set_number(i, base + local.number(i));
  }
  expect(trial, Sink{out, winners.type.size()}, winners);
  trial.run(n, [&] { kernel(of_group, base, n, out); });
}

}  // namespace

void check::minimum(Trial& trial, active::minimum kernel) {
  check_extremum(trial, kernel, reference::minimum);
}

void check::maximum(Trial& trial, active::maximum kernel) {
  check_extremum(trial, kernel, reference::maximum);
}

void check::renumber_u8(Trial& trial, active::renumber_u8 kernel) {
  check_renumber(trial, kernel, DType::u8, 256 - max_extremum_inputs);
}

void check::renumber_u16(Trial& trial, active::renumber_u16 kernel) {
  check_renumber(trial, kernel, DType::u16, 1 << 15);
}

void check::renumber_u32(Trial& trial, active::renumber_u32 kernel) {
  check_renumber(trial, kernel, DType::u32, 1 << 20);
}

void check::renumber_u64(Trial& trial, active::renumber_u64 kernel) {
  check_renumber(trial, kernel, DType::u64, 1 << 30);
}

}  // namespace lanewise::slots
