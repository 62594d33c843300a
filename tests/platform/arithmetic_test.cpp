// What stands in for the builtins under MSVC, beside the builtins.

#include <cstdint>
#include <utility>
#include <vector>

#include "platform/compiler.hpp"
#include "platform/int128.hpp"
#include "support/catch.hpp"

namespace lanewise::test {
namespace {

std::vector<std::int64_t> edges_of_int64() {
  std::vector<std::int64_t> edges{0, INT64_MIN};
  // The square root of 2^63 lies between the two long numbers.
  for (const std::int64_t edge :
       {1LL, 2LL, 1LL << 31, 1LL << 32, 3'037'000'499LL, 3'037'000'500LL, 1LL << 62})
    edges.insert(edges.end(), {edge, -edge, INT64_MAX - edge + 1, INT64_MIN + edge});
  return edges;
}

TEST_CASE("the portable tests for overflow agree with the compiler's", "[platform]") {
  for (const std::int64_t a : edges_of_int64()) {
    for (const std::int64_t b : edges_of_int64()) {
      CAPTURE(a, b);
      const auto outcome = [&](auto overflows) {
        std::int64_t result = 0;
        const bool has_overflowed = overflows(a, b, result);
        return std::pair(has_overflowed, result);
      };
      using namespace detail;
      CHECK(outcome(portable::add_overflows) == outcome(add_overflows));
      CHECK(outcome(portable::subtract_overflows) == outcome(subtract_overflows));
      CHECK(outcome(portable::multiply_overflows) == outcome(multiply_overflows));
    }
  }
}

/// Every operation on two numbers, each result as its low word and as a double.
template <class Wide>
std::vector<std::pair<std::uint64_t, double>> wide_results(auto first, auto second) {
  const auto a = static_cast<Wide>(first);
  const auto b = static_cast<Wide>(second);
  const Wide order = (a < b ? 1 : 0) + (a == b ? 2 : 0);
  std::vector<std::pair<std::uint64_t, double>> results;
  for (const Wide result : {a, -a, ~a, a + b, a - b, a & b, a | b, order}) {
    // Without its low bits, a double holds the result exactly.
    results.emplace_back(static_cast<std::uint64_t>(result),
                         static_cast<double>(result & ~Wide{0xffff}));
  }
  return results;
}

TEST_CASE("the portable 128-bit integer agrees with the compiler's", "[platform]") {
  const auto check = [](auto a, auto b) {
    CAPTURE(a, b);
    CHECK(wide_results<detail::portable::Int128>(a, b) == wide_results<detail::Int128>(a, b));
  };
  for (const std::int64_t b : edges_of_int64()) {
    for (const std::int64_t a : edges_of_int64()) {
      check(a, b);
      check(static_cast<std::uint64_t>(a), b);
    }
    for (const double a : {0.0, 0.5, 7.0, 0x1p63, 0x1.fffffffffffffp63, 0x1p64, 0x1.8p64, 0x1p65}) {
      check(a, b);
      check(-a, b);
    }
  }
}

}  // namespace
}  // namespace lanewise::test
