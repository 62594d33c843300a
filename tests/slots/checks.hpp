#pragma once

// Declares a check for every slot, so that a slot without one fails to link. A check draws one
// case: it places the operands, says what memory should hold afterwards, and runs the kernel.

#include "slots/trial.hpp"

namespace lanewise::slots {

/// The type of one kernel of a slot.
template <class Slot>
struct KernelOf {
  using type = Slot;
};
template <class Kernel>
struct KernelOf<BySize<Kernel>> : KernelOf<Kernel*> {};
template <class Inner>
struct KernelOf<ByDType<Inner>> : KernelOf<Inner> {};
template <class Inner>
struct KernelOf<ByReal<Inner>> : KernelOf<Inner> {};
template <class Inner>
struct KernelOf<ByFloat<Inner>> : KernelOf<Inner> {};
template <class Kernel>
struct KernelOf<ByNan<Kernel>> : KernelOf<Kernel*> {};

/// A reference into `active_table`, for each slot.
namespace active {
#define LANEWISE_SLOT(name, ...) using name = const KernelOf<decltype(KernelTable::name)>::type&;
#include "kernels/slots.inc"
#undef LANEWISE_SLOT
}  // namespace active

namespace check {
#define LANEWISE_SLOT(name, ...) void name(Trial& trial, active::name kernel);
#include "kernels/slots.inc"
#undef LANEWISE_SLOT
}  // namespace check

}  // namespace lanewise::slots
