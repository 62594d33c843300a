// Copies from a patch whose columns are contiguous to one whose rows are.
//
// A step loads one segment from each of several columns, transposes the squares in registers, and
// stores whole vectors. Steps make up tiles, whose lines stay in the L1 cache until they are used
// up.

#include "kernels/copy/patches.hpp"
#include "platform/compiler.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

/// Walks through lines that lie `stride` apart.
struct Lines {
  std::byte* next() {
    std::byte* const line = at;
    at += stride;
    // Otherwise a compiler keeps an offset for each of up to 64 lines, most of them on the stack.
    LANEWISE_LAUNDER("r", at);
    return line;
  }

  std::byte* at;
  Index stride;
};

/// Transposes the square in each segment of the vectors that `load_line` makes of `from`, and has
/// `store_line` put the results in `to`.
template <Index Size>
[[gnu::always_inline]] inline void transpose_squares(Lines to, Lines from, auto load_line,
                                                     auto store_line) {
  // Narrow elements are first zipped into dwords, a few lines at a time. Taking all the lines
  // through each round together would spill twice as many of AVX2's registers.
  constexpr Index group = std::max<Index>(1, 4 / Size);
  constexpr Index groups = segment_bytes / Size / group;
  std::array<Vectors<group>, groups> zipped;
#pragma GCC unroll 4
  for (Index g = 0; g < groups; ++g) {
#pragma GCC unroll 4
    for (Index k = 0; k < group; ++k) zipped[g][k] = load_line(from.next());
    interleave<Size, group>(zipped[g]);
  }
#pragma GCC unroll 4
  for (Index k = 0; k < group; ++k) {
    Vectors<groups> rows;
#pragma GCC unroll 4
    for (Index g = 0; g < groups; ++g) rows[g] = zipped[g][k];
    interleave<group * Size, groups>(rows);
#pragma GCC unroll 4
    for (Index g = 0; g < groups; ++g) store_line(to.next(), rows[g]);
  }
}

template <Index Count>
[[gnu::always_inline]] inline void prefetch(Lines lines) {
#pragma GCC unroll 16
  for (Index k = 0; k < Count; ++k) prefetch_line(lines.next());
}

/// The shape of a step, for elements of `size` bytes.
struct Step {
  constexpr explicit Step(Index size)
      : padded(static_cast<Index>(std::bit_ceil(static_cast<u64>(size)))),
        side(segment_bytes / padded),
        rows(std::max<Index>(side, 4)),
        columns(segments * side),
        reach(rows * size + segment_bytes - side * size),
        min_rows((reach + size - 1) / size) {}

  Index padded;  // pixels of 3, 6 and 12 bytes take 4, 8 and 16 in registers
  Index side;    // of a square
  Index rows;
  Index columns;
  Index reach;  // the bytes loaded from a column, which for pixels are 4 more than are used
  Index min_rows;
};

