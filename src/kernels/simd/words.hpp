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
  Word operator()(Index i, Index left) const {
    return has_mask_registers ? read(i, left) & low_bits(left) : tail(*this, i, left);
  }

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
    if (has_mask_registers)
      return xsimd::bitwise_cast<u64>(load<u8>(from, bytes)).first() >> shift_;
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

/// Calls `visit(i, word, left)` for each word of `n` entries that selects anything.
void for_each_selecting_word(auto words, Index n, auto visit) {
  constexpr Index span_words = 64;
  const Index whole = n - n % word_bits;
  Index empty = span_words;  // in the span before
  for (Index first = 0; first < whole; first += span_words * word_bits) {
    const Index end = std::min(whole, first + span_words * word_bits);
    // A branch on each word would mispredict, unless nearly all of them select.
    if (std::exchange(empty, 0) <= 2) {
      for (Index i = first; i < end; i += word_bits) {
        const Word word = words(i, Whole{});
        word != 0 ? visit(i, word, Whole{}) : void(++empty);
      }
      continue;
    }
    std::array<Word, span_words> listed;
    std::array<Index, span_words> places;
    Index count = 0;
#pragma GCC unroll 2
    for (Index i = first; i < end; i += word_bits) {
      const Word word = words(i, Whole{});
      listed[count] = word;
      places[count] = i;
      count += word != 0;
    }
    for (Index k = 0; k < count; ++k) visit(places[k], listed[k], Whole{});
    empty = span_words - count;
  }
  if (whole == n) return;
  if (const Word word = words(whole, n - whole); word != 0) visit(whole, word, n - whole);
}

/// Whether a word has at most two set bits, which are then its lowest and its highest.
constexpr bool has_at_most_two(Word word) {
  word &= word - 1;
  return (word & (word - 1)) == 0;
}

constexpr Index lowest_set(Word word) { return std::countr_zero(word); }
constexpr Index highest_set(Word word) { return word_bits - 1 - std::countl_zero(word); }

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

/// Calls `four(i, quarter)` for every `Step` elements of a quarter of `n`, to read four places side
/// by side, and `one(i, left)` for those that are over. With little to write, one stream keeps too
/// few cache misses in flight to use the memory's bandwidth.
template <Index Step>
void for_each_step_of_quarters(Index n, auto four, auto one) {
  const Index quarter = n / (4 * Step) * Step;
  for (Index i = 0; i < quarter; i += Step) four(i, quarter);
  for_each_step<Step>(n - 4 * quarter, [&](Index i, auto left) { one(4 * quarter + i, left); });
}

/// The same with a `step(i, left)` for each place.
template <Index Step>
void for_each_step_of_quarters(Index n, auto step) {
  const auto four = [&](Index i, Index quarter) {
#pragma GCC unroll 1
    for (Index k = 0; k < 4; ++k) step(k * quarter + i, Whole{});
  };
  for_each_step_of_quarters<Step>(n, four, step);
}

/// Writes the mask whose words are `words(i, left)`.
void write_mask(auto words, Index n, MaskSink out) {
  if (out.packed) {
    const auto one = [&](Index i, auto left) {
      store_bits(out.data + (i >> 3), words(i, left), left);
    };
    return for_each_step_of_quarters<word_bits>(n, one);
  }
  for_each_step<word_bits>(n, [&](Index i, auto left) {
    const Word word = words(i, left);
    for_each_vector_of_word<u8>(left, [&](Index j, auto rest) {
      store(out.data + i + j, ones_where(from_bits<u8>(word, j)), rest);
    });
  });
}

}  // namespace lanewise::LANEWISE_TIER
