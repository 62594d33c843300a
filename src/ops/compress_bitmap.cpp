#include "lanewise/compress.hpp"
#include "ops/selection.hpp"
#include "ops/tally.hpp"

namespace lanewise {

using namespace detail;

namespace {

/// Writes `n` bits, from bit `first` of `bits` on.
void append_bits(MaskWriter& out, const std::byte* bits, Index first, Index n) {
  const auto step = [&](Index count, MaskSink sink) {
    const auto shift = static_cast<std::uint8_t>(first % 8);
    kernels().convert_mask({bits + first / 8, MaskSource::Form::bits, shift, false}, count, sink);
    first += count;
  };
  walk(n, step, out);
}

/// Calls `use(bits, count)` with what each piece from `begin` to `end` keeps.
void compress_pieces(const Flat& x, const Flat& mask, Index begin, Index end, auto use) {
  constexpr Index piece = 8 * tile_bytes;
  alignas(cache_line) std::array<std::byte, tile_bytes + sizeof(std::uint64_t)> kept;
  const auto step = [&](Index n, MaskSource values, MaskSource selects) {
    use(kept.data(), kernels().compress_bitmap(values, selects, n, kept.data()));
  };
  MaskReader values(x, begin);
  MaskReader selects(mask, begin);
  for (; begin < end; begin += piece) walk(std::min(piece, end - begin), step, values, selects);
}

/// A chunk's first few bits share a byte with the chunk before it, so they wait until all are done.
void compress_in_chunks(const Flat& x, const Flat& mask, const Flat& to, const Chunks& chunks,
                        const Tally& tally) {
  std::array<std::uint8_t, Chunks::max_count> heads{};
  const auto head_length = [&](int chunk) {
    return std::min(-(to.first_bit + tally.before(chunk)) & 7, tally.within(chunk));
  };
  chunks.run_numbered([&](int chunk, Index begin, Index end) {
    const Index length = head_length(chunk);
    MaskWriter out(to, tally.before(chunk) + length);
    Index held = 0;
    compress_pieces(x, mask, begin, end, [&](const std::byte* bits, Index count) {
      const Index taken = std::min(count, length - held);
      heads[chunk] |= (std::to_integer<unsigned>(*bits) & ((1U << taken) - 1)) << held;
      held += taken;
      append_bits(out, bits, taken, count - taken);
    });
  });
  for (int chunk = 0; chunk < chunks.count(); ++chunk) {
    MaskWriter out(to, tally.before(chunk));
    append_bits(out, reinterpret_cast<const std::byte*>(&heads[chunk]), 0, head_length(chunk));
  }
}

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

  const Flat from(input.array);
  const Flat entries = broadcast(selects.array, input.array);
  const Flat to(result.array);
  const Chunks chunks(options.execution, x.size(),
                      2 * bytes_of(input.array) + bytes_of(selects.array),
                      {.grain = in_place || !to.is_contiguous() ? 0 : 1});
  if (chunks.count() > 1 || out.size() < x.size()) {
    const Tally tally(chunks,
                      [&](Index begin, Index end) { return count_set(entries, begin, end); });
    if (tally.total() > out.size()) fail_short(check, result, 0, tally.total());
    if (chunks.count() > 1) {
      compress_in_chunks(from, entries, to, chunks, tally);
      return tally.total();
    }
  }
  MaskWriter writer(to, 0);
  Index total = 0;
  compress_pieces(from, entries, 0, x.size(), [&](const std::byte* bits, Index count) {
    append_bits(writer, bits, 0, count);
    total += count;
  });
  return total;
}

}  // namespace lanewise
