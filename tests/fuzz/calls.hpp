#pragma once

// Each of these makes up one call of the C function that it is named for, and checks it.

#include "fuzz/model.hpp"

namespace lanewise::fuzz {

using Call = void(Arguments&);

Call compare, combine, pack, unpack, count, nonzero, minimum, maximum, route;
Call compress, compress_bits, compress_if, expand, masked_copy, masked_fill, where;
Call copy, reverse, reverse_sequences, squeeze, squeeze_all, unsqueeze, from_dlpack;
Call sequence_mask, band_mask;
Call mse, l1, smooth_l1, bce, nll, cross_entropy;

}  // namespace lanewise::fuzz
