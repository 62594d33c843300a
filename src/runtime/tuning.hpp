#pragma once

#include <cstdint>

#include "lanewise/export.h"

namespace lanewise::detail {

/// The sizes at which a call changes strategy, in bytes read plus written. None changes a result.
struct Tuning {
  /// Each thread gets at least this much work.
  std::int64_t bytes_per_thread;
  /// From here on, the output is written past the caches.
  std::int64_t stream_bytes;
};

extern Tuning current_tuning;

/// Tests lower these, while no call runs, to reach the large-input paths with small inputs.
LANEWISE_API Tuning& tuning() noexcept;

}  // namespace lanewise::detail
