#pragma once

#include "kernels/table.hpp"

namespace lanewise::detail {

struct MinMaxKernels {
  static constexpr int max_inputs = 8;

  /// `winner` gets a byte for each element, unless it is null. Either output may be an input.
  using Kernel = void(const Source* inputs, int count, Index n, std::byte* out, std::byte* winner);
  /// In the order of `Nan`.
  using ByNan = std::array<Kernel*, 3>;

  ByDType<ByNan> minimum;
  ByDType<ByNan> maximum;

  /// For inputs taken in groups, where input 0 of a group is the best of those before it: a
  /// group's winner w becomes `base + w`, unless it is 0 and `base` is not.
  using Renumber = void(const std::byte* of_group, int base, Index n, std::byte* winner);
  Renumber* renumber_u8;
  Renumber* renumber_i32;
};

}  // namespace lanewise::detail
