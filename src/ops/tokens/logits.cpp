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

void Logits::for_each_mask(Index row, Index first, Index n, auto visit) const {
  TokenBitmask::Words entries;
  static_assert(sizeof entries >= max_block_length);
  if (mask_) visit(mask_.read(row * rows.columns + first, n, entries.data()));
  if (bitmask_) visit(bitmask_->read(row, first, n, entries));
}

const std::byte* Logits::read(Index row, Index first, Index n, Tile<>& tile) const {
  const std::byte* block = x_.read(row * rows.columns + first, n, tile.data());
  for_each_mask(row, first, n, [&](MaskSource allowed) {
    banned_.replace_hidden(allowed, block, n, tile.data());
    block = tile.data();
  });
  return block;
}

ScoreRun Logits::keep(Index row, Index first, Index n, Interval interval, Tile<>& tile,
                      std::byte* out) const {
  const Index size = ElementType(real).size();
  const Source block{x_.read(row * rows.columns + first, n, tile.data()), size};
  if (!mask_ && !bitmask_) return {out, kernels().compress_if[real](block, interval, n, out, n)};

  Tile<max_block_length / 8> bits;
  const MaskSource kept{bits.data(), MaskSource::Form::bits, 0, false};
  kernels().within[real](block, interval, n, {bits.data(), true});
  for_each_mask(row, first, n, [&](MaskSource allowed) {
    kernels().mask_and(kept, allowed, n, {bits.data(), true});
  });
  return {out, kernels().compress[size](block, kept, n, {out, size}, n, size)};
}

}  // namespace lanewise::detail
