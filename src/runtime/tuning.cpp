#include "runtime/tuning.hpp"

#include <unistd.h>

#include <algorithm>

namespace lanewise::detail {

constexpr std::int64_t mebibyte = 1 << 20;

constinit Tuning current_tuning{.bytes_per_thread = mebibyte / 2, .stream_bytes = 32 * mebibyte};

#ifdef _SC_LEVEL3_CACHE_SIZE
// A very large cache is shared by many cores, and one call cannot count on all of it.
[[gnu::constructor]] static void stream_past_last_level_cache() {
  const std::int64_t cache = sysconf(_SC_LEVEL3_CACHE_SIZE);
  if (cache > 0) current_tuning.stream_bytes = std::min(cache, 64 * mebibyte);
}
#endif

Tuning& tuning() noexcept { return current_tuning; }

}  // namespace lanewise::detail
