#include "kernels/band.hpp"

#include "kernels/simd/blocks.hpp"

namespace lanewise::LANEWISE_TIER {

extern const CopyKernels copy_kernels;

namespace {

// Up to these lengths a row is written without a branch on its ends, which would mispredict.
constexpr Index short_row_bytes = 128;
constexpr Index short_row_columns = 16;

// Every offset is a whole number of elements, so one kind of vector serves lanes of all sizes.
using Bytes = Vec<u64>;

/// A row that repeats one lane.
class Repeated {
 public:
  Repeated(const std::byte* element, Index size) : copies_(spread(element, size)) {}

  Bytes operator()(Index /*at*/, auto /*left*/) const { return copies_; }

 private:
  static u64 spread(const std::byte* element, Index size) {
    if (size == 1) return load_scalar<u8>(element) * u64{0x0101010101010101};
    if (size == 2) return load_scalar<u16>(element) * u64{0x0001000100010001};
    if (size == 4) return load_scalar<u32>(element) * u64{0x0000000100000001};
    return load_scalar<u64>(element);
  }

  Bytes copies_;
};

/// A row of consecutive lanes.
class Consecutive {
 public:
  Consecutive(const std::byte* first, Index /*size*/) : first_(first) {}

  Bytes operator()(Index at, auto left) const {
    return xsimd::bitwise_cast<u64>(load<u8>(first_ + at, left));
  }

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
  // The first and the last vector overlap the aligned ones between them.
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
void keep_long_rows(Patch to, Patch from, PatchShape shape, const Kept* kept, Repeated fill) {
  const auto [rows, columns, size] = shape;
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

template <class Row>
void blend_short_rows(Patch to, Patch from, PatchShape shape, const Kept* kept, Repeated fill) {
  const Index size = shape.size;
  const Index bytes = shape.columns * size;
  const auto blend = [&](Index row, Index at, auto left) {
    const Bytes keeps = ones_from(kept[row].begin * size)(at, Whole{}) ^
                        ones_from(kept[row].end * size)(at, Whole{});
    const Bytes values = Row(from.at(row, 0), size)(at, left);
    store_bytes(to.at(row, 0) + at, (values & keeps) | (fill(at, left) & ~keeps), left);
  };
  Index row = 0;
  if (bytes >= vector_bytes) {
    for (; row < shape.rows; ++row) {
      for (Index at = 0; at < bytes - vector_bytes; at += vector_bytes) blend(row, at, Whole{});
      blend(row, bytes - vector_bytes, Whole{});
    }
  } else if (to.row_stride == bytes && (from.row_stride == bytes || from.stride == 0)) {
    // Where rows lie end to end, a vector may run into the rows that are still to be written.
    for (; (shape.rows - row) * bytes >= vector_bytes; ++row) blend(row, 0, Whole{});
  }
  for (; row < shape.rows; ++row) blend(row, 0, bytes);
}

template <class Row>
[[gnu::flatten, gnu::noinline]] void keep_lanes(Patch to, Patch from, PatchShape shape,
                                                const Kept* kept, const std::byte* fill) {
  if (shape.columns * shape.size <= short_row_bytes && to.data != from.data) {
    blend_short_rows<Row>(to, from, shape, kept, Repeated(fill, shape.size));
  } else {
    keep_long_rows<Row>(to, from, shape, kept, Repeated(fill, shape.size));
  }
}

/// For short rows of elements up to a cache line, at any strides.
[[gnu::noinline]] void keep_one_by_one(Patch to, Patch from, PatchShape shape, const Kept* kept,
                                       const std::byte* fill) {
  const auto for_each_cell = [&](auto visit) {
    for (Index row = 0; row < shape.rows; ++row) {
      const auto [begin, end] = kept[row];
      for (Index i = 0; i < shape.columns; ++i) visit(row, i, u64(i - begin) < u64(end - begin));
    }
  };
  std::array<std::byte, cache_line> spare;  // in place, takes the fill of a cell that is kept
  with_mover(shape.size, [&](auto move) {
    if (to.data == from.data) {
      for_each_cell([&](Index row, Index i, bool keeps) {
        move(keeps ? spare.data() : to.at(row, i), fill);
      });
    } else {
      for_each_cell([&](Index row, Index i, bool keeps) {
        move(to.at(row, i), keeps ? from.at(row, i) : fill);
      });
    }
  });
}

/// For elements of any size, at any strides.
void keep_by_copies(Patch to, Patch from, PatchShape shape, const Kept* kept,
                    const std::byte* fill) {
  const Patch fills{const_cast<std::byte*>(fill), 0, 0};
  for (Index row = 0; row < shape.rows; ++row) {
    const auto copy = [&](Patch source, Index begin, Index end) {
      if (begin == end) return;
      copy_kernels.copy({to.at(row, begin), to.stride, 0},
                        {source.at(row, begin), source.stride, 0}, {1, end - begin, shape.size});
    };
    copy(fills, 0, kept[row].begin);
    if (to.data != from.data) copy(from, kept[row].begin, kept[row].end);
    copy(fills, kept[row].end, shape.columns);
  }
}

auto* choose_method(Patch to, Patch from, PatchShape shape) {
  const bool is_short = shape.columns <= short_row_columns;
  if (is_lane_size(shape.size) && to.stride == shape.size && !(is_short && to.data == from.data)) {
    if (from.stride == shape.size) return keep_lanes<Consecutive>;
    if (from.stride == 0) return keep_lanes<Repeated>;
  }
  return is_short && shape.size <= cache_line ? keep_one_by_one : keep_by_copies;
}

void keep(Patch to, Patch from, PatchShape shape, const Kept* kept, const std::byte* fill) {
  choose_method(to, from, shape)(to, from, shape, kept, fill);
}

}  // namespace

extern constinit const BandKernels band_kernels{.keep = keep};

}  // namespace lanewise::LANEWISE_TIER
