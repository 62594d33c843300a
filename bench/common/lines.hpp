// Moves whole cache lines, with the widest vectors that the including file is built for.

#pragma once

#include <cstddef>

#ifdef __SSE2__
#include <immintrin.h>
#endif

#include "cases/array.hpp"

namespace lanewise::bench::LANEWISE_BUILD {

#if defined(__AVX512F__)
using Vector = __m512i;
inline void stream(Vector* to, Vector value) { _mm512_stream_si512(to, value); }
#elif defined(__AVX__)
using Vector = __m256i;
inline void stream(Vector* to, Vector value) { _mm256_stream_si256(to, value); }
#elif defined(__SSE2__)
using Vector = __m128i;
inline void stream(Vector* to, Vector value) { _mm_stream_si128(to, value); }
#else
using Vector [[gnu::vector_size(16), gnu::may_alias]] = long long;
inline void stream(Vector* to, Vector value) { *to = value; }
#endif

inline constexpr Index vectors_per_line = cache_line / Index{sizeof(Vector)};

/// Without them, `stream` is an ordinary store.
#ifdef __SSE2__
inline constexpr bool has_stream_stores = true;
#else
inline constexpr bool has_stream_stores = false;
#endif

inline void finish_stream_stores() {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

}  // namespace lanewise::bench::LANEWISE_BUILD
