#include "fit_flags.hpp"
#include "kernels/simd/bitmaps.hpp"
#include "loops.hpp"

namespace lanewise::scalar {
namespace {

/// Packs a tile of a byte mask into `bits`, which is quicker than the generic kernels' way to read
/// it.
MaskSource as_bits(MaskSource mask, Index length, Flags& bits) {
  if (mask.form != MaskSource::Form::bytes) return mask;
  bits[length / 8] = std::byte{0};  // the last bits are merged into this byte
  tuned.convert_mask(mask, length, {bits.data(), true});
  return plain_bitmap(bits.data());
}

/// For each tile, either writes the `value(i)` that the mask selects, or calls
/// `pick(first, mask, length, kept)`. Both return how many they kept.
template <class U>
Index compress_tiles(MaskSource mask, Index n, std::byte* out, Index room, auto value, auto pick) {
  // The generic kernels pick out single elements, which is quicker for up to one in so many.
  constexpr Index sparse_ratio = sizeof(U) >= 4 ? 8 : 20;
  Index kept = 0;
  // Counting costs a pass, so each tile vouches for the next.
  const Index sample = std::min(n, tile_length);
  bool is_sparse = n > 0 && tuned.count(mask, sample) * sparse_ratio <= sample;
  Flags flags;
  for_each_block(0, n, tile_length, [&](Index first, Index length) {
    const MaskSource part = from_entry(mask, first);
    Index count = 0;
    if (is_sparse) {
      count = pick(first, as_bits(part, length, flags), length, kept);
    } else {
      tuned.convert_mask(part, length, {flags.data(), false});
      fit_flags(flags, length, room - kept);
      count = for_each_rank(flags, length, [=, to = out + kept * sizeof(U)](Index j, Index k) {
        set_element<U>(to, k, value(first + j));
      });
    }
    is_sparse = count * sparse_ratio <= length;
    kept += count;
  });
  return kept;
}

template <class U>
[[gnu::flatten]] Index compress_lanes(Source x, MaskSource mask, Index n, Sink out, Index room,
                                      Index size) {
  const auto pick = [&](Index first, MaskSource part, Index length, Index kept) {
    return generic::compress[size]({x.at(first), x.stride}, part, length, {out.at(kept), size},
                                   room - kept, size);
  };
  if (x.stride == 0) return pick(0, mask, n, 0);
  const auto value = [data = x.data](Index i) { return element<U>(data, i); };
  return compress_tiles<U>(mask, n, out.data, room, value, pick);
}

template <class U, Positions* const& Generic>
[[gnu::flatten]] Index list_positions(MaskSource mask, Index origin, Index n, std::byte* out,
                                      Index room) {
  const auto pick = [&](Index first, MaskSource part, Index length, Index kept) {
    return Generic(part, origin + first, length, out + kept * sizeof(U), room - kept);
  };
  return compress_tiles<U>(
      mask, n, out, room, [origin](Index i) { return static_cast<U>(origin + i); }, pick);
}

template <class T>
Index compress_within(Source x, Interval interval, Index n, std::byte* out, Index room) {
  constexpr ElementType type = element_type_of<T>;
  constexpr Index size = type.size();
  Index kept = 0;
  Flags flags;
  for_each_block(0, n, tile_length, [&](Index first, Index length) {
    const Source tile{x.at(first), x.stride};
    std::byte* const to = out + kept * size;
    tuned.within[type.dtype()](tile, interval, length, {flags.data(), false});
    if (x.stride == 0) {
      kept +=
          tuned.compress[size](tile, as_mask(flags.data()), length, {to, size}, room - kept, size);
      return;
    }
    using U = UintOf<T>;
    fit_flags(flags, length, room - kept);
    kept += for_each_rank(flags, length, [to, from = tile.data](Index j, Index k) {
      set_element(to, k, element<U>(from, j));
    });
  });
  return kept;
}

}  // namespace

void tune_compress(KernelTable& table) {
  table.compress[1] = compress_lanes<u8>;
  table.compress[2] = compress_lanes<u16>;
  table.compress[4] = compress_lanes<u32>;
  table.compress[8] = compress_lanes<u64>;
  table.compress_if = by_dtype([]<class T>() { return &compress_within<T>; });
  table.nonzero_u32 = list_positions<u32, generic::nonzero_u32>;
  table.nonzero_i64 = list_positions<u64, generic::nonzero_i64>;
}

}  // namespace lanewise::scalar