/// `next` is the source of the tile after this one, to prefetch unless it is null.
template <Index Size>
[[gnu::noinline]] void transpose_tile(Patch to, Patch from, Index rows, Index columns, Patch next) {
  static constexpr Step step(Size);
  constexpr Index padded = step.padded;
  const Vec<u8> pad =
      constant_bytes([](Index i) { return i % 16 / padded * Size + i % padded % Size; });
  const Vec<u8> pack =
      constant_bytes([](Index i) { return i % 16 % 12 / Size * padded + i % 16 % Size; });
  const auto store_line = [pack](std::byte* line, Vec<u8> vector) {
    if (Size == padded) return store(line, vector);
    store_three_quarters(line, shuffle_segments(vector, pack));
  };

  // The last step in each direction overlaps the one before it.
  for (Index i = 0; i < rows; i += step.rows) {
    const Index row = std::min(i, rows - step.rows);
    // Loads that would pass the end of a column start earlier instead.
    const Index early = Size == padded ? 0 : std::max<Index>(0, step.reach - (rows - row) * Size);
    const auto load_line = [apart = step.side * from.stride,
                            control = pad + static_cast<u8>(early)](std::byte* line) {
      const Vec<u8> vector = load_segments(line, apart);
      return Size == padded ? vector : shuffle_segments(vector, control);
    };
    // A cache line of a column lasts for several rows of steps, which take turns to prefetch.
    constexpr Index turns = cache_line / (step.rows * padded);
    constexpr Index share = (step.columns + turns - 1) / turns;
    const Index ahead = row * Size + i / step.rows % turns * share * next.stride;

    for (Index j = 0; j < columns; j += step.columns) {
      const Index column = std::min(j, columns - step.columns);
      std::byte* const source = from.data + row * Size - early + column * from.stride;
      std::byte* const sink = to.data + row * to.row_stride + column * Size;
      if (next.data != nullptr) {
        prefetch<share>({next.data + ahead + column * next.stride, next.stride});
        if (j * padded % cache_line == 0)
          prefetch<step.rows>({sink + step.rows * to.row_stride, to.row_stride});
      }
#pragma GCC unroll 4
      for (Index k = 0; k < step.rows; k += step.side) {
        transpose_squares<padded>({sink + k * to.row_stride, to.row_stride},
                                  {source + k * Size, from.stride}, load_line, store_line);
      }
    }
  }
}

using TransposeTile = void(Patch to, Patch from, Index rows, Index columns, Patch next);

/// The bytes in a row or a column of a tile, as a rule.
constexpr Index tile_span = 256;
constexpr Index max_staged_columns = 128;

/// First copies the columns of a tile end to end, where they do not compete for a few sets of the
/// cache. It stays out of line, so that only these tiles take the stack for that.
[[gnu::noinline, maybe_unused]] void transpose_staged(Patch to, Patch from, PatchShape shape,
                                                      Patch next, TransposeTile* transpose_one) {
  alignas(cache_line) std::array<std::byte, max_staged_columns * tile_span> staged;
  const Index bytes = shape.rows * shape.size;
  for (Index column = 0; column < shape.columns; ++column) {
    for_each_overlapping<vector_bytes>(bytes, 0, [&](Index at) {
      store(&staged[column * bytes + at], load<u8>(from.at(0, column) + at));
    });
  }
  transpose_one(to, {staged.data(), bytes, from.row_stride}, shape.rows, shape.columns, next);
}

/// Takes the tiles down a few columns at a time, so that the source is read in long runs.
[[gnu::noinline, maybe_unused]] void transpose_tiles(Patch to, Patch from, PatchShape shape,
                                                     const Step& step,
                                                     TransposeTile* transpose_one) {
  const Index size = shape.size;
  const int log_padded = std::countr_zero(static_cast<u64>(step.padded));

  // The source goes on below a tile, unless its columns are so short that it goes on to the right.
  const Index pitch = std::abs(from.stride);
  const bool has_short_columns = pitch <= tile_span;
  // Prefetching costs a tenth where the source is in the L2 cache already. Bytes and words take
  // long enough to shuffle that the hardware keeps up, unless each column has a page of its own.
  const bool is_large = shape.columns * pitch > (has_short_columns ? 16 << 10 : 256 << 10);
  const bool prefetching = is_large && (size > 2 || pitch >= 4096);

  // Strides with a large power of two put many columns in one set of the cache. A narrower tile
  // avoids that for free, until its rows are under two cache lines long.
  const Index fitting = lines_that_fit(pitch);
  const bool staging = fitting < std::min(shape.columns, 2 * cache_line >> log_padded) &&
                       shape.rows * size >= vector_bytes &&
                       shape.rows * shape.columns * size > 8 << 10;
  const Index height = tile_span >> log_padded;
  const Index width = staging       ? std::min(2 * height, max_staged_columns)
                      : prefetching ? std::clamp(fitting, step.columns, height)
                                    : std::clamp<Index>(fitting / 2, step.columns, 64);

  // Tiles start on cache lines of `to`, if all its rows agree on where those are.
  const bool aligning =
      to.row_stride % vector_bytes == 0 && shape.columns > width && size == step.padded;
  const auto lead = bytes_past_line(to.data);

  for (Index j = aligning ? -(lead >> log_padded) : 0; j < shape.columns; j += width) {
    const Index column = std::clamp<Index>(j, 0, shape.columns - step.columns);
    const Index columns = std::clamp(j + width - column, step.columns, shape.columns - column);
    for (Index i = 0; i < shape.rows; i += height) {
      const Index row = std::min(i, shape.rows - step.min_rows);
      const Index rows = std::min(height, shape.rows - row);
      const Patch source = from_element(from, row, column);
      const Patch sink = from_element(to, row, column);
      const Patch next = !prefetching        ? Patch{}
                         : has_short_columns ? from_element(source, 0, width)
                                             : from_element(source, rows, 0);
      if (staging && rows * size >= vector_bytes) {
        transpose_staged(sink, source, {rows, columns, size}, next, transpose_one);
      } else {
        transpose_one(sink, source, rows, columns, next);
      }
    }
  }
}

