#include "kernels/tier.hpp"

namespace lanewise::scalar {

void tune(KernelTable& table, const Cpu& /*cpu*/) {
  table.thresholds.sparse_compress.fill({8, 24, 0});
}

}  // namespace lanewise::scalar
