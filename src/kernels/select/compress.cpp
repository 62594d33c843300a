#include <algorithm>

#include "kernels/select/quota.hpp"
#include "kernels/simd/intervals.hpp"
#include "kernels/simd/movers.hpp"
#include "kernels/simd/pixels.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

/// The 64 elements that a word selects from.
template <class U>
struct Elements {
  const std::byte* data;

  Vec<U> vector(Index j) const { return load<U>(data + j * sizeof(U)); }
  Vec<U> vector(Index j, Index left) const { return load<U>(data + j * sizeof(U), left); }
  U element(Index j) const { return load_scalar<U>(data + j * sizeof(U)); }
};

/// The same, for elements that are their own positions.
template <class U>
struct Indices {
  U first;

  Vec<U> vector(Index j) const {
    static constexpr auto ramp = [] {
      std::array<U, word_bits> values{};
      for (U k = 0; k < word_bits; ++k) values[k] = k;
      return values;
    }();
    return Vec<U>::load_unaligned(&ramp[j]) + first;
  }
  Vec<U> vector(Index j, Index /*left*/) const { return vector(j); }
  U element(Index j) const { return static_cast<U>(first + j); }
};

// Picking, shuffling and copying all write what a 64-bit mask word selects. They may clobber the
// rest of the 64 elements from `to` on.

/// For up to `Most` set bits. The count is fixed, since the exit of a loop would mispredict.
template <class U, int Most>
void pick_elements(Word word, auto values, std::byte* to) {
  constexpr Word last = Word{1} << (word_bits - 1);  // stands in once no bit is left
#pragma GCC unroll 16
  for (int k = 0; k < Most; ++k, word &= word - 1) {
    store_scalar(to + k * sizeof(U), values.element(std::countr_zero(word | last)));
  }
}

/// A tier prefetches either what compress reads or what it writes. Both would cost a tenth of the
/// speed in cache.
class Prefetcher {
 public:
  template <class U>
  void operator()(Elements<U> values, const std::byte* to) const {
    if (load_ahead_ + store_ahead_ != 0)
      prefetch_lines<sizeof(U)>(load_ahead_ != 0 ? values.data + load_ahead_ : to + store_ahead_);
  }

  template <class U>
  void operator()(Indices<U> /*values*/, const std::byte* to) const {
    if (store_ahead_ != 0) prefetch_lines<sizeof(U)>(to + store_ahead_);
  }

 private:
  Index store_ahead_ = tuned.thresholds.store_prefetch_bytes;
  Index load_ahead_ = store_ahead_ == 0 ? tuned.thresholds.load_prefetch_bytes : 0;
};

/// `vector_mask(j, vector)` gives the mask of each vector. Returns the end of what it kept.
template <class U>
std::byte* shuffle_vectors(auto vector_mask, auto values, std::byte* to) {
  for_each_vector_of_word<U>(Whole{}, [&](Index j, Whole) {
    const Vec<U> vector = values.vector(j);
    const Word bits = vector_mask(j, vector);
    compress_store(to, vector, bits);
    to += count_bits<lanes<U>>(bits) * sizeof(U);
  });
  return to;
}

template <class U>
auto masks_from_word(Word word) {
  return [word](Index j, Vec<U> /*vector*/) { return bits_of_vector<U>(word, j); };
}

/// `vector_mask` for the word at element `i`.
template <class U>
auto masks_at(const MaskWords& words, Index i) {
  return masks_from_word<U>(words(i, Whole{}));
}

/// A test of wide lanes is cheaper to use a vector at a time than to pack into a word and unpack.
template <class U, class Test>
auto masks_at(const TestedWords<U, Test>& words, Index i) {
  if constexpr (has_movemask && sizeof(U) >= 4) {
    return [&words](Index /*j*/, Vec<U> vector) { return words.bits_of(vector); };
  } else {
    return masks_from_word<U>(words(i, Whole{}));
  }
}

template <class U>
void copy_vectors(auto values, std::byte* to) {
  for_each_vector_of_word<U>(Whole{},
                             [&](Index j, Whole) { store(to + j * sizeof(U), values.vector(j)); });
}

