#pragma once

#include <string_view>

#include "cases/workload.hpp"

namespace lanewise::bench {

/// What a careful programmer would write for a case without intrinsics, built with
/// `-O3 -march=native`. It runs on the arrays of `work`, whose masks are bytes.
Loop native_loop(std::string_view case_name, const Workload& work);

}  // namespace lanewise::bench
