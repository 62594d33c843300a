#include <cmath>
#include <cstdlib>
#include <numeric>
#include <system_error>

#include "arrays.hpp"
#include "arrow/columns/column.hpp"
#include "lanewise/arrow.h"
#include "lanewise/arrow.hpp"
#include "lanewise/mask_ops.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/execution.hpp"
#include "support/literals.hpp"
#include "support/placed.hpp"

// NOLINTBEGIN(performance-move-const-arg,bugprone-use-after-move): an rvalue is taken over, and
// then marked as released.

namespace lanewise::test::arrow {
namespace {

using Batches = std::deque<Held<ArrowArray>>;

/// Counts what is in use, and fails once its `budget` of calls is spent.
struct Host {
  Allocator allocator() {
    const auto allocate = [](void* context, std::size_t bytes) -> void* {
      Host& host = *static_cast<Host*>(context);
      if (host.budget-- <= 0) return nullptr;
      host.in_use += static_cast<Index>(bytes);
      return std::memset(std::malloc(bytes), 0xA5, bytes);
    };
    const auto free = [](void* context, void* memory, std::size_t bytes) {
      static_cast<Host*>(context)->in_use -= static_cast<Index>(bytes);
      std::free(memory);
    };
    return {allocate, free, this};
  }

  std::atomic<Index> in_use = 0;
  std::atomic<Index> budget = INT64_MAX;
};

/// Runs `body(random, options)` on each tier, at times on threads. Nothing may be left afterwards.
void for_each_case(int cases, const std::function<void(Random&, const TableOptions&)>& body) {
  const char* const thin = std::getenv("LANEWISE_TEST_THIN");
  for_each_tier([&] {
    for (int seed = 0; seed < cases; seed += thin != nullptr ? std::max(std::atoi(thin), 1) : 1) {
      INFO("seed " << seed);
      Random random(seed);
      Host host;
      ShuffledPool pool(seed, random.pick({1, 1, 1, 3}));
      std::optional<ForcedThreads> threads;
      if (random.chance(0.5)) threads.emplace(4, random.pick({1, 2000}));
      std::optional<ForcedStreaming> streaming;
      if (seed % 3 == 2) streaming.emplace(seed % 2 == 0);
      body(random, {random.chance(0.8) ? host.allocator() : Allocator{}, pool.execution()});
      REQUIRE(host.in_use == 0);
      REQUIRE(unreleased == 0);
    }
  });
}

/// Long ones are flat, as nesting multiplies their length.
std::pair<Type, Index> random_table(Random& random) {
  const Index n = random.pick({0, 1, 7, 70, 200, 2500});
  return {random_type(random, n > 200 ? 1 : n > 7 ? 2 : 3), n};
}

std::vector<Index> random_lengths(Index n, Random& random) {
  std::vector<Index> lengths;
  while (n > 0 || random.chance(0.3))
    n -= lengths.emplace_back(random.chance(0.3) ? n : random.between(0, n));
  return lengths;
}

Array random_selection(Index n, Random& random) {
  Array flags(DType::boolean, {n});
  const double density = random.pick({0.0, 0.03, 0.5, 0.97, 1.0, -1.0});
  for (Index i = 0; i < n; ++i)
    flags.set_flag(i, density < 0 ? i % 1400 >= 700 : random.chance(density));
  return flags;
}

/// Some of the clear entries are nulls, over set bits.
ArrowArray boolean_array(const Array& flags, Index first, Index n, Random& random) {
  const Index offset = random.between(0, 9);
  const bool has_nulls = random.chance(0.5);
  std::vector<std::byte> values((offset + n + 7) / 8);
  std::vector<std::byte> validity(has_nulls ? values.size() : 0, std::byte{0xff});
  for (Index i = 0; i < n; ++i) {
    const auto bit = static_cast<std::byte>(1 << (offset + i) % 8);
    const bool is_null = has_nulls && !flags.is_set(first + i) && random.chance(0.5);
    if (is_null || flags.is_set(first + i)) values[(offset + i) / 8] |= bit;
    if (is_null) validity[(offset + i) / 8] ^= bit;
  }
  auto builder = std::make_unique<Builder>();
  builder->add(validity, true);
  builder->add(values, true);
  return Builder::finish(std::move(builder), n, offset, has_nulls ? -1 : 0);
}

/// Any spelling of `flags`.
struct AnyMask {
  AnyMask(const Array& flags, Random& random)
      : placed(flags, random_layout(random), random,
               random.pick({Packing::elements, Packing::bits})),
        mask(placed.mask()) {
    if (random.chance(0.3)) {
      mask = TableMask(type.schema(), array.emplace(boolean_array(flags, 0, flags.size(), random)));
    } else if (random.chance(0.5)) {
      Batches batches;
      Index first = 0;
      for (const Index n : random_lengths(flags.size(), random))
        batches.emplace_back(boolean_array(flags, std::exchange(first, first + n), n, random));
      mask = std::move(stream.emplace(stream_of(type, std::move(batches))));
    }
  }

