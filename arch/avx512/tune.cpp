#include "kernels/tier.hpp"
#include "wide_compress.hpp"
#include "x86/bit_kernels.hpp"
#include "x86/expand_bitmap.hpp"

namespace lanewise::avx512 {

void tune(KernelTable& table, const Cpu& cpu) {
  tune_wide_compress(table);
  table.compress_bitmap = compress_bitmap_by_pext;
  table.expand_bitmap = expand_bitmap_by_pdep;

  Thresholds& thresholds = table.thresholds;
  // Prefetching a lone input helps on Ice Lake and on Zen 5. Prefetching two slows Zen 3 down.
  thresholds.prefetched_percent = cpu.is_amd ? 45 : 25;
  // Zen 5 compresses from memory up to twice as fast if it prefetches the input, not the output.
  thresholds.load_prefetch_bytes = cpu.is_amd ? 2048 : 0;
  thresholds.store_prefetch_bytes = cpu.is_amd ? 0 : 512;
  // A word of narrow lanes is one or two shuffles, which cost less than picking from it.
  thresholds.sparse_compress[0] = {0, 0, 0};
  thresholds.sparse_compress[1] = {4, 0, 0};
  thresholds.sparse_compress[3] = {8, 24, 0};
}

}  // namespace lanewise::avx512
