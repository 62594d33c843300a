#include <cstdint>
#include <cstring>
#include <span>

#include "lanewise/lanewise.hpp"
#include "support/catch.hpp"
#include "support/literals.hpp"
#include "support/pages.hpp"

namespace lanewise::test {
namespace {

constexpr std::int64_t size = (std::int64_t{1} << 32) + 5;
constexpr std::int64_t last = size - 1;

/// `size` zero bytes that take no memory until they are written. No test writes more than one.
class Huge : public std::span<std::uint8_t> {
 public:
  Huge() : span(reinterpret_cast<std::uint8_t*>(map_pages(test::size).data()), test::size) {}
  Huge(const Huge&) = delete;
  Huge& operator=(const Huge&) = delete;
  ~Huge() { unmap_pages(std::as_writable_bytes(first(size()))); }
};

/// Each test runs on one thread and on several, since a run and a chunk count apart.
void with_1_and_3_threads(void (*body)()) {
  for (const int threads : {1, 3}) {
    CAPTURE(threads);
    set_max_threads(threads);
    body();
  }
  set_max_threads(0);
}

TEST_CASE("count and nonzero go past 2^32 entries", "[.slow]") {
  with_1_and_3_threads([] {
    const Huge mask;
    mask[last] = 1;
    CHECK(count(mask) == 1);
    CHECK(count(~Mask(mask)) == size - 1);
    CHECK(count(~Bits(mask.data(), {size}, 3)) == size);

    Longs positions(1);
    CHECK(nonzero(mask, positions) == 1);
    CHECK(positions[0] == last);
    CHECK(nonzero(Bits(mask.data(), {size}, 7 * size), positions) == 1);
    CHECK(positions[0] == size - 8);
  });
}

TEST_CASE("compress goes past 2^32 elements, read and written", "[.slow]") {
  with_1_and_3_threads([] {
    const Huge x;
    x[last] = 9;
    Bytes kept(1);
    CHECK(compress(x, x, kept) == 1);
    CHECK(kept[0] == 9);

    const Huge all_but_first;
    all_but_first[0] = 1;
    const Huge out;
    CHECK(compress(x, ~Mask(all_but_first), out) == size - 1);
    CHECK(out[last - 1] == 9);
    CHECK(compress_if(out.first(size - 1), Compare::not_equal, 0, kept) == 1);
  });
}

TEST_CASE("minimum goes past 2^32 elements", "[.slow]") {
  with_1_and_3_threads([] {
    const Huge x;
    x[4] = 3;
    x[last] = 9;
    minimum({x, 5}, x);
    CHECK(x[4] == 3);
    CHECK(x[last] == 5);
    CHECK(count(x) == 2);
  });
}

TEST_CASE("reverse goes past 2^32 elements", "[.slow]") {
  with_1_and_3_threads([] {
    const Huge x;
    x[1] = 1;
    x[last] = 2;
    const Huge out;
    reverse(x, {0}, out);
    CHECK(out[0] == 2);
    CHECK(out[last - 1] == 1);
    reverse(out, {0}, out);
    CHECK(std::memcmp(x.data(), out.data(), size) == 0);
  });
}

TEST_CASE("a sequence mask goes past 2^32 columns", "[.slow]") {
  with_1_and_3_threads([] {
    const Huge x;
    const MutableView row(x.data(), {1, size});
    const Longs length{size - 2};
    sequence_mask(row, SequenceMode::sequence, row, {.positions = length, .fill = 7});
    CHECK(x[last - 1] == 7);
    CHECK(count(x) == 2);

    band_mask(row, row, {.left = 1, .right = 0, .offset = size - 4, .fill = 9});
    CHECK(x[last - 5] == 9);
    CHECK(x[last - 2] == 9);
    CHECK(count(x) == size - 2);
  });
}

}  // namespace
}  // namespace lanewise::test
