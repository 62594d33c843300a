#include "kernels/tier.hpp"
#include "wide_compress.hpp"

namespace lanewise::neon {

void tune(KernelTable& table, const Cpu& /*cpu*/) {
  tune_wide_compress(table);
  table.thresholds.sparse_compress[2] = {8, 24, 64};
}

}  // namespace lanewise::neon
