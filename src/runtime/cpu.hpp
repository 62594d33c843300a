#pragma once

#include "kernels/cpu.hpp"
#include "lanewise/export.h"

namespace lanewise::detail {

LANEWISE_API Cpu detect_cpu();

}  // namespace lanewise::detail
