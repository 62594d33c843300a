#pragma once

#include <string_view>
#include <vector>

#include "targets/contest.hpp"

namespace lanewise::bench {

/// Highway's spellings of `compress_by_bits` (f32 or u8) or `expand_by_bits` (f32), on the arrays
/// of `work`, whose elements are a multiple of 64.
using Spellings = std::vector<Side>(std::string_view case_name, const Workload& work);

// highway.cpp is built once for each of these, where Highway is installed.
Spellings highway_native, highway_avx2;

}  // namespace lanewise::bench
