#pragma once

// Kernels take their conditions 64 at a time, as the bits of a word, whether these come from a mask
// of bytes, a mask of bits or a comparison.

#include "kernels/simd/vector.hpp"

namespace lanewise::LANEWISE_TIER {

inline constexpr Word all_set = ~Word{0};

constexpr Word low_bits(Whole /*left*/) { return all_set; }
constexpr Word low_bits(Index count) { return count < word_bits ? ~(all_set << count) : all_set; }

/// The bits of `word` for the vector that starts at its element `j`.
template <class T>
Word bits_of_vector(Word word, Index j) {
  return word >> j & low_bits(lanes<T>);
}

void for_each_set_bit(Word word, auto visit) {
  for (; word != 0; word &= word - 1) visit(Index{std::countr_zero(word)});
}

/// `test(j)` gives the conditions of the vector of `U` at element j. This gives those of
/// `vector_bytes` elements, one to a byte lane.
template <class U>
Bool<u8> test_bytes(auto test, Index first) {
  return narrow<U>(array_of<sizeof(U)>([&](Index k) { return test(first + k * lanes<U>); }));
}

/// The same for the 64 elements of a word.
template <class U>
Word test_word(auto test) {
  WordBools bools;
  for_each_vector_of_word<u8>(
      Whole{}, [&](Index j, Whole) { bools[j / vector_bytes] = test_bytes<U>(test, j); });
  return to_word(bools);
}

class MaskWords {
 public:
  explicit MaskWords(MaskSource mask)
      : data_(mask.data),
        form_(mask.form),
        shift_(mask.first_bit),
        // Bytes are compared with zero, which reads them inverted.
        flip_(mask.inverted != (form_ == MaskSource::Form::bytes) ? all_set : 0) {}

  /// The entries from `i` on, which is a multiple of 64.
  Word operator()(Index i, Whole left) const { return read(i, left); }

  /// Bits from `left` on are clear.
  Word operator()(Index i, Index left) const { return tail(*this, i, left); }

 private:
  // By value: if its address were taken, every store would force the loop to reload the members.
  [[gnu::noinline]] static Word tail(MaskWords words, Index i, Index left) {
    return words.read(i, left) & low_bits(left);
  }
  Word read(Index i, auto left) const {
    if (form_ == MaskSource::Form::bits) return read_bits(data_ + (i >> 3), left) ^ flip_;
    if (form_ == MaskSource::Form::all_clear) return flip_;
    return test_word<u8>([&](Index j) { return load<u8>(data_ + i + j, left - j) == 0; }) ^ flip_;
  }

  Word read_bits(const std::byte* from, Whole /*left*/) const {
    const Word word = load_scalar<Word>(from);
    if (shift_ == 0) return word;  // there may be no ninth byte
    return word >> shift_ | Word{load_scalar<u8>(from + 8)} << (word_bits - shift_);
  }

  Word read_bits(const std::byte* from, Index left) const {
    const Index bytes = (shift_ + left + 7) / 8;
    if (bytes > 8) return read_bits(from, Whole{});
    return (bytes == 8 ? load_scalar<Word>(from) : load_short(from, bytes)) >> shift_;
  }

  const std::byte* data_;
  MaskSource::Form form_;
  int shift_;
  Word flip_;
};

/// Calls `loop(words)`. Bits that start on a byte get a copy of the loop to themselves, for loops
/// that may do so little with a word that telling the forms apart would show.
auto with_words(MaskSource mask, auto loop) {
  if (mask.form != MaskSource::Form::bits || mask.first_bit != 0) return loop(MaskWords(mask));
  return loop(MaskWords({mask.data, MaskSource::Form::bits, 0, mask.inverted}));
}

inline void store_bits(std::byte* to, Word word, Whole /*left*/) { store_scalar(to, word); }

inline void store_bits(std::byte* to, Word word, Index left) {
  const Index whole_bytes = left / 8;
  store_short(to, word, whole_bytes);
  if (left % 8 == 0) return;
  const auto fresh = static_cast<std::byte>(low_bits(left % 8));
  to[whole_bytes] = (to[whole_bytes] & ~fresh) | (std::byte(word >> 8 * whole_bytes) & fresh);
}

/// Conditions as bytes of 1 and 0.
inline Vec<u8> ones_where(Bool<u8> bools) { return xsimd::bitwise_cast(bools) & u8{1}; }

/// Writes the mask whose words are `words(i, left)`.
void write_mask(auto words, Index n, MaskSink out) {
  if (out.packed) {
    return for_each_step<word_bits>(
        n, [&](Index i, auto left) { store_bits(out.data + (i >> 3), words(i, left), left); });
  }
  for_each_step<word_bits>(n, [&](Index i, auto left) {
    const Word word = words(i, left);
    for_each_vector_of_word<u8>(left, [&](Index j, auto rest) {
      store(out.data + i + j, ones_where(from_bits<u8>(word >> j)), rest);
    });
  });
}

/// Reads four quarters side by side. With nothing to write, one stream keeps too few cache misses
/// in flight to use the memory's bandwidth.
Index count_set(auto words, Index n) {
  const Index quarter = n / (4 * word_bits) * word_bits;
  Index count = 0;
  for (Index i = 0; i < quarter; i += word_bits) {
#pragma GCC unroll 4
    for (Index k = 0; k < 4; ++k) count += std::popcount(words(k * quarter + i, Whole{}));
  }
  for_each_step<word_bits>(n - 4 * quarter, [&](Index i, auto left) {
    count += std::popcount(words(4 * quarter + i, left));
  });
  return count;
}

}  // namespace lanewise::LANEWISE_TIER
