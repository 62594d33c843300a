#include "kernels/tier.hpp"

namespace lanewise::avx512 {

void tune(KernelTable& table, const Cpu& cpu) {
  table.thresholds.stream_stores = true;
  table.thresholds.prefetched_inputs = cpu.is_amd ? 1 : 2;
}

}  // namespace lanewise::avx512
