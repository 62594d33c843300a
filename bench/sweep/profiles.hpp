// The rows that make up the scores. A change to anything here needs a new `score_version`.

#pragma once

#include <array>
#include <string_view>

#include "cases/array.hpp"

namespace lanewise::bench {

inline constexpr int score_version = 1;

struct Profile {
  const char* name;
  /// Each in its main dtype, with its mask half set.
  std::array<std::string_view, 6> cases;
};

inline constexpr std::array<Profile, 4> profiles{{
    {"analytics",
     {"compare_bits", "is_in4", "compress_by_bits", "where_by_bits", "take", "compress_strings"}},
    {"serving", {"causal_mask", "softmax", "token_mask", "argmax", "top_50", "sample_filtered"}},
    {"training",
     {"cross_entropy", "mse", "softmax_grad", "minimum4_winner", "route4", "reverse_sequences"}},
    {"images",
     {"where_rgb", "compress_rgb", "mirror_rgb", "rotate_rgb", "hwc_to_chw", "copy_transposed"}},
}};

/// The working set in cache, for one thread.
inline constexpr Index size_in_own_cache = 256 * kib;
/// And for all of them: a smaller call would not be shared out.
inline constexpr Index size_in_shared_cache = 4 * mib;

}  // namespace lanewise::bench
