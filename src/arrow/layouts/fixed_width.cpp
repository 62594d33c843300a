// Buffers that hold one element or one bit for each row.

#include "arrow/layouts/gather.hpp"
#include "lanewise/compress.hpp"
#include "walk/writers.hpp"

namespace lanewise::detail {
namespace {

/// `out` has `room` for at least the rows.
void move_elements(const std::byte* x, const Rows& rows, std::byte* out, Index room, Index size) {
  const bool shuffles = rows.method() == Rows::Method::shuffles;
  if (shuffles && Traffic{(rows.span() + rows.count()) * size}.streams()) {
    // The operator costs more than the kernel to start, but prefetches and streams.
    compress(View(x, opaque(size), {rows.span()}), Bits(rows.mask().data, {rows.span()}),
             MutableView(out, opaque(size), {room}), {.execution = {.max_threads = 1}});
  } else if (shuffles) {
    kernels().compress[size]({x, size}, rows.mask(), rows.span(), {out, size}, room, size);
  } else if (rows.method() == Rows::Method::indices) {
    rows.warm_cache(x, rows.span() * size);
    const bool streams = Traffic{2 * rows.count() * size}.streams() && bytes_past_line(out) == 0;
    kernels().take[size]({x, size}, rows.indices(), rows.count(), {out, size, streams}, size);
    if (streams) kernels().fence();
  } else {
    for (const auto [begin, end] : rows.runs()) {
      out = std::copy(x + begin * size, x + end * size, out);
    }
  }
}

constexpr MaskSource set_bits{nullptr, MaskSource::Form::all_clear, 0, true};

MaskSource bits_from(const std::byte* bitmap, Index first) {
  return {bitmap + first / 8, MaskSource::Form::bits, static_cast<std::uint8_t>(first % 8), false};
}

void append_bits(BitAppender& out, MaskSource x, MaskSource mask, Index n) {
  for_each_block(0, n, BitAppender::available(), [&](Index first, Index count) {
    const BitSink to = out.open(count);
    out.close(count, kernels().compress_bitmap(from_entry(x, first), from_entry(mask, first), count,
                                               to.data, to.first_bit));
  });
}

void move_bits(const std::byte* bitmap, Index first, const Rows& rows, BitAppender& out) {
  if (bitmap == nullptr) return append_bits(out, set_bits, set_bits, rows.count());
  if (rows.has_mask()) return append_bits(out, bits_from(bitmap, first), rows.mask(), rows.span());
  if (rows.method() == Rows::Method::runs) {
    for (const auto [begin, end] : rows.runs())
      append_bits(out, bits_from(bitmap, first + begin), set_bits, end - begin);
    return;
  }
  const IndexSource all = rows.indices();
  std::array<std::byte, 512> tile{};
  for_each_block(0, rows.count(), 8 * std::ssize(tile), [&](Index k, Index count) {
    kernels().take_bitmap(bits_from(bitmap, first), all.from(k), count, {tile.data(), true});
    append_bits(out, bits_from(tile.data(), 0), set_bits, count);
  });
}

}  // namespace

Buffer gather_elements(const Job& job, Pieces pieces, Index buffer, Index size) {
  Buffer result = job.allocate(rows_in(pieces), size);
  job.for_each(pieces, [&](const Piece& piece) {
    const Rows& rows = *piece.rows;
    if (rows.count() == 0 || size == 0) return;
    const std::byte* const x = buffer_of(*piece.array, buffer) + piece.first * size;
    std::byte* const out = result.data() + piece.at * size;
    const Index spare = &piece == &pieces.back() ? Buffer::padding / size : 0;
    move_elements(x, rows, out, rows.count() + spare, size);
  });
  return result;
}

Buffer gather_bits(const Job& job, Pieces pieces, const std::byte* bitmap_of(const ArrowArray&)) {
  const Index length = rows_in(pieces);
  Buffer result = job.allocate((length + 7) / 8);
  std::memset(result.data(), 0, (length + 7) / 8);
  FoldedArray bits(result.data(), 1, length, 1);
  bits.packed = true;
  job.for_each(pieces, [&](const Piece& piece) {
    if (piece.rows->count() == 0) return;
    BitAppender out(bits, piece.at, Streaming::none);
    move_bits(bitmap_of(*piece.array), piece.first, *piece.rows, out);
  });
  return result;
}

}  // namespace lanewise::detail
