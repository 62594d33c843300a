#include "slots/timer.hpp"

#include <algorithm>
#include <array>
#include <chrono>

namespace lanewise::slots {
namespace {

constexpr int rounds = 15;
constexpr double least_round_nanoseconds = 400e3;

double nanoseconds(const Contender& contender, std::int64_t calls) {
  const auto start = std::chrono::steady_clock::now();
  contender(calls);
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

std::vector<double> nanoseconds_per_call(std::span<const Contender> contenders) {
  const std::size_t count = contenders.size();
  std::vector<std::int64_t> calls(count, 1);
  for (std::size_t i = 0; i < count; ++i) {
    while (nanoseconds(contenders[i], calls[i]) < least_round_nanoseconds) calls[i] *= 2;
  }
  std::vector<std::array<double, rounds>> times(count);
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < count; ++i) {
      times[i][round] = nanoseconds(contenders[i], calls[i]) / calls[i];
    }
  }
  std::vector<double> medians(count);
  for (std::size_t i = 0; i < count; ++i) {
    std::ranges::sort(times[i]);
    medians[i] = times[i][rounds / 2];
  }
  return medians;
}

}  // namespace lanewise::slots
