#include "probes/instructions.hpp"

#include <algorithm>
#include <random>

#include "common/statistics.hpp"
#include "probes/operands.hpp"
#include "probes/tiers.hpp"

namespace lanewise::bench {
namespace {

/// The cycles of one call.
double cycles_of(const std::function<void(Index)>& run, const Sampling& sampling) {
  std::vector<double> hertz;
  Timer timer(with_clock({sampling.poll, run}, hertz), Sampling::seconds / 4);
  interleave({&timer, 1}, {3 * sampling.repetitions});
  // Whatever shares the core only ever adds time.
  return quantile(timer.times(), 0.1) * median(hertz);
}

double cycles_of_misprediction(const Sampling& sampling) {
  // Far more than any predictor learns.
  constexpr Index branches = 256 * kib;
  std::vector<std::uint8_t> bytes(branches + 1);
  std::mt19937_64 random;
  for (std::uint8_t& byte : bytes) byte = random() & 1;
  const auto run = [&](Index calls) {
    for (; calls > 0; --calls) scalar::branch_on(bytes.data(), branches);
  };
  const double at_random = cycles_of(run, sampling);
  // The same branches in order are all predicted. At random, half of them are not.
  std::partition(bytes.begin(), bytes.end(), [](std::uint8_t byte) { return byte != 0; });
  return std::max(0.0, at_random - cycles_of(run, sampling)) / (0.5 * branches);
}

Cost cost_of(const Instruction& instruction, const Sampling& sampling) {
  const Probe* const probe = instruction.probe;
  if (probe == nullptr) return {instruction.name(), true, cycles_of_misprediction(sampling)};
  if (!is_right(*probe)) return {instruction.name(), false};
  const auto data = operands_for(*probe);
  const auto per_step = [&](void (*loop)(ProbeData&, Index)) {
    return cycles_of([&](Index rounds) { loop(*data, rounds); }, sampling) / Probe::steps;
  };
  return {instruction.name(), true, per_step(probe->dependent), per_step(probe->independent)};
}

}  // namespace

std::string Instruction::name() const {
  return "probe/" + tier + '/' + (probe == nullptr ? "mispredicted_branch" : probe->name);
}

std::vector<Instruction> instructions_of(const std::string& tier) {
  std::vector<Instruction> instructions;
  if (tier == "scalar") instructions.push_back({tier, nullptr});
  for (const Probe& probe : probes_of(tier).probes) instructions.push_back({tier, &probe});
  return instructions;
}

std::vector<Cost> measure_costs(std::span<const Instruction> instructions,
                                const Sampling& sampling) {
  std::vector<Cost> costs;
  costs.reserve(instructions.size());
  for (const Instruction& instruction : instructions)
    costs.push_back(cost_of(instruction, sampling));
  return costs;
}

}  // namespace lanewise::bench
