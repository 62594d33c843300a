#include "kernels/simd/words.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

/// Each key meets as many vectors as make one of byte lanes, which hides the loop over the keys.
template <class U>
Word word_in_list(const std::byte* x, Keys keys) {
  WordBools bools;
  for (Index j = 0; j < word_bits; j += vector_bytes) {
    const std::byte* const from = x + j * sizeof(U);
    auto found = array_of<sizeof(U)>([](Index /*v*/) { return Bool<U>(false); });
#pragma GCC unroll 2
    for (Index k = 0; k < keys.size; ++k) {
      const Vec<U> key(load_scalar<U>(keys.data + k * sizeof(U)));
      found = array_of<sizeof(U)>(
          [&](Index v) { return found[v] | (load<U>(from + v * vector_bytes) == key); });
    }
    bools[j / vector_bytes] = narrow<U>(found);
  }
  return to_word(bools);
}

template <class U>
bool is_in_bucket(U key, const std::byte* bucket) {
  Bool<U> found(false);
#pragma GCC unroll 8
  for (Index at = 0; at < cache_line; at += vector_bytes)
    found = found | (load<U>(bucket + at) == Vec<U>(key));
  return xsimd::any(found);
}

/// Only a full bucket makes it branch, and few are.
template <class U>
Word word_in_table(const std::byte* x, Keys keys) {
  Word word = 0;
  for (Index j = word_bits - 1; j >= 0; --j) {
    const U key = load_scalar<U>(x + j * sizeof(U));
    Index bucket = keys.bucket_of(key);
    bool found = is_in_bucket(key, keys.data + bucket * cache_line);
    const auto is_full = [&] {
      return load_scalar<U>(keys.data + (bucket + 1) * cache_line - sizeof(U)) != keys.filler;
    };
    // One test of both, since a branch on `found` alone would mispredict.
    while (int{is_full()} > int{found}) [[unlikely]] {
        bucket = keys.next(bucket);
        found = is_in_bucket(key, keys.data + bucket * cache_line);
      }
    word = 2 * word + found;
  }
  return word;
}

template <class U, Word WordOf(const std::byte*, Keys)>
[[gnu::flatten]] void find_keys(Source x, Keys keys, Index n, std::byte* out) {
  Padded tail;
  for (Index i = 0; i < n; i += word_bits) {
    const std::byte* const from =
        n - i >= word_bits ? x.at(i) : tail.fill(x.at(i), n - i, word_bits, sizeof(U)).data;
    store_scalar(out + i / 8, WordOf(from, keys));
  }
}

}  // namespace

constinit const slot::find_in_list generic::find_in_list =
    by_dtype([]<class T, class U = UintOf<T>>() { return &find_keys<U, word_in_list<U>>; });

constinit const slot::find_in_table generic::find_in_table =
    by_dtype([]<class T, class U = UintOf<T>>() { return &find_keys<U, word_in_table<U>>; });

}  // namespace lanewise::LANEWISE_TIER
