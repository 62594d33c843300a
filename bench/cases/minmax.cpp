#include "lanewise/minmax.hpp"

#include "cases/cases.hpp"

namespace lanewise::bench {
namespace {

enum class Extreme { least, least_with_winner, greatest };

Index winner_at(const std::vector<Array>& inputs, Index i, double sign) {
  Index winner = 0;
  double best = sign * inputs[0].number(i);
  for (Index k = 1; k < std::ssize(inputs); ++k) {
    const double rival = sign * inputs[k].number(i);
    winner = rival < best ? k : winner;
    best = rival < best ? rival : best;
  }
  return winner;
}

void build_extreme(Workload& work, int count, Extreme extreme) {
  std::vector<View> inputs;
  inputs.reserve(count);
  for (int k = 0; k < count; ++k) inputs.push_back(work.add_input().view());
  const Array out = work.add_output();
  work.bytes = (count + 1) * out.bytes();

  MinMaxOptions options;
  Array winner;
  if (extreme == Extreme::least_with_winner) {
    winner = work.add_output(DType::u8, work.elements);
    options.winner = winner.view();
    work.bytes += winner.bytes();
  }

  const auto call = extreme == Extreme::greatest ? maximum : minimum;
  const double sign = extreme == Extreme::greatest ? -1 : 1;
  work.run = repeating([=, out = out.view()] { call(inputs, out, options); });
  work.is_right = [=, in = work.in](int) {
    for (Index i = 0; i < out.size; ++i) {
      const Index k = winner_at(in, i, sign);
      if (out[i] != in[k][i] || (options.winner && winner.number(i) != k)) return false;
    }
    return true;
  };
}

template <int count, Extreme extreme>
void build_extreme_of(Workload& work) {
  build_extreme(work, count, extreme);
}

void build_masked_minimum(Workload& work) {
  constexpr int count = 4;
  std::vector<View> inputs;
  std::vector<Mask> masks;
  inputs.reserve(count);
  masks.reserve(count);
  for (int k = 0; k < count; ++k) inputs.push_back(work.add_input().view());
  for (int k = 0; k < count; ++k) {
    masks.push_back(
        work.in.emplace_back(work.memory->mask(DType::u8, work.elements, half_set, k)).mask());
  }
  const Array out = work.add_output(), winner = work.add_output(DType::u8, work.elements);
  work.bytes = (count + 1) * (out.bytes() + winner.bytes());
  work.run = repeating([=, out = out.view(), winner = winner.view()] {
    minimum(inputs, out, {.winner = winner, .masks = masks});
  });
  work.is_right = [=, in = work.in](int) {
    for (Index i = 0; i < out.size; ++i) {
      Index best = count;
      for (Index k = 0; k < count; ++k) {
        if (in[count + k][i] != 0 && (best == count || in[k].number(i) < in[best].number(i)))
          best = k;
      }
      if (out[i] != (best < count ? in[best][i] : 0) || winner.number(i) != best) return false;
    }
    return true;
  };
}

void build_choose(Workload& work) {
  constexpr int count = 4;
  std::vector<View> inputs;
  inputs.reserve(count);
  for (int k = 0; k < count; ++k) inputs.push_back(work.add_input().view());
  const Array winner = work.add_indices(DType::u8, work.elements, count), out = work.add_output();
  work.bytes = 2 * winner.bytes() + (count + 1) * out.bytes();
  work.run = repeating(
      [winner = winner.view(), inputs, out = out.view()] { choose(winner, inputs, out); });
  work.is_right = [=, in = work.in](int) {
    return out.holds([&](Index i) { return in[winner[i]][i]; });
  };
}

void build_route(Workload& work) {
  constexpr int count = 4;
  const Array grad = work.add_input();
  const Array winner = work.add_indices(DType::u8, work.elements, count);
  std::vector<MutableView> outs;
  outs.reserve(count);
  for (int k = 0; k < count; ++k) outs.push_back(work.add_output().view());
  // The winners are read twice: they are checked before anything is written.
  work.bytes = 2 * winner.bytes() + (1 + count) * grad.bytes();
  work.run =
      repeating([winner = winner.view(), grad = grad.view(), outs] { route(winner, grad, outs); });
  work.is_right = [=, out = work.out](int) {
    for (std::uint64_t k = 0; k < count; ++k) {
      if (!out[k].holds([&](Index i) { return winner[i] == k ? grad[i] : 0; })) return false;
    }
    return true;
  };
}

}  // namespace

std::vector<Case> minmax_cases() {
  using enum Extreme;
  return {
      {"maximum2", build_extreme_of<2, greatest>, {DType::f32}},
      {"minimum4", build_extreme_of<4, least>, ordered_dtypes()},
      {"minimum4_winner", build_extreme_of<4, least_with_winner>, ordered_dtypes()},
      {"minimum4_masked", build_masked_minimum, {DType::f32, DType::u8}},
      {"choose4", build_choose, dtype_of_each_size()},
      {"route4", build_route, dtype_of_each_size()},
  };
}

}  // namespace lanewise::bench
