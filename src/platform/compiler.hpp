#pragma once

// What differs between compilers. Attributes such as `[[gnu::flatten]]` and `#pragma GCC unroll`
// are only hints, which other compilers ignore, so they are written where they apply.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define LANEWISE_X86_64
#endif

// GCC and every Clang, clang-cl included, have the builtins and the inline assembly.
#if defined(__GNUC__) || defined(__clang__)
#define LANEWISE_GNU_EXTENSIONS
#else
#include <intrin.h>

#include <atomic>
#include <cstdlib>
#endif

static_assert(sizeof(void*) == 8 && std::endian::native == std::endian::little,
              "lanewise needs a 64-bit little-endian target");

namespace lanewise::detail {

/// For a compiler without the builtins. They are here for all, so that any can test them.
namespace portable {

constexpr bool add_overflows(std::int64_t a, std::int64_t b, std::int64_t& sum) {
  sum = static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + b);
  return (sum < a) != (b < 0);
}

constexpr bool subtract_overflows(std::int64_t a, std::int64_t b, std::int64_t& difference) {
  difference = static_cast<std::int64_t>(static_cast<std::uint64_t>(a) - b);
  return (difference > a) != (b < 0);
}

constexpr bool multiply_overflows(std::int64_t a, std::int64_t b, std::int64_t& product) {
  product = static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * b);
  return a == -1 ? b == INT64_MIN : a != 0 && product / a != b;
}

}  // namespace portable

#ifdef LANEWISE_GNU_EXTENSIONS

/// Each stores the wrapped result, and returns whether it differs from the true one.
inline bool add_overflows(std::int64_t a, std::int64_t b, std::int64_t& sum) {
  return __builtin_add_overflow(a, b, &sum);
}
inline bool subtract_overflows(std::int64_t a, std::int64_t b, std::int64_t& difference) {
  return __builtin_sub_overflow(a, b, &difference);
}
inline bool multiply_overflows(std::int64_t a, std::int64_t b, std::int64_t& product) {
  return __builtin_mul_overflow(a, b, &product);
}

inline std::uint64_t byte_swapped(std::uint64_t word) { return __builtin_bswap64(word); }

/// Any address will do. Always inlined, since GCC deletes a call that does nothing but prefetch.
[[gnu::always_inline]] inline void prefetch_line(const void* at) { __builtin_prefetch(at); }
[[gnu::always_inline]] inline void prefetch_line_to_l2(const void* at) {
  __builtin_prefetch(at, 0, 2);
}

/// Relaxed atomic access to an ordinary byte. libc++ has `std::atomic_ref` only since version 19.
inline std::uint8_t load_shared(std::uint8_t& byte) {
  return __atomic_load_n(&byte, __ATOMIC_RELAXED);
}
inline void flip_shared(std::uint8_t& byte, std::uint8_t bits) {
  __atomic_fetch_xor(&byte, bits, __ATOMIC_RELAXED);
}

/// `type` holds `Size` bytes, a power of two, and stays in vector registers where it can.
template <std::size_t Size>
struct InRegisters {
  using type [[gnu::vector_size(Size)]] = std::uint8_t;
};

/// Makes the optimiser put a variable in a `place`, and forget what it holds. The places are those
/// of inline assembly: "r" for a register, "x" or "v" for a vector register, and "m" for memory.
#define LANEWISE_LAUNDER(place, variable) __asm__("" : "+" place(variable))

#else

using portable::add_overflows;
using portable::multiply_overflows;
using portable::subtract_overflows;

inline std::uint64_t byte_swapped(std::uint64_t word) { return _byteswap_uint64(word); }

#ifdef LANEWISE_X86_64
__forceinline void prefetch_line(const void* at) {
  _mm_prefetch(static_cast<const char*>(at), _MM_HINT_T0);
}
__forceinline void prefetch_line_to_l2(const void* at) {
  _mm_prefetch(static_cast<const char*>(at), _MM_HINT_T1);
}
#else
__forceinline void prefetch_line(const void* at) { __prefetch(at); }
__forceinline void prefetch_line_to_l2(const void* at) { __prefetch(at); }
#endif

inline std::uint8_t load_shared(std::uint8_t& byte) {
  return std::atomic_ref(byte).load(std::memory_order_relaxed);
}
inline void flip_shared(std::uint8_t& byte, std::uint8_t bits) {
  std::atomic_ref(byte).fetch_xor(bits, std::memory_order_relaxed);
}

template <std::size_t Size>
struct InRegisters {
  using type = std::array<std::uint8_t, Size>;
};

#define LANEWISE_LAUNDER(place, variable) static_cast<void>(variable)

#endif

}  // namespace lanewise::detail
