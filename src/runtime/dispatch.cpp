#include "runtime/dispatch.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>

#include "lanewise/error.hpp"
#include "lanewise/runtime.hpp"
#include "runtime/cpu.hpp"

namespace lanewise {
namespace detail {

extern "C" const KernelTable lanewise_scalar_kernels, lanewise_avx2_kernels,
    lanewise_avx512_kernels, lanewise_neon_kernels;

constinit std::atomic<const KernelTable*> chosen_kernels = nullptr;

namespace {

struct Tier {
  std::string_view name;
  const KernelTable* kernels;
  bool (*runs_here)() = [] { return true; };
};

/// Narrowest first.
constexpr std::array tiers {
  Tier{"scalar", &lanewise_scalar_kernels},
#if defined(__x86_64__)
      Tier{"avx2", &lanewise_avx2_kernels, cpu_runs_avx2},
      Tier{"avx512", &lanewise_avx512_kernels, cpu_runs_avx512},
#elif defined(__aarch64__)
      Tier{"neon", &lanewise_neon_kernels},
#endif
};

const KernelTable& kernels_named(std::string_view name, std::string_view asker) {
  const auto available = available_isas();
  if (std::find(available.begin(), available.end(), name) == available.end()) {
    std::string message = std::string(asker) + " is \"" + std::string(name) +
                          "\", but needs to be a tier that this CPU has:";
    for (const std::string_view known : available) {
      message.append(known == available.front() ? " " : ", ").append(known);
    }
    throw Error(Error::Kind::value, message);
  }
  const auto named = [&](const Tier& tier) { return tier.name == name; };
  return *std::find_if(tiers.begin(), tiers.end(), named)->kernels;
}

}  // namespace

const KernelTable& choose_kernels() {
  const char* const forced = std::getenv("LANEWISE_ISA");
  const std::string_view name =
      forced != nullptr && *forced != '\0' ? forced : available_isas().back();
  const KernelTable* unset = nullptr;  // a set_isa that got in first stays
  chosen_kernels.compare_exchange_strong(unset, &kernels_named(name, "LANEWISE_ISA"));
  return *chosen_kernels.load();
}

}  // namespace detail

std::span<const std::string_view> available_isas() {
  static std::array<std::string_view, detail::tiers.size()> names;
  static const std::size_t count = [] {
    std::size_t found = 0;
    for (const detail::Tier& tier : detail::tiers) {
      if (tier.runs_here()) names[found++] = tier.name;
    }
    return found;
  }();
  return {names.data(), count};
}

std::string_view isa() {
  const auto in_use = [table = &detail::kernels()](const detail::Tier& tier) {
    return tier.kernels == table;
  };
  return std::find_if(detail::tiers.begin(), detail::tiers.end(), in_use)->name;
}

void set_isa(std::string_view name) {
  detail::chosen_kernels = &detail::kernels_named(name, "set_isa: name");
}

}  // namespace lanewise
