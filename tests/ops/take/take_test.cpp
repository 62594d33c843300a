#include "lanewise/take.hpp"

#include <algorithm>
#include <deque>

#include "lanewise/compress.hpp"
#include "reference/masks.hpp"
#include "reference/select.hpp"
#include "reference/take.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/literals.hpp"
#include "support/strings.hpp"
#include "support/sweep.hpp"

namespace lanewise::test {
namespace {

/// In any layout, broadcast too.
const Placed& indices_below(Trial& trial, Shape shape, std::int64_t extent) {
  const DType dtype = trial.random().pick({DType::i32, DType::u32, DType::i64, DType::u64});
  Layout layout = trial.is_flat() ? Layout{} : random_layout(trial.random());
  layout.broadcast = !trial.is_flat() && trial.random().chance(0.1);
  return trial.place(random_integers(dtype, shape, 0, extent - 1, trial.random()), layout);
}

const Placed& random_bitmap(Trial& trial, const Shape& shape) {
  return trial.place(random_mask(shape, trial.random()), Packing::bits);
}

/// Bits that are perhaps read inverted.
Given<Bits> bitmap_input(Trial& trial, const Shape& shape) {
  const Placed& placed = random_bitmap(trial, shape);
  if (trial.random().chance(0.7)) return {placed.bits(), placed.values()};
  return {~placed.bits(), reference::invert(placed.values())};
}

TEST_CASE("take of elements matches the reference", "[take]") {
  sweep(movable_types(), [](Trial& trial) {
    const Shape shape = trial.shape();
    const Shape whole = trial.shape();
    const Placed& x = trial.input(trial.type(), reference::product(whole) > 0 ? whole : Shape{3});
    const Placed& indices = indices_below(trial, shape, x.values().size());
    const Placed& out = trial.output(trial.type(), shape);
    take(x.view(), indices.view(), out.view(), {.execution = trial.execution()});
    trial.expect(out, reference::take(x.values(), indices.values()));
  });
}

TEST_CASE("take along an axis matches the reference", "[take]") {
  sweep({DType::u8, DType::f32, DType::f64, opaque(3)}, [](Trial& trial) {
    // The swept shape is that of `out`, and some of its axes, or none, are those of the indices.
    const Shape shape = trial.shape();
    const auto axis = static_cast<int>(trial.random().between(0, std::min(shape.size(), 7)));
    const auto end =
        static_cast<int>(trial.random().between(axis + (shape.size() == 8), shape.size()));
    Shape whole(std::span(shape.begin(), axis));
    whole.push_back(trial.random().between(1, 5));
    for (int i = end; i < shape.size(); ++i) whole.push_back(shape[i]);
    const Placed& x = trial.input(trial.type(), whole);
    const Placed& indices =
        indices_below(trial, std::span(shape.begin() + axis, end - axis), whole[axis]);
    const Placed& out = trial.output(trial.type(), shape);
    take(x.view(), indices.view(), out.view(),
         {.axis = trial.either_sign(axis, whole.size()), .execution = trial.execution()});
    trial.expect(out, reference::take(x.values(), indices.values(), axis));
  });
}

TEST_CASE("take of a bitmap matches the reference", "[take]") {
  const auto body = [](Trial& trial) {
    const Shape shape = trial.shape();
    const auto x = bitmap_input(trial, {trial.random().between(1, 300)});
    const Placed& indices = indices_below(trial, shape, x.values.size());
    const Placed& out = random_bitmap(trial, shape);
    take(x.argument, indices.view(), out.bits(), {trial.execution()});
    trial.expect(out, reference::take(x.values, indices.values()));
  };
  sweep({DType::boolean}, body, {.rounds = 2});
}

TEST_CASE("expand of a bitmap matches the reference", "[take]") {
  const auto body = [](Trial& trial) {
    const Shape shape = trial.shape();
    const auto mask = trial.mask(trial.broadcastable(shape));
    const Array selects = reference::broadcast(mask.values, shape);
    const auto values = bitmap_input(trial, {reference::count(selects)});
    const bool fill = trial.sometimes("fill");
    const Placed& out = random_bitmap(trial, shape);
    expand(values.argument, mask.argument, out.bits(), {fill, trial.execution()});
    const Array clear(DType::boolean, shape);
    trial.expect(out, reference::masked_copy(values.values, selects,
                                             fill ? reference::invert(clear) : clear));
  };
  sweep({DType::boolean}, body, {.rounds = 2});
}

TEST_CASE("where of bitmaps matches the reference, in place too", "[take]") {
  const auto body = [](Trial& trial) {
    const Shape shape = trial.shape();
    const Placed& out = random_bitmap(trial, shape);
    const auto mask = trial.mask(trial.broadcastable(shape));
    const auto a = bitmap_input(trial, trial.broadcastable(shape));
    const auto b = trial.sometimes("in place") ? Given<Bits>{out.bits(), out.values()}
                                               : bitmap_input(trial, trial.broadcastable(shape));
    where(mask.argument, a.argument, b.argument, out.bits(), {trial.execution()});
    trial.expect(out, reference::where(reference::broadcast(mask.values, shape),
                                       reference::broadcast(a.values, shape),
                                       reference::broadcast(b.values, shape)));
  };
  sweep({DType::boolean}, body, {.rounds = 2});
}

/// `select(x, out)` makes the call, and `measure(x)` asks for its size.
void try_ragged(Trial& trial, const reference::Strings& strings, const Array& rows, auto measure,
                auto select) {
  const Ragged x{trial.place(strings.offsets, Layout{}).view(),
                 trial.place(strings.bytes, Layout{}).view()};
  const reference::Strings kept = reference::take(strings, rows);
  const auto room_for = [&](const Array& result) -> const Placed& {
    const Shape shape{result.size() + trial.random().pick({0, 0, 1, 100})};
    return trial.place(trial.random_values(result.type, shape), Layout{});
  };
  const Placed& offsets = room_for(kept.offsets);
  const Placed& bytes = room_for(kept.bytes);
  for (const RaggedSize size :
       {measure(x), select(x, MutableRagged{offsets.view(), bytes.view()})}) {
    trial.expect_count(size.count, kept.count());
    trial.expect_count(size.bytes, kept.bytes.size());
  }
  trial.expect_front(offsets, kept.offsets);
  trial.expect_front(bytes, kept.bytes);
}

TEST_CASE("compress of strings matches the reference", "[take]") {
  sweep({DType::i32, DType::i64}, [](Trial& trial) {
    const std::int64_t n = reference::product(trial.shape());
    const auto mask = trial.mask({n});
    const Options options{trial.execution()};
    try_ragged(
        trial, random_strings(trial.type().dtype(), n, trial.random()),
        reference::nonzero(mask.values, DType::i64),
        [&](const Ragged& x) { return compressed_size(x, mask.argument, options); },
        [&](const Ragged& x, const auto& out) { return compress(x, mask.argument, out, options); });
  });
}

TEST_CASE("take of strings matches the reference", "[take]") {
  sweep({DType::i32, DType::i64}, [](Trial& trial) {
    const std::int64_t count = trial.random().between(1, 100);
    const Placed& indices = indices_below(trial, {reference::product(trial.shape())}, count);
    const Options options{trial.execution()};
    try_ragged(
        trial, random_strings(trial.type().dtype(), count, trial.random()), indices.values(),
        [&](const Ragged& x) { return taken_size(x, indices.view(), options); },
        [&](const Ragged& x, const auto& out) { return take(x, indices.view(), out, options); });
  });
}

TEST_CASE("compress of 16 and 32 bytes is right at each density, in place too", "[take]") {
  Random random(1);
  Array mask(DType::boolean, {6000});
  for (std::int64_t i = 0; i < mask.size(); ++i) mask.set_flag(i, random.chance(i / 5000.0));
  for (const std::int64_t size : {16, 32}) {
    const Array x = random_array(opaque(size), mask.shape, Values::numbers, random);
    const Array expected = reference::compress(x, mask);
    for_each_tier([&] {
      const Placed out(Array(x.type, expected.shape), {}, random);
      CHECK(compress(x.view(), mask.view(), out.view()) == expected.size());
      CHECK(out.difference(expected).empty());
      Array both = x;
      const std::int64_t kept = compress(both.view(), mask.view(), both.mutable_view());
      CHECK(reference::front(both, 0, kept) == expected);
    });
  }
}

// The host's pool runs between a call's check and its writes. Every array lies at a guard page.
TEST_CASE("indices, masks and offsets may change after they were checked", "[take]") {
  struct Meddler {
    std::span<std::byte> victim;
    int byte;
    int calls_to_wait;
  };
  const ParallelFor pool = [](void* context, std::int64_t n, void (*task)(void*, std::int64_t),
                              void* data) {
    Meddler& meddler = *static_cast<Meddler*>(context);
    if (meddler.calls_to_wait-- == 0) std::ranges::fill(meddler.victim, std::byte(meddler.byte));
    for (std::int64_t i = 0; i < n; ++i) task(data, i);
  };
  constexpr std::int64_t n = 600;
  const ForcedThreads threads(3);
  Random random(1);
  for_each_tier([&] {
    for (int round = 0; round < 150; ++round) {
      std::deque<GuardedBuffer> buffers;
      const auto guarded = [&, edge = random.pick({Edge::start, Edge::end})](const Array& values) {
        const GuardedBuffer& buffer = buffers.emplace_back(std::ssize(values.bytes), edge);
        std::ranges::copy(values.bytes, buffer.data());
        return MutableView(buffer.data(), values.type, values.shape);
      };
      const reference::Strings strings =
          random_strings(DType::i32, n, 1, random.pick({1, 40}), random);
      const View indices = guarded(random_integers(DType::i32, {n}, 0, n - 1, random));
      const Mask mask = guarded(random_integers(DType::u8, {n}, 0, 1, random));
      const Ragged x{guarded(strings.offsets), guarded(strings.bytes)};
      const bool takes = random.chance(0.5);
      const RaggedSize size = takes ? taken_size(x, indices) : compressed_size(x, mask);
      const MutableRagged out{guarded({DType::i32, {size.count + 1}}),
                              guarded({DType::u8, {size.bytes}})};
      const MutableView elements = guarded({DType::u8, {n}});
      const Bits values(x.bytes.data(), {size.count});

      Meddler meddler{buffers[random.between(0, 2)].bytes(), random.pick({0, 1, 0x7F, 0xFF}),
                      static_cast<int>(random.between(1, 2))};
      const Execution execution{.parallel_for = pool, .context = &meddler};
      try {
        if (round % 3 != 0) {
          const RaggedSize got =
              takes ? take(x, indices, out, {execution}) : compress(x, mask, out, {execution});
          CHECK((got.count <= size.count && got.bytes <= size.bytes));
        } else if (takes) {
          take(x.bytes, indices, elements, {.execution = execution});
        } else {
          expand(values, mask, MutableBits(elements.data(), {n}), {.execution = execution});
        }
      } catch (const Error&) {
        CHECK(meddler.calls_to_wait < 0);
      }
    }
  });
}

TEST_CASE("take refuses bad arguments before it writes", "[take]") {
  Ints x{1, 2, 3, 4, 5, 6};
  Ints out(40);
  const auto refused = [&](const View& indices, std::string_view message) {
    check_refused([&] { take(x, indices, out); }, {message}, {out});
  };
  Longs indices(40);
  indices[39] = 6;
  refused(indices, "take: indices[39] is 6, but needs to be from 0 to 5");
  indices[20] = -1;
  refused(indices, "indices[20] is -1");
  refused(std::vector<std::uint64_t>(40, UINT64_MAX), "indices[0] is 18446744073709551615");
  refused(Ints(39), "out has shape [40], but needs that of indices, [39]");
  refused(out, "out overlaps indices");
  check_refused([&] { take(Ints(), Ints(40), out); }, {"nothing to take from"}, {out});
  check_refused([&] { take(x, Bytes(40), out); }, {"indices has dtype u8"}, {out},
                Error::Kind::dtype);
  check_refused([&] { take(out, Ints(40), out); }, {"out overlaps x"}, {out});

  const View matrix(x.data(), {2, 3});
  const MutableView row(out.data(), {1, 3});
  check_refused([&] { take(matrix, Ints{2}, row, {.axis = 0}); }, {"from 0 to 1"}, {out});
  check_refused([&] { take(matrix, Ints{0}, row, {.axis = 1}); }, {"needs [2, 1]"}, {out});
  check_refused([&] { take(matrix, Ints{0}, row, {.axis = 2}); }, {"axis is 2"}, {out});

  Bytes bits(1);
  const MutableBits three(bits.data(), {3});
  check_refused(
      [&] {
        take(Bits(x.data(), {2}), Ints{0, 1, 2}, three);
      },
      {"indices[2] is 2"}, {bits});
  check_refused(
      [&] {
        expand(Bits(x.data(), {3}), Bytes{1, 0, 1}, three);
      },
      {"exactly the 2"}, {bits});
}

TEST_CASE("calls on strings refuse bad arguments before they write", "[take]") {
  const Bytes text(6, 'a');
  Ints offsets(4, -1);
  Bytes bytes(5);
  const auto refused = [&](const Ints& given, const Bytes& mask, std::string_view message) {
    check_refused(
        [&] {
          compress({given, text}, mask, {offsets, bytes});
        },
        {message}, {offsets, bytes});
  };
  refused({0, 4, 3, 6}, {1, 0, 0}, "the offsets of x decrease from 4 to 3 at value 1");
  refused({0, 1, 2, 7}, {1, 0, 0}, "run from 2 to 7 at value 2, but need to be from 0 to 6");
  refused({-1, 1}, {1}, "run from -1 to 1");
  refused({0, 1, 2, 6}, {1, 1, 1}, "out.bytes has shape [5], but needs room for the 6");
  refused({0, 1, 2, 3, 4}, {1, 1, 1, 1}, "out.offsets has shape [4], but needs room for the 5");
  refused({0, 1, 2}, {1}, "mask has shape [1], but needs an entry for each value, [2]");
  refused({}, {}, "one more entry");

  const Ints decreasing{0, 4, 3, 6};
  CHECK(taken_size({decreasing, text}, Ints{2, 0}).bytes == 7);
  check_refused([&] { taken_size({decreasing, text}, Ints{2, 1}); }, {"decrease from 4 to 3"});
  check_refused([&] { taken_size({decreasing, text}, Ints{3}); }, {"indices[0] is 3"});

  const Bytes large(1 << 20);
  const Ints repeats(2048);
  CHECK(taken_size({Longs{0, 1 << 20}, large}, repeats).bytes == std::int64_t{1} << 31);
  check_refused([&] { taken_size({Ints{0, 1 << 20}, large}, repeats); }, {"would overflow"});
}

}  // namespace
}  // namespace lanewise::test
