// Values of variable length. A short value moves as a fixed number of bytes, and the next one
// overwrites the excess. So no branch depends on a length.

#include <span>

#include "kernels/simd/bitmaps.hpp"
#include "kernels/take/offsets.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

template <Index Bytes>
void move_fixed(std::byte* to, const std::byte* from) {
  if constexpr (Bytes < vector_bytes || !unrolled) {
    std::memcpy(to, from, Bytes);
  } else {
#pragma GCC unroll 4
    for (Index at = 0; at < Bytes; at += vector_bytes) store(to + at, load<u8>(from + at));
  }
}

/// Appends the bytes from `begin` to `end`, exactly.
[[gnu::noinline]] bool copy_exactly(const std::byte* bytes, u64 size, u64 begin, u64 end,
                                    std::byte* to, u64 room) {
  if (begin > end || end > size || end - begin > room) return false;
  if (begin != end) std::memcpy(to, bytes + begin, end - begin);
  return true;
}

/// How many short values move in one step.
constexpr Index value_group = 4;

/// The values whose positions are listed. They ascend, so what follows a value is needed soon.
struct ListedValues {
  const u32* positions;

  u64 place(Index k) const { return positions[k]; }
  void prefetch(const std::byte* bytes, Index /*k*/, u64 begin) const {
    prefetch_at(bytes, begin + 2048);
    prefetch_at(bytes, begin + 2048 + cache_line);
  }
};

/// Pairs of offsets. The processor does not run far enough ahead to fetch their bytes in time.
template <class U>
struct PairedValues {
  static constexpr Index ahead = 64;

  const std::byte* offsets;
  Index count;
  Index last_byte;

  u64 place(Index k) const { return 2 * k; }
  void prefetch(const std::byte* bytes, Index k, u64 /*begin*/) const {
    if (k + ahead + value_group > count) return;
#pragma GCC unroll 4
    for (Index j = 0; j < value_group; ++j) {
      const u64 begin = offset_at<U>(offsets, place(k + ahead + j));
      prefetch_at(bytes, begin);
      prefetch_at(bytes, begin + last_byte);
    }
  }
};

/// Appends values from the k-th on, as long as a move of `Width` bytes serves them. Returns the one
/// at which it stopped. It makes no call, and so keeps everything in registers.
template <class U, Index Width>
[[gnu::noinline, gnu::flatten]] Index append_short(RaggedSource x, auto values, Index k, Index n,
                                                   RaggedSink& out) {
  const Index first = k;
  const Index stop = std::min(n, k + out.bytes_room / Width);
  const u64 begin_limit = std::max<Index>(x.size - Width + 1, 0);
  std::byte* to = out.bytes;
  std::byte* ends = out.ends;
  auto position = static_cast<U>(out.position);
  const auto finish = [&] {
    out.advance(k - first, sizeof(U), to - out.bytes);
    return k;
  };
  // A store's address depends on the lengths before it. Loading a group of them first takes the
  // loads out of that chain.
  for (; k + value_group <= stop; k += value_group) {
    std::array<u64, value_group> begins;
    std::array<u64, value_group> lengths;
    u64 in_any = 0;
#pragma GCC unroll 4
    for (Index j = 0; j < value_group; ++j) {
      const u64 at = values.place(k + j);
      begins[j] = offset_at<U>(x.offsets, at);
      if (begins[j] >= begin_limit) return finish();
      lengths[j] = offset_at<U>(x.offsets, at + 1) - begins[j];
      in_any |= lengths[j];
    }
    if (in_any > Width) break;
    values.prefetch(x.bytes, k, begins[0]);
#pragma GCC unroll 4
    for (Index j = 0; j < value_group; ++j) {
      move_fixed<Width>(to, x.bytes + begins[j]);
      to += lengths[j];
    }
#pragma GCC unroll 4
    for (Index j = 0; j < value_group; ++j, ends += sizeof(U)) {
      store_scalar(ends, position += static_cast<U>(lengths[j]));
    }
  }
  return finish();
}

/// Appends `n` values, of which the k-th lies between the offsets at `values.place(k)`.
template <class U, class Values>
bool append_each(RaggedSource x, Values values, Index n, ValueLengths lengths, RaggedSink& out) {
  if (n > out.ends_room) return false;
  auto* const append = lengths.in_any <= 16   ? &append_short<U, 16, Values>
                       : lengths.in_any <= 32 ? &append_short<U, 32, Values>
                                              : &append_short<U, 64, Values>;
  for (Index k = 0; k < n; ++k) {
    const auto offset = [&](u64 side) { return offset_at<U>(x.offsets, values.place(k) + side); };
    if (offset(1) - offset(0) <= 64) k = append(x, values, k, n, out);
    if (k == n) break;
    const u64 begin = offset(0);
    const u64 end = offset(1);
    values.prefetch(x.bytes, k, begin);
    if (!copy_exactly(x.bytes, x.size, begin, end, out.bytes, out.bytes_room)) return false;
    store_scalar(out.ends, static_cast<U>(out.position + end - begin));
    out.advance(1, sizeof(U), static_cast<Index>(end - begin));
  }
  return true;
}

