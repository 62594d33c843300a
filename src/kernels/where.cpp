#include "kernels/simd/blocks.hpp"
#include "kernels/simd/words.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

template <class U>
[[gnu::flatten]] void select_lanes(MaskSource mask, Source a, Source b, Index n, Sink out,
                                   Index /*size*/) {
  const MaskWords words(mask);
  for_each_step<word_bits>(n, [&](Index i, auto left) {
    const Word word = words(i, left);
    const std::byte* const x = a.at(i);
    const std::byte* const y = b.at(i);
    std::byte* const to = out.data + i * sizeof(U);
    for_each_vector_of_word<U>(left, [&](Index j, auto rest) {
      const Index at = j * sizeof(U);
      store(to + at, select(from_bits<U>(word >> j), load<U>(x + at, rest), load<U>(y + at, rest)),
            rest);
    });
  });
}

void select_blocks(MaskSource mask, Source a, Source b, Index n, Sink out, Index size) {
  const MaskWords words(mask);
  const std::array sides{b, a};  // indexed, since a branch on the mask would mispredict
  with_mover(size, [&](auto move) {
    for (Index i = 0; i < n; i += word_bits) {
      const Index count = std::min(word_bits, n - i);
      const Word word = words(i, count);
      for (Index j = 0; j < count; ++j) move(out.at(i + j), sides[word >> j & 1].at(i + j));
    }
  });
}

}  // namespace

constinit const slot::where generic::where{{select_lanes<u8>, select_lanes<u16>, select_lanes<u32>,
                                            select_lanes<u64>, select_blocks, select_blocks,
                                            select_blocks, select_blocks, select_blocks}};

}  // namespace lanewise::LANEWISE_TIER
