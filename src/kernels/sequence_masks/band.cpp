// A band keeps one range of columns in each row. The other cells are filled.

#include "kernels/simd/movers.hpp"
#include "kernels/simd/words.hpp"
#include "platform/compiler.hpp"

namespace lanewise::LANEWISE_TIER {

namespace {

// Up to these lengths a row is written without a branch on its ends, which would mispredict.
constexpr Index short_row_bytes = 128;
constexpr Index short_row_columns = 16;

// Every offset is a whole number of elements, so one kind of vector serves lanes of all sizes.
using Bytes = Vec<u64>;

/// A row that repeats one lane.
class Repeated {
 public:
  Repeated(const std::byte* element, Index size) : copies_(repeated_in_word(element, size)) {}

  Bytes operator()(Index /*at*/, auto /*left*/) const { return copies_; }

 private:
  Bytes copies_;
};

/// A row of consecutive lanes.
class Consecutive {
 public:
  Consecutive(const std::byte* first, Index /*size*/) : first_(first) {}

  Bytes operator()(Index at, auto left) const {
    return xsimd::bitwise_cast<u64>(load<u8>(first_ + at, left));
  }

  void prefetch(Index at) const { prefetch_line(first_ + at); }

 private:
  const std::byte* first_;
};

void store_bytes(std::byte* to, Bytes bytes, auto left) {
  store(to, xsimd::bitwise_cast<u8>(bytes), left);
}

/// Writes the bytes of a row from `begin` to `end`, and no others.
void write_run(std::byte* row, Index begin, Index end, Index size, const auto& source) {
  if (begin == end) return;
  const auto step = [&](Index at, auto left) { store_bytes(row + at, source(at, left), left); };
  if (end - begin < vector_bytes) return step(begin, end - begin);
  // The first and the last vector overlap those between them, which are aligned as far as whole
  // elements allow.
  step(begin, Whole{});
  const auto past_boundary = reinterpret_cast<std::uintptr_t>(row + begin) % vector_bytes;
  const Index last = end - vector_bytes;
#pragma GCC unroll 4
  for (Index at = begin + vector_bytes - (past_boundary & -size); at < last; at += vector_bytes) {
    step(at, Whole{});
  }
  step(last, Whole{});
}

template <class Row>
[[gnu::flatten]] void keep_long_rows(const BandPatch& patch) {
  const auto [to, from, shape, kept, element, streamed] = patch;
  const auto [rows, columns, size] = shape;
  const Repeated fill(element, size);
  for (Index row = 0; row < rows; ++row) {
    std::byte* const start = to.at(row, 0);
    const Index begin = kept[row].begin * size;
    const Index end = kept[row].end * size;
    write_run(start, 0, begin, size, fill);
    if (to.data != from.data) write_run(start, begin, end, size, Row(from.at(row, 0), size));
    write_run(start, end, columns * size, size, fill);
  }
}

/// The bytes of a short row, all ones from `first` on and zero before it.
Consecutive ones_from(Index first) {
  alignas(cache_line) static constexpr auto edge = [] {
    std::array<std::byte, 2 * short_row_bytes> bytes{};
    std::fill(bytes.begin() + short_row_bytes, bytes.end(), std::byte{0xff});
    return bytes;
  }();
  return {edge.data() + short_row_bytes - first, 1};
}

/// Streams a run of whole vectors that turns from filled to kept and back at given edges.
class EdgeStream {
 public:
  /// The run is the bytes from `begin` to `end` of both sides. Where the edges are close together,
  /// prefetching every line of the values is faster than fetching only those that are kept.
  EdgeStream(std::byte* to, Consecutive values, Bytes fill, Index begin, Index end,
             bool has_close_edges)
      : to_(to),
        values_(values),
        fill_(fill),
        at_(begin),
        end_(end),
        prefetches_(has_close_edges) {}

