#pragma once

#include "kernels/tier.hpp"

namespace lanewise::scalar {

// Each replaces some slots of one family. The replacements leave rare cases to the generic kernels.

void tune_masks(KernelTable& table);
void tune_compress(KernelTable& table);
void tune_select(KernelTable& table);
void tune_losses(KernelTable& table);

}  // namespace lanewise::scalar
