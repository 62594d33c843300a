#include "kernels/select/quota.hpp"
#include "kernels/simd/movers.hpp"
#include "kernels/simd/pixels.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

template <class U>
void copy_word(std::byte* to, const std::byte* from, auto left, auto put) {
  for_each_vector_of_word<U>(left, [&](Index j, auto rest) {
    put(to + j * sizeof(U), load<U>(from + j * sizeof(U), rest), rest);
  });
}

/// May read 64 values.
template <class U>
void expand_word(Word word, const std::byte* values, const std::byte* others, std::byte* to,
                 auto put) {
  for_each_vector_of_word<U>(Whole{}, [&](Index j, Whole) {
    const Word bits = bits_of_vector<U>(word, j);
    put(to + j * sizeof(U), expand_load(values, bits, load<U>(others + j * sizeof(U))), Whole{});
    values += count_bits<lanes<U>>(bits) * sizeof(U);
  });
}

/// The same for the last `count` elements, or for the last of the `stock`.
template <class U>
[[gnu::noinline, gnu::flatten]] void expand_near_end(Word word, const std::byte* values,
                                                     Index stock, const std::byte* others,
                                                     std::byte* to, Index count) {
  if constexpr (has_mask_registers) {
    return for_each_step<lanes<U>>(count, [&](Index j, auto left) {
      const Word bits = bits_of_vector<U>(word, j);
      const Index used = std::popcount(word & low_bits(j));
      const Vec<U> next = load<U>(values + used * sizeof(U), stock - used);
      const Vec<U> rest = load<U>(others + j * sizeof(U), left);
      store(to + j * sizeof(U), expand_vector(next, bits, rest), left);
    });
  }
  // A padded copy of the last values lets every step read a whole vector.
  const Index copied = std::max<Index>(stock - lanes<U>, 0);
  const std::array last{load<U>(values + copied * sizeof(U), stock - copied), Vec<U>(U{0})};
  const std::array sides{values + copied * sizeof(U), reinterpret_cast<const std::byte*>(&last)};
  Index next = -copied;
  for_each_step<lanes<U>>(count, [&](Index j, auto left) {
    const Word bits = bits_of_vector<U>(word, j);
    const std::byte* const from = sides[next >= 0] + next * Index{sizeof(U)};
    store(to + j * sizeof(U), expand_load(from, bits, load<U>(others + j * sizeof(U), left)), left);
    next += count_bits<lanes<U>>(bits);
  });
}

/// Writes `values` to the selected places of `out`. Returns how many it used.
template <class U>
[[gnu::flatten, gnu::noinline]] Index expand_over(Source values, Index stock, MaskSource mask,
                                                  Index n, std::byte* out) {
  Index used = 0;
  for_each_selecting_word(MaskWords(mask), n, [&](Index i, Word word, auto left) {
    word = within_quota(word, stock - used);
    if (word == 0) return;
    const std::byte* from = values.at(used);
    std::byte* const to = out + i * sizeof(U);
    const Index count = std::popcount(word);
    const auto put = [&](Index j, Index k) {
      store_scalar(to + j * sizeof(U), load_scalar<U>(from + k * sizeof(U)));
    };
    if (has_at_most_two(word)) {
      put(lowest_set(word), 0);
      put(highest_set(word), count - 1);
    } else if constexpr (has_mask_registers) {
      for_each_vector_of_word<U>(left, [&](Index j, auto /*rest*/) {
        const Word bits = bits_of_vector<U>(word, j);
        const Vec<U> next = load<U>(from, Index{std::popcount(bits)});
        store_masked(to + j * sizeof(U), expand_vector(next, bits, next), bits);
        from += std::popcount(bits) * sizeof(U);
      });
    } else if (!is_whole<decltype(left)> || used + word_bits > stock) [[unlikely]] {
      expand_near_end<U>(word, from, std::min(stock - used, word_bits), to, to,
                         std::min(word_bits, n - i));
    } else {
      expand_word<U>(word, from, to, to, CachedStore{});
    }
    used += count;
  });
  return used;
}

