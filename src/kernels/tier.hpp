#pragma once

// The parts of a tier. Everything here exists once for each, in that tier's instructions.

#include "kernels/table.hpp"
#include "platform/cpu.hpp"

namespace lanewise::LANEWISE_TIER {

using namespace detail;

/// The type of each slot.
namespace slot {
#define LANEWISE_SLOT(name, ...) using name = __VA_ARGS__;
#include "kernels/slots.inc"
#undef LANEWISE_SLOT
}  // namespace slot

/// The kernels that every tier starts from, which the files of this folder define.
namespace generic {
#define LANEWISE_SLOT(name, ...) extern std::add_const_t<slot::name> name;
#include "kernels/slots.inc"
#undef LANEWISE_SLOT
}  // namespace generic

/// Replaces the slots and the thresholds that this tier does better, on this processor. Each tier
/// defines it in its `tune.cpp`.
void tune(KernelTable& table, const Cpu& cpu);

/// The table as `tune` left it. A kernel reads thresholds here, and calls other kernels through it.
extern KernelTable tuned;

}  // namespace lanewise::LANEWISE_TIER
