#include "support/sweep.hpp"

#include <algorithm>
#include <exception>

#include "support/catch.hpp"
#include "support/settings.hpp"

namespace lanewise::test {
namespace {

struct Case {
  ElementType type;
  Trial::Kind kind;
  std::int64_t size;
};

void add_cases(std::vector<Case>& cases, ElementType type, int shrink, Random& random) {
  using enum Trial::Kind;
  // Large elements take no vector path, and would take all the time.
  const std::int64_t longest = std::min<std::int64_t>(20'000, 200'000 / type.size()) / shrink + 1;
  for (std::int64_t length = 0; length <= std::min<std::int64_t>(260, longest); length += shrink) {
    cases.push_back({type, flat, length});
  }
  // Operands are staged in tiles of a power of two.
  for (std::int64_t tile = 512; tile < longest; tile *= 2) {
    cases.push_back({type, flat, tile + random.between(-1, 1)});
  }
  for (int i = 0; i < 3; ++i) cases.push_back({type, flat, random.between(1, longest)});
  for (int i = 0; i < 150 / shrink; ++i) {
    const std::int64_t size = i % 25 == 0 ? longest : random.pick({30, 200, 1000});
    cases.push_back({type, strided, std::min(size, longest)});
  }
}

void run_case(const Case& current, std::uint64_t seed, const std::function<void(Trial&)>& body) {
  Trial trial(seed, current.type, current.kind, current.size);
  try {
    body(trial);
    trial.finish();
  } catch (const std::exception& error) {
    FAIL(error.what() << '\n' << trial.describe());
  }
}

}  // namespace

std::vector<ElementType> numeric_types() {
  return {reference::numeric_dtypes.begin(), reference::numeric_dtypes.end()};
}

std::vector<ElementType> ordered_types() {
  std::vector<ElementType> types = numeric_types();
  types.emplace_back(DType::time64);
  return types;
}

std::vector<ElementType> movable_types() {
  return {DType::boolean, DType::u8,  DType::f16, DType::i16,  DType::f32,
          DType::i64,     DType::f64, opaque(2),  opaque(3),   opaque(6),
          opaque(8),      opaque(12), opaque(16), opaque(100), opaque(5000)};
}

void sweep(const std::vector<ElementType>& types, const std::function<void(Trial&)>& body,
           const SweepOptions& options) {
  Random random(settings().seed);
  std::vector<Case> cases;
  for (int round = 0; round < options.rounds; ++round) {
    for (const ElementType type : types) add_cases(cases, type, options.shrink, random);
  }

  for_each_tier([&] {
    // However thin the run, a short sweep keeps some twenty cases.
    const std::uint64_t thin = std::clamp<std::uint64_t>(cases.size() / 20, 1, settings().thin);
    bool ran = false;
    Random seeds = random;
    for (std::uint64_t index = 0; index < cases.size(); ++index) {
      const std::uint64_t seed = seeds.bits();
      const auto only = settings().only_case;
      if (only ? index != *only : seed % thin != 0) continue;
      // Set before the case runs, so that a fault on a guard page prints it too.
      INFO("LANEWISE_TEST_SEED=" << settings().seed << " LANEWISE_TEST_CASE=" << index);
      run_case(cases[index], seed, body);
      ran = true;
    }
    CHECK((ran || settings().only_case));
  });
}

}  // namespace lanewise::test
