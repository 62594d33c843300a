#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace lanewise::test {

/// What the environment asks of this run.
struct Settings {
  /// `LANEWISE_TEST_ISA`: the only tier to test. By default, all that the CPU has.
  std::optional<std::string_view> isa;
  /// `LANEWISE_TEST_THIN`: sweeps run one case in this many, for emulators.
  std::uint64_t thin;
  /// `LANEWISE_TEST_SEED`: another seed gives other random cases.
  std::uint64_t seed;
  /// `LANEWISE_TEST_CASE`: the only case of a sweep to run, as a failure printed it.
  std::optional<std::uint64_t> only_case;
};

const Settings& settings();

}  // namespace lanewise::test
