#include <bit>
#include <cstdint>
#include <limits>

#include "lanewise/where.hpp"
#include "reference/select.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/literals.hpp"
#include "support/selection.hpp"
#include "support/sweep.hpp"

namespace lanewise::test {
namespace {

/// What `masked_fill` writes for `value` into one element of the type.
Array filled_with(ElementType type, Scalar value) {
  Array x(type, {});
  masked_fill(x.view(), View(Bytes{1}.data(), {}), value, x.mutable_view());
  return x;
}

void check_fill_refused(ElementType type, Scalar value, std::string_view shown) {
  Random random(1);
  Array x = random_array(type, {3}, Values::numbers, random);
  check_refused(
      [&] {
        masked_fill(x.view(), Bytes{1, 1, 1}, value, x.mutable_view());
      },
      {"masked_fill: value", shown, to_string(type)}, {x.view()});
}

TEST_CASE("where matches the reference", "[where]") {
  sweep(movable_types(), [](Trial& trial) {
    const auto selection = Selection::of_elements(trial);
    const Placed& out = trial.output(trial.type(), selection.whole);
    const Given<Operand> own{out.view(), out.values()};
    const auto a =
        trial.sometimes("a in place") ? own : trial.operand(trial.type(), selection.whole);
    const auto b =
        trial.sometimes("b in place") ? own : trial.operand(trial.type(), selection.whole);
    where(selection.mask.argument, a.argument, b.argument, out.view(), {trial.execution()});
    trial.expect(out, reference::where(selection.mask.values, a.values, b.values));
  });
}

TEST_CASE("where may write over its mask", "[where]") {
  sweep({DType::u8}, [](Trial& trial) {
    const Shape shape = trial.shape();
    const Placed& mask = trial.place(random_integers(DType::u8, shape, 0, 2, trial.random()));
    const auto a = trial.operand(DType::u8, shape);
    const auto b = trial.operand(DType::u8, shape);
    where(mask.view(), a.argument, b.argument, mask.view(), {trial.execution()});
    trial.expect(mask, reference::where(mask.values(), a.values, b.values));
  });
}

TEST_CASE("masked_fill matches the reference", "[where]") {
  sweep(movable_types(), [](Trial& trial) {
    const auto selection = Selection::of_elements(trial);
    const Shape& shape = selection.whole;
    const Placed& out = trial.output(trial.type(), shape);
    const Placed& x =
        trial.sometimes("in place") ? out : trial.input(trial.type(), trial.broadcastable(shape));
    const auto fill = trial.fill(trial.type());
    masked_fill(x.view(), selection.mask.argument, fill.argument, out.view(), {trial.execution()});
    trial.expect(out,
                 reference::where(selection.mask.values, reference::broadcast(fill.values, shape),
                                  reference::broadcast(x.values(), shape)));
  });
}

// A thinned sweep would skip most lengths of a partial vector.
TEST_CASE("where writes a tail of any number of bytes", "[where]") {
  for_each_tier([] {
    for (std::int64_t n = 1; n <= 64; ++n) {
      Bytes out(65);
      where(Bytes(n, 1), Bytes(n, 7), 0, MutableView(out.data(), {n}));
      Bytes expected(n, 7);
      expected.resize(65);
      CHECK(out == expected);
    }
  });
}

TEST_CASE("where keeps the sign of zero and the payload of a NaN", "[where]") {
  for_each_tier([] {
    const auto signalling = std::bit_cast<float>(0xFF812345U);
    const Floats a = repeated(Floats{-0.0F, signalling}, 65);
    Floats out(a.size());
    where(Bytes{1}, a, Floats{5}, out);
    CHECK(same_bits(out, a));
    where(Bytes{0}, infinity, -0.0, out);
    CHECK(same_bits(out, Floats(out.size(), -0.0F)));
  });
}

TEST_CASE("a float fill is rounded, but never from finite to infinite", "[where][scalars]") {
  CHECK(filled_with(DType::f32, 0.1).number(0) == 0.1F);
  CHECK(filled_with(DType::f32, 1e-300).number(0) == 0);
  CHECK(filled_with(DType::f16, 65519).number(0) == 65504);
  CHECK(filled_with(DType::f16, -infinity).number(0) == -infinity);
  CHECK(filled_with(DType::bf16, 257).number(0) == 256);
  check_fill_refused(DType::f16, 65520, "65520");
  check_fill_refused(DType::f16, -1e9, "-1");
  check_fill_refused(DType::bf16, 3.4e38, "3.4");
  check_fill_refused(DType::f32, 1e300, "300");
}

TEST_CASE("an integer fill must fit exactly", "[where][scalars]") {
  constexpr auto largest = std::numeric_limits<std::uint64_t>::max();
  CHECK(filled_with(DType::i8, -128.0).number(0) == -128);
  CHECK(filled_with(DType::u64, largest).bytes == std::vector(8, std::byte{0xff}));
  CHECK(filled_with(DType::i64, -0x1p63).number(0) == -0x1p63);
  CHECK(filled_with(DType::boolean, true).number(0) == 1);
  check_fill_refused(DType::i8, 128, "128");
  check_fill_refused(DType::u8, -1, "-1");
  check_fill_refused(DType::u64, -1, "-1");
  check_fill_refused(DType::i32, 2.5, "2.5");
  check_fill_refused(DType::i32, quiet_nan, "nan");
  check_fill_refused(DType::i64, infinity, "inf");
  check_fill_refused(DType::i64, 0x1p63, "9");
  check_fill_refused(DType::i64, largest, "18446744073709551615");
  check_fill_refused(DType::boolean, 2, "2");
  check_fill_refused(opaque(12), 7, "7");
}

TEST_CASE("where and masked_fill refuse bad arguments", "[where][errors]") {
  const Bytes mask(5, 1);
  const Floats x(5);
  const Floats four(4);
  const Ints ints(5);
  Floats out(5, 9);
  const auto dtype = Error::Kind::dtype;

  check_refused([&] { where(Bytes(4), x, x, out); }, {"where: mask", "[4]", "[5]"}, {out});
  check_refused([&] { where(mask, four, x, out); }, {"where: a", "[4]", "[5]"}, {out});
  check_refused(
      [&] {
        where(mask, x, View(x.data(), {1, 5}), out);
      },
      {"where: b", "[1, 5]", "[5]"}, {out});
  check_refused([&] { where(mask, x, ints, out); }, {"where: b", "i32", "f32"}, {out}, dtype);
  check_refused([&] { where(mask, x, 1e300, out); }, {"where: b", "f32"}, {out});
  check_refused([&] { masked_fill(four, mask, 0, out); }, {"masked_fill: x", "[4]", "[5]"}, {out});
  check_refused([&] { masked_fill(x, mask, x, out); }, {"masked_fill: value", "5"}, {out});
  check_refused([&] { masked_fill(ints, mask, 0, out); }, {"masked_fill: x", "i32", "f32"}, {out},
                dtype);
}

}  // namespace
}  // namespace lanewise::test
