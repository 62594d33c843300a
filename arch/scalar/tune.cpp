#include "loops.hpp"

namespace lanewise::scalar {

void tune(KernelTable& table, const Cpu& /*cpu*/) {
  table.thresholds.sparse_compress.fill({8, 24, 96});
  tune_masks(table);
  tune_compress(table);
  tune_select(table);
  tune_losses(table);
}

}  // namespace lanewise::scalar
