#include "kernels/tier.hpp"

namespace lanewise::avx2 {

void tune(KernelTable& table, const Cpu& cpu) {
  table.thresholds.stream_stores = true;
  table.thresholds.prefetched_inputs = cpu.is_amd ? 0 : 2;
}

}  // namespace lanewise::avx2
