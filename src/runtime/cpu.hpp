#pragma once

#include "kernels/cpu.hpp"

namespace lanewise::detail {

Cpu detect_cpu();

}  // namespace lanewise::detail
