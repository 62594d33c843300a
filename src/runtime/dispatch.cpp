#include "runtime/dispatch.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>

#include "base/check.hpp"
#include "lanewise/runtime.hpp"
#include "platform/cpu.hpp"

namespace lanewise {
namespace detail {

// The build writes tiers.inc from the list in arch/tiers.cmake.
#define LANEWISE_BUILT_TIER(name, runs_on_cpu) \
  extern "C" KernelTable* lanewise_##name##_kernels(const Cpu& cpu);
#include "tiers.inc"
#undef LANEWISE_BUILT_TIER

constinit std::atomic<const KernelTable*> chosen_kernels = nullptr;

namespace {

/// The tiers that this build and this processor both have, narrowest first.
class AvailableTiers {
 public:
  explicit AvailableTiers(const Cpu& cpu) {
#define LANEWISE_BUILT_TIER(name, runs_on_cpu) \
  if (runs_on_cpu) add(#name, lanewise_##name##_kernels(cpu));
#include "tiers.inc"
#undef LANEWISE_BUILT_TIER
  }

  std::span<const std::string_view> names() const { return {names_.data(), count_}; }

  std::string_view name_of(const KernelTable& table) const {
    return names_[std::find(tables_.begin(), tables_.end(), &table) - tables_.begin()];
  }

  /// `source` and `call` say where the name came from, for the error if there is no such tier.
  KernelTable& named(std::string_view name, Name source, const char* call = nullptr) const {
    for (std::size_t i = 0; i < count_; ++i) {
      if (names_[i] == name) return *tables_[i];
    }
    std::string known;
    for (const std::string_view tier : names()) {
      known.append(known.empty() ? "" : ", ").append(tier);
    }
    Check(call).fail({source, " is \"", std::string(name),
                      "\", but needs to be a tier that this CPU has: ", known});
  }

 private:
  void add(std::string_view name, KernelTable* table) {
    names_[count_] = name;
    tables_[count_++] = table;
  }

  std::size_t count_ = 0;
  std::array<std::string_view, LANEWISE_TIER_COUNT> names_{};
  std::array<KernelTable*, LANEWISE_TIER_COUNT> tables_{};
};

const AvailableTiers& available_tiers() {
  static const AvailableTiers tiers(detect_cpu());
  return tiers;
}

}  // namespace

const KernelTable& choose_kernels() {
  const char* const forced = std::getenv("LANEWISE_ISA");
  const std::string_view name =
      forced != nullptr && *forced != '\0' ? forced : available_isas().back();
  const KernelTable* unset = nullptr;  // a set_isa that got in first stays
  chosen_kernels.compare_exchange_strong(unset, &available_tiers().named(name, "LANEWISE_ISA"));
  return *chosen_kernels.load();
}

KernelTable& table_of(std::string_view tier) { return available_tiers().named(tier, "tier"); }

KernelTable& retune(std::string_view tier, const Cpu& cpu) {
  KernelTable& table = table_of(tier);
  table.thresholds = {};
#define LANEWISE_BUILT_TIER(name, runs_on_cpu) \
  if (tier == #name) lanewise_##name##_kernels(cpu);
#include "tiers.inc"
#undef LANEWISE_BUILT_TIER
  return table;
}

}  // namespace detail

std::span<const std::string_view> available_isas() { return detail::available_tiers().names(); }

std::string_view isa() { return detail::available_tiers().name_of(detail::kernels()); }

void set_isa(std::string_view name) {
  detail::chosen_kernels = &detail::available_tiers().named(name, "name", "set_isa");
}

}  // namespace lanewise
