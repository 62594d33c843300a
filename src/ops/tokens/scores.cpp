#include "ops/tokens/scores.hpp"

#include <utility>

namespace lanewise::detail {

Index Scores::rank_from(double value) const {
  if (size_ == 8) return ranks_.of<std::int64_t>(reinterpret_cast<const std::byte*>(&value));
  const auto nearest = static_cast<float>(value);
  const Index rank = ranks_.of<std::int32_t>(reinterpret_cast<const std::byte*>(&nearest));
  return nearest < value ? rank + 1 : rank;
}

Index Scores::find(ScoreRun run, Index rank, Index skipped) const {
  std::array<std::uint64_t, max_block_length / 64> words{};
  table_.within[real_]({run.data, size_}, interval({rank, rank}), run.n,
                       {reinterpret_cast<std::byte*>(words.data()), true});
  for (Index first = 0; first < run.n; first += 64) {
    for (std::uint64_t word = words[first / 64]; word != 0; word &= word - 1) {
      if (skipped-- == 0) return first + std::countr_zero(word);
    }
  }
  return 0;
}

Boundary Scores::boundary(Measure by, Index rank, Index ties, double need) const {
  const double needed = std::ceil(need / measure(by, rank));
  if (!(needed < static_cast<double>(ties))) return {rank, ties, ties};
  return {rank, ties, static_cast<Index>(std::max(needed, 1.0))};
}

Boundary Scores::select(Measure by, ScoreRun run, double need, std::byte* spare) const {
  if (run.n == 0) return {lowest(), 0, 0};
  // Pivots from scattered places keep sorted and periodic rows from being slow.
  std::uint32_t state = 1;
  const auto any_rank = [&] {
    state = state * 0x2c9277b5 + 0xac564b05;
    return rank_at(run, Index{state} * run.n >> 32);
  };
  while (true) {
    // The pivot is the median of three random logits. For a small top-k it is the greatest of
    // several instead, which drops most of the run and still most likely lies below the boundary.
    const double draws =
        by == Measure::count ? static_cast<double>(run.n) / (4 * std::max(need, 1.0)) : 0;
    Index pivot = any_rank();
    if (draws >= 2) {
      for (int i = 1; i < std::min(draws, 32.0); ++i) pivot = std::max(pivot, any_rank());
    } else {
      const Index one = any_rank();
      const Index other = any_rank();
      pivot = clamped(pivot, std::min(one, other), std::max(one, other));
    }
    const double above = measure(by, run, pivot + 1);
    Index ties = 1;
    RankRange rest = from(pivot + 1);
    if (above < need || above == 0) {
      ties = count(run, {pivot, pivot});
      const double reached = above + static_cast<double>(ties) * measure(by, pivot);
      if (reached >= need) return boundary(by, pivot, ties, need - above);
      need -= reached;
      rest = {ranks_.lowest(), pivot - 1};
    }
    // Each round drops its pivot, unless that is +inf, which a changing mask could let in.
    const Index before = std::exchange(run, keep(run, rest, spare)).n;
    if (run.n == 0 || run.n == before) return {pivot, ties, ties};
  }
}

Index Scores::thin(ScoreRun run, Index first, Index step, std::byte* out) const {
  const auto copy = [&](auto size) {
    Index copied = 0;
    for (Index i = first; i < run.n; i += step) {
      std::memmove(out + size * copied++, run.data + size * i, size);
    }
    return copied;
  };
  return size_ == 4 ? copy(std::integral_constant<Index, 4>{})
                    : copy(std::integral_constant<Index, 8>{});
}

}  // namespace lanewise::detail
