#include <functional>

#include "kernels/simd/words.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

using Form = MaskSource::Form;

/// When all three masks are bytes, or all are bits that start on a byte, whole vectors combine
/// without being turned into words.
template <class Op, bool Packed>
void combine_alike(MaskSource a, MaskSource b, Index bytes, std::byte* out) {
  const auto reader = [](MaskSource mask) {
    const Vec<u8> flip(u8(mask.inverted ? (Packed ? 0xff : 1) : 0));
    return [flip, data = mask.data](Index i, auto left) {
      const Vec<u8> entries = load<u8>(data + i, left);
      return (Packed ? entries : xsimd::min(entries, Vec<u8>(u8{1}))) ^ flip;
    };
  };
  for_each_step<vector_bytes>(bytes, [out, x = reader(a), y = reader(b)](Index i, auto left) {
    store(out + i, Op{}(x(i, left), y(i, left)), left);
  });
}

template <class Op>
[[gnu::flatten]] void combine(MaskSource a, MaskSource b, Index n, MaskSink out) {
  const Form form = out.packed ? Form::bits : Form::bytes;
  if (a.form == form && b.form == form && a.first_bit == 0 && b.first_bit == 0) {
    if (!out.packed) return combine_alike<Op, false>(a, b, n, out.data);
    const Index bytes = n / 8;
    combine_alike<Op, true>(a, b, bytes, out.data);
    a.data += bytes;
    b.data += bytes;
    out.data += bytes;
    n %= 8;
  }
  const auto words = [x = MaskWords(a), y = MaskWords(b)](Index i, auto left) {
    return Op{}(x(i, left), y(i, left));
  };
  write_mask(words, n, out);
}

/// Word `k` of the `Times` that hold each bit of `word` that many times.
template <int Times>
Word repeated_word(Word word, Index k) {
  static constexpr auto of_byte = [] {
    std::array<u32, 256> table{};
    for (u32 byte = 0; byte < table.size(); ++byte) {
      for (int bit = 0; bit < 8 * Times; ++bit) table[byte] |= (byte >> bit / Times & 1) << bit;
    }
    return table;
  }();
  Word repeats = 0;
#pragma GCC unroll 8
  for (Index byte = 0; byte < 8; ++byte) {
    const Index place = 8 * Times * byte - word_bits * k;
    if (place <= -8 * Times || place >= word_bits) continue;
    const Word part = of_byte[word >> 8 * byte & 0xff];
    repeats |= place < 0 ? part >> -place : part << place;
  }
  return repeats;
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
class BitAppender {
 public:
  BitAppender(std::byte* data, Index first)
      : to_(data + (first >> 3)),
        count_(first & 7),
        held_(std::to_integer<Word>(*to_) & low_bits(count_)) {}
  BitAppender(const BitAppender&) = delete;
  ~BitAppender() { store_bits(to_, held_, count_); }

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
  if (mask.form == Form::all_clear) return mask.inverted ? n : 0;
  if (mask.form == Form::bytes) return count_set(MaskWords(mask), n);
  if (n == 0) return 0;
  // Counting from the start of the byte, and taking off what came before, spares every shift.
  const MaskWords words({mask.data, Form::bits, 0, mask.inverted});
  const Index before = mask.first_bit != 0 ? std::popcount(words(0, Index{mask.first_bit})) : 0;
  return count_set(words, mask.first_bit + n) - before;
}

[[gnu::flatten]] void generic::convert_mask(MaskSource mask, Index n, MaskSink out) {
  write_mask(MaskWords(mask), n, out);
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
      BitAppender stretch(to.data, to.at(first_row, column));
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

[[gnu::flatten]] void generic::repeat_mask(MaskSource mask, Index n, int times, std::byte* out) {
  const auto with = [&]<int Times>(std::integral_constant<int, Times>) {
    for_each_step<word_bits>(n, [&, words = MaskWords(mask)](Index i, auto left) {
      const Word word = words(i, left);
#pragma GCC unroll 3
      for (Index k = 0; k < Times; ++k, out += sizeof(Word)) {
        store_scalar(out, repeated_word<Times>(word, k));
      }
    });
  };
  times == 2 ? with(std::integral_constant<int, 2>{}) : with(std::integral_constant<int, 3>{});
}

}  // namespace lanewise::LANEWISE_TIER
