#pragma once

// What baseline code sees of a tier.

#include <type_traits>

#include "kernels/arguments.hpp"
#include "kernels/loss_arguments.hpp"
#include "kernels/take_arguments.hpp"
#include "kernels/token_arguments.hpp"

namespace lanewise::detail {

/// Where a tier changes method. None of these changes a result.
struct Thresholds {
  /// Each thread gets at least this much work, in bytes read plus written.
  Index bytes_per_thread = 512 << 10;
  /// A call that reads plus writes this much is beyond the caches, and takes the memory path.
  Index memory_path_bytes = 32 << 20;
  /// Whether the memory path writes with stream stores, which costs a pass through a tile.
  bool stream_stores = false;
  /// The memory path prefetches each input that makes up more than this percentage of a call's
  /// bytes. Many smaller ones keep the hardware's prefetcher busy by themselves.
  Index prefetched_percent = 100;
  /// How far ahead the kernels that do much with each line prefetch their input. The hardware's
  /// prefetcher falls idle while they compute.
  Index load_prefetch_bytes = 0;
  /// How far ahead compress prefetches its output. On Ice Lake, unaligned stores stall without it.
  Index store_prefetch_bytes = 0;
  /// For lanes of 1, 2, 4 and 8 bytes: up to how many set entries in 512 compress moves 2, 4 and
  /// 11 single elements of each word, instead of shuffling its vectors.
  std::array<std::array<Index, 3>, 4> sparse_compress{
      {{8, 24, 0}, {8, 24, 0}, {8, 24, 0}, {8, 24, 64}}};
};

struct KernelTable {
#define LANEWISE_SLOT(name, ...) std::decay_t<__VA_ARGS__> name{};
#include "kernels/slots.inc"
#undef LANEWISE_SLOT

  Thresholds thresholds;
};

}  // namespace lanewise::detail
