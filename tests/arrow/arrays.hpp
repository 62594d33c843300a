#pragma once

// Builds Arrow arrays and reads them back, with no help from the library.

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <deque>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "lanewise/arrow_abi.h"
#include "support/guarded_buffer.hpp"
#include "support/random.hpp"
#include "support/strings.hpp"

namespace lanewise::test::arrow {

using Index = std::int64_t;
/// Each row, as text.
using Texts = std::vector<std::string>;

/// How many arrays and streams of this file are not released yet.
inline std::atomic<Index> unreleased = 0;

template <class Struct>
struct Held : Struct {
  Held(const Struct& value = {}) : Struct(value) {}
  Held(Held&& other) noexcept : Struct(other.give()) {}
  ~Held() {
    if (this->release != nullptr) this->release(this);
  }

  Struct give() { return std::exchange<Struct>(*this, {}); }
};

struct Type {
  /// It stays valid while this type is not moved.
  const ArrowSchema& schema() {
    pointers.clear();
    for (Type& child : children) pointers.push_back(const_cast<ArrowSchema*>(&child.schema()));
    const auto release = [](ArrowSchema* released) { released->release = nullptr; };
    exported = {format.c_str(),  name.c_str(), nullptr, flags, 0,
                pointers.data(), nullptr,      release, {}};
    exported.n_children = is_dictionary ? 0 : std::ssize(children);
    if (is_dictionary) exported.dictionary = pointers[0];
    return exported;
  }

  bool is(std::initializer_list<std::string_view> formats) const {
    return std::ranges::count(formats, format) != 0;
  }

  std::string format;
  /// The bytes of a value or an offset, or the items of a fixed-size list.
  Index width = 0;
  std::vector<Type> children{};
  bool is_dictionary = false;
  std::string name{};
  std::int64_t flags = ARROW_FLAG_NULLABLE;
  std::vector<ArrowSchema*> pointers{};
  ArrowSchema exported{};
};

/// Unions here have two children, with these ids.
inline constexpr std::int8_t union_ids[] = {5, 127};

inline Type random_type(Random& random, int depth) {
  static const std::vector<Type> leaves{
      {"n"},      {"b"},       {"c", 1},         {"S", 2},          {"e", 2},
      {"f", 4},   {"L", 8},    {"tdD", 4},       {"tdm", 8},        {"tts", 4},
      {"ttn", 8}, {"tsu:", 8}, {"tsn:UTC", 8},   {"tDm", 8},        {"tiM", 4},
      {"tiD", 8}, {"tin", 16}, {"d:7,-2,32", 4}, {"d:15,2,64", 8},  {"d:30,2", 16},
      {"w:0", 0}, {"w:3", 3},  {"w:100", 100},   {"d:70,2,256", 32}};
  static const std::vector<Type> strings{{"u", 4}, {"z", 4}, {"U", 8}, {"Z", 8}, {"vu"}, {"vz"}};
  if (depth == 0 || random.chance(0.25)) return random.pick(random.chance(0.6) ? leaves : strings);
  const auto child = [&] { return random_type(random, depth - 1); };
  const Index items = random.pick({0, 1, 3, 9});
  switch (random.between(0, 11)) {
    case 0:
      return {"+l", 4, {child()}};
    case 1:
      return {"+L", 8, {child()}};
    case 2:
      return {"+m", 4, {{"+s", 0, {child(), child()}}}};
    case 3:
      return {"+vl", 4, {child()}};
    case 4:
      return {"+vL", 8, {child()}};
    case 5:
      return {"+w:" + std::to_string(items), items, {child()}};
    case 6:
      return {"+us:5,127", 0, {child(), child()}};
    case 7:
      return {"+ud:5,127", 0, {child(), child()}};
    case 8:
      return {"+r", 0, {random.pick<Type>({{"i", 4}, {"l", 8}}), child()}};
    case 9:
      return {"s", 2, {child()}, true};
    default:
      return {"+s", 0, {child(), child(), child()}};
  }
}

/// The private data of an array. Each buffer ends at a guard page, or lies at an odd address.
struct Builder {
  void add(const std::vector<std::byte>& bytes, bool guarded = false) {
    if (bytes.empty()) return pointers.push_back(nullptr);
    std::byte* const data = guarded ? pages.emplace_back(std::ssize(bytes), Edge::end).data()
                                    : &blocks.emplace_back(bytes.size() + 1)[1];
    std::ranges::copy(bytes, data);
    pointers.push_back(data);
  }

  template <class T>
  void add_values(const std::vector<T>& values) {
    const auto bytes = std::as_bytes(std::span(values));
    add({bytes.begin(), bytes.end()});
  }

