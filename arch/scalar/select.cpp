#include "fit_flags.hpp"
#include "loops.hpp"

namespace lanewise::scalar {
namespace {

bool any_of_64(const std::byte* flags) {
  Word any = 0;
#pragma GCC unroll 8
  for (Index j = 0; j < 8; ++j) any |= element<Word>(flags, j);
  return any != 0;
}

template <class U>
[[gnu::flatten, gnu::noinline]] void blend_tile(const Flags& flags, Source a, Source b,
                                                Index length, std::byte* out) {
  const bool in_place = out == b.data && b.stride != 0;
  const Index run = in_place ? word_bits : std::min(run_length(a), run_length(b));
  for_each_block(0, length, run, [&](Index i, Index count) {
    if (in_place && count == word_bits && !any_of_64(&flags[i])) return;
    for_each_lane(
        count, [selects = &flags[i], x = a.at(i), y = b.at(i), to = out + i * sizeof(U)](Index j) {
          set_element(to, j, blend<U>(element<u8>(selects, j), element<U>(x, j), element<U>(y, j)));
        });
  });
}

Source from_element(Source source, Index first) { return {source.at(first), source.stride}; }

template <class U>
void select_lanes(MaskSource mask, Source a, Source b, Index n, Sink out, Index /*size*/) {
  if (out.data == a.data) {
    std::swap(a, b);
    mask.inverted = !mask.inverted;
  }
  Flags flags;
  for_each_block(0, n, tile_length, [&](Index first, Index length) {
    tuned.convert_mask(from_entry(mask, first), length, {flags.data(), false});
    blend_tile<U>(flags, from_element(a, first), from_element(b, first), length, out.at(first));
  });
}

template <class U>
[[gnu::flatten]] Index expand_lanes(Source values, Index stock, MaskSource mask, Source others,
                                    Index n, Sink out, Index size) {
  if (values.stride == 0) return generic::expand[size](values, stock, mask, others, n, out, size);
  Index used = 0;
  Flags flags;
  Tile<U> spread;
  for_each_block(0, n, tile_length, [&](Index first, Index length) {
    tuned.convert_mask(from_entry(mask, first), length, {flags.data(), false});
    fit_flags(flags, length, stock - used);
    used += for_each_rank(flags, length, [&spread, from = values.at(used)](Index j, Index k) {
      set_element(spread.data(), j, element<U>(from, k));
    });
    blend_tile<U>(flags, {spread.data(), size}, from_element(others, first), length, out.at(first));
  });
  return used;
}

}  // namespace

void tune_select(KernelTable& table) {
  const auto replace = [&]<class... U>(U...) {
    ((table.where[sizeof(U)] = select_lanes<U>), ...);
    ((table.expand[sizeof(U)] = expand_lanes<U>), ...);
  };
  replace(u8{}, u16{}, u32{}, u64{});
}

}  // namespace lanewise::scalar
