#pragma once

#include <vector>

#include "targets/rivals/spelling.hpp"

namespace lanewise::bench {

/// A list of spellings, of any cases.
using Spellings = std::vector<Spelling>();

/// Bare loops that move the streams of `work` on `threads` threads, and compute nothing.
using Ceilings = std::vector<Side>(const Workload& work, int threads);

// Each namespace is one build of the same sources.

/// `-O2`, for any CPU of this architecture.
namespace plain {
Spellings loops;
}

/// `-O3 -march=native`.
namespace native {
Spellings loops, highway, stream_copies;
Ceilings ceilings;
}  // namespace native

/// `-O3`, tuned for this CPU but without its AVX-512.
namespace held_to_avx2 {
Spellings loops, highway, stream_copies;
Ceilings ceilings;
}  // namespace held_to_avx2

/// A loop of x86 intrinsics, which shows what the core can do for one job.
struct IntrinsicLoop {
  Spelling spelling;
  /// Otherwise AVX2 and BMI2 are enough.
  bool needs_avx512;
  bool is_for_memory = false;
};

/// Empty on other architectures.
std::vector<IntrinsicLoop> intrinsic_loops();

}  // namespace lanewise::bench
