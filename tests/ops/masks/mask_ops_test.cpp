#include <algorithm>
#include <array>
#include <cstdint>

#include "lanewise/mask_ops.hpp"
#include "reference/masks.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/literals.hpp"
#include "support/sweep.hpp"

namespace lanewise::test {
namespace {

constexpr std::array combinations{Combine::bit_and, Combine::bit_or, Combine::bit_xor};

/// Masks have no dtype to sweep, so the rounds go to their forms instead.
void sweep_masks(const std::function<void(Trial&)>& body) {
  sweep({DType::boolean}, body, {.rounds = 6});
}

/// A mask that broadcasts to `out`, or at times `out` itself, for a call in place.
Given<Mask> mask_for(Trial& trial, const Placed& out) {
  if (trial.sometimes("in place")) {
    if (trial.sometimes("inverted")) return {~out.mask(), reference::invert(out.values())};
    return {out.mask(), reference::normalize(out.values())};
  }
  const auto mask = trial.mask(trial.broadcastable(out.values().shape));
  return {mask.argument, reference::broadcast(mask.values, out.values().shape)};
}

TEST_CASE("combine matches the reference", "[masks]") {
  sweep_masks([](Trial& trial) {
    const Combine op = trial.choose("op", combinations);
    const Placed& out = trial.mask_output(trial.shape());
    const auto a = mask_for(trial, out);
    const auto b = mask_for(trial, out);
    combine(a.argument, op, b.argument, out.mask(), {trial.execution()});
    trial.expect(out, reference::combine(a.values, op, b.values));
  });
}

// These take a route of their own, and three random masks seldom all start on a byte.
TEST_CASE("combine is right where all three masks have one form", "[masks]") {
  Random random(1);
  for (const std::int64_t n : {1024, 1203}) {
    const Array a = random_integers(DType::boolean, {n}, 0, 1, random);
    const Array b = random_integers(DType::boolean, {n}, 0, 1, random);
    const auto packed = [n](const Array& mask) {
      Bytes bits((n + 7) / 8, 0xAA);
      reference::store_bits(mask, bits.data(), 0, {1});
      return bits;
    };
    for_each_tier([&] {
      for (const Combine op : combinations) {
        CAPTURE(n, op);
        const Array expected = reference::combine(a, op, reference::invert(b));
        Array bytes = a;
        combine(a.view(), op, ~Mask(b.view()), bytes.mutable_view());
        CHECK(difference(bytes, expected).empty());
        Bytes bits = packed(a);
        combine(Bits(packed(a).data(), {n}), op, ~Bits(packed(b).data(), {n}),
                MutableBits(bits.data(), {n}));
        CHECK(bits == packed(expected));
      }
    });
  }
}

TEST_CASE("pack matches the reference", "[masks]") {
  sweep_masks([](Trial& trial) {
    const Placed& out = trial.place(random_mask(trial.shape(), trial.random()), Packing::bits);
    const auto mask = mask_for(trial, out);
    pack(mask.argument, out.bits(), {trial.execution()});
    trial.expect(out, mask.values);
  });
}

TEST_CASE("unpack matches the reference", "[masks]") {
  sweep_masks([](Trial& trial) {
    const DType dtype = trial.random().pick({DType::boolean, DType::u8});
    const Placed& out = trial.output(dtype, trial.shape());
    const auto mask = mask_for(trial, out);
    unpack(mask.argument, out.view(), {trial.execution()});
    trial.expect(out, mask.values);
  });
}

TEST_CASE("count matches the reference", "[masks]") {
  sweep_masks([](Trial& trial) {
    const auto mask = trial.mask(trial.shape());
    trial.expect_count(count(mask.argument, {trial.execution()}), reference::count(mask.values));
  });
}

TEST_CASE("count does not overflow a narrow lane", "[masks]") {
  for_each_tier([] {
    const Bytes full(5'000'000, 0xFF);
    CHECK(count(full) == 5'000'000);
    CHECK(count(~Mask(full)) == 0);
    CHECK(count(Bits(full.data(), {39'999'997}, 3)) == 39'999'997);
  });
}

TEST_CASE("no byte past the last bit is read, at any offset", "[masks]") {
  const GuardedBuffer buffer(17, Edge::end);
  std::fill_n(buffer.data(), 17, std::byte{0xFF});
  for_each_tier([&] {
    for (int offset = 0; offset < 8; ++offset) {
      for (std::int64_t n = 1; n <= 129; ++n) {
        CAPTURE(offset, n);
        REQUIRE(count(Bits(buffer.bytes().last((offset + n + 7) / 8).data(), {n}, offset)) == n);
      }
    }
  });
}

TEST_CASE("nonzero matches the reference", "[masks]") {
  const auto body = [](Trial& trial) {
    const auto mask = trial.mask(trial.shape());
    const Array expected = reference::nonzero(mask.values, trial.type().dtype());
    const std::int64_t room = trial.room_for(expected.size(), mask.values.size());
    const Placed& out = trial.output(trial.type(), {room});
    trial.expect_count(nonzero(mask.argument, out.view(), {trial.execution()}), expected.size());
    trial.expect_front(out, expected);
  };
  sweep({DType::i64, DType::u32}, body, {.rounds = 3});
}

TEST_CASE("bits are low bit first, as in Arrow", "[masks]") {
  for_each_tier([] {
    Bytes bits{0x00, 0xF0};
    pack(Bytes{1, 0, 0, 0, 0, 0, 128, 0, 0, 255}, MutableBits(bits.data(), {10}));
    CHECK(bits == Bytes{0x41, 0xF2});
    Longs positions(6);
    CHECK(nonzero(Bits(bits.data(), {14}, 2), positions) == 6);
    CHECK(positions == Longs{4, 7, 10, 11, 12, 13});
  });
}

TEST_CASE("every bit offset reads and writes as offset 0 does", "[masks]") {
  for_each_tier([] {
    Random random(1);
    const Array mask = random_integers(DType::u8, {200}, 0, 1, random);
    for (int offset = 0; offset < 64; ++offset) {
      CAPTURE(offset);
      Bytes bits(40);
      random.fill(std::as_writable_bytes(std::span(bits)));
      Bytes expected = bits;
      reference::store_bits(mask, expected.data(), offset, {1});
      pack(mask.view(), MutableBits(bits.data(), {200}, offset));
      CHECK(bits == expected);

      Bytes unpacked(200, 0xAA);
      unpack(Bits(expected.data(), {200}, offset), unpacked);
      CHECK(same_bits(unpacked, mask.view()));
    }
  });
}

TEST_CASE("bits may have the high bit first", "[masks]") {
  Bytes packed{0, 0x0f};
  pack(Bytes{1, 1, 0, 0, 0, 0, 0, 0, 0, 1}, MutableBits(packed.data(), {10}).high_bit_first());
  CHECK(packed == Bytes{0xc0, 0x4f});
  Longs positions(3);
  nonzero(Bits(packed.data(), {10}).high_bit_first(), positions);
  CHECK(positions == Longs{0, 1, 9});
}

TEST_CASE("the mask operations refuse bad arguments", "[masks][errors]") {
  const Bytes five(5, 1);
  const Bytes four(4, 1);
  Bytes out(5, 0xAA);
  Ints ints(5, -1);
  Longs positions(6, -1);
  const auto dtype = Error::Kind::dtype;
  const auto op = Combine::bit_or;

  check_refused([&] { combine(four, op, five, out); }, {"combine: a", "[4]", "[5]"}, {out});
  check_refused([&] { combine(five, op, four, out); }, {"combine: b", "[4]", "[5]"}, {out});
  check_refused([&] { combine(five, static_cast<Combine>(3), five, out); }, {"combine: op", "3"},
                {out});
  check_refused([&] { pack(five, MutableBits(out.data(), {9})); }, {"pack: mask", "[5]", "[9]"},
                {out});
  check_refused([&] { unpack(four, out); }, {"unpack: mask", "[4]", "[5]"}, {out});
  check_refused([&] { unpack(five, ints); }, {"unpack: out", "i32"}, {ints}, dtype);
  check_refused([&] { count(ints); }, {"count: mask holds -1"});

  check_refused([&] { nonzero(five, ints); }, {"nonzero: out", "i32", "i64"}, {ints}, dtype);
  check_refused([&] { nonzero(five, MutableView(positions.data(), {3})); },
                {"nonzero: out", "3", "5"}, {positions});
  check_refused(
      [&] {
        nonzero(five, MutableView(positions.data(), {2, 3}));
      },
      {"nonzero: out"}, {positions});

  std::vector<std::uint32_t> narrow(1, 9);
  const Mask too_many = ~Mask(View(five.data(), {(std::int64_t{1} << 32) + 1}, {0}));
  check_refused([&] { nonzero(too_many, narrow); }, {"nonzero: out", "u32"}, {narrow}, dtype);
}

}  // namespace
}  // namespace lanewise::test