template <class U>
[[gnu::flatten]] Index expand_lanes(Source values, Index stock, MaskSource mask, Source others,
                                    Index n, Sink out, Index /*size*/) {
  if (others.data == out.data) return expand_over<U>(values, stock, mask, n, out.data);
  const Index ahead = tuned.thresholds.load_prefetch_bytes;
  Index used = 0;
  with_stores(out, [&, words = MaskWords(mask)](auto put) {
    for_each_step<word_bits>(n, [&](Index i, auto left) {
      Word word = words(i, left);
      const std::byte* const from = values.at(used);
      std::byte* const to = out.data + i * sizeof(U);
      if (word == 0) return copy_word<U>(to, others.at(i), left, put);
      if (!is_whole<decltype(left)> || used + word_bits > stock) [[unlikely]] {
        word = within_quota(word, stock - used);
        // A repeated source holds no more than a word takes, whatever the stock.
        expand_near_end<U>(word, from, std::min(stock - used, word_bits), others.at(i), to,
                           std::min(word_bits, n - i));
      } else if (word == all_set) {
        copy_word<U>(to, from, Whole{}, put);
      } else {
        prefetch_lines<(sizeof(U) + 1) / 2>(from + ahead);
        expand_word<U>(word, from, others.at(i), to, put);
      }
      used += std::popcount(word);
    });
  });
  return used;
}

Index expand_wide(Source values, Index stock, MaskSource mask, Source others, Index n, Sink out,
                  Index size) {
  const MaskWords words(mask);
  return with_mover(size, [&](auto move) {
    Index used = 0;
    for (Index i = 0; i < n; i += word_bits) {
      const Index count = std::min(word_bits, n - i);
      const Word word = within_quota(words(i, count), stock - used);
      for_each_set_bit(word, [&](Index j) { move(out.at(i + j), values.at(used++)); });
      if (others.data == out.data) continue;
      for_each_set_bit(~word & low_bits(count),
                       [&](Index j) { move(out.at(i + j), others.at(i + j)); });
    }
    return used;
  });
}

template <class U, int Parts>
Index expand_pixels(Source values, Index stock, MaskSource mask, Source others, Index n, Sink out,
                    Index size) {
  if (n < few_pixels || values.stride != size || out.stride != size) {
    return expand_wide(values, stock, mask, others, n, out, size);
  }
  // Lanes can repeat only a pixel whose parts are alike. Any other goes to `out` beforehand.
  PixelCopies<Parts * sizeof(U)> copies;
  const bool is_repeated_lane =
      others.stride == 0 &&
      std::memcmp(others.data, others.data + sizeof(U), size - sizeof(U)) == 0;
  if (is_repeated_lane) others = copies.of(others);
  const bool copies_first = !is_repeated_lane && others.stride != size;

  Index used = 0;
  for_each_span_of_pixels<Parts>(mask, n, [&](Index first, Index count, MaskSource lane_mask) {
    const Sink to{out.at(first), sizeof(U), out.streamed};
    if (copies_first) {
      tuned.copy({to.data, size, 0}, {const_cast<std::byte*>(others.at(first)), others.stride, 0},
                 {1, count, size});
    }
    const Source rest{copies_first ? to.data : others.at(first), is_repeated_lane ? 0 : to.stride};
    used += tuned.expand[sizeof(U)]({values.at(used), sizeof(U)}, Parts * (stock - used), lane_mask,
                                    rest, Parts * count, to, sizeof(U)) /
            Parts;
  });
  return used;
}

}  // namespace

constinit const slot::expand generic::expand =
    by_size([]<class U>() { return expand_lanes<U>; },
            []<class U, int Parts>() { return expand_pixels<U, Parts>; }, expand_wide);

}  // namespace lanewise::LANEWISE_TIER
