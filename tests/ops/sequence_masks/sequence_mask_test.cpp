#include "lanewise/sequence_mask.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <string>

#include "reference/sequence_mask.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/literals.hpp"
#include "support/pages.hpp"
#include "support/sweep.hpp"

namespace lanewise::test {
namespace {

using enum SequenceMode;

constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t least = std::numeric_limits<std::int64_t>::min();

/// A flat case has the swept length as its columns, or at times as a batch of a few rows.
Shape swept_shape(Trial& trial, int min_rank) {
  if (!trial.is_flat()) return trial.shape(min_rank);
  Shape shape = trial.shape(static_cast<int>(trial.random().between(2, 3)));
  if (trial.sometimes("many rows")) {
    const std::int64_t rows = shape[shape.size() - 1];
    const std::int64_t widest = rows * trial.type().size() < 2000 ? 36 : 2;
    return {rows, trial.random().between(1, 3), trial.random().between(1, widest)};
  }
  return shape;
}

/// Mostly near the columns, and at times the ends of the dtype's range.
Array random_columns(const Shape& shape, std::int64_t columns, Random& random) {
  const std::int64_t low = random.pick({-2, 0});
  const DType dtype = random_integer_dtype(low, columns + 2, random);
  Array values = random_integers(dtype, shape, low, columns + 2, random);
  const Array extremes = random_array(dtype, shape, Values::special, random);
  for (std::int64_t i = 0, n = values.size(); i < n; ++i) {
    if (random.chance(0.05)) values.copy(i, extremes, i);
  }
  return values;
}

std::int64_t random_reach(std::int64_t columns, Random& random) {
  return random.pick<std::int64_t>({0, 1, random.between(0, columns), columns / 3, most});
}

/// Gives `fill` a random value, or leaves the default. Returns what the cells should get.
Array choose_fill(Trial& trial, std::optional<Operand>& fill) {
  if (trial.sometimes("default fill")) return reference::lowest(trial.type());
  const Given<Operand> given = trial.fill(trial.type());
  fill = given.argument;
  return given.values;
}

TEST_CASE("sequence_mask matches the reference", "[sequence_mask]") {
  sweep(movable_types(), [](Trial& trial) {
    Random& random = trial.random();
    const Shape shape = swept_shape(trial, 1);
    const int rank = shape.size();
    reference::SequenceRule rule{
        trial.choose("mode", std::array{sequence, sequence, sequence, window, window, upper,
                                        upperdiag, lower, lowerdiag})};
    SequenceMaskOptions options{.execution = trial.execution()};
    const auto choose_axis = [&](const char* name, int first, int last, auto& plain, auto& given) {
      const auto axis = static_cast<int>(random.between(first, last));
      trial.note(name, axis);
      plain = axis;
      given = trial.either_sign(axis, rank);
    };
    choose_axis("axis", trial.is_flat() ? 1 : 0, rank - 1, rule.axis, options.axis);
    if (rule.mode == sequence && random.chance(0.4)) {
      choose_axis("repeat", rule.axis, rank - 1, rule.repeat_from_axis, options.repeat_from_axis);
    } else if (rule.axis > 0 && random.chance(0.4)) {
      choose_axis("batch", 0, rule.axis - 1, rule.batch, options.batch);
    }

    const Shape rows(
        std::span(shape.begin() + rule.batch.value_or(-1) + 1, shape.begin() + rule.axis));
    const std::int64_t columns =
        reference::product(shape, rule.axis, rule.repeat_from_axis.value_or(rank));
    const Placed& positions = trial.place(
        random_columns(random.pick({rows, Shape{reference::product(rows)}}), columns, random));
    rule.positions = positions.values();
    options.positions = positions.view();
    rule.radius = options.radius = random.chance(0.1) ? -1 : random_reach(columns, random);
    trial.note("radius", rule.radius);

    const Array fill = choose_fill(trial, options.fill);
    const Placed& out = trial.output(trial.type(), shape);
    const Placed& x = trial.sometimes("in place") ? out : trial.input(trial.type(), shape);
    sequence_mask(x.view(), rule.mode, out.view(), options);
    trial.expect(out, reference::sequence_mask(x.values(), rule, fill));
  });
}

/// A scalar, or an array over some of the axes of the rows.
Given<Operand> random_bound(Trial& trial, const std::string& name, const Shape& shape) {
  Random& random = trial.random();
  Shape covered;
  for (auto rank = random.between(0, shape.size() - 1); covered.size() < rank;) {
    covered.push_back(random.chance(0.3) ? 1 : shape[covered.size()]);
  }
  const Array values = random_columns(covered, shape[shape.size() - 1], random);
  if (!covered.empty() || random.chance(0.2)) return {trial.place(values).view(), values};
  const std::int64_t scalar = reference::saturated(values.number(0));
  trial.note(name, scalar);
  return {scalar, values};
}

TEST_CASE("band_mask matches the reference", "[sequence_mask]") {
  sweep(movable_types(), [](Trial& trial) {
    Random& random = trial.random();
    const Shape shape = swept_shape(trial, 2);
    reference::BandRule rule;
    BandMaskOptions options{.execution = trial.execution()};
    const auto perhaps_reach = [&](const char* name, auto& plain, auto& given) {
      if (random.chance(0.4)) return;
      const std::int64_t reach = random_reach(shape[shape.size() - 1], random);
      trial.note(name, reach);
      plain = given = reach;
    };
    const auto perhaps_bound = [&](const char* name, double chance, auto& plain, auto& given) {
      if (!random.chance(chance)) return;
      const Given<Operand> bound = random_bound(trial, name, shape);
      plain = bound.values;
      given = bound.argument;
    };
    perhaps_reach("left", rule.left, options.left);
    perhaps_reach("right", rule.right, options.right);
    perhaps_bound("offset", 0.7, rule.offset, options.offset);
    perhaps_bound("starts", 0.3, rule.starts, options.starts);
    perhaps_bound("lengths", 0.4, rule.lengths, options.lengths);

    const Array fill = choose_fill(trial, options.fill);
    const Placed& out = trial.output(trial.type(), shape);
    const Shape source = random.chance(0.1) ? Shape{} : trial.broadcastable(shape);
    const Placed& x = trial.sometimes("in place") ? out : trial.input(trial.type(), source);
    band_mask(x.view(), out.view(), options);
    trial.expect(out, reference::band_mask(reference::broadcast(x.values(), shape), rule, fill));
  });
}

constexpr std::int32_t f = std::numeric_limits<std::int32_t>::min();

/// The numbers from 1 on, masked.
Ints masked(const Shape& shape, SequenceMode mode, const SequenceMaskOptions& options = {}) {
  Ints x(reference::product(shape));
  std::iota(x.begin(), x.end(), 1);
  Ints out(x.size());
  sequence_mask(View(x.data(), shape), mode, MutableView(out.data(), shape), options);
  return out;
}

/// What each row keeps: "110 111".
std::string pattern(const Shape& shape, BandMaskOptions options) {
  std::string cells(reference::product(shape), '?');
  options.fill = '0';
  band_mask(View("1", {}), MutableView(cells.data(), shape), options);
  const auto keys = static_cast<std::size_t>(shape[shape.size() - 1]);
  for (std::size_t at = keys; at < cells.size(); at += keys + 1) cells.insert(at, " ");
  return cells;
}

TEST_CASE("sequence_mask has the six modes of Caffe2's code", "[sequence_mask]") {
  for_each_tier([] {
    CHECK(masked({3, 3}, sequence, {.positions = Ints{2, 0, 5}}) ==
          Ints{1, 2, f, f, f, f, 7, 8, 9});
    CHECK(masked({3, 3}, window, {.positions = Longs{0, 2, 4}, .radius = 1}) ==
          Ints{1, 2, f, f, 5, 6, f, f, f});
    CHECK(masked({3, 3}, upper) == Ints{1, f, f, 4, 5, f, 7, 8, 9});
    CHECK(masked({3, 3}, upperdiag) == Ints{f, f, f, 4, f, f, 7, 8, f});
    CHECK(masked({3, 3}, lower) == Ints{1, 2, 3, f, 5, 6, f, f, 9});
    CHECK(masked({3, 3}, lowerdiag) == Ints{f, 2, 3, f, f, 6, f, f, f});
    CHECK(masked({1, 12}, window, {.positions = Ints{0}}) ==
          Ints{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, f});
  });
}

TEST_CASE("sequence_mask reads the axes as batch, rows, columns and repeats", "[sequence_mask]") {
  for_each_tier([] {
    const Ints lengths{1, 2};
    CHECK(masked({2, 2, 2}, sequence, {.positions = lengths}) == Ints{1, f, f, f, 5, 6, f, f});
    CHECK(masked({2, 2, 2}, sequence, {.positions = lengths, .axis = 2, .batch = 0}) ==
          Ints{1, f, 3, 4, 5, f, 7, 8});
    CHECK(masked({2, 2, 2}, sequence, {.positions = lengths, .repeat_from_axis = -1}) ==
          Ints{1, 2, f, f, 5, 6, 7, 8});
  });
}

TEST_CASE("positions of the highest rank leave room for a batch", "[sequence_mask]") {
  Ints lengths(256);
  for (int row = 0; row < 256; ++row) lengths[row] = row % 3;
  Bytes cells(std::size_t{2} * 256 * 2, 1);
  const MutableView x(cells.data(), {2, 256, 2});
  const auto mask_by = [&](const View& positions) {
    sequence_mask(x, sequence, x, {.positions = positions, .axis = 2, .batch = 0});
  };
  const Shape shape{2, 2, 2, 2, 2, 2, 2, 2};
  const View transposed(lengths.data(), shape, {4, 8, 16, 32, 64, 128, 256, 512});
  check_refused([&] { mask_by(transposed); }, {"positions has 8 axes", "contiguous copy"}, {x});

  mask_by(View(lengths.data(), shape));
  Bytes expected;
  for (const int length : lengths) {
    for (const int column : {0, 1}) expected.push_back(column < length ? 1 : 0);
  }
  CHECK(cells == repeated(expected, 2));
}

TEST_CASE("band_mask builds the masks of attention", "[sequence_mask]") {
  for_each_tier([] {
    CHECK(pattern({2, 3}, {}) == "111 111");
    CHECK(pattern({2, 5}, {.right = 0, .offset = 3}) == "11110 11111");
    CHECK(pattern({2, 5}, {.left = 1, .right = 0, .offset = 3U}) == "00110 00011");
    CHECK(pattern({2, 5}, {.starts = 1, .lengths = 3.0}) == "01100 01100");
    // As many heads as batches, so that aligning from the end would go unnoticed by the shapes.
    CHECK(pattern({2, 2, 1, 3}, {.lengths = Ints{1, 2}}) == "100 100 110 110");
    CHECK(pattern({2, 2, 3}, {.right = 0, .offset = Longs{0, 1}}) == "100 110 110 111");

    const float zero = 0;
    Floats additive(4, 9);
    band_mask(View(&zero, {}), MutableView(additive.data(), {2, 2}), {.right = 0});
    CHECK(same_bits(additive, Floats{0, -infinity, 0, 0}));
  });
}

TEST_CASE("the ends of an interval do not overflow", "[sequence_mask]") {
  for_each_tier([] {
    const Longs extremes{most, least};
    CHECK(masked({2, 2}, sequence, {.positions = extremes}) == Ints{1, 2, f, f});
    CHECK(masked({2, 1, 2}, sequence, {.positions = extremes, .repeat_from_axis = 2}) ==
          Ints{1, 2, f, f});
    CHECK(masked({2, 2}, window, {.positions = extremes, .radius = most}) == Ints{1, 2, f, f});
    CHECK(masked({2, 2}, window, {.positions = Longs{most, -most}, .radius = most - 1}) ==
          Ints{f, 2, f, f});
    CHECK(masked({2, 2}, window, {.positions = Longs{0, 1}, .radius = least}) == Ints{f, f, f, f});

    CHECK(pattern({2, 3}, {.left = most, .right = most, .offset = most}) == "111 011");
    CHECK(pattern({2, 3}, {.left = most, .right = most, .offset = least}) == "000 100");
    CHECK(pattern({2, 3}, {.right = 0, .offset = most}) == "111 111");
    CHECK(pattern({2, 3}, {.left = 0, .offset = least}) == "111 111");
    CHECK(pattern({2, 3}, {.starts = least, .lengths = most}) == "111 111");
    CHECK(pattern({2, 3}, {.starts = most, .lengths = least}) == "000 000");
  });
}

TEST_CASE("the default fill is the lowest value of every dtype", "[sequence_mask]") {
  for (const ElementType type : numeric_types()) {
    CAPTURE(to_string(type));
    Array cell(type, {1, 1});
    cell.set_number(0, 1);
    sequence_mask(cell.view(), upperdiag, cell.mutable_view());
    CHECK(cell.number(0) == reference::lowest(type).number(0));
  }
}

TEST_CASE("in place, a mask touches no cell that it keeps", "[sequence_mask]") {
  // Two rows meet in a page that faults, and each keeps exactly its cells in that page.
  const std::int64_t page = page_size();
  const std::span<std::byte> memory = map_pages(3 * page);
  char* const below = reinterpret_cast<char*>(&memory[page]);
  char* const above = below + page;
  set_accessible(memory.subspan(page, page), false);

  const auto try_rows = [&](std::int64_t size, std::int64_t step, std::int64_t filled) {
    CAPTURE(size, step, filled);
    const std::int64_t kept = 3;
    const std::int64_t stride = size * step;
    const std::int64_t row_stride = page + (filled - kept) * stride;
    std::fill(below - page, below, 0);
    std::fill(above, above + page, 0);
    const MutableView x(below - filled * stride, opaque(size), {2, filled + kept},
                        {row_stride, stride});
    const std::string ones(size, 1);
    band_mask(x, x,
              {.starts = Longs{filled, 0},
               .lengths = Longs{filled + kept, kept},
               .fill = View(ones.data(), opaque(size), {})});
    CHECK(std::count(below - page, below, 1) == filled * size);
    CHECK(std::count(above, above + page, 1) == filled * size);
  };
  for_each_tier([&] {
    for (const std::int64_t size : {1, 2, 3, 4, 8, 12}) {
      for (const std::int64_t filled : {1, 5, 13, 14, 70}) {
        try_rows(size, 1, filled);
        try_rows(size, 2, filled);
      }
    }
  });
  unmap_pages(memory);
}

TEST_CASE("one long row is shared among threads", "[sequence_mask]") {
  const ForcedThreads threads(4);
  ShuffledPool pool(1);
  Ints expected(5000, f);
  std::iota(expected.begin(), expected.begin() + 3000, 1);
  CHECK(masked({1, 5000}, sequence, {.positions = Ints{3000}, .execution = pool.execution()}) ==
        expected);
  CHECK(pool.most_tasks() == 4);
}

}  // namespace
}  // namespace lanewise::test
