#include "kernels/simd/words.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

template <class U>
[[gnu::flatten]] void choose_lanes(const Source* inputs, int count, int base, Source winners,
                                   Index n, std::byte* out) {
  for (Index i = 0; i < n; i += word_bits) {
    std::array<Vec<U>, word_bits / lanes<U>> chosen;
    const auto for_each_vector = [&](auto step) {
      for_each_vector_of_word<U>(Whole{}, [&](Index j, Whole) { step(j, chosen[j / lanes<U>]); });
    };
    for_each_vector([from = inputs[0].at(i)](Index j, Vec<U>& vector) {
      vector = load<U>(from + j * sizeof(U));
    });
    Vec<u8> input(static_cast<u8>(base));
#pragma GCC unroll 1
    for (int k = 1; k < count; ++k) {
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

}  // namespace

constinit const slot::choose generic::choose =
    by_dtype([]<class T>() { return &choose_lanes<UintOf<T>>; });

}  // namespace lanewise::LANEWISE_TIER
