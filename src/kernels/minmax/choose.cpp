#include <span>

#include "kernels/simd/words.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

template <class U>
void choose_words(const auto& inputs, int base, Source winners, Index n, std::byte* out) {
  const Index count = std::ssize(inputs);
  for (Index i = 0; i < n; i += word_bits) {
    std::array<Vec<U>, word_bits / lanes<U>> chosen;
    const auto for_each_vector = [&](auto step) {
      for_each_vector_of_word<U>(Whole{}, [&](Index j, Whole) { step(j, chosen[j / lanes<U>]); });
    };
    for_each_vector([from = inputs[0].at(i)](Index j, Vec<U>& vector) {
      vector = load<U>(from + j * sizeof(U));
    });
    Vec<u8> input(static_cast<u8>(base));
#pragma GCC unroll 3
    for (Index k = 1; k < count; ++k) {
      input += u8{1};
      const auto names_input = [&, from = winners.at(i)](Index j) {
        return load<u8>(from + j) == input;
      };
      const std::byte* const from = inputs[k].at(i);
      if constexpr (sizeof(U) == 1) {
        for_each_vector([&](Index j, Vec<U>& vector) {
          vector = select(names_input(j), load<U>(from + j), vector);
        });
      } else if (const Word word = test_word<u8>(names_input); word != 0) {
        for_each_vector([&](Index j, Vec<U>& vector) {
          vector = select(from_bits<U>(word, j), load<U>(from + j * sizeof(U)), vector);
        });
      }
    }
    for_each_vector([&](Index j, Vec<U>& vector) { store(out + (i + j) * sizeof(U), vector); });
  }
}

template <class U>
[[gnu::flatten]] void choose_lanes(const Source* inputs, int count, int base, Source winners,
                                   Index n, std::byte* out) {
  // A word of narrow lanes is too little work to hide the loop over a few inputs.
  if constexpr (unrolled && sizeof(U) <= 4) {
    const auto input = [inputs](Index k) { return inputs[k]; };
    if (count == 2) return choose_words<U>(array_of<2>(input), base, winners, n, out);
    if (count == 3) return choose_words<U>(array_of<3>(input), base, winners, n, out);
    if (count == 4) return choose_words<U>(array_of<4>(input), base, winners, n, out);
  }
  choose_words<U>(std::span(inputs, count), base, winners, n, out);
}

}  // namespace

constinit const slot::choose generic::choose =
    by_dtype([]<class T>() { return &choose_lanes<UintOf<T>>; });

}  // namespace lanewise::LANEWISE_TIER