/// Appends all the values from `first` to `last`, of the `n` that `x` has.
template <class U>
bool append_run(RaggedSource x, Index n, Index first, Index last, RaggedSink& out) {
  constexpr Index step = 4 * vector_bytes;
  const Index count = last - first;
  const u64 begin = offset_at<U>(x.offsets, first);
  const u64 end = offset_at<U>(x.offsets, last);
  const auto length = static_cast<Index>(end - begin);
  if (count > out.ends_room || begin > end || end > static_cast<u64>(x.size)) return false;
  if (static_cast<Index>(end) + step <= x.size && length + step <= out.bytes_room) [[likely]] {
    for (Index at = 0; at < length; at += step) {
      move_fixed<step>(out.bytes + at, x.bytes + begin + at);
    }
  } else if (!copy_exactly(x.bytes, x.size, begin, end, out.bytes, out.bytes_room)) {
    return false;
  }

  const std::byte* const ends = x.offsets + (first + 1) * sizeof(U);
  const auto shift = static_cast<U>(out.position - begin);
  const Index slack = std::min(n - last, out.ends_room - count);
  if (slack >= 4 * lanes<U>) [[likely]] {
    for (Index at = 0; at < count * Index{sizeof(U)}; at += step) {
#pragma GCC unroll 4
      for (Index j = at; j < at + step; j += vector_bytes) {
        store(out.ends + j, load<U>(ends + j) + shift);
      }
    }
  } else {
    for_each_step<lanes<U>>(count, [&](Index j, auto left) {
      store(out.ends + j * sizeof(U), load<U>(ends + j * sizeof(U), left) + shift, left);
    });
  }
  out.advance(count, sizeof(U), length);
  return true;
}

template <class U>
void write_ramp(std::byte* to, Index n, Index position, Index length) {
  const auto first =
      array_of<lanes<U>>([&](Index j) { return static_cast<U>(position + (j + 1) * length); });
  Vec<U> ends = Vec<U>::load_unaligned(first.data());
  for_each_step<lanes<U>>(n, [&](Index j, auto left) {
    store(to + j * sizeof(U), ends, left);
    ends += static_cast<U>(lanes<U> * length);
  });
}

/// Appends the values between the `gaps`, of which the last is the end.
template <class U>
[[gnu::noinline, gnu::flatten]] bool append_runs(RaggedSource x, Index n, std::span<const u32> gaps,
                                                 RaggedSink& out) {
  RaggedSink sink = out;  // which the stores cannot alias
  Index first = 0;
  for (const Index gap : gaps) {
    if (!append_run<U>(x, n, first, gap, sink)) return false;
    first = gap + 1;
  }
  out = sink;
  return true;
}

/// Values of one length are elements, and their offsets a ramp.
template <class U>
bool append_equal(RaggedSource x, MaskSource mask, Index n, Index count, Index length,
                  RaggedSink& out) {
  const Index begin = x.offset(0);
  if (begin < 0 || begin > x.size || n > (x.size - begin) / length || count > out.ends_room ||
      count * length > out.bytes_room) {
    return false;
  }
  tuned.compress[length]({x.bytes + begin, length}, mask, n, {out.bytes, length},
                         out.bytes_room / length, length);
  tuned.append_ramp(count, length, sizeof(U), out);
  return true;
}

/// Each block lists either the values that it keeps or the gaps between its runs. A loop over the
/// bits of each word would mispredict at the end of every one.
template <class U>
bool compress_offsets(RaggedSource x, MaskSource mask, Index n, ValueLengths lengths,
                      RaggedSink& out) {
  constexpr Index block = 2048;
  constexpr Index shortest_run = 16;  // on average; shorter ones cost more than their values
  for (Index first = 0; first < n; first += block) {
    const Index length = std::min(block, n - first);
    // A copy, which no other thread can change between the count and the moves.
    std::array<std::byte, block / 8> copy;
    copy[(length - 1) / 8] = std::byte{0};
    tuned.convert_mask(from_entry(mask, first), length, {copy.data(), true});
    MaskSource bits = plain_bitmap(copy.data());
    const Index count = tuned.count(bits, length);
    if (count == 0) continue;

    const RaggedSource part = x.from(first);
    if (lengths.are_lanes()) {
      if (!append_equal<U>(part, bits, length, count, lengths.in_any, out)) return false;
      continue;
    }
    std::array<u32, block + word_bits> listed;
    bits.inverted = (length - count) * shortest_run <= length;
    const Index found = tuned.nonzero_u32(bits, 0, length, reinterpret_cast<std::byte*>(&listed),
                                          std::ssize(listed));
    listed[found] = static_cast<u32>(length);
    const bool fits =
        bits.inverted ? append_runs<U>(part, n - first, {listed.data(), &listed[found + 1]}, out)
                      : append_each<U>(part, ListedValues{listed.data()}, count, lengths, out);
    if (!fits) return false;
  }
  return true;
}

}  // namespace

[[gnu::flatten]] bool generic::compress_values(RaggedSource x, MaskSource mask, Index n,
                                               ValueLengths lengths, RaggedSink& out) {
  return with_offset_type(
      x, [&]<class U>(U) { return compress_offsets<U>(x, mask, n, lengths, out); });
}

[[gnu::flatten]] void generic::append_ramp(Index n, Index length, Index offset_size,
                                           RaggedSink& out) {
  (offset_size == 4 ? write_ramp<u32> : write_ramp<u64>)(out.ends, n, out.position, length);
  out.advance(n, offset_size, n * length);
}

[[gnu::flatten]] bool generic::copy_ranges(RaggedSource x, Index n, ValueLengths lengths,
                                           RaggedSink& out) {
  return with_offset_type(x, [&]<class U>(U) {
    const PairedValues<U> values{x.offsets, n, clamped(lengths.in_any, 15, 63)};
    return append_each<U>(x, values, n, lengths, out);
  });
}

}  // namespace lanewise::LANEWISE_TIER
