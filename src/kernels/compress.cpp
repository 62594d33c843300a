#include "kernels/compress.hpp"

#include "kernels/simd/blocks.hpp"
#include "kernels/simd/order.hpp"
#include "kernels/simd/words.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

/// The 64 elements that a word selects from.
template <class U>
struct Stored {
  const std::byte* data;

  Vec<U> vector(Index j) const { return load<U>(data + j * sizeof(U)); }
  U element(Index j) const { return load_scalar<U>(data + j * sizeof(U)); }
};

/// The same, for elements that are their own positions.
template <class U>
struct Counted {
  U first;

  Vec<U> vector(Index j) const {
    static constexpr auto ramp = [] {
      std::array<U, word_bits> values{};
      for (U k = 0; k < word_bits; ++k) values[k] = k;
      return values;
    }();
    return Vec<U>::load_unaligned(&ramp[j]) + first;
  }
  U element(Index j) const { return static_cast<U>(first + j); }
};

/// Up to this many set bits, picking elements one by one beats shuffling every vector.
constexpr int sparse_limit = 4;

/// Writes what `word` selects, and anything in the rest of the 64 elements from `to` on.
template <class U>
void compress_word(Word word, auto values, std::byte* to) {
  if (std::popcount(word) <= sparse_limit) {
    // A fixed count, since the exit of a loop over the bits would mispredict.
#pragma GCC unroll 8
    for (int k = 0; k < sparse_limit; ++k, word &= word - 1) {
      store_scalar(to + k * sizeof(U), values.element(std::countr_zero(word) % word_bits));
    }
  } else if (word == all_set) {
    for_each_vector_of_word<U>(
        Whole{}, [&](Index j, Whole) { store(to + j * sizeof(U), values.vector(j)); });
  } else {
    for_each_vector_of_word<U>(Whole{}, [&](Index j, Whole) {
      const Word bits = bits_of_vector<U>(word, j);
      compress_store(to, values.vector(j), bits);
      to += std::popcount(bits) * sizeof(U);
    });
  }
}

/// The same for the last `count` elements, or for the last of the `room`. Returns how many it kept.
template <class U>
[[gnu::noinline, gnu::flatten]] Index compress_near_end(Word word, auto values, Index count,
                                                        std::byte* to, Index room) {
  Index kept = 0;
  Index j = 0;
  for (; j + lanes<U> <= count && kept + lanes<U> <= room; j += lanes<U>) {
    const Word bits = bits_of_vector<U>(word, j);
    compress_store(to + kept * sizeof(U), values.vector(j), bits);
    kept += std::popcount(bits);
  }
  for_each_set_bit(word & ~low_bits(j),
                   [&](Index k) { store_scalar(to + kept++ * sizeof(U), values.element(k)); });
  return kept;
}

template <class U>
Index compress(auto words, auto values_from, Index n, std::byte* out, Index room) {
  Index kept = 0;
  for_each_step<word_bits>(n, [&](Index i, auto left) {
    const Word word = words(i, left);
    if (word == 0) return;
    const auto values = values_from(i);
    if (is_whole<decltype(left)> && kept + word_bits <= room) [[likely]] {
      compress_word<U>(word, values, out + kept * sizeof(U));
      kept += std::popcount(word);
    } else {
      kept += compress_near_end<U>(word, values, std::min(word_bits, n - i), out + kept * sizeof(U),
                                   room - kept);
    }
  });
  return kept;
}

template <class U>
auto stored_in(Source x) {
  return [x](Index i) { return Stored<U>{x.at(i)}; };
}

template <class U>
[[gnu::flatten]] Index by_mask(Source x, MaskSource mask, Index n, Sink out, Index room,
                               Index /*size*/) {
  if (mask.form == MaskSource::Form::all_clear && !mask.inverted) return 0;
  return compress<U>(MaskWords(mask), stored_in<U>(x), n, out.data, room);
}

template <class U, bool Float>
[[gnu::flatten]] Index by_interval(Source x, Interval interval, Index n, std::byte* out,
                                   Index room) {
  return compress<U>(IntervalWords<U, Float>(x, interval), stored_in<U>(x), n, out, room);
}

template <class U>
[[gnu::flatten]] Index positions(MaskSource mask, Index first, Index n, std::byte* out,
                                 Index room) {
  const auto values_from = [first](Index i) { return Counted<U>{static_cast<U>(first + i)}; };
  return compress<U>(MaskWords(mask), values_from, n, out, room);
}

Index blocks_by_mask(Source x, MaskSource mask, Index n, Sink out, Index /*room*/, Index size) {
  const MaskWords words(mask);
  return with_mover(size, [&](auto move) {
    Index kept = 0;
    for (Index i = 0; i < n; i += word_bits) {
      for_each_set_bit(words(i, std::min(word_bits, n - i)),
                       [&](Index j) { move(out.at(kept++), x.at(i + j)); });
    }
    return kept;
  });
}

}  // namespace

extern constinit const CompressKernels compress_kernels{
    .by_mask = {{by_mask<u8>, by_mask<u16>, by_mask<u32>, by_mask<u64>, blocks_by_mask}},
    .by_interval =
        by_dtype([]<class T>() { return &by_interval<UintOf<T>, !std::is_integral_v<T>>; }),
    .positions_u32 = positions<u32>,
    .positions_i64 = positions<u64>,
};

}  // namespace lanewise::LANEWISE_TIER
