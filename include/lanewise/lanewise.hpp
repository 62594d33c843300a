#pragma once

// The views and every function. The modules and criteria are in lanewise/nn.hpp.

#include "lanewise/compare.hpp"
#include "lanewise/compress.hpp"
#include "lanewise/copy.hpp"
#include "lanewise/error.hpp"
#include "lanewise/expand.hpp"
#include "lanewise/loss.hpp"
#include "lanewise/mask_ops.hpp"
#include "lanewise/minmax.hpp"
#include "lanewise/reverse.hpp"
#include "lanewise/runtime.hpp"
#include "lanewise/sampling.hpp"
#include "lanewise/sequence_mask.hpp"
#include "lanewise/softmax.hpp"
#include "lanewise/squeeze.hpp"
#include "lanewise/take.hpp"
#include "lanewise/top_k.hpp"
#include "lanewise/version.h"
#include "lanewise/where.hpp"