/// For `count` elements, up to 64, and any `room`. Returns how many it kept.
template <class U>
[[gnu::noinline, gnu::flatten]] Index compress_one_word(Word word, auto values, Index count,
                                                        std::byte* to, Index room) {
  // The words after the last batch are mostly whole, and have room.
  if (count == word_bits && room >= word_bits) {
    shuffle_vectors<U>(masks_from_word<U>(word), values, to);
    return std::popcount(word);
  }
  Index kept = 0;
  Index j = 0;
  if constexpr (has_mask_registers) {
    for (; j < count; j += lanes<U>) {
      const Word bits = bits_of_vector<U>(word, j);
      const Index selected = std::min<Index>(std::popcount(bits), room - kept);
      store(to + kept * sizeof(U), compress_vector(values.vector(j, count - j), bits), selected);
      kept += selected;
    }
    return kept;
  }
  for (; j + lanes<U> <= count && kept + lanes<U> <= room; j += lanes<U>) {
    const Word bits = bits_of_vector<U>(word, j);
    compress_store(to + kept * sizeof(U), values.vector(j), bits);
    kept += count_bits<lanes<U>>(bits);
  }
  for (word &= ~low_bits(j); word != 0 && kept < room; word &= word - 1) {
    store_scalar(to + kept++ * sizeof(U), values.element(lowest_set(word)));
  }
  return kept;
}

/// Each batch of words picks one method by its density. Picking for each word would mispredict just
/// where the density is near the border of two methods.
constexpr Index batch_words = 8;
constexpr Index batch_bits = batch_words * word_bits;
using Batch = std::array<Word, batch_words>;

/// For a batch that is sparse or full. Returns false for any other, and writes nothing.
template <class U>
bool compress_sparse_or_full(const Batch& words, Index count, auto values_from, Index first,
                             std::byte* to) {
  const auto for_each_word = [&](auto method) {
#pragma GCC unroll 1
    for (Index w = 0; w < batch_words; ++w) {
      method(words[w], values_from(first + w * word_bits));
      to += std::popcount(words[w]) * sizeof(U);
    }
    return true;
  };
  const auto picking = [&]<int Most>(std::integral_constant<int, Most>) {
    return for_each_word([&](Word word, auto values) {
      if (std::popcount(word) > Most) [[unlikely]] {
        compress_one_word<U>(word, values, word_bits, to, word_bits);
      } else {
        pick_elements<U, Most>(word, values, to);
      }
    });
  };
  // Picking an element costs about as much as shuffling a vector. Each limit lies where too many
  // words would hold more than `Most`, and mispredict.
  const auto& limits = tuned.thresholds.sparse_compress[std::countr_zero(sizeof(U))];
  if (count <= limits[0]) return picking(std::integral_constant<int, 2>{});
  if (count <= limits[1]) return picking(std::integral_constant<int, 4>{});
  if (sizeof(U) >= 4 && count <= limits[2]) return picking(std::integral_constant<int, 11>{});
  if (count < batch_bits) return false;
  return for_each_word([&](Word /*all_set*/, auto values) { copy_vectors<U>(values, to); });
}

/// `masks_for_word(w)` gives `vector_mask` for each word of the batch. Returns how many elements it
/// kept.
template <class U>
Index shuffle_batch(auto masks_for_word, auto values_from, Index first, std::byte* to,
                    Prefetcher prefetch) {
  std::byte* end = to;
#pragma GCC unroll 1
  for (Index w = 0; w < batch_words; ++w) {
    const auto values = values_from(first + w * word_bits);
    prefetch(values, end);
    end = shuffle_vectors<U>(masks_for_word(w), values, end);
  }
  return (end - to) / Index{sizeof(U)};
}

