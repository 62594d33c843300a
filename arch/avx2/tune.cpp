#include "kernels/tier.hpp"
#include "wide_compress.hpp"
#include "x86/bit_kernels.hpp"
#include "x86/expand_bitmap.hpp"

namespace lanewise::avx2 {

void tune(KernelTable& table, const Cpu& cpu) {
  tune_wide_compress(table);
  if (cpu.fast_pext) {
    table.compress_bitmap = compress_bitmap_by_pext;
    table.expand_bitmap = expand_bitmap_by_pdep;
    table.repeat_mask = repeat_mask_by_pdep;
  }

  Thresholds& thresholds = table.thresholds;
  thresholds.load_prefetch_bytes = 2048;
  // Zen 3 gains nothing from these two.
  if (cpu.is_amd) return;
  thresholds.prefetched_percent = 25;
  thresholds.store_prefetch_bytes = 512;
}

}  // namespace lanewise::avx2
