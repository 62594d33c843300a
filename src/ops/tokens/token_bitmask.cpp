#include "ops/tokens/token_bitmask.hpp"

#include "lanewise/sampling.hpp"
#include "ops/tokens/row_numbers.hpp"

namespace lanewise {

using namespace detail;

namespace {

/// The bitmask with a row for each of `rows`.
Geometry spread_bitmask(const Check& check, const Arg& bitmask, const Shape& rows) {
  check.either_type(bitmask, DType::i32, DType::u32);
  const RowLayout own(check, bitmask);
  const int added = rows.size() - own.shape.size();
  // A lone row of logits may take a batch of one, as the grammar engines allocate it.
  bool fits = added >= 0 || own.count == 1;
  for (int i = 0; fits && added >= 0 && i < own.shape.size(); ++i) {
    fits = own.shape[i] == 1 || own.shape[i] == rows[i + added];
  }
  if (!fits) {
    check.fail_shape(bitmask, {"rows that broadcast to those of ", Name("logits"), ", ", rows});
  }
  Shape shape = rows;
  shape.push_back(own.columns);
  Strides strides;
  for (int i = -added; i <= own.shape.size(); ++i) {
    strides.push_back(i >= 0 && bitmask->shape[i] != 1 ? bitmask->strides[i] : 0);
  }
  return {bitmask->data, bitmask->type, shape, &strides};
}

class TokenBanner {
 public:
  TokenBanner(const Arg& logits, Index columns, const TokenBitmask& bitmask)
      : logits_(logits.array, logits->type.dtype()),
        bitmask_(bitmask),
        banned_(minus_infinity, logits->type.dtype()),
        columns_(columns),
        length_(logits_.is_direct(0, columns) ? TokenBitmask::max_tokens
                                              : block_bytes / logits->type.size()) {}

  void ban_in(Index row) const {
    const Index start = row * columns_;
    const Index covered = bitmask_.covered(columns_);
    Tile<> tile;
    TokenBitmask::Words words;
    for_each_block(0, covered, length_, [&](Index at, Index n) {
      auto* const block = const_cast<std::byte*>(logits_.read(start + at, n, tile.data()));
      banned_.replace_hidden(bitmask_.read(row, at, n, words), block, n, block);
      logits_.close(start + at, n, block);
    });
    logits_.fill(start + covered, columns_ - covered, banned_);
  }

 private:
  RowOutput logits_;
  const TokenBitmask& bitmask_;
  RepeatedFloat banned_;
  Index columns_;
  Index length_;  // of a block
};

void ban_in_listed_rows(const Check& check, const Arg& logits, const Arg& bitmask,
                        const Arg& listed, const Execution& execution) {
  for (const Arg& array : {logits, bitmask}) {
    if (array->shape.size() <= 2) continue;
    check.fail_shape(array, {"rank 1 or 2, as ", listed.name, " is given"});
  }
  const RowLayout rows(check, logits);
  const RowLayout own(check, bitmask);
  const TokenBitmask words(check, bitmask, {own.count == 1 ? rows.count : own.count});
  const Index limit = own.count == 1 ? rows.count : std::min(rows.count, own.count);

  check.rank_1(listed);
  check.apart(logits, listed);
  const RowNumbers numbers(check, listed, listed->shape, RowNumbers::Kind::integers);
  const auto is_row = [&](double number) {
    return number >= 0 && number < static_cast<double>(limit);
  };
  bool ascends = true;
  for (Index i = 0; i < listed->size; ++i) {
    if (!is_row(numbers[i])) {
      check.fail_value({"rows", i}, numbers[i],
                       {"to be a row of ", limit == rows.count ? logits.name : bitmask.name,
                        ", which has ", limit});
    }
    ascends = ascends && (i == 0 || numbers[i - 1] < numbers[i]);
  }
  if (logits->size == 0) return;

  // Rows out of order may repeat, and two threads must not write one row.
  const Index bytes = ascends ? bytes_of(logits.array) / rows.count * listed->size : 0;
  const TokenBanner banner(logits, rows.columns, words);
  Chunks(execution, listed->size, bytes).run([&](Index first, Index last) {
    for (Index i = first; i < last; ++i) {
      // Another thread could have changed the number since its check.
      if (const double row = numbers[i]; is_row(row)) banner.ban_in(static_cast<Index>(row));
    }
  });
}

}  // namespace

TokenBitmask::TokenBitmask(const Check& check, const Arg& bitmask, const Shape& rows)
    : words_(spread_bitmask(check, bitmask, rows), bitmask->type.dtype()),
      words_per_row_(bitmask->shape[bitmask->shape.size() - 1]) {}

void apply_token_mask(const MutableView& logits, const View& bitmask,
                      const TokenMaskOptions& options) {
  const Check check("apply_token_mask", options.execution);
  const Arg scores("logits", logits);
  const Arg allowed("bitmask", bitmask);
  check.floating(scores);
  check.writable(scores);
  check.apart(scores, allowed);
  if (options.rows) {
    return ban_in_listed_rows(check, scores, allowed, {"rows", *options.rows}, options.execution);
  }
  const RowLayout rows(check, scores);
  const TokenBitmask words(check, allowed, rows.shape);
  if (scores->size == 0) return;
  const TokenBanner banner(scores, rows.columns, words);
  Chunks(options.execution, rows.count, bytes_of(scores.array)).run([&](Index first, Index last) {
    for (Index row = first; row < last; ++row) banner.ban_in(row);
  });
}

}  // namespace lanewise
