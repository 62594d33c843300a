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
    // Mask registers are slow to OR, so with those it keeps the least difference from any key.
    auto least = array_of<sizeof(U)>([](Index /*v*/) { return Vec<U>(static_cast<U>(-1)); });
#pragma GCC unroll 4
    for (Index k = 0; k < keys.size; ++k) {
      const Vec<U> key(load_scalar<U>(keys.data + k * sizeof(U)));
      const auto vector = [&](Index v) { return load<U>(from + v * vector_bytes); };
      if constexpr (has_mask_registers) {
        least = array_of<sizeof(U)>([&](Index v) { return xsimd::min(least[v], vector(v) ^ key); });
      } else {
        found = array_of<sizeof(U)>([&](Index v) { return found[v] | (vector(v) == key); });
      }
    }
    if constexpr (has_mask_registers)
      found = array_of<sizeof(U)>([&](Index v) { return least[v] == U{0}; });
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

/// Three or four keys stay in registers.
template <class U>
[[gnu::flatten]] void find_listed_keys(Source x, Keys keys, Index n, std::byte* out) {
  if (!unrolled || keys.size < 3 || keys.size > 4)
    return find_keys<U, word_in_list<U>>(x, keys, n, out);
  const auto four = array_of<4>(
      [&](Index k) { return load_scalar<U>(keys.data + std::min(k, keys.size - 1) * sizeof(U)); });
  find_keys<U, word_in_list<U>>(x, {reinterpret_cast<const std::byte*>(&four), 4, 0}, n, out);
}

}  // namespace

constinit const slot::find_in_list generic::find_in_list =
    by_dtype([]<class T, class U = UintOf<T>>() { return &find_listed_keys<U>; });

constinit const slot::find_in_table generic::find_in_table =
    by_dtype([]<class T, class U = UintOf<T>>() { return &find_keys<U, word_in_table<U>>; });

}  // namespace lanewise::LANEWISE_TIER
