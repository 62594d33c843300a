#include "kernels/simd/movers.hpp"
#include "kernels/simd/pixels.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

/// Calls `step(at, bits, j, left)` for each vector of the elements that `word` covers. It lies `at`
/// so many bytes, and the mask of its lanes is `bits` from bit `j` on.
template <class U, int Parts>
void for_each_masked_vector(Word word, auto left, auto step) {
#pragma GCC unroll 3
  for (Index k = 0; k < Parts; ++k) {
    Word lane_bits = word;
    if constexpr (Parts > 1) lane_bits = repeat_bits<Parts>(word, k);
    const auto visit = [&](Index j, auto rest) {
      step((k * word_bits + j) * sizeof(U), lane_bits, j, rest);
    };
    if constexpr (is_whole<decltype(left)>) {
      for_each_vector_of_word<U>(left, visit);
    } else {
      for_each_vector_of_word<U>(clamped(Parts * left - k * word_bits, 0, word_bits), visit);
    }
  }
}

/// Writes `x` to the selected places of `out`.
template <class U, int Parts>
[[gnu::flatten, gnu::noinline]] void overwrite_selected(MaskSource mask, Source x, Index n,
                                                        std::byte* out) {
  constexpr Index size = Parts * sizeof(U);
  const auto overwrite = [&](Index i, Word word, auto left) {
    const std::byte* const from = x.at(i);
    std::byte* const to = out + i * size;
    if (size * word_bits > 2 * vector_bytes && has_at_most_two(word)) {
      for (const Index j : {lowest_set(word), highest_set(word)}) {
        std::memcpy(to + j * size, from + j * size, size);
      }
      return;
    }
    for_each_masked_vector<U, Parts>(word, left, [&](Index at, Word bits, Index j, auto rest) {
      const Vec<U> values = load<U>(from + at, rest);
      if constexpr (has_mask_registers) {
        store_masked(to + at, values, bits >> j);
      } else {
        store(to + at, select(from_bits<U>(bits, j), values, load<U>(to + at, rest)), rest);
      }
    });
  };
  if (Parts > 1) return for_each_selecting_word(MaskWords(mask), n, overwrite);
  with_words(mask, [&](MaskWords words) { for_each_selecting_word(words, n, overwrite); });
}

template <class U, int Parts>
[[gnu::flatten]] void select_lanes(MaskSource mask, Source a, Source b, Index n, Sink out,
                                   Index /*size*/) {
  if (out.data == a.data && a.stride != 0) {
    std::swap(a, b);
    mask.inverted = !mask.inverted;
  }
  if (out.data == b.data && b.stride != 0) {
    if (a.data != out.data) overwrite_selected<U, Parts>(mask, a, n, out.data);
    return;
  }
  with_stores(out, [&, words = MaskWords(mask)](auto put) {
    // `blend(at, is_set, left)` does a vector of the elements from `i` on.
    const auto blend_from = [&](Index i) {
      return [put, x = a.at(i), y = b.at(i), to = out.data + i * Parts * sizeof(U)](
                 Index at, Bool<U> is_set, auto left) {
        put(to + at, select(is_set, load<U>(x + at, left), load<U>(y + at, left)), left);
      };
    };
    if constexpr (Parts * sizeof(U) == 1) {
      // Byte lanes take a mask of bytes as it is.
      if (mask.form == MaskSource::Form::bytes) {
        if (!mask.inverted) std::swap(a, b);
        return for_each_step<word_bits>(n, [&](Index i, auto left) {
          for_each_vector_of_word<u8>(left, [&, blend = blend_from(i)](Index j, auto rest) {
            blend(j, load<u8>(mask.data + i + j, rest) == 0, rest);
          });
        });
      }
    }
    for_each_step<word_bits>(n, [&](Index i, auto left) {
      for_each_masked_vector<U, Parts>(
          words(i, left), left, [blend = blend_from(i)](Index at, Word bits, Index j, auto rest) {
            blend(at, from_bits<U>(bits, j), rest);
          });
    });
  });
}

void select_wide(MaskSource mask, Source a, Source b, Index n, Sink out, Index size) {
  const MaskWords words(mask);
  const std::array sides{b, a};  // indexed, since a branch on the mask would mispredict
  with_mover(size, [&](auto move) {
    for (Index i = 0; i < n; i += word_bits) {
      const Index count = std::min(word_bits, n - i);
      const Word word = words(i, count);
      const auto put = [&](Index j) { move(out.at(i + j), sides[word >> j & 1].at(i + j)); };
      if (out.data == b.data && out.stride == b.stride) {
        for_each_set_bit(word, put);
      } else {
        for (Index j = 0; j < count; ++j) put(j);
      }
    }
  });
}

template <class U, int Parts>
void select_pixels(MaskSource mask, Source a, Source b, Index n, Sink out, Index size) {
  const auto is_packed = [&](Source side) { return side.stride == size || side.stride == 0; };
  if (!is_packed(a) || !is_packed(b) || out.stride != size) {
    return select_wide(mask, a, b, n, out, size);
  }
  std::array<PixelCopies<Parts * sizeof(U)>, 2> copies;
  select_lanes<U, Parts>(mask, copies[0].of(a), copies[1].of(b), n, out, size);
}

}  // namespace

constinit const slot::where generic::where =
    by_size([]<class U>() { return select_lanes<U, 1>; },
            []<class U, int Parts>() { return select_pixels<U, Parts>; }, select_wide);

}  // namespace lanewise::LANEWISE_TIER
