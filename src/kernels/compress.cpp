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

// These three write what `word` selects, and anything in the rest of the 64 elements from `to` on.

/// For up to `Most` set bits. The count is fixed, since the exit of a loop would mispredict.
template <class U, int Most>
void pick_elements(Word word, auto values, std::byte* to) {
  constexpr Word last = Word{1} << (word_bits - 1);  // stands in once no bit is left
#pragma GCC unroll 16
  for (int k = 0; k < Most; ++k, word &= word - 1) {
    store_scalar(to + k * sizeof(U), values.element(std::countr_zero(word | last)));
  }
}

template <class U>
void shuffle_vectors(Word word, auto values, std::byte* to) {
  for_each_vector_of_word<U>(Whole{}, [&](Index j, Whole) {
    const Word bits = bits_of_vector<U>(word, j);
    compress_store(to, values.vector(j), bits);
    to += count_bits<lanes<U>>(bits) * sizeof(U);
  });
}

template <class U>
void copy_vectors(auto values, std::byte* to) {
  for_each_vector_of_word<U>(Whole{},
                             [&](Index j, Whole) { store(to + j * sizeof(U), values.vector(j)); });
}

/// For `count` elements, up to 64, and any `room`. Returns how many it kept.
template <class U>
[[gnu::noinline, gnu::flatten]] Index compress_near_end(Word word, auto values, Index count,
                                                        std::byte* to, Index room) {
  // The words after the last batch are mostly whole, and have room.
  if (count == word_bits && room >= word_bits) {
    shuffle_vectors<U>(word, values, to);
    return std::popcount(word);
  }
  Index kept = 0;
  Index j = 0;
  for (; j + lanes<U> <= count && kept + lanes<U> <= room; j += lanes<U>) {
    const Word bits = bits_of_vector<U>(word, j);
    compress_store(to + kept * sizeof(U), values.vector(j), bits);
    kept += count_bits<lanes<U>>(bits);
  }
  for_each_set_bit(word & ~low_bits(j),
                   [&](Index k) { store_scalar(to + kept++ * sizeof(U), values.element(k)); });
  return kept;
}

/// Each batch of words picks one method by its density. Picking for each word would mispredict just
/// where the density is near the border of two methods.
constexpr Index batch_words = 8;
using Batch = std::array<Word, batch_words>;

template <class U>
void compress_batch(const Batch& words, Index count, auto values_from, Index first, std::byte* to) {
  const auto for_each_word = [&](auto method) {
#pragma GCC unroll 1
    for (Index w = 0; w < batch_words; ++w) {
      method(words[w], values_from(first + w * word_bits));
      to += std::popcount(words[w]) * sizeof(U);
    }
  };
  const auto picking = [&]<int Most>(std::integral_constant<int, Most>) {
    for_each_word([&](Word word, auto values) {
      if (std::popcount(word) > Most) [[unlikely]] {
        return shuffle_vectors<U>(word, values, to);
      }
      pick_elements<U, Most>(word, values, to);
    });
  };
  // Picking an element costs about as much as shuffling a vector. Each limit lies where too many
  // words would hold more than `Most`, and mispredict.
  const auto& limits = tuned.thresholds.sparse_compress[std::countr_zero(sizeof(U))];
  if (count <= limits[0]) {
    picking(std::integral_constant<int, 2>{});
  } else if (count <= limits[1]) {
    picking(std::integral_constant<int, 4>{});
  } else if (sizeof(U) >= 4 && count <= limits[2]) {
    picking(std::integral_constant<int, 11>{});
  } else if (count == word_bits * batch_words) {
    for_each_word([&](Word /*all_set*/, auto values) { copy_vectors<U>(values, to); });
  } else {
    for_each_word([&](Word word, auto values) { shuffle_vectors<U>(word, values, to); });
  }
}

template <class U>
Index compress_words(auto words, auto values_from, Index n, std::byte* out, Index room) {
  constexpr Index batch_bits = batch_words * word_bits;
  Index kept = 0;
  Index i = 0;
  for (; i + batch_bits <= n; i += batch_bits) {
    Batch batch;
    Index count = 0;
    for (Index w = 0; w < batch_words; ++w) {
      batch[w] = words(i + w * word_bits, Whole{});
      count += std::popcount(batch[w]);
    }
    if (count == 0) continue;
    if (kept + count + word_bits > room) break;
    compress_batch<U>(batch, count, values_from, i, out + kept * sizeof(U));
    kept += count;
  }
  for_each_step<word_bits>(n - i, [&](Index j, auto left) {
    const Word word = words(i + j, left);
    if (word == 0) return;
    kept += compress_near_end<U>(word, values_from(i + j), std::min(word_bits, n - i - j),
                                 out + kept * sizeof(U), room - kept);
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
  return with_words(mask, [&](MaskWords words) {
    return compress_words<U>(words, stored_in<U>(x), n, out.data, room);
  });
}

template <class U, bool Float>
[[gnu::flatten]] Index by_interval(Source x, Interval interval, Index n, std::byte* out,
                                   Index room) {
  return compress_words<U>(IntervalWords<U, Float>(x, interval), stored_in<U>(x), n, out, room);
}

template <class U>
[[gnu::flatten]] Index positions(MaskSource mask, Index first, Index n, std::byte* out,
                                 Index room) {
  const auto values_from = [first](Index i) { return Counted<U>{static_cast<U>(first + i)}; };
  return compress_words<U>(MaskWords(mask), values_from, n, out, room);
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

constinit const slot::compress generic::compress{{by_mask<u8>, by_mask<u16>, by_mask<u32>,
                                                  by_mask<u64>, blocks_by_mask, blocks_by_mask,
                                                  blocks_by_mask, blocks_by_mask, blocks_by_mask}};

constinit const slot::compress_if generic::compress_if =
    by_dtype([]<class T>() { return &by_interval<UintOf<T>, is_float<T>>; });

constinit const slot::nonzero_u32 generic::nonzero_u32 = positions<u32>;
constinit const slot::nonzero_i64 generic::nonzero_i64 = positions<u64>;

}  // namespace lanewise::LANEWISE_TIER
