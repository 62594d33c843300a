#include "kernels/simd/blocks.hpp"
#include "kernels/simd/words.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

template <class U>
void copy_word(std::byte* to, const std::byte* from, auto left) {
  for_each_vector_of_word<U>(left, [&](Index j, auto rest) {
    store(to + j * sizeof(U), load<U>(from + j * sizeof(U), rest), rest);
  });
}

/// May read 64 values.
template <class U>
void expand_word(Word word, const std::byte* values, const std::byte* others, std::byte* to) {
  for_each_vector_of_word<U>(Whole{}, [&](Index j, Whole) {
    const Word bits = bits_of_vector<U>(word, j);
    store(to + j * sizeof(U), expand_load(values, bits, load<U>(others + j * sizeof(U))));
    values += count_bits<lanes<U>>(bits) * sizeof(U);
  });
}

/// The same for the last `count` elements, or for the last of the `stock`.
template <class U>
[[gnu::noinline, gnu::flatten]] void expand_near_end(Word word, const std::byte* values,
                                                     Index stock, const std::byte* others,
                                                     std::byte* to, Index count) {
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

template <class U>
[[gnu::flatten]] Index expand_lanes(Source values, Index stock, MaskSource mask, Source others,
                                    Index n, Sink out, Index /*size*/) {
  const MaskWords words(mask);
  Index used = 0;
  for_each_step<word_bits>(n, [&](Index i, auto left) {
    const Word word = words(i, left);
    std::byte* const to = out.data + i * sizeof(U);
    if (word == 0) {
      if (others.at(i) != to) copy_word<U>(to, others.at(i), left);
    } else if (!is_whole<decltype(left)> || used + word_bits > stock) [[unlikely]] {
      // A repeated source holds no more than a word takes, whatever the stock.
      expand_near_end<U>(word, values.at(used), std::min(stock - used, word_bits), others.at(i), to,
                         std::min(word_bits, n - i));
    } else if (word == all_set) {
      copy_word<U>(to, values.at(used), Whole{});
    } else {
      expand_word<U>(word, values.at(used), others.at(i), to);
    }
    used += std::popcount(word);
  });
  return used;
}

Index expand_blocks(Source values, Index /*stock*/, MaskSource mask, Source others, Index n,
                    Sink out, Index size) {
  const MaskWords words(mask);
  return with_mover(size, [&](auto move) {
    Index used = 0;
    for (Index i = 0; i < n; i += word_bits) {
      const Index count = std::min(word_bits, n - i);
      const Word word = words(i, count);
      for_each_set_bit(word, [&](Index j) { move(out.at(i + j), values.at(used++)); });
      if (others.data == out.data) continue;
      for_each_set_bit(~word & low_bits(count),
                       [&](Index j) { move(out.at(i + j), others.at(i + j)); });
    }
    return used;
  });
}

}  // namespace

constinit const slot::expand generic::expand{
    {expand_lanes<u8>, expand_lanes<u16>, expand_lanes<u32>, expand_lanes<u64>, expand_blocks,
     expand_blocks, expand_blocks, expand_blocks, expand_blocks}};

}  // namespace lanewise::LANEWISE_TIER
