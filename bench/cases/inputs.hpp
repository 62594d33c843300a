#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "cases/array.hpp"
#include "system/system.hpp"

namespace lanewise::bench {

/// How a mask is filled.
struct Density {
  std::string_view name;
  double share;
  /// Set and clear runs of 1 to 2,000 entries alternate. Otherwise entries are independent.
  bool in_runs = false;
};

inline constexpr Density half_set{"50", 0.5};
inline constexpr std::array<Density, 9> densities{{{"0", 0},
                                                   {"0.1", 0.001},
                                                   {"1", 0.01},
                                                   {"10", 0.1},
                                                   half_set,
                                                   {"90", 0.9},
                                                   {"99", 0.99},
                                                   {"100", 1},
                                                   {"runs", 0.5, true}}};

inline constexpr std::uint64_t default_seed = 1;

/// Owns the memory of the workloads that are timed together. They share it: a second request for
/// the same thing in the same `slot` gets the same memory.
class Inputs {
 public:
  /// Each of `threads` is the first to touch its part of each array, so that the system puts those
  /// pages in that thread's memory.
  explicit Inputs(std::uint64_t seed = default_seed, int threads = 1)
      : seed_(seed), threads_(threads) {}

  /// Of all the arrays so far.
  Index bytes() const { return bytes_; }

  /// Integers are uniform over their range, and floats between 1/64 and 63/64.
  Array numbers(DType dtype, Index size, int slot);
  /// Uniform in [0, `bound`).
  Array indices(DType dtype, Index size, Index bound);
  /// Bits, or u8 of 0 and 1.
  Array mask(DType dtype, Index size, const Density& density, int slot);
  /// For writing.
  Array scratch(DType dtype, Index size, int slot);

 private:
  struct Buffer {
    Pages data;
    Index bytes;
  };

  template <class Generate>
  Array get(const std::string& key, DType dtype, Index size, Generate generate,
            bool may_repeat = true);

  std::uint64_t seed_;
  int threads_;
  Index bytes_ = 0;
  std::multimap<std::string, Buffer> buffers_;
};

}  // namespace lanewise::bench
