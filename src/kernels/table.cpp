#include <algorithm>

#include "kernels/simd/vector.hpp"

namespace lanewise::LANEWISE_TIER {

constinit KernelTable tuned;

/// The tier's only global symbol. Only a processor that runs the tier may call it.
extern "C" KernelTable* LANEWISE_TIER_ENTRY(const Cpu& cpu) {
#define LANEWISE_SLOT(name, ...) tuned.name = generic::name;
#include "kernels/slots.inc"
#undef LANEWISE_SLOT

  // A very large cache is shared by many cores, and one call cannot count on all of it.
  if (cpu.last_level_cache > 0) {
    tuned.thresholds.memory_path_bytes = std::min<Index>(cpu.last_level_cache, 64 << 20);
  }
  tuned.thresholds.stream_stores = has_stream_stores;
  tune(tuned, cpu);
  return &tuned;
}

}  // namespace lanewise::LANEWISE_TIER
