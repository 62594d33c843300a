#pragma once

// Tensor, the modules and the criteria. The functions that they wrap are in lanewise/lanewise.hpp.

#include "lanewise/error.hpp"
#include "lanewise/nn/criterion.hpp"
#include "lanewise/nn/decorators.hpp"
#include "lanewise/nn/loss.hpp"
#include "lanewise/nn/minmax.hpp"
#include "lanewise/nn/module.hpp"
#include "lanewise/nn/reverse.hpp"
#include "lanewise/nn/select.hpp"
#include "lanewise/nn/sequence_mask.hpp"
#include "lanewise/nn/sequencer.hpp"
#include "lanewise/nn/squeeze.hpp"
#include "lanewise/tensor.hpp"
