#include <algorithm>
#include <cstdint>

#include "lanewise/compress.hpp"
#include "reference/masks.hpp"
#include "reference/select.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/literals.hpp"
#include "support/selection.hpp"
#include "support/sweep.hpp"

namespace lanewise::test {
namespace {

void try_compress(Trial& trial, const Selection& selection) {
  const Placed& x = trial.input(trial.type(), selection.whole);
  const std::int64_t kept = reference::count(selection.mask.values);
  const std::int64_t room = trial.room_for(kept, selection.mask.values.size());
  const Placed& out = trial.output(trial.type(), selection.compressed(room));
  const CompressOptions options{.axis = selection.axis_option, .execution = trial.execution()};
  trial.expect_count(compress(x.view(), selection.mask.argument, out.view(), options), kept);
  trial.expect_front(out, reference::compress(x.values(), selection.mask.values, selection.axis),
                     selection.axis);
}

/// Contiguous memory that is both sides of a call in place.
struct Shared {
  Shared(Trial& trial, const Shape& shape)
      : memory(
            trial.place(trial.random_values(trial.type(), {reference::product(shape)}), Layout{})),
        values(memory.values()) {
    values.shape = shape;
  }

  MutableView as(const Shape& shape) const { return {memory.view().data(), values.type, shape}; }

