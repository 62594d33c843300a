#pragma once

#include "ops/tokens/rows.hpp"

namespace lanewise::detail {

/// The 32-bit words in which a grammar engine marks the tokens that it allows.
class TokenBitmask {
 public:
  /// The most tokens that one `read` may cover.
  static constexpr Index max_tokens = 8 * max_block_length;
  using Words = Tile<max_tokens / 8>;

  /// Its rows broadcast to `rows`.
  TokenBitmask(const Check& check, const Arg& bitmask, const Shape& rows);

  /// How many of `columns` tokens it has a bit for.
  Index covered(Index columns) const { return std::min(columns, 32 * words_per_row_); }

  /// `first` is a multiple of 32.
  MaskSource read(Index row, Index first, Index n, Words& tile) const {
    return {words_.read(row * words_per_row_ + first / 32, (n + 31) / 32, tile.data()),
            MaskSource::Form::bits, 0, false};
  }

 private:
  RandomAccessArray words_;
  Index words_per_row_;
};

}  // namespace lanewise::detail
