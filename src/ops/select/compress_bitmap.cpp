#include <atomic>
#include <utility>

#include "lanewise/compress.hpp"
#include "ops/select/selection.hpp"
#include "walk/packing.hpp"
#include "walk/tally.hpp"

namespace lanewise {

using namespace detail;

namespace {

/// Changes only the given bits of a byte, of which another thread may be changing the others.
void merge_bits(std::byte& byte, std::byte bits, Index begin, Index end) {
  const unsigned range = (1U << end) - (1U << begin);
  const std::atomic_ref shared(reinterpret_cast<std::uint8_t&>(byte));
  const unsigned changed =
      (shared.load(std::memory_order_relaxed) ^ std::to_integer<unsigned>(bits)) & range;
  shared.fetch_xor(changed, std::memory_order_relaxed);
}

/// Compresses ranges of a bitmap, a piece at a time, by way of a tile.
class BitmapCompressor {
 public:
  BitmapCompressor(const FoldedArray& x, const FoldedArray& mask, const FoldedArray& to,
                   Index bytes, bool in_place)
      : x_(x), mask_(mask), to_(to), bytes_(bytes), stream_(streams(bytes, in_place)) {}

  /// Writes what the mask keeps from `begin` to `end`, from bit `first` on. Returns how many.
  Index write(Index begin, Index end, Index first) const {
    return to_.is_contiguous() ? write_bytes(begin, end, first) : write_strided(begin, end, first);
  }

 private:
  static constexpr Index piece_bytes = 2048;
  using Tile = std::array<std::byte, piece_bytes + 2 * sizeof(std::uint64_t)>;

  /// Calls `use(count)` for each piece, with what it keeps in `tile` from bit `first_bit` on.
  Index for_each_piece(Index begin, Index end, Tile& tile, const Index& first_bit, auto use) const {
    Index total = 0;
    const auto step = [&](Index n, MaskSource values, MaskSource selects) {
      const Index count = kernels().compress_bitmap(values, selects, n, tile.data(), first_bit);
      use(count);
      total += count;
    };
    MaskReader values(x_, begin, bytes_);
    MaskReader selects(mask_, begin, bytes_);
    for (; begin < end; begin += 8 * piece_bytes) {
      walk(std::min(8 * piece_bytes, end - begin), step, values, selects);
    }
    return total;
  }

  /// Whole bytes are copied. The first and the last may be shared with a neighbour.
  Index write_bytes(Index begin, Index end, Index first) const {
    const Index start = to_.first_bit + first;
    const FoldedArray bytes(to_.data, 1, (to_.first_bit + to_.runs.size() + 7) / 8, 1);
    Writer out(bytes, (start + 7) / 8, stream_, Pace::uneven);
    Index next = start / 8;
    Index foreign = start % 8;  // the low bits of byte `next` that are a neighbour's
    Index held = foreign;
    alignas(cache_line) Tile tile;
    tile[0] = std::byte{0};
    const Index total = for_each_piece(begin, end, tile, held, [&](Index count) {
      const Index whole = (held + count) / 8;
      held = (held + count) % 8;
      if (whole == 0) return;
      const Index merged = foreign != 0 ? 1 : 0;
      if (foreign != 0) merge_bits(to_.data[next], tile[0], std::exchange(foreign, 0), 8);
      out.write(&tile[merged], whole - merged);
      tile[0] = tile[whole];
      next += whole;
    });
    if (held != foreign) merge_bits(to_.data[next], tile[0], foreign, held);
    return total;
  }

  Index write_strided(Index begin, Index end, Index first) const {
    alignas(cache_line) Tile tile;
    return for_each_piece(begin, end, tile, 0, [&](Index count) {
      if (count == 0) return;
      kernels().copy_bits({to_.data, to_.first_bit + first * to_.stride(), to_.stride(), 0},
                          {tile.data(), 0, 1, 0}, 1, count);
      first += count;
    });
  }

  const FoldedArray& x_;
  const FoldedArray& mask_;
  const FoldedArray& to_;
  Index bytes_;
  bool stream_;
};

}  // namespace

std::int64_t compress(const Bits& x, const Mask& mask, const MutableBits& out,
                      const Options& options) {
  const Check check("compress", options.execution);
  const Arg input("x", x);
  const Arg selects("mask", mask);
  const Arg result("out", out);
  check.rank_1(input);
  check.rank_1(result);
  check.broadcasts(selects, input);
  const bool in_place = check_packed_output(check, input, result);
  check.apart(result, selects);

  const FoldedArray from(input.array);
  const FoldedArray entries = broadcast(selects.array, input.array);
  const FoldedArray to(result.array);
  const Index bytes = bytes_of(input.array) * 3 / 2 + bytes_of(selects.array);
  const BitmapCompressor compressor(from, entries, to, bytes, in_place);
  const auto count = [&](Index begin, Index end) { return count_set(entries, begin, end); };
  const auto write = [&](Index begin, Index end, Index first, Index /*share*/) {
    return compressor.write(begin, end, first);
  };
  const Chunks chunks(options.execution, x.size(), bytes,
                      {.grain = in_place || !to.is_contiguous() ? 0 : 1});
  return pack_chunks(chunks, x.size(), bytes, out.size() >= x.size(), count, write,
                     [&](Index total) {
                       if (total > out.size()) fail_short(check, result, 0, total);
                     });
}

}  // namespace lanewise