  Type type{"b"};
  Placed placed;
  std::optional<Held<ArrowArray>> array;
  std::optional<Held<ArrowArrayStream>> stream;
  TableMask mask;
};

Texts selected(const Texts& rows, const Array& flags) {
  Texts kept;
  for (Index i = 0; i < flags.size(); ++i) {
    if (flags.is_set(i)) kept.push_back(rows[i]);
  }
  return kept;
}

struct AnyIndices {
  AnyIndices(const Texts& rows, Random& random)
      : placed(draw(std::ssize(rows), random), random_layout(random), random) {
    for (Index k = 0; k < placed.values().size(); ++k)
      expected.push_back(rows[static_cast<Index>(placed.values().number(k))]);
  }

  static Array draw(Index n, Random& random) {
    const DType dtype = random.pick({DType::i32, DType::u32, DType::i64, DType::u64});
    const Index count = n == 0 ? 0 : random.pick<Index>({0, 3, n, n + 70});
    Array indices = random_integers(dtype, {count}, 0, n - 1, random);
    for (Index k = random.chance(0.3) ? 0 : count; k < count; ++k)
      indices.set_number(k, std::floor(static_cast<double>(k * n) / count));
    return indices;
  }

  Placed placed;
  Texts expected;
};

void append(Texts& rows, const Texts& more) { rows.insert(rows.end(), more.begin(), more.end()); }

/// Adds the rows of the batches to `rows`.
ArrowArrayStream random_stream(Type& type, Index n, Random& random, Texts& rows) {
  Batches batches;
  for (const Index length : random_lengths(n, random))
    append(rows, texts_of(type, batches.emplace_back(random_arrow(type, length, random))));
  return stream_of(type, std::move(batches));
}

/// The rows up to the end or the first failure, and then the code and the message of that.
Texts drain(const Type& type, Held<ArrowArrayStream> stream) {
  for (Texts rows;;) {
    Held<ArrowArray> batch;
    if (const int code = stream.get_next(&stream, &batch); code != 0) {
      append(rows, {std::to_string(code), stream.get_last_error(&stream)});
      return rows;
    }
    if (batch.release == nullptr) return rows;
    append(rows, texts_of(type, batch));
  }
}

ArrowArray strings_of(const Ints& offsets, const std::string& text) {
  auto builder = std::make_unique<Builder>();
  builder->add({});
  builder->add_values(offsets);
  builder->add_values(Bytes(text.begin(), text.end()));
  return Builder::finish(std::move(builder), std::ssize(offsets) - 1);
}

/// `buffers(builder)` adds those of the parent.
ArrowArray parent_of(Index length, std::initializer_list<ArrowArray> children, auto buffers) {
  auto builder = std::make_unique<Builder>();
  buffers(*builder);
  for (const ArrowArray& child : children) builder->children.emplace_back(child);
  return Builder::finish(std::move(builder), length);
}

ArrowArray struct_of(Index length, std::initializer_list<ArrowArray> children) {
  return parent_of(length, children, [](Builder& builder) { builder.add({}); });
}

ArrowArray dictionary_of(const std::vector<std::int8_t>& indices, const ArrowArray& values) {
  ArrowArray array = array_of_values(indices);
  array.dictionary = &static_cast<Builder*>(array.private_data)->dictionary.emplace(values);
  return array;
}

TEST_CASE("filter of an Arrow array keeps the selected rows", "[tables]") {
  for_each_case(300, [](Random& random, const TableOptions& options) {
    auto [type, n] = random_table(random);
    std::optional<Held<ArrowArray>> array = random_arrow(type, n, random);
    const Array flags = random_selection(n, random);
    const Texts expected = selected(texts_of(type, *array), flags);
    const AnyMask by(flags, random);
    const bool gives = random.chance(0.5);
    const Held result = gives ? filter(type.schema(), std::move(*array), by.mask, options)
                              : filter(type.schema(), *array, by.mask, options);
    REQUIRE((array->release == nullptr) == gives);
    array.reset();
    REQUIRE((texts_of(type, result) == expected));
  });
}

TEST_CASE("take of an Arrow array keeps the named rows", "[tables]") {
  for_each_case(200, [](Random& random, const TableOptions& options) {
    auto [type, n] = random_table(random);
    std::optional<Held<ArrowArray>> array = random_arrow(type, n, random);
    const AnyIndices by(texts_of(type, *array), random);
    const Held result = random.chance(0.5)
                            ? take(type.schema(), std::move(*array), by.placed.view(), options)
                            : take(type.schema(), *array, by.placed.view(), options);
    array.reset();
    REQUIRE((texts_of(type, result) == by.expected));
  });
}

TEST_CASE("filter of a stream does not depend on how it and its mask are cut", "[tables]") {
  for_each_case(100, [](Random& random, const TableOptions& options) {
    auto [type, n] = random_table(random);
    Texts rows;
    const Array flags = random_selection(n, random);
    const AnyMask by(flags, random);
    Held result = filter(random_stream(type, n, random, rows), by.mask, options);
    Held<ArrowSchema> schema;
    REQUIRE(result.get_schema(&result, &schema) == 0);
    REQUIRE(schema.format == type.format);
    REQUIRE((drain(type, std::move(result)) == selected(rows, flags)));
  });
}

TEST_CASE("take of a stream counts rows across its batches", "[tables]") {
  for_each_case(200, [](Random& random, const TableOptions& options) {
    auto [type, n] = random_table(random);
    Texts rows;
    ArrowArrayStream stream = random_stream(type, n, random, rows);
    const AnyIndices by(rows, random);
    const Held result = take(std::move(stream), by.placed.view(), options);
    REQUIRE((texts_of(type, result) == by.expected));
  });
}

TEST_CASE("a table leaks nothing when any one allocation fails", "[tables]") {
  for_each_case(15, [](Random& random, TableOptions options) {
    Type type{"+s", 0, {random_type(random, 2), random_type(random, 2)}};
    const Longs indices{8, 0, 3, 8};
    bool is_done = false;
    for (Index budget = 0; !is_done; ++budget) {
      Host host{.budget = budget};
      options.allocator = host.allocator();
      Random same = random;
      Texts rows;
      try {
        const Held result = take(random_stream(type, 9, same, rows), indices, options);
        is_done = texts_of(type, result).size() == indices.size();
      } catch (const std::bad_alloc&) {
        REQUIRE(host.budget < 0);
      }
      REQUIRE(host.in_use == 0);
      REQUIRE(unreleased == 0);
    }
  });
}

TEST_CASE("a filtered stream holds nothing between batches", "[tables]") {
  Type type{"l", 8};
  Batches batches;
  for (int k = 0; k < 3; ++k) batches.emplace_back(array_of_values(Longs(1000)));
  Host host;
  const Bytes mask(3000, 1);
  Held stream = filter(stream_of(type, std::move(batches)), mask, {host.allocator()});
  for (Index unread = 3; unread > 0; --unread) {
    CHECK(unreleased == unread + 1);
    CHECK(host.in_use == 0);
    Held<ArrowArray> batch;
    REQUIRE(stream.get_next(&stream, &batch) == 0);
    CHECK(host.in_use >= 8000);
  }
}

TEST_CASE("a result keeps only what it shares, and its columns can outlive it", "[tables]") {
  Type type{"+s", 0, {{"i", 4}, {"c", 1, {{"u", 4}}, true}}};
  const ArrowArray words = strings_of({0, 1, 3}, "abc");
  std::optional<Held<ArrowArray>> result = filter(
      type.schema(), struct_of(2, {array_of_values(Ints{1, 2}), dictionary_of({1, 0}, words)}),
      Bytes{0, 1});
  CHECK(unreleased == 1);
  const Held column = std::exchange(*result->children[1], {});
  result.reset();
  CHECK(column.dictionary->buffers == words.buffers);
  CHECK(texts_of(type.children[1].children[0], *column.dictionary) == Texts{"1:a", "2:bc"});
}

TEST_CASE("take joins the dictionaries of batches without duplicates", "[tables]") {
  Type type{"c", 1, {{"i", 4}}, true};
  const auto take_across = [&](int second_start) {
    Batches batches;
    for (const int start : {0, second_start}) {
      Ints values(100);
      std::iota(values.begin(), values.end(), start);
      batches.emplace_back(dictionary_of({99}, array_of_values(values)));
    }
    return Held(take(stream_of(type, std::move(batches)), Ints{1, 0}));
  };
  const Held result = take_across(28);
  CHECK(result.dictionary->length == 128);
  CHECK(same_bits(View(static_cast<const std::uint8_t*>(result.buffers[1]), {2}), Bytes{127, 99}));
  check_refused([&] { take_across(29); }, {"the indices of stream would overflow", "129 values"});
}

/// Takes from batches that each have a dictionary of i32, and an index for each of its values.
Held<ArrowArray> take_from_dictionaries(Type& type, const std::vector<Ints>& dictionaries,
                                        const Ints& rows) {
  Batches batches;
  for (const Ints& values : dictionaries) {
    std::vector<std::int8_t> indices(values.size());
    std::iota(indices.begin(), indices.end(), 0);
    const ArrowArray flat = array_of_values(values);
    const bool is_nested = type.children[0].is({"+s"});
    batches.emplace_back(dictionary_of(indices, is_nested ? struct_of(flat.length, {flat}) : flat));
  }
  return take(stream_of(type, std::move(batches)), rows);
}

Ints values_of(const ArrowArray& array) {
  const auto* const values = static_cast<const std::int32_t*>(array.buffers[1]);
  return {values, values + array.length};
}

TEST_CASE("the dictionary of a take does not depend on the indices", "[tables]") {
  Type type{"c", 1, {{"i", 4}}, true};
  for (const Ints& rows : {Ints{}, Ints{0}, Ints{3}, Ints{3, 0}}) {
    const Held result = take_from_dictionaries(type, {{5, 6}, {7, 5}}, rows);
    CHECK(values_of(*result.dictionary) == Ints{5, 6, 7});
  }
}

TEST_CASE("equal dictionaries of nested values count once", "[tables]") {
  Type type{"c", 1, {{"+s", 0, {{"i", 4}}}}, true};
  Ints values(100);
  std::iota(values.begin(), values.end(), 0);
  const Held result = take_from_dictionaries(type, {values, values, values}, {299, 0});
  CHECK(values_of(*result.dictionary->children[0]) == values);
}

TEST_CASE("take keeps the order of ordered dictionaries", "[tables]") {
  Type type{"c", 1, {{"i", 4}}, true};
  type.flags |= ARROW_FLAG_DICTIONARY_ORDERED;
  const Held result = take_from_dictionaries(type, {{30, 10}, {40, 30, 20, 10}}, {0, 1, 2, 4});
  CHECK(values_of(*result.dictionary) == Ints{40, 30, 20, 10});
  CHECK(
      same_bits(View(static_cast<const std::uint8_t*>(result.buffers[1]), {4}), Bytes{1, 3, 0, 2}));
  check_refused(
      [&] {
        take_from_dictionaries(type, {{1, 2}, {2, 1}}, {0});
      },
      {"disagree on the order"});
}

TEST_CASE("take of no rows reads no batch as if it had the rows of all", "[tables]") {
  Type type{"u", 4};
  auto empty = std::make_unique<Builder>();
  empty->pointers = {nullptr, nullptr, "unread"};
  Batches batches;
  batches.emplace_back(Builder::finish(std::move(empty), 0));
  batches.emplace_back(strings_of({0, 1}, "a"));
  CHECK(Held(take(stream_of(type, std::move(batches)), Ints{})).length == 0);
}

TEST_CASE("a null index takes a null row", "[tables]") {
  for_each_case(150, [](Random& random, const TableOptions& options) {
    auto [type, n] = random_table(random);
    Texts rows;
    const Held array = random_arrow(type, n, random);
    const bool is_stream = random.chance(0.5);
    Held stream = random_stream(type, n, random, rows);
    if (!is_stream) rows = texts_of(type, array);
    Longs indices(20, -7);
    Bytes valid(indices.size());
    for (std::size_t k = 0; k < indices.size(); ++k) {
      valid[k] = n > 0 && random.chance(0.7);
      if (valid[k] != 0) indices[k] = random.between(0, n - 1);
    }
    const Held result = is_stream ? take(stream.give(), {indices, valid}, options)
                                  : take(type.schema(), array, {indices, valid}, options);
    const Texts taken = texts_of(type, result);
    REQUIRE(taken.size() == indices.size());
    // A union names the member that is null.
    for (std::size_t k = 0; k < indices.size(); ++k)
      REQUIRE((valid[k] != 0 ? taken[k] == rows[indices[k]] : taken[k].ends_with("null")));
  });
}

TEST_CASE("a null index is null in each column of a record batch", "[tables]") {
  Type type{.format = "+s", .children = {{.format = "u", .width = 4, .name = "city"}}, .flags = 0};
  const Held batch = struct_of(1, {strings_of({0, 1}, "a")});
  const Ints rows{9, 0};
  const auto taken = [&](const Bytes& valid) {
    return texts_of(type, Held(take(type.schema(), batch, {rows, valid})));
  };
  CHECK(taken({0, 1}) == Texts{"{null,}", "{1:a,}"});
  check_refused([&] { taken({1, 0}); }, {"indices[0] is 9"});
  check_refused([&] { taken({0}); }, {"validity has shape"});
  type.children[0].flags = 0;
  check_refused([&] { taken({0, 1}); }, {"field \"city\" of array is not nullable"});
}

TEST_CASE("filter of a slice reads only the run ends of its own rows", "[tables]") {
  Type type{"+r", 0, {{"i", 4}, {"i", 4}}};
  const Held slice = parent_of(
      2, {array_of_values(Ints{1, 2, 3, 0}), array_of_values(Ints{5, 6, 7, 8})}, [](Builder&) {});
  CHECK(values_of(*Held(filter(type.schema(), slice, Bytes{0, 1})).children[1]) == Ints{6});
}

TEST_CASE("borrowed list views give only the items that their rows cover, once", "[tables]") {
  Type type{"+vl", 4, {{"i", 4}}};
  const Held lists = parent_of(4, {array_of_values(Ints{0, 1, 2, 3, 4, 5, 6, 7})}, [](Builder& b) {
    b.add({});
    b.add_values(Ints{6, 1, 2, 7});
    b.add_values(Ints{1, 2, 2, 2});
  });
  const Held result = take(type.schema(), lists, Ints{0, 2, 1, 2});
  CHECK(values_of(*result.children[0]) == Ints{1, 2, 3, 6});
  CHECK(values_of(result) == Ints{3, 1, 0, 1});
  check_refused([&] { Held{take(type.schema(), lists, Ints{3})}; }, {"length 2 at offset 7"});
}

TEST_CASE("a result holds a whole array of views, and no other column", "[tables]") {
  Type type{"+s", 0, {{"i", 4}, {"vz"}}};
  auto views = std::make_unique<Builder>();
  views->add({});
  views->add_values(Ints{13, 0, 0, 0});
  views->add_values(Bytes(13));
  views->add_values(Longs{13});
  const ArrowArray text = Builder::finish(std::move(views), 1);
  const Held result =
      filter(type.schema(), struct_of(1, {array_of_values(Ints{1}), text}), Bytes{1});
  CHECK(result.children[1]->buffers[2] == text.buffers[2]);
  CHECK(unreleased == 1);
}

TEST_CASE("a schema that is not Arrow's is refused", "[tables]") {
  const Held array = array_of_values(Ints{1});
  const auto attempt = [&](Type type) { Held{filter(type.schema(), array, Bytes{1})}; };
  for (const char* format : {"", "x", "ii", "w:", "w:-1", "w:1x", "w:99999999999", "d:5",
                             "d:5,2,48", "tsu", "tsx:", "+w:", "+us:1,", "+ud", "+vm", "_pli128"}) {
    check_refused(
        [&] {
          attempt({"+s", 0, {{.format = format, .name = "price"}}});
        },
        {"filter: field \"price\" of array has the format", format}, {}, Error::Kind::dtype);
  }
  check_refused(
      [&] {
        attempt({"f", 4, {{"u"}}, true});
      },
      {"need to be integers"}, {}, Error::Kind::dtype);
  check_refused(
      [&] {
        attempt({"+r", 0, {{"C"}, {"i"}}});
      },
      {"run ends need"}, {}, Error::Kind::dtype);
  check_refused([&] { attempt({"+l"}); }, {"has 0 children, but needs 1"});
  check_refused([&] { attempt({"+us:1,1", 0, {{"i"}, {"i"}}}); }, {"distinct type ids"});
  Type deep{"i"};
  for (int level = 0; level < 65; ++level) deep = {"+l", 4, {deep}};
  check_refused([&] { attempt(deep); }, {"nested over 64 deep"});
}

TEST_CASE("an array that breaks the format is refused, and released", "[tables]") {
  const auto refused = [](Type type, ArrowArray array, const Bytes& mask,
                          std::string_view message) {
    check_refused([&] { Held{filter(type.schema(), std::move(array), mask)}; }, {message});
    CHECK(array.release == nullptr);
    CHECK(unreleased == 0);
  };
  const auto ints = [] { return array_of_values(Ints{1, 2}); };
  const auto changed = [&](std::int64_t ArrowArray::*field, Index value) {
    ArrowArray array = ints();
    array.*field = value;
    return array;
  };
  const Type i32{"i", 4};
  refused(i32, ints(), {1}, "mask has 1 entries, but needs one for each row");
  refused(i32, ints(), {1, 1, 1}, "mask has 3 entries, but needs one for each of the 2 rows");
  refused(i32, {}, {}, "array was released");
  refused(i32, changed(&ArrowArray::offset, -1), {1, 1}, "has length 2 and offset -1");
  refused(i32, changed(&ArrowArray::offset, INT64_MAX), {1, 1}, "nor their sum to pass");
  refused(i32, changed(&ArrowArray::null_count, 1), {1, 1}, "buffer 0 of array is null");
  refused({"u"}, ints(), {1, 1}, "has 2 buffers, but needs 3");
  refused({"i", 4, {i32}, true}, ints(), {1, 1}, "has no dictionary");
  refused({"+s", 0, {i32}}, struct_of(3, {ints()}), {1, 1, 1}, "has length 2, but needs 3");
  refused({"+s", 0, {i32}}, struct_of(1, {}), {1}, "has 0 children, but its schema has 1");
  refused({"+s", 0, {{.format = "u", .name = "city"}}},
          struct_of(3, {strings_of({0, 3, 2, 4}, "abcd")}), {1, 0, 0},
          "the offsets of field \"city\" of array decrease from 3 to 2 at value 1");

  const auto buffers = [](auto... each) {
    return [=](Builder& builder) { (builder.add_values(each), ...); };
  };
  refused({"+l", 4, {i32}}, parent_of(1, {ints()}, buffers(Bytes{}, Ints{0, 3})), {1},
          "need to be from 0 to 2");
  const Type dense{"+ud:7", 0, {i32}};
  refused(dense, parent_of(1, {ints()}, buffers(Bytes{200}, Ints{0})), {1}, "type id -56");
  refused(dense, parent_of(1, {ints()}, buffers(Bytes{7}, Ints{2})), {1}, "length 1 at offset 2");
  refused({"+us:7", 0, {i32}}, parent_of(2, {ints()}, buffers(Bytes{7, 8})), {1, 1}, "type id 8");
  const Type runs{"+r", 0, {i32, i32}};
  refused(runs, parent_of(3, {ints(), ints()}, buffers()), {0, 0, 1}, "do not reach row 2");
  refused(runs, parent_of(3, {array_of_values(Ints{2, 2}), ints()}, buffers()), {1, 0, 0},
          "need to increase");
}

TEST_CASE("take of a table refuses an index out of range, and results that overflow", "[tables]") {
  Type text{"u", 4};
  const Held large = strings_of({0, 1 << 20}, std::string(1 << 20, 'a'));
  check_refused([&] { Held{take(text.schema(), large, Ints{0, 1})}; }, {"indices[1] is 1"});
  check_refused([&] { Held{take(text.schema(), large, Ints(2048))}; },
                {"offsets of array would overflow"});

  Type runs{"+r", 0, {{"s", 2}, {"i", 4}}};
  const Held one_run =
      parent_of(1, {array_of_values(std::vector<std::int16_t>{1}), array_of_values(Ints{7})},
                [](Builder&) {});
  const Held longest = take(runs.schema(), one_run, Ints(32767));
  CHECK(longest.children[0]->length == 1);
  CHECK(integer_at(longest.children[0]->buffers[1], 2, 0) == 32767);
  check_refused([&] { Held{take(runs.schema(), one_run, Ints(32768))}; },
                {"run ends of array would overflow"});
}

TEST_CASE("a stream reports its own failure, and a mask of the wrong length", "[tables]") {
  Type type{"n"};
  const auto two_rows = [&](bool fails) {
    Batches batches;
    for (int k = 0; k < 2; ++k)
      batches.emplace_back(Builder::finish(std::make_unique<Builder>(), 1));
    return stream_of(type, std::move(batches), fails);
  };
  const std::string invalid = std::to_string(EINVAL);
  CHECK(drain(type, filter(two_rows(false), Bytes{1})) ==
        Texts{"null", invalid,
              "filter: mask has 1 entries, but needs one for each row, and there are at least 2"});
  CHECK(drain(type, filter(two_rows(false), Bytes{1, 0, 1})) ==
        Texts{"null", invalid, "filter: mask has 3 entries, but needs one for each of the 2 rows"});
  const Texts failed = drain(type, filter(two_rows(true), Bytes{0, 0}));
  CHECK(failed.at(0) == std::to_string(EIO));
  CHECK(failed.at(1).starts_with("stream failed: the disk is gone"));
  CHECK_THROWS_AS(take(two_rows(true), Ints{0}), std::system_error);
  check_refused([&] { Held{filter(two_rows(false), two_rows(false))}; },
                {"mask has the format \"n\", but needs that of booleans"}, {}, Error::Kind::dtype);
  CHECK(unreleased == 0);
}

TEST_CASE("C filters and takes arrays and streams", "[tables]") {
  Type type{"u", 4};
  const auto words = [] { return strings_of({0, 1, 3, 6}, "abbccc"); };
  const auto stream_of_words = [&] {
    Batches batches;
    batches.emplace_back(words());
    return stream_of(type, std::move(batches));
  };
  const Bytes flags{1, 0, 1};
  const lw_mask bytes{{flags.data(), LW_U8, 1, {3}, {}, false, 0}, 0, false};
  const lw_table_mask mask{&bytes, nullptr, nullptr, nullptr};
  const Ints rows{2, 1};
  const lw_view indices{rows.data(), LW_I32, 1, {2}, {}, false, 0};
  Host host;
  const lw_allocator allocator{host.allocator().allocate, host.allocator().free, &host};
  const lw_table_options options{sizeof options, true, &allocator, nullptr};
  {
    ArrowArray array = words();
    Held<ArrowArray> kept, taken, taken_from_stream;
    REQUIRE(lw_filter_array(&type.schema(), &array, &mask, &kept, nullptr) == LW_OK);
    CHECK(texts_of(type, kept) == Texts{"1:a", "3:ccc"});
    REQUIRE(lw_take_array(&type.schema(), &array, &indices, nullptr, &taken, &options) == LW_OK);
    CHECK(texts_of(type, taken) == Texts{"3:ccc", "2:bb"});
    CHECK(array.release == nullptr);
    CHECK(host.in_use > 0);

    ArrowArrayStream stream = stream_of_words();
    REQUIRE(lw_take_stream(&stream, &indices, nullptr, &taken_from_stream, nullptr) == LW_OK);
    CHECK(texts_of(type, taken_from_stream) == texts_of(type, taken));
    const lw_mask valid{{&flags[1], LW_U8, 1, {2}, {}, false, 0}, 0, false};
    Held<ArrowArray> with_null;
    stream = stream_of_words();
    REQUIRE(lw_take_stream(&stream, &indices, &valid, &with_null, nullptr) == LW_OK);
    CHECK(texts_of(type, with_null) == Texts{"null", "2:bb"});
    stream = stream_of_words();
    REQUIRE(lw_filter_stream(&stream, &mask, &stream, nullptr) == LW_OK);
    CHECK(drain(type, stream) == texts_of(type, kept));
  }
  ArrowArrayStream stream = stream_of_words();
  ArrowArrayStream second = stream_of_words();
  const lw_table_mask two_forms{&bytes, nullptr, nullptr, &second};
  CHECK(lw_filter_stream(&stream, &two_forms, &stream, nullptr) == LW_BAD_VALUE);
  CHECK(std::string(lw_last_error()) ==
        "lw_filter_stream: mask has 2 of mask, array and stream, but needs exactly one");
  ArrowArray array = words();
  CHECK(lw_take_array(nullptr, &array, &indices, nullptr, nullptr, &options) == LW_BAD_VALUE);
  CHECK(unreleased == 0);
  CHECK(host.in_use == 0);
}

TEST_CASE("a column of numbers, decimals or times is read as a view", "[tables]") {
  using enum detail::ArrowColumn::Kind;
  Held array = array_of_values(Longs{1, 0, -2, -1, 3, 0});
  array.offset = 1;
  array.length = 2;
  Type type;
  const auto read = [&](const char* format) {
    type.format = format;
    return detail::read_column("compare", "a", type.schema(), array);
  };
  CHECK(same_bits(read("l").values, Longs{0, -2}));
  CHECK(read("e").values.dtype() == DType::f16);
  CHECK(read("I").values.dtype() == DType::u32);
  CHECK(!read("g").validity);
  CHECK(same_bits(read("d:18,2").values, Longs{-2, 3}));
  CHECK(read("d:19,2").values.type() == opaque(16));
  CHECK(read("d:9,-3,32").scale == -3);
  CHECK(read("tdD").nanoseconds_per_tick == 86'400'000'000'000);
  CHECK(read("ttm").values.dtype() == DType::i32);
  CHECK(read("tDn").kind == duration);
  CHECK(read("tsu:UTC").time_zone == "UTC");

  const std::uint8_t second_is_valid = 0b100;
  array.buffers[0] = &second_is_valid;
  array.null_count = 1;
  Bytes flags(2);
  unpack(read("l").validity.value(), flags);
  CHECK(flags == Bytes{0, 1});
  for (const char* format : {"u", "w:8", "tiD"})
    check_refused([&] { read(format); }, {"compare: a has the format", format}, {},
                  Error::Kind::dtype);
}

}  // namespace
}  // namespace lanewise::test::arrow

// NOLINTEND(performance-move-const-arg,bugprone-use-after-move)
