#pragma once

#include "kernels/prefetch.hpp"
#include "ops/tokens/scores.hpp"
#include "ops/tokens/token_bitmask.hpp"

namespace lanewise::detail {

/// Which tokens of a row survive: those that rank above `floor`, and before `ties_end`, those at
/// the floor too.
struct Cut {
  Index floor;
  Index ties_end;
};

/// The logits of a call as its filters see them: in the real type, and -inf where a mask bans one.
class Logits {
 public:
  Logits(const Check& check, const Arg& logits, const std::optional<Mask>& mask,
         const std::optional<View>& bitmask, std::initializer_list<const Arg*> outputs,
         const Execution& execution);

  /// Calls `visit(first, run)` for each block of a row's tokens from `begin`, a multiple of 64, to
  /// `end`. The run may lie in the tile.
  void for_each_run(Index row, Index begin, Index end, Tile<>& tile, auto visit) const {
    for_each_block(begin, end, block_length(real), [&](Index first, Index n) {
      visit(first, ScoreRun{read(row, first, n, tile), n});
    });
  }

  /// The same as `visit(first, run, floor)`, for runs in which all from `floor` on survive.
  void for_each_run(Index row, Index begin, Index end, const Cut& cut, Tile<>& tile,
                    auto visit) const {
    for_each_run(row, begin, end, tile, [&](Index first, ScoreRun run) {
      const Index early = clamped(cut.ties_end - first, 0, run.n);
      if (early > 0) visit(first, ScoreRun{run.data, early}, cut.floor);
      if (early == run.n) return;
      const ScoreRun late{run.data + early * ElementType(real).size(), run.n - early};
      visit(first + early, late, cut.floor + 1);
    });
  }

  /// Copies to `out` the allowed logits of one block that lie in `interval`. The masks apply to the
  /// bits of that test, which is cheaper than writing -inf first.
  ScoreRun keep(Index row, Index first, Index n, Interval interval, Tile<>& tile,
                std::byte* out) const;

  /// For the first pass over a row, which would wait for memory at each block.
  void prefetch_after(Index row, Index first, Index n) const {
    prefetch_next_pages(x_.element(row * rows.columns + first),
                        n * ElementType(x_.stored()).size());
  }

  /// Whatever the masks say.
  double value(Index row, Index token) const { return x_.as_double(row * rows.columns + token); }

  RowLayout rows;
  DType real;
  /// Those that the bitmask covers, or else all.
  Index tokens;

 private:
  void for_each_mask(Index row, Index first, Index n, auto visit) const;
  const std::byte* read(Index row, Index first, Index n, Tile<>& tile) const;

  RandomAccessArray x_;
  EntryMask mask_;
  std::optional<TokenBitmask> bitmask_;
  RepeatedFloat banned_;
};

}  // namespace lanewise::detail
