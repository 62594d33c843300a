#pragma once

#include <atomic>
#include <string_view>

#include "kernels/table.hpp"
#include "lanewise/export.h"
#include "platform/cpu.hpp"

namespace lanewise::detail {

/// Null until first use.
extern std::atomic<const KernelTable*> chosen_kernels;

const KernelTable& choose_kernels();

/// The kernels of the tier in use. A first use may throw, for a bad `LANEWISE_ISA`. No task can be
/// the first, since the thresholds decide whether there are tasks.
[[gnu::always_inline]] inline const KernelTable& kernels() {
  const KernelTable* table = chosen_kernels.load(std::memory_order_acquire);
  return table != nullptr ? *table : choose_kernels();
}

[[gnu::always_inline]] inline const Thresholds& thresholds() { return kernels().thresholds; }

/// The table of one of `available_isas()`, for tests. They may change it while no call runs, as
/// they do to reach the paths of large inputs with small ones.
LANEWISE_API KernelTable& table_of(std::string_view tier);

/// Refills that table as the tier would for `cpu`, which lets tests reach the kernels that it picks
/// for other processors. Only the traits of `cpu` that concern speed may differ from this one's.
LANEWISE_API KernelTable& retune(std::string_view tier, const Cpu& cpu);

}  // namespace lanewise::detail
