#include <algorithm>
#include <cstdint>

#include "lanewise/compress.hpp"
#include "lanewise/expand.hpp"
#include "reference/masks.hpp"
#include "reference/select.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/literals.hpp"
#include "support/selection.hpp"
#include "support/sweep.hpp"

namespace lanewise::test {
namespace {

void try_expand(Trial& trial, const Selection& selection) {
  const auto& mask = selection.mask;
  const Placed& values =
      trial.input(trial.type(), selection.compressed(reference::count(mask.values)));
  const auto fill = trial.fill(trial.type());
  const Placed& out = trial.output(trial.type(), selection.whole);
  expand(values.view(), mask.argument, out.view(),
         {.axis = selection.axis_option, .fill = fill.argument, .execution = trial.execution()});
  const Array filled = reference::broadcast(fill.values, selection.whole);
  trial.expect(out, reference::masked_copy(values.values(), mask.values, filled, selection.axis));
}

TEST_CASE("expand of elements matches the reference", "[expand]") {
  sweep(movable_types(), [](Trial& trial) { try_expand(trial, Selection::of_elements(trial)); });
}

TEST_CASE("expand along an axis matches the reference", "[expand]") {
  sweep({DType::u8, DType::f16, DType::f32, DType::f64, opaque(3), opaque(100)},
        [](Trial& trial) { try_expand(trial, Selection::of_slices(trial)); });
}

TEST_CASE("masked_copy matches the reference", "[expand]") {
  sweep(movable_types(), [](Trial& trial) {
    const auto selection = Selection::of_elements(trial);
    const auto& mask = selection.mask;
    const std::int64_t length = trial.room_for(reference::count(mask.values), mask.values.size());
    const Shape shape =
        trial.sometimes("values of rank 2") ? Shape{(length + 2) / 3, 3} : Shape{length};
    const Placed& values = trial.input(trial.type(), shape);
    const Placed& dst = trial.output(trial.type(), selection.whole);
    masked_copy(values.view(), mask.argument, dst.view(), {trial.execution()});
    trial.expect(dst, reference::masked_copy(values.values(), mask.values, dst.values()));
  });
}

TEST_CASE("expand and compress undo each other for every byte of a mask", "[expand][compress]") {
  // Each byte comes in each of a word's eight places.
  Array mask(DType::boolean, {256 * 64});
  for (std::int64_t i = 0; i < mask.size(); ++i) {
    mask.set_flag(i, ((i / 64 + i % 64 / 8 * 37) >> i % 8 & 1) != 0);
  }
  Random random(1);
  for (const DType dtype : {DType::u8, DType::u16, DType::u32, DType::u64}) {
    const Array values = random_array(dtype, {mask.size() / 2}, Values::numbers, random);
    const Array expected = reference::masked_copy(values, mask, Array(dtype, mask.shape));
    for_each_tier([&] {
      Array spread(dtype, mask.shape);
      expand(values.view(), mask.view(), spread.mutable_view());
      CHECK(difference(spread, expected).empty());
      Array packed(dtype, values.shape);
      compress(spread.view(), mask.view(), packed.mutable_view());
      CHECK(difference(packed, values).empty());
    });
  }
}

// Only a word that is full up to its last vector reads as far as it may.
TEST_CASE("expand reads nothing past the last value", "[expand]") {
  for_each_tier([] {
    for (const ElementType type : {DType::u8, DType::u16, DType::u32, DType::u64}) {
      for (std::int64_t count = 1; count <= 64; ++count) {
        CAPTURE(type.size(), count);
        const GuardedBuffer values(count * type.size(), Edge::end);
        std::fill_n(values.data(), count * type.size(), std::byte{7});
        Bytes mask(64);
        std::fill_n(mask.begin(), count, 1);
        Array out(type, {64});
        expand(View(values.data(), type, {count}), mask, out.mutable_view());
        CHECK(std::count(out.bytes.begin(), out.bytes.end(), std::byte{7}) == count * type.size());
      }
    }
  });
}

TEST_CASE("expand fills with zero unless told otherwise", "[expand]") {
  for_each_tier([] {
    Floats out(6, 9);
    expand(Floats{1, 4, 5}, Bytes{1, 0, 0, 1, 1, 0}, out);
    CHECK(same_bits(out, Floats{1, 0, 0, 4, 5, 0}));

    Floats grad(80, 9);
    expand(View(nullptr, DType::f32, {0, 8}), Bytes(10), MutableView(grad.data(), {10, 8}),
           {.axis = 0});
    CHECK(same_bits(grad, Floats(80, 0)));
  });
}

TEST_CASE("a mask is counted after it is broadcast", "[expand][errors]") {
  for_each_tier([] {
    Ints data(4, 9);
    const MutableView dst(data.data(), {2, 2});
    const Bytes mask{1, 1};
    check_refused(
        [&] {
          masked_copy(Ints{1, 2, 3}, mask, dst);
        },
        {"masked_copy: values", "3", "4"}, {dst});
    check_refused([&] { expand(Ints{1, 2}, mask, dst); }, {"expand: values", "2", "4"}, {dst});
  });
}

TEST_CASE("expand and masked_copy refuse bad arguments", "[expand][errors]") {
  const Bytes mask{1, 0, 1, 1, 0, 0};
  const Ints values{1, 2, 3};
  const Ints six(6);
  Ints out(6, 9);
  const MutableView matrix(out.data(), {2, 3});
  const View row(values.data(), {1, 3});
  const auto dtype = Error::Kind::dtype;

  check_refused([&] { expand(Floats(3), mask, out); }, {"expand:", "f32", "i32"}, {out}, dtype);
  check_refused([&] { expand(Ints(4), mask, out); }, {"expand: values", "4", "3"}, {out});
  check_refused([&] { expand(row, mask, out); }, {"expand: values", "[1, 3]"}, {out});
  check_refused([&] { expand(values, mask, matrix); }, {"expand: mask", "[6]", "[2, 3]"}, {out});
  check_refused([&] { expand(values, mask, out, {.fill = 0.5}); }, {"expand: fill", "0.5", "i32"},
                {out});
  check_refused([&] { expand(values, mask, out, {.fill = six}); }, {"expand: fill", "6"}, {out});
  check_refused([&] { expand(values, mask, out, {.fill = Floats(1)}); },
                {"expand: fill", "f32", "i32"}, {out}, dtype);
  check_refused(
      [&] {
        expand(row, Bytes{1, 0}, matrix, {.axis = 2});
      },
      {"expand: axis", "2"}, {out});
  check_refused(
      [&] {
        expand(row, Bytes{1, 0, 0}, matrix, {.axis = 0});
      },
      {"expand: mask", "[3]"}, {out});
  check_refused(
      [&] {
        expand(row, Bytes{1, 1}, matrix, {.axis = 0});
      },
      {"expand: values", "1", "2"}, {out});
  check_refused(
      [&] {
        expand(View(six.data(), {1, 4}), Bytes{1, 0}, matrix, {.axis = 0});
      },
      {"expand: values", "[1, 4]"}, {out});

  check_refused([&] { masked_copy(Floats(3), mask, out); }, {"masked_copy:", "f32", "i32"}, {out},
                dtype);
  check_refused([&] { masked_copy(six, mask, matrix); }, {"masked_copy: mask", "[6]", "[2, 3]"},
                {out});
}

}  // namespace
}  // namespace lanewise::test
