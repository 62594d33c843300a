#pragma once

// Loads, stores and loops. A kernel writes its step once, for a count of elements `left` that is
// either `Whole`, known at compile time to be enough, or an `Index` in the tail. So body and tail
// cannot disagree, and the tail touches nothing past the end.

#include <tuple>
#include <utility>

#include "kernels/tier.hpp"
#include "lanewise/minmax.hpp"
#include "platform/compiler.hpp"
#include "primitives.hpp"

namespace lanewise::LANEWISE_TIER {

template <class T>
using UintOf = std::tuple_element_t<std::countr_zero(sizeof(T)), std::tuple<u8, u16, u32, u64>>;

/// Of the types that `by_dtype` passes, halves included. So is `time64`, whose NaT acts as a NaN.
template <class T>
inline constexpr bool is_float = !std::is_integral_v<T>;

struct Whole {
  friend constexpr Whole operator-(Whole /*left*/, Index /*used*/) { return {}; }
};

template <class Left>
inline constexpr bool is_whole = std::is_same_v<Left, Whole>;

template <class T>
Vec<T> load(const std::byte* from, Whole /*left*/ = {}) {
  return xsimd::bitwise_cast<T>(Vec<u8>::load_unaligned(reinterpret_cast<const u8*>(from)));
}

template <class T>
void store(std::byte* to, Vec<T> vector, Whole /*left*/ = {}) {
  xsimd::bitwise_cast<u8>(vector).store_unaligned(reinterpret_cast<u8*>(to));
}

// Without mask registers a partial vector takes many instructions. Tails are rare and come in every
// kernel, so these two stay out of line.

[[gnu::noinline]] inline Vec<u8> load_up_to(const std::byte* from, Index bytes) {
  if (bytes >= vector_bytes) return load<u8>(from);
  return bytes > 0 ? load_partial(from, bytes) : Vec<u8>(u8{0});
}

[[gnu::noinline]] inline void store_up_to(std::byte* to, const Vec<u8>& vector, Index bytes) {
  if (bytes >= vector_bytes) return store(to, vector);
  if (bytes > 0) store_partial(to, vector, bytes);
}

/// Lanes from `left` on are zero.
template <class T>
Vec<T> load(const std::byte* from, Index left) {
  const Index bytes = left * Index{sizeof(T)};
  return xsimd::bitwise_cast<T>(has_mask_registers
                                    ? load_partial(from, clamped(bytes, 0, vector_bytes))
                                    : load_up_to(from, bytes));
}

template <class T>
void store(std::byte* to, Vec<T> vector, Index left) {
  const Index bytes = left * Index{sizeof(T)};
  const Vec<u8> data = xsimd::bitwise_cast<u8>(vector);
  if (has_mask_registers) return store_partial(to, data, clamped(bytes, 0, vector_bytes));
  store_up_to(to, data, bytes);
}

struct CachedStore {
  void operator()(std::byte* to, auto vector, auto left) const { store(to, vector, left); }
};

/// Streams whole vectors, which have to be aligned.
struct StreamStore {
  void operator()(std::byte* to, auto vector, Index left) const { store(to, vector, left); }
  void operator()(std::byte* to, auto vector, Whole /*left*/) const {
    stream_store(to, xsimd::bitwise_cast<u8>(vector));
  }
};

/// Calls `loop(put)` with the kind of store that `out` asks for.
void with_stores(Sink out, auto loop) {
  if constexpr (has_stream_stores) {
    if (out.streamed) return loop(StreamStore{});
  }
  loop(CachedStore{});
}

template <Index Lines>
void prefetch_lines(const std::byte* first) {
#pragma GCC unroll 8
  for (Index line = 0; line < Lines; ++line) prefetch_line(first + line * cache_line);
}

/// Unrolling the portable tier's lanes as well would gain little, and take minutes to compile.
inline constexpr bool unrolled = vector_bytes > 8;

/// Calls `step(i, left)` for every `Step` elements of `n`.
template <Index Step>
void for_each_step(Index n, auto step) {
  Index i = 0;
  for (; i + Step <= n; i += Step) step(i, Whole{});
  if (i < n) step(i, n - i);
}

/// Calls `step(j, left)` for each vector of the elements that one mask word covers.
template <class T>
void for_each_vector_of_word(auto left, auto step) {
  if constexpr (!is_whole<decltype(left)>) {
    for_each_step<lanes<T>>(left, step);
  } else if constexpr (unrolled) {
#pragma GCC unroll 16
    for (Index j = 0; j < word_bits; j += lanes<T>) step(j, Whole{});
  } else {
#pragma GCC unroll 1
    for (Index j = 0; j < word_bits; j += lanes<T>) step(j, Whole{});
  }
}

/// `for_each_step` for a kernel whose tail is `Padded` where there are no mask registers.
template <Index Step>
void for_each_unpadded_step(Index n, auto step) {
  if constexpr (has_mask_registers) {
    for_each_step<Step>(n, step);
  } else {
    for (Index i = 0; i < n; i += Step) step(i, Whole{});
  }
}

/// The last elements of a run, and zeros up to a whole step. Families with many instantiations
/// run their last step on such copies, so that one tail serves them all.
class Padded {
 public:
  [[gnu::noinline]] Source fill(const std::byte* from, Index left, Index step, Index size) {
    for (Index at = 0; at < step * size; at += vector_bytes) {
      store(&bytes_[at], load<u8>(from + at, left * size - at));
    }
    return {bytes_.data(), size};
  }

 private:
  std::array<std::byte, word_bits * sizeof(u64)> bytes_;
};

/// `{make(0), make(1), ...}`, unrolled, so that the array can live in registers.
template <std::size_t Count>
auto array_of(auto make) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) { return std::array{make(Index{I})...}; }
  (std::make_index_sequence<Count>{});
}

/// Fills a table from `make.operator()<T>()`, where T is each dtype's C++ type. Times are plain
/// integers, except to the kernels that ask for `time64` to tell NaT.
template <class Time = std::int64_t>
consteval auto by_dtype(auto make) {
  using Entry = decltype(make.template operator()<u8>());
  const auto table = [&]<class... T>() {
    return ByDType<Entry>{
        {make.template operator()<T>()..., Entry{}, make.template operator()<Time>()}};
  };
  return table.template operator()<u8, std::int8_t, std::int16_t, std::int32_t, std::int64_t, u8,
                                   u16, u32, u64, float16, bfloat16, float, double>();
}

}  // namespace lanewise::LANEWISE_TIER
