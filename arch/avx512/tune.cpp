#include "kernels/tier.hpp"
#include "x86/bit_kernels.hpp"

namespace lanewise::avx512 {

void tune(KernelTable& table, const Cpu& cpu) {
  table.compress_bitmap = compress_bitmap_by_pext;

  Thresholds& thresholds = table.thresholds;
  // Prefetching a lone input helps on Ice Lake and on Zen 5. Prefetching two slows Zen 3 down.
  thresholds.prefetched_percent = cpu.is_amd ? 45 : 25;
  thresholds.store_prefetch_bytes = 512;
  // A word of narrow lanes is one or two shuffles, which cost less than picking from it.
  thresholds.sparse_compress[0] = {0, 0, 0};
  thresholds.sparse_compress[1] = {4, 0, 0};
  thresholds.sparse_compress[3] = {8, 24, 0};
}

}  // namespace lanewise::avx512
