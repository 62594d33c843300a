#include "slots/tiers.hpp"

#include <algorithm>

#include "lanewise/runtime.hpp"
#include "platform/cpu.hpp"
#include "runtime/dispatch.hpp"

namespace lanewise::slots {
namespace {

std::string describe_change(const Cpu& native, const Cpu& other) {
  std::string text;
  if (other.is_amd != native.is_amd) text += other.is_amd ? ":amd" : ":intel";
  if (other.fast_pext != native.fast_pext) text += other.fast_pext ? ":fast-pext" : ":slow-pext";
  return text;
}

/// At worst, padding makes equal tables differ, and one is checked twice.
bool same_bytes(const KernelTable& a, const KernelTable& b) {
  return std::ranges::equal(std::as_bytes(std::span(&a, 1)), std::as_bytes(std::span(&b, 1)));
}

}  // namespace

KernelTable active_table;

void Tier::activate() const { active_table = *home = table; }

std::vector<Tier> find_tiers(std::span<const std::string_view> names) {
  const Cpu native = detect_cpu();
  std::vector<Tier> tiers;
  for (const std::string_view name : available_isas()) {
    if (!names.empty() && std::ranges::find(names, name) == names.end()) continue;
    // These traits change only speed, so this processor can run the tunings for all of them.
    for (const bool is_amd : {native.is_amd, !native.is_amd}) {
      for (const bool fast_pext : {native.fast_pext, !native.fast_pext}) {
        Cpu cpu = native;
        cpu.is_amd = is_amd;
        cpu.fast_pext = fast_pext;
        KernelTable& table = retune(name, cpu);
        const auto is_same = [&](const Tier& tier) { return same_bytes(tier.table, table); };
        if (std::ranges::any_of(tiers, is_same)) continue;
        const std::string change = describe_change(native, cpu);
        tiers.push_back({std::string(name) + change, change.empty(), table, &table});
      }
    }
  }
  return tiers;
}

}  // namespace lanewise::slots
