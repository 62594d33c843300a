#include <functional>

#include "kernels/simd/bitmaps.hpp"
#include "platform/compiler.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

using Form = MaskSource::Form;

/// Adds up the vectors of some bytes. `count(vectors...)` gives the sums of one or of four.
Index count_vectors(const std::byte* data, Index bytes, auto count) {
  Vec<u64> total(u64{0});
  const auto four = [&, ahead = tuned.thresholds.load_prefetch_bytes / 2](Index i, Index quarter) {
#pragma GCC unroll 8
    for (Index j = 0; j < cache_line; j += vector_bytes) {
      const auto part = [&](Index k) {
        if (j == 0) prefetch_line(data + k * quarter + i + ahead);
        return load<u8>(data + k * quarter + i + j);
      };
      total += count(part(0), part(1), part(2), part(3));
    }
  };
  const auto one = [&](Index i, auto left) {
    for_each_vector_of_word<u8>(
        left, [&](Index j, auto rest) { total += count(load<u8>(data + i + j, rest)); });
  };
  for_each_step_of_quarters<cache_line>(bytes, four, one);
  return static_cast<Index>(xsimd::reduce_add(total));
}

Vec<u8> zero_or_one(Vec<u8> entries) { return xsimd::min(entries, Vec<u8>(u8{1})); }

/// Of a mask that is not inverted.
Index count_stored(MaskSource mask, Index n) {
  if (mask.form == Form::all_clear) return 0;
  if (mask.form == Form::bytes) {
    return count_vectors(mask.data, n,
                         [](auto... x) { return sum_of_bytes((zero_or_one(x) + ...)); });
  }
  // Counting whole bytes, and taking off the bits before and after, spares every shift.
  const Index end = mask.first_bit + n;
  const Index last = (end - 1) / 8;
  const Word before = load_scalar<u8>(mask.data) & low_bits(mask.first_bit);
  const Word after = load_scalar<u8>(mask.data + last) >> (end - 8 * last);
  return count_vectors(mask.data, last + 1, [](auto... x) { return (sum_of_bits(x) + ...); }) -
         count_bits<16>(before << 8 | after);
}

// These read a mask as vectors in its own form, so that it need not pass through words. Each gives
// the entries from byte `i` of the result on.

auto byte_vectors(MaskSource mask) {
  return [data = mask.data, flip = Vec<u8>(u8{mask.inverted})](Index i, auto left) {
    return zero_or_one(load<u8>(data + i, left)) ^ flip;
  };
}

auto plain_bit_vectors(MaskSource mask) {
  return [data = mask.data](Index i, auto left) { return load<u8>(data + i, left); };
}

auto bit_vectors(MaskSource mask) {
  // Bits that start on a byte may have no further byte after their last.
  const int next = mask.first_bit != 0 ? 1 : 0;
  return [data = mask.data, next, down = int{mask.first_bit}, up = 8 * next - mask.first_bit,
          flip = Vec<u64>(mask.inverted ? all_set : 0)](Index i, Whole /*left*/) {
    return xsimd::bitwise_cast<u8>(
        (load<u64>(data + i) >> down | load<u64>(data + i + next) << up) ^ flip);
  };
}

/// Writes `op(masks...)`, where `op` takes vectors or words.
void write_result(Index n, MaskSink out, auto op, auto... masks) {
  const auto vector_step = [op, to = out.data](auto... vectors) {
    return [=](Index i, auto left) {
      for_each_vector_of_word<u8>(
          left, [&](Index j, auto rest) { store(to + i + j, op(vectors(i + j, rest)...), rest); });
    };
  };
  if (!out.packed && ((masks.form == Form::bytes) && ...)) {
    return for_each_step<word_bits>(n, vector_step(byte_vectors(masks)...));
  }
  if (out.packed && ((masks.form == Form::bits) && ...)) {
    const Index bytes = n / (8 * word_bits) * word_bits;
    const auto write = [bytes](auto step) {
#pragma GCC unroll 2
      for (Index i = 0; i < bytes; i += word_bits) step(i, Whole{});
    };
    if ((is_plain_bitmap(masks) && ...)) {
      write(vector_step(plain_bit_vectors(masks)...));
    } else {
      write(vector_step(bit_vectors(masks)...));
    }
    ((masks.data += bytes), ...);
    out.data += bytes;
    n -= 8 * bytes;
  }
  const auto write_words = [&](auto... words) {
    write_mask([=](Index i, auto left) { return op(words(i, left)...); }, n, out);
  };
  if constexpr (sizeof...(masks) == 1) {
    with_words(masks..., write_words);
  } else {
    write_words(MaskWords(masks)...);
  }
}

