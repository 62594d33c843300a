#include <functional>

#include "kernels/simd/words.hpp"
#include "loops.hpp"

namespace lanewise::scalar {
namespace {

using Form = MaskSource::Form;

[[gnu::flatten]] Index count_entries(MaskSource mask, Index n) {
  if (mask.form != Form::bytes) return generic::count(mask, n);
  Index clear = 0;
  // Counters of one byte are as many to a vector as the entries. This is whole vectors, and fits.
  constexpr Index most = 240;
  for_each_block(0, n, most, [&](Index first, Index length) {
    u8 zeros = 0;
#pragma omp simd reduction(+ : zeros)
    for (Index j = 0; j < length; ++j) zeros += element<u8>(mask.data + first, j) == 0;
    clear += zeros;
  });
  return mask.inverted ? clear : n - clear;
}

/// Reads a mask of bytes as flags.
auto flags_of(MaskSource mask) {
  return [data = mask.data, flip = u8{mask.inverted}](Index j) -> u8 {
    return std::min<u8>(element<u8>(data, j), 1) ^ flip;
  };
}

void unpack_words(MaskSource mask, Index n, std::byte* out) {
  static constexpr auto flags_of_byte = [] {
    std::array<Word, 256> table{};
    for (Word byte = 0; byte < table.size(); ++byte) {
      for (int bit = 0; bit < 8; ++bit) table[byte] |= (byte >> bit & 1) << 8 * bit;
    }
    return table;
  }();
  for_each_step<word_bits>(n, [out, words = MaskWords(mask)](Index i, auto left) {
    const Word word = words(i, left);
    if constexpr (is_whole<decltype(left)>) {
#pragma GCC unroll 8
      for (Index j = 0; j < word_bits; j += 8) {
        store_scalar(out + i + j, flags_of_byte[word >> j & 0xff]);
      }
    } else {
      for (Index j = 0; j < left; ++j) set_element<u8>(out, i + j, word >> j & 1);
    }
  });
}

void write_flags(MaskSource bytes, Index n, std::byte* out) {
  for_each_lane(n, [out, flag = flags_of(bytes)](Index j) { set_element(out, j, flag(j)); });
}

void pack_bytes(MaskSource mask, Index n, std::byte* out) {
  const Index whole = n - n % 8;
  Flags flags;
  for_each_block(0, whole, tile_length, [&](Index first, Index length) {
    write_flags(from_entry(mask, first), length, flags.data());
#pragma GCC unroll 8
    for (Index j = 0; j < length / 8; ++j) {
      // The product gathers the low bit of each byte in its top byte.
      set_element<u8>(out + first / 8, j,
                      element<Word>(flags.data(), j) * 0x0102040810204080 >> 56);
    }
  });
  if (whole < n) generic::convert_mask(from_entry(mask, whole), n - whole, {out + whole / 8, true});
}

[[gnu::flatten]] void convert_entries(MaskSource mask, Index n, MaskSink out) {
  if (mask.form == Form::bytes) return (out.packed ? pack_bytes : write_flags)(mask, n, out.data);
  out.packed ? generic::convert_mask(mask, n, out) : unpack_words(mask, n, out.data);
}

/// Reads a mask of bits that starts on a byte, a word at a time.
auto words_of(MaskSource mask) {
  return [data = mask.data, flip = mask.inverted ? all_set : 0](Index j) {
    return element<Word>(data, j) ^ flip;
  };
}

template <class Op, CombineMasks* const& Generic>
[[gnu::flatten]] void combine_entries(MaskSource a, MaskSource b, Index n, MaskSink out) {
  const auto combine = [to = out.data]<class U>(U, Index count, auto x, auto y) {
    for_each_lane(count, [&](Index j) { set_element<U>(to, j, Op{}(x(j), y(j))); });
  };
  const Form form = out.packed ? Form::bits : Form::bytes;
  if (a.form != form || b.form != form || a.first_bit != 0 || b.first_bit != 0) {
    return Generic(a, b, n, out);
  }
  if (!out.packed) return combine(u8{}, n, flags_of(a), flags_of(b));
  combine(Word{}, n / word_bits, words_of(a), words_of(b));
  const Index done = n - n % word_bits;
  if (done == n) return;
  Generic(from_entry(a, done), from_entry(b, done), n - done, {out.data + done / 8, true});
}

}  // namespace

void tune_masks(KernelTable& table) {
  table.count = count_entries;
  table.convert_mask = convert_entries;
  table.mask_and = combine_entries<std::bit_and<>, generic::mask_and>;
  table.mask_or = combine_entries<std::bit_or<>, generic::mask_or>;
  table.mask_xor = combine_entries<std::bit_xor<>, generic::mask_xor>;
}

}  // namespace lanewise::scalar