  static ArrowArray finish(std::unique_ptr<Builder> builder, Index length, Index offset = 0,
                           Index null_count = 0) {
    for (ArrowArray& child : builder->children) builder->child_pointers.push_back(&child);
    const auto release = [](ArrowArray* array) {
      delete static_cast<Builder*>(array->private_data);
      array->release = nullptr;
      --unreleased;
    };
    ++unreleased;
    Builder* const owned = builder.release();
    return {length,
            null_count,
            offset,
            std::ssize(owned->pointers),
            std::ssize(owned->children),
            owned->pointers.data(),
            owned->child_pointers.data(),
            owned->dictionary ? &*owned->dictionary : nullptr,
            release,
            owned};
  }

  std::deque<GuardedBuffer> pages;
  std::deque<std::vector<std::byte>> blocks;
  std::vector<const void*> pointers;
  std::vector<Held<ArrowArray>> children;
  std::vector<ArrowArray*> child_pointers;
  std::optional<Held<ArrowArray>> dictionary;
};

/// With no nulls.
template <class T>
ArrowArray array_of_values(const std::vector<T>& values) {
  auto builder = std::make_unique<Builder>();
  builder->add({});
  builder->add_values(values);
  return Builder::finish(std::move(builder), std::ssize(values));
}

inline std::vector<std::byte> random_buffer(Index size, Random& random) {
  std::vector<std::byte> bytes(size);
  random.fill(bytes);
  return bytes;
}

inline void add_views(Builder& out, Index n, Random& random) {
  const std::vector<Index> sizes(random.between(0, 2), 100);
  std::vector<std::byte> views = random_buffer(16 * n, random);
  for (Index i = 0; i < n; ++i) {
    const auto number = [&](Index last) { return static_cast<int>(random.between(0, last)); };
    const int length = number(sizes.empty() ? 12 : 30);
    std::memcpy(&views[16 * i], &length, 4);
    if (length <= 12) continue;
    const int place[] = {number(std::ssize(sizes) - 1), number(70)};
    std::memcpy(&views[16 * i + 8], place, 8);
  }
  out.add(views);
  for (const Index size : sizes) out.add(random_buffer(size, random));
  out.add_values(sizes);
}

/// Sliced at every level.
inline ArrowArray random_arrow(const Type& type, Index length, Random& random) {
  const Index offset = random.pick({0, 0, 1, 11});
  const Index n = offset + length;
  auto out = std::make_unique<Builder>();
  const auto add = [&](const std::vector<std::byte>& bytes) {
    out->add(bytes, random.chance(0.3));
  };
  const DType integer = type.width == 8 ? DType::i64 : type.width == 2 ? DType::i16 : DType::i32;
  const auto add_integers = [&](Index last) {
    add(random_integers(integer, {n}, 0, last, random).bytes);
  };
  const auto add_children = [&](Index rows) {
    for (const Type& child : type.children)
      out->children.emplace_back(random_arrow(child, rows, random));
  };
  const bool is_union = type.format.starts_with("+u");
  const bool has_validity = !is_union && !type.is({"n", "+r"});
  const bool has_nulls = has_validity && random.chance(0.5);
  if (has_validity) add(random_buffer(has_nulls ? (n + 7) / 8 : 0, random));

  if (type.is_dictionary) {
    add_integers(6);
    out->dictionary.emplace(random_arrow(type.children[0], 7, random));
  } else if (type.is({"b"})) {
    add(random_buffer((n + 7) / 8, random));
  } else if (type.is({"u", "z", "U", "Z"})) {
    const reference::Strings strings = random_strings(integer, n, random);
    add(strings.offsets.bytes);
    add(strings.bytes.bytes);
  } else if (type.is({"vu", "vz"})) {
    add_views(*out, n, random);
  } else if (type.is({"+l", "+L", "+m"})) {
    const reference::Strings lists = random_strings(integer, n, 0, 3, random);
    add(lists.offsets.bytes);
    add_children(lists.bytes.size());
  } else if (type.is({"+vl", "+vL"})) {
    add_integers(20);
    add_integers(3);
    add_children(23);
  } else if (is_union) {
    std::vector<std::int8_t> ids(n);
    std::vector<std::int32_t> offsets(n);
    for (Index i = 0; i < n; ++i) {
      ids[i] = random.pick(union_ids);
      offsets[i] = static_cast<std::int32_t>(i / 2);
    }
    out->add_values(ids);
    if (type.format[2] == 'd') out->add_values(offsets);
    add_children(n);
  } else if (type.is({"+r"})) {
    std::vector<Index> ends{random.between(1, 9)};
    while (ends.back() < n) ends.push_back(ends.back() + random.between(1, 9));
    out->children.emplace_back(type.children[0].width == 8
                                   ? array_of_values(ends)
                                   : array_of_values(std::vector<int>(ends.begin(), ends.end())));
    out->children.emplace_back(random_arrow(type.children[1], std::ssize(ends), random));
  } else if (type.format[0] == '+') {
    add_children(type.is({"+s"}) ? n : n * type.width);
  } else if (!type.is({"n"})) {
    add(random_buffer(n * type.width, random));
  }
  return Builder::finish(std::move(out), length, offset, has_nulls ? -1 : 0);
}

inline Index integer_at(const void* buffer, Index width, Index i) {
  const DType dtype = width == 8 ? DType::i64 : width == 4 ? DType::i32 : DType::i16;
  return static_cast<Index>(
      reference::decode(dtype, static_cast<const std::byte*>(buffer) + i * width));
}

inline bool bit_at(const void* buffer, Index i) {
  return (static_cast<const std::uint8_t*>(buffer)[i / 8] >> i % 8 & 1) != 0;
}

/// Throws for an array that points outside its children, or whose null count is wrong.
inline Texts texts_of(const Type& type, const ArrowArray& array) {
  std::vector<Texts> of_child;
  for (std::size_t k = 0; k < type.children.size(); ++k) {
    of_child.push_back(
        texts_of(type.children[k], type.is_dictionary ? *array.dictionary : *array.children[k]));
  }
  const auto integer = [&](Index buffer, Index i) {
    return integer_at(array.buffers[buffer], type.width, i);
  };
  const auto bytes = [&](Index buffer, Index first, Index size) {
    const auto* const data = static_cast<const char*>(array.buffers[buffer]);
    return std::to_string(size) + ':' + (size > 0 ? std::string(data + first, size) : "");
  };
  const auto items = [&](Index first, Index count) {
    std::string text = "[";
    for (Index k = first; k < first + count; ++k) text.append(of_child[0].at(k)).append(",");
    return text + "]";
  };
  Index run = 0;
  const auto value = [&](Index i) -> std::string {
    if (type.is_dictionary) return of_child[0].at(integer(1, i));
    if (type.format == "b") return bit_at(array.buffers[1], i) ? "true" : "false";
    if (type.is({"u", "z", "U", "Z"}))
      return bytes(2, integer(1, i), integer(1, i + 1) - integer(1, i));
    if (type.format[0] == 'v') {
      const auto part = [&](Index k) { return integer_at(array.buffers[1], 4, 4 * i + k); };
      if (part(0) <= 12) return bytes(1, 16 * i + 4, part(0));
      if (part(3) + part(0) > integer_at(array.buffers[array.n_buffers - 1], 8, part(2)))
        throw std::out_of_range("a view ends past its buffer");
      return bytes(2 + part(2), part(3), part(0));
    }
    if (type.format[0] != '+') return bytes(1, i * type.width, type.width);
    if (type.is({"+l", "+L", "+m"})) return items(integer(1, i), integer(1, i + 1) - integer(1, i));
    if (type.is({"+vl", "+vL"})) return items(integer(1, i), integer(2, i));
    if (type.format.starts_with("+w")) return items(i * type.width, type.width);
    if (type.format.starts_with("+u")) {
      const bool second = static_cast<const std::int8_t*>(array.buffers[0])[i] == union_ids[1];
      return (second ? "second " : "first ") +
             of_child[second].at(type.format[2] == 'd' ? integer_at(array.buffers[1], 4, i) : i);
    }
    if (type.format == "+r") {
      while (integer_at(array.children[0]->buffers[1], type.children[0].width, run) <= i) ++run;
      return of_child[1].at(run);
    }
    std::string text = "{";
    for (const Texts& column : of_child) text.append(column.at(i)).append(",");
    return text + "}";
  };

  const bool has_validity = !type.is({"n", "+r"}) && !type.format.starts_with("+u");
  const void* const validity = has_validity ? array.buffers[0] : nullptr;
  Texts texts;
  Index nulls = 0;
  for (Index i = array.offset; i < array.offset + array.length; ++i) {
    const bool is_null = type.format == "n" || (validity != nullptr && !bit_at(validity, i));
    texts.push_back(is_null ? "null" : value(i));
    nulls += is_null;
  }
  if (has_validity && array.null_count >= 0 && array.null_count != nulls)
    throw std::logic_error("the null count is wrong");
  return texts;
}

/// After its batches it ends, or fails with `EIO`. It borrows the type.
inline ArrowArrayStream stream_of(Type& type, std::deque<Held<ArrowArray>> batches,
                                  bool fails = false) {
  struct State {
    ArrowSchema schema;
    std::deque<Held<ArrowArray>> batches;
    bool fails;
  };
  const auto get_schema = [](ArrowArrayStream* stream, ArrowSchema* out) {
    *out = static_cast<State*>(stream->private_data)->schema;
    return 0;
  };
  const auto get_next = [](ArrowArrayStream* stream, ArrowArray* out) {
    State& state = *static_cast<State*>(stream->private_data);
    *out = {};
    if (state.batches.empty()) return state.fails ? EIO : 0;
    *out = state.batches.front().give();
    state.batches.pop_front();
    return 0;
  };
  const auto release = [](ArrowArrayStream* stream) {
    delete static_cast<State*>(stream->private_data);
    stream->release = nullptr;
    --unreleased;
  };
  ++unreleased;
  return {get_schema, get_next, [](ArrowArrayStream*) { return "the disk is gone"; }, release,
          new State{type.schema(), std::move(batches), fails}};
}

}  // namespace lanewise::test::arrow
