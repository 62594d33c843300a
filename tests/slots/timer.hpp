#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace lanewise::slots {

/// Makes the given number of calls.
using Contender = std::function<void(std::int64_t calls)>;

/// The median of several rounds for each. The contenders take turns, so that a change in the
/// machine's speed meets them all.
std::vector<double> nanoseconds_per_call(std::span<const Contender> contenders);

}  // namespace lanewise::slots
