#pragma once

#include <atomic>

namespace lanewise::detail {

struct KernelTable;

/// Null until first use.
extern std::atomic<const KernelTable*> chosen_kernels;

const KernelTable& choose_kernels();

/// The kernels of the tier in use. A first use may throw, for a bad `LANEWISE_ISA`, so
/// `run_tasks` calls this before it starts any task.
inline const KernelTable& kernels() {
  const KernelTable* table = chosen_kernels.load(std::memory_order_relaxed);
  return table != nullptr ? *table : choose_kernels();
}

}  // namespace lanewise::detail
