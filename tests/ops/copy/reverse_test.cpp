#include <cstdint>
#include <string>

#include "lanewise/reverse.hpp"
#include "reference/reverse.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/literals.hpp"
#include "support/sweep.hpp"

namespace lanewise::test {
namespace {

/// Reverses an array of `shape` into another, or within itself.
void try_reverse(Trial& trial, const Shape& shape, const Axes& axes, bool in_place) {
  Axes given;
  for (const auto axis : axes) {
    trial.note("axis", axis);
    given.push_back(trial.either_sign(static_cast<int>(axis), shape.size()));
  }
  const Placed& out = trial.output(trial.type(), shape);
  const Placed& x = in_place ? out : trial.input(trial.type(), shape);
  reverse(x.view(), given, out.view(), {trial.execution()});
  trial.expect(out, reference::reverse(x.values(), axes));
}

TEST_CASE("reverse matches the reference", "[reverse]") {
  sweep(movable_types(), [](Trial& trial) {
    const Shape shape = trial.shape(trial.is_flat() && trial.sometimes("rows") ? 2 : 0);
    Axes axes;
    for (const auto axis : trial.random().permutation(shape.size())) {
      if (trial.random().chance(trial.is_flat() ? 0.8 : 0.5)) axes.push_back(axis);
    }
    try_reverse(trial, shape, axes, trial.choose("in place", std::array{false, true}));
  });
}

TEST_CASE("pixels of 1 to 16 bytes mirror at every width, in place too", "[reverse]") {
  for (int channels = 1; channels <= 16; ++channels) {
    CAPTURE(channels);
    sweep({DType::u8}, [&](Trial& trial) {
      const std::int64_t width = reference::product(trial.shape());
      // Three of the widest vectors, and a pixel more.
      if (width * channels > 3 * 64 + channels) return;
      const Shape shape{trial.random().between(1, 3), width, channels};
      try_reverse(trial, shape, {1}, false);
      try_reverse(trial, shape, {1}, true);
    });
  }
}

// Some of these end one byte short of a vector, on each tier.
TEST_CASE("any number of short rows reverse within their memory", "[reverse]") {
  Random random(1);
  for_each_tier([&] {
    for (const std::int64_t columns : {3, 7, 31}) {
      for (std::int64_t rows = 1; rows * columns < 130; ++rows) {
        CAPTURE(rows, columns);
        const Placed x(random_array(DType::u8, {rows, columns}, Values::numbers, random), {},
                       random);
        const Placed out(x.values(), {}, random);
        reverse(x.view(), {1}, out.view());
        REQUIRE(out.difference(reference::reverse(x.values(), {1})).empty());
      }
    }
  });
}

TEST_CASE("elements at every short stride are gathered, either way", "[reverse]") {
  sweep({DType::u8, DType::f16, opaque(3), DType::f32, DType::f64, opaque(12)}, [](Trial& trial) {
    const std::int64_t size = trial.type().size();
    const std::int64_t n = std::min<std::int64_t>(reference::product(trial.shape()), 300);
    const std::int64_t step = trial.random().between(1, 34 / size + 1);
    trial.note("step", step);
    // The first and the last element lie against the ends of the buffer.
    const Shape span{n == 0 ? 0 : (n - 1) * step + 1};
    const Placed& memory = trial.place(trial.random_values(trial.type(), span), Layout{});
    const View x(memory.view().data(), trial.type(), {n}, {step * size});
    const Axes axes = trial.choose("reversed", std::array{false, true}) ? Axes{0} : Axes{};
    const Placed& out = trial.output(trial.type(), {n});
    reverse(x, axes, out.view(), {trial.execution()});
    trial.expect(out, reference::reverse(reference::load(x), axes));
  });
}

TEST_CASE("a repeated element fills its rows and no more", "[reverse]") {
  sweep({DType::u8, DType::f16, DType::f32, DType::f64}, [](Trial& trial) {
    const Shape shape = trial.shape(2);
    Shape column = shape;
    column[shape.size() - 1] = 1;
    const Array repeated = reference::broadcast(trial.random_values(trial.type(), column), shape);
    Strides strides = repeated.view().strides();
    strides[shape.size() - 1] = 0;
    const Placed& out = trial.output(trial.type(), shape);
    reverse(View(repeated.bytes.data(), trial.type(), shape, strides), {0}, out.view(),
            {trial.execution()});
    trial.expect(out, reference::reverse(repeated, {0}));
  });
}

TEST_CASE("reverse_sequences matches the reference", "[reverse]") {
  sweep({DType::u8, DType::f16, DType::f32, DType::f64, opaque(3), opaque(100)}, [](Trial& trial) {
    Random& random = trial.random();
    const Shape shape = trial.shape(2);
    const auto axes = random.permutation(shape.size());
    const int time = static_cast<int>(axes[0]);
    const int batch = static_cast<int>(axes[1]);
    trial.note("time axis", time);
    trial.note("batch axis", batch);

    const std::int64_t shortest = random.pick<std::int64_t>({0, 0, shape[time] / 2, shape[time]});
    const DType dtype = random_integer_dtype(0, shape[time], random);
    const Placed& lengths =
        trial.place(random_integers(dtype, {shape[batch]}, shortest, shape[time], random));
    const Placed& out = trial.output(trial.type(), shape);
    const Placed& x = trial.sometimes("in place") ? out : trial.input(trial.type(), shape);
    reverse_sequences(x.view(), lengths.view(), out.view(),
                      {.time_axis = trial.either_sign(time, shape.size()),
                       .batch_axis = trial.either_sign(batch, shape.size()),
                       .execution = trial.execution()});
    trial.expect(out, reference::reverse_sequences(x.values(), lengths.values(), time, batch));
  });
}

TEST_CASE("reverse keeps the order within a block", "[reverse]") {
  for_each_tier([] {
    Bytes pixels{1, 2, 3, 4, 5, 6, 7, 8, 9};
    const MutableView image(pixels.data(), {1, 3, 3});
    reverse(image, {1}, image);
    CHECK(pixels == Bytes{7, 8, 9, 4, 5, 6, 1, 2, 3});
  });
}

TEST_CASE("a sequence of length 0 is still copied", "[reverse]") {
  for_each_tier([] {
    const Ints x{1, 1, 2, 2, 3, 3};
    Ints out(6, -1);
    reverse_sequences(View(x.data(), {3, 2}), Ints{0, 2}, MutableView(out.data(), {3, 2}));
    CHECK(out == Ints{1, 2, 2, 1, 3, 3});
  });
}

TEST_CASE("reverse refuses bad arguments", "[reverse][errors]") {
  const Floats data(12);
  const View x(data.data(), {3, 4});
  Floats storage(12, 9);
  const MutableView out(storage.data(), {3, 4});
  const MutableView ints(storage.data(), DType::i32, {3, 4});

  check_refused([&] { reverse(x, {2}, out); }, {"reverse: ax", "2"}, {out});
  check_refused([&] { reverse(x, {-3}, out); }, {"reverse: ax", "-3"}, {out});
  check_refused([&] { reverse(x, {std::int64_t{1} << 32}, out); }, {"reverse: ax", "4294967296"},
                {out});
  check_refused([&] { reverse(x, {1, -1}, out); }, {"reverse: axes"}, {out});
  check_refused([&] { reverse(x, {0}, storage); }, {"reverse: out", "[12]", "[3, 4]"}, {out});
  check_refused([&] { reverse(x, {0}, ints); }, {"reverse: out", "i32", "f32"}, {out},
                Error::Kind::dtype);
}

TEST_CASE("reverse_sequences refuses bad arguments", "[reverse][errors]") {
  const Floats data(12);
  const View x(data.data(), {3, 4});
  Floats storage(12, 9);
  const MutableView out(storage.data(), {3, 4});
  const Ints lengths{3, 3, 3, 3};
  const auto dtype = Error::Kind::dtype;

  check_refused([&] { reverse_sequences(x, Floats(4), out); },
                {"reverse_sequences: lengths", "f32"}, {out}, dtype);
  check_refused([&] { reverse_sequences(x, Ints(3), out); },
                {"reverse_sequences: lengths", "[3]", "[4]"}, {out});
  check_refused([&] { reverse_sequences(x, lengths, storage); },
                {"reverse_sequences: out", "[12]", "[3, 4]"}, {out});
  check_refused([&] { reverse_sequences(x, lengths, out, {.time_axis = 2}); },
                {"reverse_sequences: time_axis", "2"}, {out});
  check_refused([&] { reverse_sequences(x, lengths, out, {.batch_axis = -3}); },
                {"reverse_sequences: batch_axis", "-3"}, {out});
  check_refused([&] { reverse_sequences(x, lengths, out, {.time_axis = -1}); },
                {"reverse_sequences:", "_axis"}, {out});
}

TEST_CASE("reverse_sequences finds a bad length anywhere before it writes", "[reverse][errors]") {
  sweep({DType::i32, DType::i64}, [](Trial& trial) {
    Random& random = trial.random();
    const std::int64_t batch = reference::product(trial.shape()) + 1;
    Array values = random_integers(trial.type().dtype(), {batch}, 0, 3, random);
    // The last one is a legal length if only its low half is read.
    const std::int64_t wide = trial.type() == DType::i64 ? (std::int64_t{1} << 32) + 1 : 256;
    const auto bad = random.pick<std::int64_t>({-1, 4, wide});
    values.set_number(random.between(0, batch - 1), bad);
    const View lengths = trial.place(values).view();
    const MutableView x = trial.output(DType::u8, {3, batch}).view();
    check_refused([&] { reverse_sequences(x, lengths, x, {.execution = trial.execution()}); },
                  {"reverse_sequences: lengths", std::to_string(bad)});
  });
}

}  // namespace
}  // namespace lanewise::test
