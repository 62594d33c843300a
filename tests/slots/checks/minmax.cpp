#include "reference/minmax.hpp"
#include "slots/checks.hpp"
#include "slots/operands.hpp"

namespace lanewise::slots {
namespace {

struct Group {
  Group(Trial& trial, Index n) {
    static constexpr std::array<std::string_view, max_extremum_inputs> names{"a", "b", "c", "d",
                                                                             "e", "f", "g", "h"};
    const Index drawn =
        trial.random().chance(0.5) ? 2 : trial.random().between(1, max_extremum_inputs);
    count = static_cast<int>(trial.choose_positive("inputs", 2, drawn));
    for (int k = 0; k < count; ++k) {
      Input input = draw_source(trial, names.at(k), draw_values(trial, n));
      values.push_back(std::move(input.values));
      sources.push_back(input.source);
    }
  }

  int count;
  std::vector<Array> values;
  std::vector<Source> sources;
};

void check_extremum(Trial& trial, Extremum* const& kernel, decltype(reference::minimum) plain) {
  Random& random = trial.random();
  const Index n = trial.length();
  const Group group(trial, n);
  Sink out = draw_sink(trial, "out", n);
  const bool with_winner = trial.choose("winner", {"no", "yes"}) == "yes";
  Sink winner{with_winner ? trial.memory().allocate("winner", n) : nullptr, 1};
  if (const Source input = random.pick(group.sources);
      input.stride != 0 && trial.sometimes("in-place")) {
    const bool is_winner = with_winner && input.stride == 1 && random.chance(0.5);
    (is_winner ? winner : out).data = const_cast<std::byte*>(input.data);
  }

  const reference::Extreme best = plain(group.values, trial.nan(), DType::u8);
  expect(trial, out, best.values);
  if (with_winner) expect(trial, winner, best.winner);
  trial.run(n, [&] { kernel(group.sources.data(), group.count, n, out.data, winner.data); });
}

void check_masked(Trial& trial, MaskedExtremum* const& kernel, bool is_minimum) {
  const Index n = trial.length() / 64 * 64;
  const Group group(trial, n);
  const bool is_only_group = trial.choose("only-group", {"yes", "no"}) == "yes";
  std::vector<Array> masks{is_only_group ? Array(DType::boolean, {n}) : draw_flags(trial, n)};
  std::vector<std::uint64_t> words(n / 64);
  reference::store_bits(masks[0], words.data(), 0, {1});
  auto* const started =
      is_only_group ? nullptr : const_cast<std::uint64_t*>(place_items(trial, "started", words));
  std::vector<MaskSource> sources(group.count);
  for (int k = 1; k < group.count; ++k) {
    MaskInput mask = draw_mask(trial, "mask", n);
    masks.push_back(std::move(mask.values));
    sources[k] = mask.source;
  }
  reference::Extreme best = reference::masked_extreme(
      is_minimum, group.values, masks, Array(trial.type(), {}), trial.nan(), DType::u8);
  for (Index i = 0; i < n; ++i) {
    const bool any_counts = best.winner.number(i) != group.count;
    if (!any_counts) best.values.copy(i, group.values[0], i);
    if (is_only_group) {
      best.winner.set_number(i, best.winner.number(i) - 1);
      continue;
    }
    trial.memory().expect_bit(reinterpret_cast<std::byte*>(started), i, any_counts);
    if (!any_counts) best.winner.set_number(i, 0);
  }
  const Sink out = draw_sink(trial, "out", n);
  const bool with_winner = trial.choose("winner", {"yes", "no"}) == "yes";
  const Sink winner{with_winner ? trial.memory().allocate("winner", n) : nullptr, 1};
  expect(trial, out, best.values);
  if (with_winner) expect(trial, winner, best.winner);
  trial.run(n, [&] {
    kernel(group.sources.data(), sources.data(), group.count, n, started, out.data, winner.data);
  });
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

void check::masked_minimum(Trial& trial, active::masked_minimum kernel) {
  check_masked(trial, kernel, true);
}

void check::masked_maximum(Trial& trial, active::masked_maximum kernel) {
  check_masked(trial, kernel, false);
}

void check::choose(Trial& trial, active::choose kernel) {
  const Index n = trial.length() / 64 * 64;
  const Group group(trial, n);
  const auto base = static_cast<int>(trial.choose("base", 0, trial.random().between(0, 247)));
  Array winners = test::random_integers(DType::u8, {n}, std::max(base - 1, 0), base + group.count,
                                        trial.random());
  const Source given{place(trial, "winners", winners), 1};
  for (Index i = 0; i < n; ++i) {
    const reference::Number k = winners.number(i) - base;
    winners.set_number(i, k > 0 && k < group.count ? k : 0);
  }
  const Sink out = draw_sink(trial, "out", n);
  expect(trial, out, reference::choose(winners, group.values));
  trial.run(n, [&] { kernel(group.sources.data(), group.count, base, given, n, out.data); });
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