/// For rows shorter than a vector. The squares of a step lie one below the other, unless the
/// columns are that short too, when every segment holds the same square.
template <Index Size>
[[gnu::noinline]] void transpose_short_rows(Patch to, Patch from, PatchShape shape) {
  constexpr Index side = segment_bytes / Size;
  const Index apart = shape.rows >= segments * side ? side : 0;
  const Index height = side + (segments - 1) * apart;
  const auto load_line = [apart](std::byte* line) { return load_segments(line, apart * Size); };
  const auto store_line = [stride = apart * to.row_stride](std::byte* line, Vec<u8> vector) {
    store_segments(line, stride, vector);
  };
  for (Index i = 0; i < shape.rows; i += height) {
    const Index row = std::min(i, shape.rows - height);
    for (Index j = 0; j < shape.columns; j += side) {
      const Index column = std::min(j, shape.columns - side);
      transpose_squares<Size>({to.at(row, column), to.row_stride},
                              {from.at(row, column), from.stride}, load_line, store_line);
    }
  }
}

template <Index Size>
void transpose_patch(const Patch& to, const Patch& from, const PatchShape& shape) {
  static constexpr Step step(Size);
  const auto [rows, columns, size] = shape;
  if constexpr (is_lane_size(Size)) {
    const bool from_pixels = rows <= max_channels && from.stride == rows * Size;
    const bool to_pixels = columns <= max_channels && to.row_stride == columns * Size;
    if (columns >= step.columns && (rows < step.rows || from_pixels))
      return copy_to_planes(to, from, shape);
    if (rows >= step.columns && (columns < step.side || to_pixels))
      return copy_from_planes(to, from, shape);
    if constexpr (segments > 1) {
      if (rows >= step.side && columns >= step.side && columns < step.columns) {
        return transpose_short_rows<Size>(to, from, shape);
      }
    }
  }
  if (rows < step.min_rows || columns < step.columns) return copy_strided(to, from, shape);
  // A small patch lies in the cache whatever its strides, and is not worth a plan.
  if (rows * columns * Size <= 1024) return transpose_tile<Size>(to, from, rows, columns, {});
  transpose_tiles(to, from, shape, step, transpose_tile<Size>);
}

}  // namespace

[[gnu::noinline]] void copy_transposed(const Patch& to, const Patch& from,
                                       const PatchShape& shape) {
  if constexpr (unrolled) {
    if (shape.size == 1) return transpose_patch<1>(to, from, shape);
    if (shape.size == 2) return transpose_patch<2>(to, from, shape);
    if (shape.size == 3) return transpose_patch<3>(to, from, shape);
    if (shape.size == 4) return transpose_patch<4>(to, from, shape);
    if (shape.size == 6) return transpose_patch<6>(to, from, shape);
    if (shape.size == 8) return transpose_patch<8>(to, from, shape);
    if (shape.size == 12) return transpose_patch<12>(to, from, shape);
    if (shape.size == 16) return transpose_patch<16>(to, from, shape);
  }
  copy_strided(to, from, shape);
}

}  // namespace lanewise::LANEWISE_TIER