  const Placed& memory;
  Array values;
};

TEST_CASE("compress of elements matches the reference", "[compress]") {
  sweep(movable_types(), [](Trial& trial) { try_compress(trial, Selection::of_elements(trial)); },
        {.rounds = 2});
}

TEST_CASE("compress along an axis matches the reference", "[compress]") {
  sweep({DType::u8, DType::f16, DType::f32, DType::f64, opaque(3), opaque(100)},
        [](Trial& trial) { try_compress(trial, Selection::of_slices(trial)); });
}

// The count in 512 entries chooses the method, and the count in 64 whether it can be used. No
// thinning of the sweeps may skip a method.
TEST_CASE("compress is right on both sides of each border between its methods", "[compress]") {
  Random random(1);
  const auto counts = {0, 1, 2, 3, 8, 9, 24, 25, 64, 65, 511, 512, 256};
  Array mask(DType::boolean, {512 * (std::ssize(counts) + 12)});
  std::int64_t batch = 0;
  // In these the first word holds more and more, and the rest too little to call for shuffles.
  for (std::int64_t crowd = 1; crowd <= 12; ++crowd, batch += 512) {
    for (std::int64_t i = 1; i <= crowd; ++i) mask.set_flag(batch + 64 - i, true);
    const std::int64_t others = crowd <= 3 ? 0 : crowd <= 5 ? 7 : 21;
    for (std::int64_t i = 0; i < others; ++i) mask.set_flag(batch + 64 + 21 * i, true);
  }
  for (const int count : counts) {
    for (int i = 0; i < count; ++i) mask.set_flag(batch + 37 * i % 512, true);
    batch += 512;
  }
  for (const DType dtype : {DType::u8, DType::u16, DType::u32, DType::u64}) {
    const Array x = random_array(dtype, mask.shape, Values::numbers, random);
    const Array expected = reference::compress(x, mask);
    for_each_tier([&] {
      const Placed out(Array(dtype, expected.shape), {}, random);
      CHECK(compress(x.view(), mask.view(), out.view()) == expected.size());
      CHECK(out.difference(expected).empty());
    });
  }
}

TEST_CASE("compress works in place", "[compress]") {
  sweep(movable_types(), [](Trial& trial) {
    const auto selection =
        trial.sometimes("slices") ? Selection::of_slices(trial) : Selection::of_elements(trial);
    const Shared shared(trial, selection.whole);
    const std::int64_t kept = reference::count(selection.mask.values);
    const std::int64_t room = trial.random().pick({kept, selection.mask.values.size()});
    const MutableView out = shared.as(selection.compressed(room));
    const CompressOptions options{.axis = selection.axis_option, .execution = trial.execution()};
    trial.expect_count(compress(shared.as(selection.whole), selection.mask.argument, out, options),
                       kept);

    const auto problem =
        difference(reference::front(reference::load(out), selection.axis, kept),
                   reference::compress(shared.values, selection.mask.values, selection.axis));
    if (!problem.empty()) trial.fail(problem);
    Array expected = shared.memory.values();
    const auto* written = static_cast<const std::byte*>(out.data());
    std::copy_n(written, out.size() * out.type().size(), expected.bytes.begin());
    trial.expect(shared.memory, expected);
  });
}

TEST_CASE("compress of a bitmap writes only the bits that it keeps", "[compress]") {
  const auto body = [](Trial& trial) {
    Random& random = trial.random();
    // A tile of bits is longer than any case of the sweep.
    const std::int64_t size = reference::product(trial.shape());
    const Shape shape{size > 4000 ? 8 * size : size};
    const auto mask = trial.mask(trial.broadcastable(shape));
    const Array selected = reference::broadcast(mask.values, shape);
    const std::int64_t kept = reference::count(selected);

    const bool in_place = trial.sometimes("in place");
    const Array bitmap = random_integers(DType::boolean, shape, 0, 1, random);
    const Placed& x = in_place ? trial.place(bitmap, Layout{}, Packing::bits)
                               : trial.place(bitmap, Packing::bits);
    const Placed& out =
        in_place
            ? x
            : trial.place(random_mask({trial.room_for(kept, shape[0])}, random), Packing::bits);
    const bool inverted = trial.sometimes("inverted");
    const Bits bits = inverted ? ~x.bits() : x.bits();
    trial.expect_count(compress(bits, mask.argument, out.bits(), {trial.execution()}), kept);

    const Array front =
        reference::compress(inverted ? reference::invert(bitmap) : bitmap, selected);
    Array expected = out.values();
    std::copy(front.bytes.begin(), front.bytes.end(), expected.bytes.begin());
    trial.expect(out, expected);
  };
  sweep({DType::boolean}, body, {.rounds = 6});
}

TEST_CASE("a bitmap keeps a last bit that is alone in its vector or its block", "[compress]") {
  const Bytes set(513, 0xFF);
  for_each_tier([&] {
    for (std::int64_t whole = 64; whole <= 4096; whole *= 2) {
      const Bits x(set.data(), {whole + 1});
      Bytes out(whole / 8 + 1);
      CHECK(compress(x, x, MutableBits(out.data(), {whole + 1})) == whole + 1);
      CHECK(out.back() == 1);
    }
  });
}

TEST_CASE("a chunk of a sparse bitmap may fill its first byte from several tiles", "[compress]") {
  constexpr std::int64_t kept = 18;
  constexpr std::int64_t apart = 10'000;
  const Bytes x(kept * apart / 8, 0xFF);
  Bytes mask(kept * apart);
  for (std::int64_t i = 0; i < kept; ++i) mask[i * apart] = 1;
  for_each_tier([&] {
    const ForcedThreads threads(2);
    Bytes out(3);
    CHECK(compress(Bits(x.data(), {kept * apart}), mask, MutableBits(out.data(), {kept}),
                   {ShuffledPool(1).execution()}) == kept);
    CHECK(out == Bytes{0xFF, 0xFF, 0x03});
  });
}

TEST_CASE("compress_if matches the reference", "[compress]") {
  sweep(ordered_types(), [](Trial& trial) {
    const Shape shape = trial.shape();
    const Compare op = trial.choose("op", reference::comparisons);
    const Scalar value = random_threshold(trial.type().dtype(), trial.random());
    const auto check = [&](const View& x, const Array& values, const auto& output_for) {
      const Array expected = reference::compress(values, reference::compare(values, op, value));
      const Placed& out = output_for(expected.size());
      trial.expect_count(compress_if(x, op, value, out.view(), {trial.execution()}),
                         expected.size());
      trial.expect_front(out, expected);
    };
    if (trial.sometimes("in place")) {
      const Shared shared(trial, shape);
      check(
          shared.as(shape), shared.values, [&](std::int64_t) -> auto& { return shared.memory; });
    } else {
      const Placed& x = trial.input(trial.type(), shape);
      check(
          x.view(), x.values(), [&](std::int64_t kept) -> auto& {
            return trial.output(trial.type(), {trial.room_for(kept, x.values().size())});
          });
    }
  });
}

TEST_CASE("any non-zero mask byte selects, once", "[compress]") {
  for_each_tier([] {
    Ints out(3 * 33);
    CHECK(compress(repeated(Ints{10, 20, 30, 40}, 33), repeated(Bytes{0, 128, 255, 1}, 33), out) ==
          99);
    CHECK(out == repeated(Ints{20, 30, 40}, 33));
  });
}

TEST_CASE("compress goes in logical order, not in memory order", "[compress]") {
  for_each_tier([] {
    const Ints x{1, 2, 3, 4};
    Ints out(4);
    CHECK(compress(View(x.data(), {2, 2}, {4, 8}), Bytes{1}, out) == 4);
    CHECK(out == Ints{1, 3, 2, 4});
  });
}

TEST_CASE("compress may select nothing, into no memory", "[compress]") {
  for_each_tier([] {
    const Floats x(80, 1);
    const MutableView nowhere(nullptr, DType::f32, {0, 8});
    CHECK(compress(View(x.data(), {10, 8}), Bytes(10), nowhere, {.axis = 0}) == 0);
    CHECK(compress_if(x, Compare::less, 1, MutableView(nullptr, DType::f32, {0})) == 0);
  });
}

TEST_CASE("a short output is refused with the size that it needs", "[compress][errors]") {
  for_each_tier([] {
    const Floats x(260, 1);
    Bytes mask(260, 1);
    mask[0] = 0;
    Floats out(258, 9);
    Bytes bits(33, 0xAA);
    check_refused([&] { compress(x, mask, out); }, {"compress: out", "258", "259"}, {out});
    check_refused([&] { compress_if(x, Compare::equal, 1, out); },
                  {"compress_if: out", "258", "260"}, {out});
    check_refused(
        [&] { compress(Bits(mask.data(), {260}), mask, MutableBits(bits.data(), {258})); },
        {"compress: out", "258", "259"}, {bits});
    check_refused(
        [&] {
          compress(View(x.data(), {130, 2}), Bytes(130, 1), MutableView(out.data(), {129, 2}),
                   {.axis = 0});
        },
        {"compress: out", "129", "130"}, {out});
  });
}

TEST_CASE("compress and compress_if refuse bad arguments", "[compress][errors]") {
  const Floats data(12);
  const View x(data.data(), {3, 4});
  const Bytes three(3, 1);
  const Bytes four(4, 1);
  Floats out(12, 9);
  Ints ints(12, 9);
  Bytes bits(2, 0xAA);
  const MutableView matrix(out.data(), {3, 4});
  const auto dtype = Error::Kind::dtype;

  check_refused([&] { compress(x, four, ints); }, {"compress: out", "i32", "f32"}, {ints}, dtype);
  check_refused([&] { compress(x, three, out); }, {"compress: mask", "[3]", "[3, 4]"}, {out});
  check_refused([&] { compress(x, four, matrix); }, {"compress: out", "[3, 4]"}, {out});
  check_refused([&] { compress(x, four, matrix, {.axis = 0}); }, {"compress: mask", "[4]"}, {out});
  check_refused([&] { compress(x, Bytes{1}, matrix, {.axis = 0}); }, {"compress: mask", "[1]"},
                {out});
  check_refused(
      [&] {
        compress(x, View(four.data(), {4, 1}), matrix, {.axis = 1});
      },
      {"compress: mask", "[4, 1]"}, {out});
  check_refused([&] { compress(x, four, matrix, {.axis = 2}); }, {"compress: axis", "2"}, {out});
  check_refused([&] { compress(x, three, matrix, {.axis = -3}); }, {"compress: axis", "-3"}, {out});
  check_refused(
      [&] {
        compress(x, three, MutableView(out.data(), {4, 3}), {.axis = 0});
      },
      {"compress: out", "[4, 3]"}, {out});
  check_refused(
      [&] {
        compress(Bits(four.data(), {3, 4}), four, MutableBits(bits.data(), {12}));
      },
      {"compress: x", "[3, 4]"}, {bits});
  check_refused([&] { compress(Bits(four.data(), {12}), four, MutableBits(bits.data(), {12})); },
                {"compress: mask", "[4]", "[12]"}, {bits});

  const auto less = Compare::less;
  const MutableView blocks(out.data(), opaque(4), {12});
  check_refused([&] { compress_if(x, less, 1, ints); }, {"compress_if: out", "i32", "f32"}, {ints},
                dtype);
  check_refused([&] { compress_if(blocks, less, 0, blocks); }, {"compress_if: x", "opaque"}, {out},
                dtype);
  check_refused([&] { compress_if(x, less, 1, matrix); }, {"compress_if: out", "[3, 4]"}, {out});
  check_refused([&] { compress_if(x, static_cast<Compare>(6), 1, out); }, {"compress_if: op", "6"},
                {out});
}

}  // namespace
}  // namespace lanewise::test
