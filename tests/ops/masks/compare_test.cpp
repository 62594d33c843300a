#include <array>
#include <cstdint>
#include <limits>

#include "lanewise/compare.hpp"
#include "platform/compiler.hpp"
#include "reference/masks.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/literals.hpp"
#include "support/sweep.hpp"

#ifdef LANEWISE_X86_64
#include <xmmintrin.h>
#endif

namespace lanewise::test {
namespace {

using enum Compare;

/// `x op scalar` as bytes, with `x` repeated so that vector body and tail both see each value.
template <class T>
bool compares_as(const std::vector<T>& x, Compare op, Scalar scalar, const Bytes& expected) {
  Bytes out(x.size() * 67, 0xAA);
  compare(repeated(x, 67), op, scalar, out);
  return out == repeated(expected, 67);
}

TEST_CASE("compare of two arrays matches the reference", "[compare]") {
  sweep(ordered_types(), [](Trial& trial) {
    const Shape shape = trial.shape();
    const Compare op = trial.choose("op", reference::comparisons);
    const Placed& a = trial.input(trial.type(), trial.broadcastable(shape));
    const Placed& b = trial.input(trial.type(), trial.broadcastable(shape));
    const Placed& out = trial.mask_output(shape);
    compare(a.view(), op, b.view(), out.mask(), {trial.execution()});
    trial.expect(out, reference::compare(reference::broadcast(a.values(), shape), op,
                                         reference::broadcast(b.values(), shape)));
  });
}

TEST_CASE("compare with any scalar matches the reference", "[compare]") {
  sweep(ordered_types(), [](Trial& trial) {
    const Shape shape = trial.shape();
    const Compare op = trial.choose("op", reference::comparisons);
    const Placed& a = trial.input(trial.type(), trial.broadcastable(shape));
    const Scalar b = random_threshold(trial.type().dtype(), trial.random());
    const Placed& out = trial.mask_output(shape);
    compare(a.view(), op, b, out.mask(), {trial.execution()});
    trial.expect(out, reference::compare(reference::broadcast(a.values(), shape), op, b));
  });
}

TEST_CASE("compare works in place on either side", "[compare]") {
  sweep({DType::boolean, DType::u8}, [](Trial& trial) {
    const Shape shape = trial.shape();
    const Compare op = trial.choose("op", reference::comparisons);
    const Placed& a = trial.output(trial.type(), shape);
    const Placed& b = trial.output(trial.type(), shape);
    const Placed& out = trial.random().chance(0.5) ? a : b;
    compare(a.view(), op, b.view(), out.view(), {trial.execution()});
    trial.expect(out, reference::compare(a.values(), op, b.values()));
  });
}

TEST_CASE("any non-zero bool is 1", "[compare]") {
  for_each_tier([] {
    const Bytes stored{0, 1, 255};
    const Bytes others{0, 255, 2};
    const View bools(stored.data(), DType::boolean, {3});
    Bytes out(3);
    compare(bools, equal, true, out);
    CHECK(out == Bytes{0, 1, 1});
    compare(bools, greater, 1, out);
    CHECK(out == Bytes{0, 0, 0});
    compare(bools, equal, View(others.data(), DType::boolean, {3}), out);
    CHECK(out == Bytes{1, 1, 1});
  });
}

TEST_CASE("compare writes 1 for true, and follows IEEE", "[compare]") {
  for_each_tier([] {
    const Ints same(32, 7);
    Bytes out(32);
    compare(same, equal, same, out);
    CHECK(out == Bytes(32, 1));

    const Floats x{-0.0F, quiet_nan, -infinity, 1e-45F};
    CHECK(compares_as(x, equal, 0.0, {1, 0, 0, 0}));
    CHECK(compares_as(x, not_equal, 0.0, {0, 1, 1, 1}));
    CHECK(compares_as(x, less_equal, 0.0, {1, 0, 1, 0}));
    CHECK(compares_as(x, greater_equal, quiet_nan, {0, 0, 0, 0}));
    CHECK(compares_as(x, not_equal, quiet_nan, {1, 1, 1, 1}));
  });
}

TEST_CASE("an integer array is compared with a scalar's exact value", "[compare][scalars]") {
  for_each_tier([] {
    const Bytes bytes{0, 44, 255};
    CHECK(compares_as(bytes, less, 300, {1, 1, 1}));
    CHECK(compares_as(bytes, equal, 300, {0, 0, 0}));
    CHECK(compares_as(bytes, greater, -1, {1, 1, 1}));
    CHECK(compares_as(bytes, less, infinity, {1, 1, 1}));
    CHECK(compares_as(bytes, greater_equal, quiet_nan, {0, 0, 0}));
    CHECK(compares_as(bytes, not_equal, quiet_nan, {1, 1, 1}));

    const Ints ints{-3, -2, 2, 3};
    CHECK(compares_as(ints, less, 2.5, {1, 1, 1, 0}));
    CHECK(compares_as(ints, greater_equal, -2.5, {0, 1, 1, 1}));
    CHECK(compares_as(ints, equal, 2.5, {0, 0, 0, 0}));

    constexpr std::int64_t beyond_double = (std::int64_t{1} << 53) + 1;
    const Longs longs{-1, beyond_double, std::numeric_limits<std::int64_t>::max()};
    CHECK(compares_as(longs, greater, 0x1p53, {0, 1, 1}));
    CHECK(compares_as(longs, equal, beyond_double, {0, 1, 0}));
    CHECK(compares_as(longs, less, 0x1p63, {1, 1, 1}));
    CHECK(compares_as(longs, equal, ~std::uint64_t{0}, {0, 0, 0}));

    const std::vector<std::uint64_t> unsigned_longs{0, ~std::uint64_t{0}};
    CHECK(compares_as(unsigned_longs, equal, -1, {0, 0}));
    CHECK(compares_as(unsigned_longs, less, 0x1p64, {1, 1}));
  });
}

TEST_CASE("against a float array a scalar is rounded, once", "[compare][scalars]") {
  for_each_tier([] {
    CHECK(compares_as(Floats{0.1F, 0.2F}, equal, 0.1, {1, 0}));
    CHECK(compares_as(Floats{infinity, 3e38F}, equal, 1e300, {1, 0}));
    CHECK(compares_as(std::vector{float16::from(2048)}, equal, 2049, {1}));
    // By way of a double this would become a tie, and round down.
    const std::int64_t past_halfway = (std::int64_t{1} << 60) + (std::int64_t{1} << 36) + 1;
    CHECK(compares_as(Floats{0x1p60F, 0x1.000002p60F}, equal, past_halfway, {0, 1}));
  });
}

TEST_CASE("compare refuses bad arguments", "[compare][errors]") {
  const Floats a(5);
  Bytes out(5, 0xAA);
  Bytes longer(7, 0xAA);
  Ints ints(5, -1);
  const View blocks(a.data(), opaque(4), {5});
  const auto dtype = Error::Kind::dtype;
  check_refused([&] { compare(a, less, ints, out); }, {"compare:", "i32", "f32"}, {out}, dtype);
  check_refused([&] { compare(blocks, less, 0, out); }, {"compare:", "opaque"}, {out}, dtype);
  check_refused([&] { compare(a, less, 0, ints); }, {"i32", "u8"}, {ints}, dtype);
  check_refused([&] { compare(a, less, Floats(4), out); }, {"compare: b", "[4]", "[5]"}, {out});
  check_refused([&] { compare(a, less, 0, longer); }, {"compare: a", "[5]", "[7]"}, {longer});
  check_refused([&] { compare(a, static_cast<Compare>(6), 0, out); }, {"compare: op", "6"}, {out});
}

#ifdef LANEWISE_X86_64

TEST_CASE("a comparison with zero is exact where subnormals are read as zero", "[compare]") {
  std::vector<float> x(100, 0);
  x[1] = 1e-40F;
  x[2] = -1e-40F;
  for_each_tier([&] {
    constexpr unsigned denormals_are_zero = 0x40;
    const unsigned mode = _mm_getcsr();
    std::vector<std::uint8_t> above(x.size()), at_least(x.size());
    _mm_setcsr(mode | denormals_are_zero);
    compare(x, Compare::greater, 0, above);
    compare(x, Compare::greater_equal, 0, at_least);
    _mm_setcsr(mode);
    CHECK(count(above) == 1);
    CHECK(count(at_least) == 99);
  });
}

#endif

}  // namespace
}  // namespace lanewise::test
