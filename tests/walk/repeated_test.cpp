// A kernel sees one repeated element as a few copies on the stack. These runs are so long that an
// index which forgets this leaves the stack.

#include <cstdint>
#include <vector>

#include "lanewise/lanewise.hpp"
#include "support/catch.hpp"
#include "support/execution.hpp"

namespace lanewise::test {
namespace {

template <class T>
void check_long_repeats() {
  constexpr std::int64_t n = 200'001;
  const T seven = 7;
  const View repeats(&seven, {n}, {0});
  std::vector<std::uint8_t> ends(n);
  ends.front() = ends.back() = 1;
  std::vector<T> at_ends(n);
  at_ends.front() = at_ends.back() = seven;
  const std::vector<T> everywhere(n, seven);
  const auto gives = [&](const std::vector<T>& expected, auto call) {
    std::vector<T> out(n);
    call(MutableView(out));
    return out == expected;
  };
  using Out = const MutableView&;

  CHECK(gives(at_ends, [&](Out out) { masked_copy(repeats, ends, out); }));
  CHECK(gives(at_ends, [&](Out out) { where(ends, repeats, 0, out); }));
  CHECK(gives(at_ends, [&](Out out) { minimum({repeats, at_ends}, out); }));
  CHECK(
      gives(everywhere, [&](Out out) { compress(repeats, std::vector<std::uint8_t>(n, 1), out); }));
  CHECK(gives(everywhere, [&](Out out) { compress_if(repeats, Compare::equal, 7, out); }));
  CHECK(gives(everywhere, [&](Out out) { reverse(repeats, {0}, out); }));

  // Each pitched row ends in a short step, while most of the values are still to come.
  constexpr std::int64_t width = 999;
  constexpr std::int64_t rows = n / (width + 1);
  std::vector<T> pitched(n);
  for (std::int64_t i = 0; i < rows * (width + 1); ++i)
    pitched[i] = i % (width + 1) < width ? 7 : 0;
  CHECK(gives(pitched, [&](Out out) {
    const Strides strides{(width + 1) * sizeof(T), sizeof(T)};
    expand(View(&seven, {rows * width}, {0}), std::vector<std::uint8_t>(width, 1),
           MutableView(out.data(), out.type(), {rows, width}, strides));
  }));
}

TEST_CASE("one element repeats over a long run", "[repeated]") {
  for_each_tier([] {
    check_long_repeats<std::uint8_t>();
    check_long_repeats<double>();
  });
}

}  // namespace
}  // namespace lanewise::test
