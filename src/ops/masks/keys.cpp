#include "ops/masks/keys.hpp"

#include "base/scalar.hpp"
#include "walk/folded.hpp"

namespace lanewise::detail {
namespace {

/// A NaN equals no pattern, a float's zero two, and true every byte but 0.
template <class Key>
void for_each_key(const Geometry& values, auto visit) {
  const DType dtype = values.type.dtype();
  const std::uint64_t infinity = infinity_of(dtype);
  constexpr Key sign = Key{1} << (8 * sizeof(Key) - 1);
  bool has_zero = false;
  bool has_true = false;
  const FoldedArray folded(values);
  Cursor<1> cursor(folded.runs, 0);
  for (Index i = 0; i < values.size; ++i, cursor.advance(1)) {
    Key key;
    std::memcpy(&key, folded.data + cursor.offsets()[0], sizeof key);
    const Key magnitude = infinity != 0 ? static_cast<Key>(key & ~sign) : key;
    if (magnitude == 0) {
      has_zero = true;
    } else if (dtype == DType::boolean) {
      has_true = true;
    } else if (infinity != 0 ? magnitude <= infinity : dtype != DType::time64 || key != sign) {
      visit(key);
    }
  }
  if (has_zero) visit(Key{0});
  if (has_zero && infinity != 0) visit(sign);
  for (int byte = 1; has_true && byte <= UINT8_MAX; ++byte) visit(static_cast<Key>(byte));
}

Keys with_key_type(Index size, auto make) {
  if (size <= 2) return size == 1 ? make(std::uint8_t{}) : make(std::uint16_t{});
  return size == 4 ? make(std::uint32_t{}) : make(std::uint64_t{});
}

template <class Key>
void insert(Key key, const Keys& table, std::byte* room) {
  for (Index bucket = table.bucket_of(key);; bucket = table.next(bucket)) {
    for (Index at = bucket * cache_line; at < (bucket + 1) * cache_line; at += sizeof key) {
      Key held;
      std::memcpy(&held, room + at, sizeof held);
      if (held == key || held == table.filler)
        return void(std::memcpy(room + at, &key, sizeof key));
    }
  }
}

}  // namespace

Index most_keys(const Geometry& values) {
  return values.type == DType::boolean ? UINT8_MAX + 1 : values.size + 1;
}

Keys list_keys(const Geometry& values, std::byte* room) {
  return with_key_type(values.type.size(), [&]<class Key>(Key) {
    Keys list{room, 0, 0};
    for_each_key<Key>(
        values, [&](Key key) { std::memcpy(room + list.size++ * sizeof key, &key, sizeof key); });
    return list;
  });
}

Index buckets_for(const Geometry& values) {
  const Index size = values.type.size();
  const Index distinct =
      size <= 2 ? std::min(most_keys(values), Index{1} << 8 * size) : most_keys(values);
  // Three eighths of the places are taken at most, which leaves about one bucket in 100 full.
  return distinct * size / (3 * cache_line / 8) + 1;
}

Keys hash_keys(const Geometry& values, std::byte* room) {
  return with_key_type(values.type.size(), [&]<class Key>(Key) {
    Keys table{room, 0, 0};
    for_each_key<Key>(values, [&](Key key) {
      if (table.size != 0) return insert(key, table, room);
      // The first key fills the free places, so that no pattern has to stand for "none".
      table = {room, buckets_for(values), key};
      for (Index at = 0; at < table.size * cache_line; at += sizeof key)
        std::memcpy(room + at, &key, sizeof key);
    });
    return table;
  });
}

}  // namespace lanewise::detail
