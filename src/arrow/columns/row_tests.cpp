#include "arrow/columns/row_tests.hpp"

#include <algorithm>
#include <memory>
#include <tuple>

#include "arrow/memory.hpp"
#include "base/access.hpp"
#include "lanewise/mask_ops.hpp"
#include "ops/masks/keys.hpp"
#include "platform/int128.hpp"
#include "walk/readers.hpp"

namespace lanewise::detail {
namespace {

struct Int256 {
  std::uint64_t lowest;
  std::uint64_t low;
  Int128 high;

  bool operator==(const Int256&) const = default;
  auto operator<=>(const Int256& other) const {
    return std::tie(high, low, lowest) <=> std::tie(other.high, other.low, other.lowest);
  }
};

template <class Long>
Long long_at(const std::byte* values, Index i) {
  Long value;
  std::memcpy(&value, values + i * sizeof value, sizeof value);
  return value;
}

/// Returns `make(zero)`, for a zero of the integer type that has this size.
RowTest for_long_type(ElementType type, auto make) {
  return type.size() == sizeof(Int128) ? RowTest(make(Int128{})) : RowTest(make(Int256{}));
}

/// No vector has lanes this wide, so `passes(a, b)` sees one row at a time.
template <class Long>
auto each_long(auto passes) {
  return [passes](Index n, const std::byte* a, const std::byte* b, std::byte* out) {
    for_each_block(0, n, 64, [&](Index first, Index count) {
      std::uint64_t word = 0;
      for (Index i = first + count - 1; i >= first; --i)
        word = 2 * word + passes(long_at<Long>(a, i), long_at<Long>(b, i));
      std::memcpy(out + first / 8, &word, sizeof word);
    });
  };
}

bool holds(Compare op, std::strong_ordering order) {
  using enum Compare;
  if (op == equal || op == not_equal) return std::is_eq(order) == (op == equal);
  if (op == less || op == greater_equal) return std::is_lt(order) == (op == less);
  return std::is_gt(order) == (op == greater);
}

constexpr Index tile_rows = 16384;
/// A bit for each row of a tile, and the two words more that `expand_bitmap` reads.
using TileBits = std::array<std::byte, tile_rows / 8 + 16>;

MaskSource as_mask(const std::byte* bitmap, Index first = 0) {
  return {bitmap + first / 8, MaskSource::Form::bits, static_cast<std::uint8_t>(first % 8), false};
}

/// A place in a chunked column, and a tile for values that do not lie end to end.
class ColumnCursor {
 public:
  explicit ColumnCursor(ColumnChunks chunks)
      : chunk_(chunks.data()),
        size_(chunk_->values.type().size()),
        tile_(default_allocator(), tile_rows, size_) {}

  /// Moves on to the chunk that holds the row, and returns how many rows it has left.
  Index available() {
    while (row_ >= chunk_->values.size()) row_ -= (chunk_++)->values.size();
    return chunk_->values.size() - row_;
  }

  void advance(Index n) { row_ += n; }

  Source values() const {
    const Index stride = chunk_->width;
    return {static_cast<const std::byte*>(chunk_->values.data()) + row_ * stride, stride};
  }

  bool is_strided() const { return chunk_->width != size_; }

  void clear_nulls(Index n, TileBits& selected) const {
    if (!chunk_->validity) return;
    kernels().mask_and(as_mask(selected.data()),
                       mask_run(Access::geometry(*chunk_->validity), row_), n,
                       {selected.data(), true});
  }

  const std::byte* gather(IndexSource rows, Index n) const {
    kernels().take[size_](values(), rows, n, {tile_.data(), size_}, size_);
    return tile_.data();
  }

  /// The low words of wide decimals are every second or every fourth word.
  const std::byte* end_to_end(Index n) const {
    if (!is_strided()) return values().data;
    const Index words = chunk_->width / size_;
    std::array<std::byte, 4 * tile_rows / 8> low_words;
    std::fill_n(low_words.begin(), (n * words + 7) / 8, std::byte(words == 2 ? 0x55 : 0x11));
    kernels().compress[size_]({values().data, size_}, as_mask(low_words.data()), n * words,
                              {tile_.data(), size_}, tile_rows, size_);
    return tile_.data();
  }

  /// Up to one row in so many, fetching each beats testing them all. It is at least 2.
  Index sparse_ratio() const { return chunk_->width >= 16 ? 2 : 64 / size_; }