template <class Op>
[[gnu::flatten]] void combine(MaskSource a, MaskSource b, Index n, MaskSink out) {
  write_result(n, out, Op{}, a, b);
}

/// So many bits fit in 7 bytes wherever in a byte they start.
constexpr Index piece_bits = 48;

Word read_piece(const std::byte* data, Index first, Index stride, Index count) {
  const auto bit = [&](Index at) { return std::to_integer<Word>(data[at >> 3]) >> (at & 7) & 1; };
  if (stride == 0) return -bit(first) & low_bits(count);
  if (stride == 1) {
    const Index shift = first & 7;
    return load_short(data + (first >> 3), (shift + count + 7) / 8) >> shift & low_bits(count);
  }
  Word piece = 0;
  for (Index i = 0; i < count; ++i) piece |= bit(first + i * stride) << i;
  return piece;
}

/// Writes consecutive bits from any position. The unfinished byte stays in a register until the
/// end.
class PieceAppender {
 public:
  PieceAppender(std::byte* data, Index first)
      : to_(data + (first >> 3)),
        count_(first & 7),
        held_(std::to_integer<Word>(*to_) & low_bits(count_)) {}
  PieceAppender(const PieceAppender&) = delete;
  ~PieceAppender() { store_bits(to_, held_, count_); }

  void append(Word piece, Index count) {
    held_ |= piece << count_;
    count_ += count;
    if (count_ < 8) return;
    const Index bytes = count_ / 8;
    store_short(to_, held_, bytes);
    to_ += bytes;
    held_ >>= 8 * bytes;
    count_ %= 8;
  }

 private:
  std::byte* to_;
  Index count_;
  Word held_;
};

}  // namespace

[[gnu::flatten]] Index generic::count(MaskSource mask, Index n) {
  if (n == 0) return 0;
  // The bytes at the ends are read twice, and another thread may change them in between.
  const Index stored = clamped(count_stored(mask, n), 0, n);
  return mask.inverted ? n - stored : stored;
}

[[gnu::flatten]] void generic::convert_mask(MaskSource mask, Index n, MaskSink out) {
  write_result(
      n, out, [](auto entries) { return entries; }, mask);
}

constinit const slot::mask_and generic::mask_and = combine<std::bit_and<>>;
constinit const slot::mask_or generic::mask_or = combine<std::bit_or<>>;
constinit const slot::mask_xor generic::mask_xor = combine<std::bit_xor<>>;

[[gnu::flatten]] void generic::copy_bits(BitPatch to, BitPatch from, Index rows, Index columns) {
  // Each stretch of the destination that is consecutive gets one appender.
  const Index stretch_columns = to.stride == 1 ? columns : 1;
  const Index stretch_rows = to.stride == 1 && to.row_stride == columns ? rows : 1;
  for (Index first_row = 0; first_row < rows; first_row += stretch_rows) {
    for (Index column = 0; column < columns; column += stretch_columns) {
      PieceAppender stretch(to.data, to.at(first_row, column));
      for (Index row = first_row; row < first_row + stretch_rows; ++row) {
        for (Index i = 0; i < stretch_columns; i += piece_bits) {
          const Index count = std::min(piece_bits, stretch_columns - i);
          stretch.append(read_piece(from.data, from.at(row, column + i), from.stride, count),
                         count);
        }
      }
    }
  }
}

[[gnu::flatten]] void generic::mirror_bits(const std::byte* from, Index bytes, std::byte* to) {
  const auto swapped = [](Vec<u64> x, u64 low_parts, int width) {
    return (x & low_parts) << width | (x >> width & low_parts);
  };
  for_each_step<vector_bytes>(bytes, [&](Index i, auto left) {
    Vec<u64> x = xsimd::bitwise_cast<u64>(load<u8>(from + i, left));
    x = swapped(x, 0x0f0f0f0f0f0f0f0f, 4);
    x = swapped(x, 0x3333333333333333, 2);
    x = swapped(x, 0x5555555555555555, 1);
    store(to + i, xsimd::bitwise_cast<u8>(x), left);
  });
}

[[gnu::flatten]] void generic::repeat_mask(MaskSource mask, Index n, int times, std::byte* out) {
  if (times == 2) return write_repeats<2, repeat_bits<2>>(mask, n, out);
  write_repeats<3, repeat_bits<3>>(mask, n, out);
}

}  // namespace lanewise::LANEWISE_TIER