  /// Writes values, or else the fill, from the last edge up to this one.
  template <bool IsKept>
  void write_until(Index edge) {
    edge = clamped(edge, at_, end_);
    if (at_ + vector_bytes <= edge) {
      put((values_(at_, Whole{}) & keeps_) | (fill_ & ~keeps_));
      while (at_ + vector_bytes <= edge) put(IsKept ? values_(at_, Whole{}) : fill_);
      keeps_ = Bytes(IsKept ? all_set : 0);
    }
    keeps_ ^= ones_from(edge - at_)(0, Whole{});
  }

 private:
  void put(Bytes bytes) {
    if (prefetches_) values_.prefetch(at_ + 2048);
    StreamStore{}(to_ + at_, bytes, Whole{});
    at_ += vector_bytes;
  }

  std::byte* to_;
  Consecutive values_;
  Bytes fill_;
  Bytes keeps_{u64{0}};  // of the vector at `at_`, as far as its edges are known
  Index at_;
  Index end_;
  bool prefetches_;
};

/// For a `streamed` patch of aligned lanes, whose rows are at least a cache line.
[[gnu::flatten, maybe_unused]] void stream_rows(const BandPatch& patch) {
  const auto [rows, columns, size] = patch.shape;
  const Index row_bytes = columns * size;
  const Index total = rows * row_bytes;
  const Consecutive values(patch.from.data, size);
  const Repeated fill(patch.fill, size);
  const Index head = -bytes_past_line(patch.to.data) & (cache_line - 1);
  const Index tail = total - (total - head) % cache_line;

  // The partial lines at either end lie in the first and the last row.
  const auto write_part = [&, size = size](Index row, Index begin, Index end) {
    const Index first = clamped(row * row_bytes + patch.kept[row].begin * size, begin, end);
    const Index last = clamped(row * row_bytes + patch.kept[row].end * size, begin, end);
    write_run(patch.to.data, begin, first, size, fill);
    write_run(patch.to.data, first, last, size, values);
    write_run(patch.to.data, last, end, size, fill);
  };
  write_part(0, 0, head);
  write_part(rows - 1, tail, total);

  EdgeStream lines(patch.to.data, values, fill(0, Whole{}), head, tail, row_bytes <= 4096);
  for (Index row = 0; row < rows; ++row) {
    lines.write_until<false>(row * row_bytes + patch.kept[row].begin * size);
    lines.write_until<true>(row * row_bytes + patch.kept[row].end * size);
  }
  lines.write_until<false>(tail);
}

/// Whether a vector may run past a row, into those that are still to be written.
bool both_are_gapless(const BandPatch& patch) {
  const Index bytes = patch.shape.columns * patch.shape.size;
  return patch.to.row_stride == bytes && (patch.from.row_stride == bytes || patch.from.stride == 0);
}

template <class Row>
[[gnu::flatten]] void blend_short_rows(const BandPatch& patch) {
  const Index size = patch.shape.size;
  const Index bytes = patch.shape.columns * size;
  const Repeated fill(patch.fill, size);
  const auto blend = [&, to = patch.to, from = patch.from, kept = patch.kept](Index row, Index at,
                                                                              auto left) {
    const Bytes keeps = ones_from(kept[row].begin * size)(at, Whole{}) ^
                        ones_from(kept[row].end * size)(at, Whole{});
    const Bytes values = Row(from.at(row, 0), size)(at, left);
    store_bytes(to.at(row, 0) + at, (values & keeps) | (fill(at, left) & ~keeps), left);
  };
  const Index rows = patch.shape.rows;
  Index row = 0;
  if (bytes > vector_bytes) {
    for (; row < rows; ++row) {
      for (Index at = 0; at < bytes - vector_bytes; at += vector_bytes) blend(row, at, Whole{});
      blend(row, bytes - vector_bytes, Whole{});
    }
  } else if (bytes == vector_bytes || both_are_gapless(patch)) {
    for (; (rows - row) * bytes >= vector_bytes; ++row) blend(row, 0, Whole{});
  }
  for (; row < rows; ++row) blend(row, 0, bytes);
}

bool output_is_evenly_strided(const BandPatch& patch) {
  return patch.to.row_stride == patch.shape.columns * patch.to.stride;
}

/// In place a blend would write the kept cells, so the others are marked as the bits of a word.
void fill_short_rows(const BandPatch& patch) {
  const Index rows = patch.shape.rows;
  const Index columns = patch.shape.columns;
  const Index rows_in_word = output_is_evenly_strided(patch) ? word_bits / columns : 1;
  with_mover(patch.shape.size, [&, to = patch.to, kept = patch.kept, fill = patch.fill](auto move) {
    for (Index first = 0; first < rows; first += rows_in_word) {
      const Index count = std::min(rows_in_word, rows - first);
      Word keeps = 0;
      for (Index row = first + count - 1; row >= first; --row) {
        keeps = (keeps << columns) + (Word{1} << kept[row].end) - (Word{1} << kept[row].begin);
      }
      for_each_set_bit(low_bits(count * columns) ^ keeps,
                       [&](Index i) { move(to.at(first, i), fill); });
    }
  });
}

/// For short rows of any size and strides.
void keep_one_by_one(const BandPatch& patch) {
  const PatchShape shape = patch.shape;
  std::array<const std::byte*, 2> sides{patch.fill};  // indexed, since a branch would mispredict
  with_mover(shape.size, [&, to = patch.to, from = patch.from, kept = patch.kept](auto move) {
    for (Index row = 0; row < shape.rows; ++row) {
      const Word keeps = (Word{1} << kept[row].end) - (Word{1} << kept[row].begin);
      for (Index i = 0; i < shape.columns; ++i) {
        sides[1] = from.at(row, i);
        move(to.at(row, i), sides[keeps >> i & 1]);
      }
    }
  });
}

/// For long rows of any size and strides.
void keep_by_copies(const BandPatch& patch) {
  const Patch to = patch.to;
  const Patch fill{const_cast<std::byte*>(patch.fill), 0, 0};
  for (Index row = 0; row < patch.shape.rows; ++row) {
    const auto copy = [&](Patch from, Index begin, Index end) {
      if (begin == end) return;
      tuned.copy({to.at(row, begin), to.stride, 0}, {from.at(row, begin), from.stride, 0},
                 {1, end - begin, patch.shape.size});
    };
    const auto [begin, end] = patch.kept[row];
    copy(fill, 0, begin);
    if (to.data != patch.from.data) copy(patch.from, begin, end);
    copy(fill, end, patch.shape.columns);
  }
}

template <class Row>
void keep_lanes(const BandPatch& patch) {
  const Index bytes = patch.shape.columns * patch.shape.size;
  if (bytes > short_row_bytes) return keep_long_rows<Row>(patch);
  const bool single_moves_win = patch.shape.columns <= 4 && bytes < vector_bytes;
  if (single_moves_win && !both_are_gapless(patch)) return keep_one_by_one(patch);
  blend_short_rows<Row>(patch);
}

}  // namespace

void generic::keep_band(const BandPatch& patch) {
  const Index size = patch.shape.size;
  const bool writes_lanes = is_lane_size(size) && patch.to.stride == size;
  const bool is_short = patch.shape.columns <= short_row_columns;
  if (patch.to.data == patch.from.data) {
    if (is_short && (!writes_lanes || output_is_evenly_strided(patch)))
      return fill_short_rows(patch);
    return writes_lanes ? keep_long_rows<Consecutive>(patch) : keep_by_copies(patch);
  }
  if constexpr (has_stream_stores) {
    const bool is_aligned = bytes_past_line(patch.to.data) % size == 0;
    if (patch.streamed && is_aligned && patch.shape.columns * size >= cache_line)
      return stream_rows(patch);
  }
  if (writes_lanes && patch.from.stride == size) return keep_lanes<Consecutive>(patch);
  if (writes_lanes && patch.from.stride == 0) return keep_lanes<Repeated>(patch);
  return is_short ? keep_one_by_one(patch) : keep_by_copies(patch);
}

}  // namespace lanewise::LANEWISE_TIER