 private:
  const ArrowColumn* chunk_;
  Index row_ = 0;
  Index size_;
  Buffer tile_;
};

/// `b` is `a` itself for a test of one column.
void narrow_tile(const RowTest& test, const ColumnCursor& a, const ColumnCursor& b, Index n,
                 TileBits& selected) {
  const MaskSource mask = as_mask(selected.data());
  const Index count = kernels().count(mask, n);
  if (count == 0) return;
  TileBits passed{};
  if (count * a.sparse_ratio() <= n) {
    constexpr Index room = tile_rows / 2 + 64;
    std::array<std::byte, 4 * room> positions;
    kernels().nonzero_u32(mask, 0, n, positions.data(), room);
    const IndexSource rows{{positions.data(), 4}, 4, n};
    const std::byte* const left = a.gather(rows, count);
    test(count, left, &a == &b ? left : b.gather(rows, count), passed.data());
    kernels().expand_bitmap(passed.data(), mask, false, n, {selected.data(), true});
    return;
  }
  const std::byte* const left = a.end_to_end(n);
  test(n, left, &a == &b ? left : b.end_to_end(n), passed.data());
  kernels().mask_and(mask, as_mask(passed.data()), n, {selected.data(), true});
}

}  // namespace

RowTest test_interval(ElementType type, Interval interval) {
  return [=](Index n, const std::byte* a, const std::byte* /*b*/, std::byte* out) {
    kernels().within[type.dtype()]({a, type.size()}, interval, n, {out, true});
  };
}

RowTest test_long_interval(ElementType type, const std::byte* low, const std::byte* high,
                           bool inverted) {
  return for_long_type(type, [&]<class Long>(Long) {
    return each_long<Long>(
        [lowest = long_at<Long>(low, 0), highest = long_at<Long>(high, 0), inverted](Long x, Long) {
          return (int{lowest <= x} & int{x <= highest}) != int{inverted};
        });
  });
}

RowTest test_relation(ElementType type, Compare op) {
  if (type.dtype() == DType::opaque) {
    return for_long_type(type, [op]<class Long>(Long) {
      return each_long<Long>([op](Long a, Long b) { return holds(op, a <=> b); });
    });
  }
  return [=](Index n, const std::byte* a, const std::byte* b, std::byte* out) {
    compare(View(a, type, {n}), op, View(b, type, {n}), MutableBits(out, {n}));
  };
}

RowTest test_membership(const View& values) {
  const ElementType type = values.type();
  if (type.dtype() == DType::opaque) {
    return for_long_type(type, [&]<class Long>(Long) {
      std::vector<Long> sorted(values.size());
      for (Index i = 0; i < values.size(); ++i)
        sorted[i] = long_at<Long>(static_cast<const std::byte*>(values.data()), i);
      std::sort(sorted.begin(), sorted.end());
      return each_long<Long>(
          [sorted](Long x, Long) { return std::binary_search(sorted.begin(), sorted.end(), x); });
    });
  }
  const Geometry& wanted = Access::geometry(values);
  const bool is_short = most_keys(wanted) * type.size() <= max_key_list_bytes;
  const auto room = std::make_shared<Buffer>(
      default_allocator(), is_short ? max_key_list_bytes : buckets_for(wanted) * cache_line);
  const Keys keys = is_short ? list_keys(wanted, room->data()) : hash_keys(wanted, room->data());
  const auto& find = is_short || keys.size == 0 ? kernels().find_in_list : kernels().find_in_table;
  return [find = find[type.dtype()], room, keys, type](Index n, const std::byte* a,
                                                       const std::byte* /*b*/, std::byte* out) {
    find({a, type.size()}, keys, n, out);
  };
}

void keep_passing_rows(const RowTest& test, ColumnChunks a, ColumnChunks b, Index rows,
                       std::byte* bitmap) {
  if (rows == 0) return;
  const Execution execution;
  const Chunks shares(execution, rows, rows * a[0].width, {.grain = 64});
  // The cursors allocate, which may throw, so they are made before the threads start.
  std::vector<ColumnCursor> cursors;
  for (int i = 0; i < shares.count(); ++i) {
    cursors.emplace_back(a);
    if (!b.empty()) cursors.emplace_back(b);
  }
  shares.run_numbered([&](int share, Index begin, Index end) {
    const std::span own = std::span(cursors).subspan(b.empty() ? share : 2 * share, 2 - b.empty());
    for (ColumnCursor& cursor : own) cursor.advance(begin);
    for (Index first = begin, n = 0; first < end; first += n) {
      n = std::min({tile_rows, end - first, own.front().available(), own.back().available()});
      TileBits selected{};
      kernels().convert_mask(as_mask(bitmap, first), n, {selected.data(), true});
      for (const ColumnCursor& cursor : own) cursor.clear_nulls(n, selected);
      narrow_tile(test, own.front(), own.back(), n, selected);
      pack(Bits(selected.data(), {n}), MutableBits(bitmap, {n}, first));
      for (ColumnCursor& cursor : own) cursor.advance(n);
    }
  });
}

}  // namespace lanewise::detail
