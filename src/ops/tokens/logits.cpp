#include "ops/tokens/logits.hpp"

namespace lanewise::detail {

Logits::Logits(const Check& check, const Arg& logits, const std::optional<Mask>& mask,
               const std::optional<View>& bitmask, std::initializer_list<const Arg*> outputs,
               const Execution& execution)
    : rows(check, logits),
      real(real_type(logits->type.dtype())),
      tokens(rows.columns),
      x_(logits.array, real),
      mask_(check, mask, logits, outputs, execution),
      banned_(minus_infinity, real) {
  if (!bitmask) return;
  const Arg words("bitmask", *bitmask);
  tokens = bitmask_.emplace(check, words, rows.shape).covered(tokens);
  for (const Arg* out : outputs) {
    if (out != nullptr) check.apart(*out, words);
  }
}

const std::byte* Logits::read(Index row, Index first, Index n, Tile<>& tile) const {
  const Index position = row * rows.columns + first;
  const std::byte* block = x_.read(position, n, tile.data());
  const auto ban = [&](MaskSource allowed) {
    banned_.replace_hidden(allowed, block, n, tile.data());
    block = tile.data();
  };
  TokenBitmask::Words entries;
  static_assert(sizeof entries >= max_block_length);
  if (mask_) ban(mask_.read(position, n, entries.data()));
  if (bitmask_) ban(bitmask_->read(row, first, n, entries));
  return block;
}

}  // namespace lanewise::detail
