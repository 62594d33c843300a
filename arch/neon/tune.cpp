#include "kernels/tier.hpp"

namespace lanewise::neon {

void tune(KernelTable& table, const Cpu& /*cpu*/) {
  table.thresholds.sparse_compress[2] = {8, 24, 64};
}

}  // namespace lanewise::neon