template <class U>
Index compress_words(auto words, auto values_from, Index n, std::byte* out, Index room) {
  const Prefetcher prefetch;
  const Index sparse_limit =
      std::ranges::max(tuned.thresholds.sparse_compress[std::countr_zero(sizeof(U))]);
  Index kept = 0;
  Index i = 0;
  for (Index mixed_in_a_row = 0; i + batch_bits <= n; i += batch_bits) {
    std::byte* const to = out + kept * sizeof(U);
    Index count = 0;
    // After a few mixed batches the next is likely one too, and is shuffled without counting first.
    if (mixed_in_a_row >= 3 && kept + batch_bits <= room) {
      const auto bits = [&](Index w) { return masks_at<U>(words, i + w * word_bits); };
      count = shuffle_batch<U>(bits, values_from, i, to, prefetch);
    } else {
      Batch batch;
      for (Index w = 0; w < batch_words; ++w) {
        batch[w] = words(i + w * word_bits, Whole{});
        count += std::popcount(batch[w]);
      }
      if (count != 0 && kept + count + word_bits > room) break;
      if (count != 0 && !compress_sparse_or_full<U>(batch, count, values_from, i, to)) {
        const auto bits = [&](Index w) { return masks_from_word<U>(batch[w]); };
        shuffle_batch<U>(bits, values_from, i, to, prefetch);
      }
    }
    mixed_in_a_row = count > sparse_limit && count < batch_bits ? mixed_in_a_row + 1 : 0;
    kept += count;
  }
  for_each_step<word_bits>(n - i, [&](Index j, auto left) {
    const Word word = words(i + j, left);
    if (word == 0) return;
    kept += compress_one_word<U>(word, values_from(i + j), std::min(word_bits, n - i - j),
                                 out + kept * sizeof(U), room - kept);
  });
  return kept;
}

template <class U>
auto stored_in(Source x) {
  return [x](Index i) { return Elements<U>{x.at(i)}; };
}

template <class U>
[[gnu::flatten]] Index by_mask(Source x, MaskSource mask, Index n, Sink out, Index room,
                               Index /*size*/) {
  if (mask.form == MaskSource::Form::all_clear && !mask.inverted) return 0;
  return with_words(mask, [&](MaskWords words) {
    return compress_words<U>(words, stored_in<U>(x), n, out.data, room);
  });
}

template <class T, class U = UintOf<T>>
[[gnu::flatten]] Index by_interval(Source x, Interval interval, Index n, std::byte* out,
                                   Index room) {
  return with_test<T>(interval, [&]<class Test>(Test test) {
    return compress_words<U>(TestedWords<U, Test>(x, test), stored_in<U>(x), n, out, room);
  });
}

template <class U>
[[gnu::flatten]] Index positions(MaskSource mask, Index first, Index n, std::byte* out,
                                 Index room) {
  const auto values_from = [first](Index i) { return Indices<U>{static_cast<U>(first + i)}; };
  return compress_words<U>(MaskWords(mask), values_from, n, out, room);
}

Index wide_by_mask(Source x, MaskSource mask, Index n, Sink out, Index room, Index size) {
  const MaskWords words(mask);
  return with_mover(size, [&](auto move) {
    Index kept = 0;
    for (Index i = 0; i < n; i += word_bits) {
      for_each_set_bit(within_quota(words(i, std::min(word_bits, n - i)), room - kept),
                       [&](Index j) { move(out.at(kept++), x.at(i + j)); });
    }
    return kept;
  });
}

template <class U, int Parts>
Index pixels_by_mask(Source x, MaskSource mask, Index n, Sink out, Index room, Index size) {
  if (n < few_pixels || x.stride != size || out.stride != size)
    return wide_by_mask(x, mask, n, out, room, size);
  Index kept = 0;
  for_each_span_of_pixels<Parts>(mask, n, [&](Index first, Index count, MaskSource lane_mask) {
    kept += tuned.compress[sizeof(U)]({x.at(first), sizeof(U)}, lane_mask, Parts * count,
                                      {out.at(kept), sizeof(U)}, Parts * (room - kept), sizeof(U)) /
            Parts;
  });
  return kept;
}

}  // namespace

constinit const slot::compress generic::compress =
    by_size([]<class U>() { return by_mask<U>; },
            []<class U, int Parts>() { return pixels_by_mask<U, Parts>; }, wide_by_mask);

constinit const slot::compress_if generic::compress_if =
    by_dtype([]<class T>() { return &by_interval<IntervalType<T>>; });

constinit const slot::nonzero_u32 generic::nonzero_u32 = positions<u32>;
constinit const slot::nonzero_i64 generic::nonzero_i64 = positions<u64>;

}  // namespace lanewise::LANEWISE_TIER
