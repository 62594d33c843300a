// What a careful programmer would write for each case without intrinsics: no branch that depends on
// the data, and outputs that cannot alias. Bit masks hold whole bytes.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "targets/rivals/rivals.hpp"

namespace lanewise::bench::LANEWISE_BUILD {
namespace {

using Byte = std::uint8_t;
using Word = std::uint64_t;

constexpr Index channels = 3;
constexpr float minus_infinity = -std::numeric_limits<float>::infinity();

/// All ones or all zeros. Compilers turn a `?:` on loaded values into a branch, but not this.
template <class T>
T spread(bool is_set) {
  return static_cast<T>(-T{is_set});
}

template <class T>
T select(bool is_set, T if_set, T if_clear) {
  return if_clear ^ ((if_set ^ if_clear) & spread<T>(is_set));
}

template <class T>
void less(const T* a, const T* b, Byte* __restrict out, Index n) {
  for (Index i = 0; i < n; ++i) out[i] = a[i] < b[i];
}

template <class T>
void less_to_bits(const T* a, const T* b, Byte* __restrict out, Index n) {
  for (Index i = 0; i < n; i += 8) {
    unsigned bits = 0;
    for (int k = 0; k < 8; ++k) bits |= unsigned{a[i + k] < b[i + k]} << k;
    out[i / 8] = bits;
  }
}

/// Packs the conditions of 64 elements, which a first loop that compilers can vectorise works out.
void write_words(Word* __restrict out, Index n, auto holds) {
  for (Index i = 0; i < n; i += 64) {
    Byte flags[64];
    for (int k = 0; k < 64; ++k) flags[k] = holds(i + k);
    Word word = 0;
    for (int k = 0; k < 64; k += 8) {
      Word eight;
      std::memcpy(&eight, flags + k, 8);
      word |= eight * 0x0102040810204080 >> 56 << k;
    }
    out[i / 64] = word;
  }
}

void between(const float* x, Word* __restrict out, Index n) {
  write_words(out, n, [x](Index i) { return (x[i] >= 0.25F) & (x[i] <= 0.75F); });
}

void less_within(const float* x, const Word* within, Word* __restrict out, Index n) {
  write_words(out, n, [x](Index i) { return x[i] < 0.5F; });
  for (Index i = 0; i < n / 64; ++i) out[i] &= within[i];
}

void is_in_first_four(const std::int32_t* x, Word* __restrict out, Index n) {
  write_words(out, n, [x](Index i) {
    return (x[i] == x[0]) | (x[i] == x[1]) | (x[i] == x[2]) | (x[i] == x[3]);
  });
}

template <class T>
void choose(const T* a, const T* b, const T* c, const T* d, const Byte* winner, T* __restrict out,
            Index n) {
  for (Index i = 0; i < n; ++i) {
    out[i] = select(winner[i] < 2, select(winner[i] == 0, a[i], b[i]),
                    select(winner[i] == 2, c[i], d[i]));
  }
}

void masked_minimum(const Byte* a, const Byte* b, const Byte* c, const Byte* d, const Byte* has_a,
                    const Byte* has_b, const Byte* has_c, const Byte* has_d, Byte* __restrict out,
                    Byte* __restrict winner, Index n) {
  for (Index i = 0; i < n; ++i) {
    Byte best = 0;
    Byte index = 4;
    const auto challenge = [&](Byte k, Byte x, Byte counts) {
      const bool wins = (counts != 0) & ((index == 4) | (x < best));
      best = select(wins, x, best);
      index = select(wins, k, index);
    };
    challenge(0, a[i], has_a[i]);
    challenge(1, b[i], has_b[i]);
    challenge(2, c[i], has_c[i]);
    challenge(3, d[i], has_d[i]);
    out[i] = best;
    winner[i] = index;
  }
}

void both(const Byte* a, const Byte* b, Byte* __restrict out, Index n) {
  for (Index i = 0; i < n; ++i) out[i] = (a[i] != 0) & (b[i] != 0);
}

void both_bits(const Word* a, const Word* b, Word* __restrict out, Index n) {
  for (Index i = 0; i < n / 64; ++i) out[i] = a[i] & b[i];
}

void pack(const Byte* mask, Byte* __restrict out, Index n) {
  for (Index i = 0; i < n; i += 8) {
    unsigned bits = 0;
    for (int k = 0; k < 8; ++k) bits |= unsigned{mask[i + k] != 0} << k;
    out[i / 8] = bits;
  }
}

void unpack(const Byte* bits, Byte* __restrict out, Index n) {
  for (Index i = 0; i < n; i += 8) {
    for (int k = 0; k < 8; ++k) out[i + k] = bits[i / 8] >> k & 1;
  }
}

Index count(const Byte* mask, Index n) {
  std::uint32_t set = 0;
  for (Index i = 0; i < n; ++i) set += mask[i] != 0;
  return set;
}

Index count_bits(const Word* bits, Index n) {
  Index set = 0;
  for (Index i = 0; i < n / 64; ++i) set += std::popcount(bits[i]);
  return set;
}

template <class T>
Index nonzero(const Byte* mask, T* __restrict out, Index n) {
  Index kept = 0;
  for (Index i = 0; i < n; ++i) {
    out[kept] = i;
    kept += mask[i] != 0;
  }
  return kept;
}

void maximum(const float* a, const float* b, float* __restrict out, Index n) {
  for (Index i = 0; i < n; ++i) out[i] = std::max(a[i], b[i]);
}

template <class T>
void minimum(const T* a, const T* b, const T* c, const T* d, T* __restrict out, Index n) {
  for (Index i = 0; i < n; ++i) out[i] = std::min(std::min(a[i], b[i]), std::min(c[i], d[i]));
}

template <class T>
void minimum_with_winner(const T* a, const T* b, const T* c, const T* d, T* __restrict out,
                         Byte* __restrict winner, Index n) {
  for (Index i = 0; i < n; ++i) {
    // Arithmetic finds the winner: GCC turns a chain of selects into branches, and stays scalar.
    const T w = a[i], x = b[i], y = c[i], z = d[i];
    const T best = std::min(std::min(w, x), std::min(y, z));
    winner[i] = (w != best) * (1 + (x != best) * (1 + (y != best)));
    out[i] = best;
  }
}

template <class T>
void route(const T* grad, const Byte* winner, T* __restrict a, T* __restrict b, T* __restrict c,
           T* __restrict d, Index n) {
  for (Index i = 0; i < n; ++i) {
    a[i] = grad[i] & spread<T>(winner[i] == 0);
    b[i] = grad[i] & spread<T>(winner[i] == 1);
    c[i] = grad[i] & spread<T>(winner[i] == 2);
    d[i] = grad[i] & spread<T>(winner[i] == 3);
  }
}

template <class T, Index width = 1>
Index compress(const T* x, const Byte* mask, T* __restrict out, Index n) {
  Index kept = 0;
  for (Index i = 0; i < n / width; ++i) {
    for (Index c = 0; c < width; ++c) out[kept * width + c] = x[i * width + c];
    kept += mask[i] != 0;
  }
  return kept;
}

template <class T>
Index compress_above_middle(const T* x, T* __restrict out, Index n) {
  constexpr T middle = std::is_integral_v<T> ? 127 : 0.5;
  Index kept = 0;
  for (Index i = 0; i < n; ++i) {
    out[kept] = x[i];
    kept += x[i] > middle;
  }
  return kept;
}

template <class T, Index width = 1>
void expand(const T* values, const Byte* mask, T* __restrict out, Index n) {
  for (Index i = 0; i < n / width; ++i) {
    const bool is_set = mask[i] != 0;
    for (Index c = 0; c < width; ++c) out[i * width + c] = values[c] & spread<T>(is_set);
    values += is_set * width;
  }
}

template <class T>
void masked_copy(const T* values, const Byte* mask, T* __restrict dst, Index n) {
  for (Index i = 0; i < n; ++i) {
    const bool is_set = mask[i] != 0;
    dst[i] = select(is_set, *values, dst[i]);
    values += is_set;
  }
}

template <class T, Index width = 1>
void masked_fill(const T* x, const Byte* mask, T* __restrict out, Index n) {
  for (Index i = 0; i < n / width; ++i) {
    for (Index c = 0; c < width; ++c) out[i * width + c] = x[i * width + c] & spread<T>(!mask[i]);
  }
}

template <class T>
void masked_fill_in_place(const std::uint32_t* bits, T* __restrict x, Index n) {
  for (Index i = 0; i < n; i += 32) {
    for (int k = 0; k < 32; ++k) x[i + k] &= static_cast<T>((bits[i / 32] >> k & 1) - 1);
  }
}

template <class T, Index width = 1>
void where(const T* a, const T* b, const Byte* mask, T* __restrict out, Index n) {
  for (Index i = 0; i < n / width; ++i) {
    for (Index c = 0; c < width; ++c) {
      out[i * width + c] = select(mask[i] != 0, a[i * width + c], b[i * width + c]);
    }
  }
}

template <class T>
void copy_every_other(const T* x, T* __restrict out, Index n) {
  for (Index i = 0; i < n; ++i) out[i] = x[2 * i];
}

// By tiles, so that each line is used whole while it is in the cache. The side is a multiple.
constexpr Index tile = 16;

template <class T>
void transpose(const T* x, T* __restrict out, Index, Index side) {
  for (Index top = 0; top < side; top += tile) {
    for (Index left = 0; left < side; left += tile) {
      for (Index r = top; r < top + tile; ++r) {
        for (Index c = left; c < left + tile; ++c) out[r * side + c] = x[c * side + r];
      }
    }
  }
}

void rotate(const Byte* x, Byte* __restrict out, Index n, Index pitch) {
  const Index side = n / pitch;
  for (Index r = 0; r < side; ++r) {
    for (Index c = 0; c < side; ++c, out += channels) {
      std::memcpy(out, x + (side - 1 - c) * pitch + r * channels, channels);
    }
  }
}

template <class T>
void split_planes(const T* x, T* __restrict out, Index n) {
  const Index pixels = n / channels;
  for (Index i = 0; i < pixels; ++i) {
    for (Index c = 0; c < channels; ++c) out[c * pixels + i] = x[i * channels + c];
  }
}

template <class T>
void merge_planes(const T* x, T* __restrict out, Index n) {
  const Index pixels = n / channels;
  for (Index i = 0; i < pixels; ++i) {
    for (Index c = 0; c < channels; ++c) out[i * channels + c] = x[c * pixels + i];
  }
}

template <class T>
void reverse(const T* x, T* __restrict out, Index n) {
  for (Index i = 0; i < n; ++i) out[i] = x[n - 1 - i];
}

void mirror(const Byte* x, Byte* __restrict out, Index n, Index pitch) {
  for (Index row = 0; row < n; row += pitch) {
    for (Index i = 0; i < pitch; i += channels) {
      for (Index c = 0; c < channels; ++c) out[row + i + c] = x[row + pitch - channels - i + c];
    }
  }
}

void reverse_sequences(const float* x, const std::int32_t* lengths, float* __restrict out, Index n,
                       Index steps) {
  for (Index r = 0; r < n / steps; ++r, x += steps, out += steps) {
    reverse(x, out, lengths[r]);
    std::copy(x + lengths[r], x + steps, out + lengths[r]);
  }
}

void keep_prefix(const float* x, float* __restrict out, Index kept, Index length) {
  std::copy(x, x + kept, out);
  for (Index i = kept; i < length; ++i) out[i] = minus_infinity;
}

void causal_mask(const float* x, float* __restrict out, Index n, Index side) {
  for (Index r = 0; r < n / side; ++r)
    keep_prefix(x + r * side, out + r * side, r % side + 1, side);
}

void length_mask(const float* x, const std::int32_t* lengths, float* __restrict out, Index n,
                 Index row) {
  for (Index r = 0; r < n / row; ++r) keep_prefix(x + r * row, out + r * row, lengths[r], row);
}

double mse(const float* x, const float* target, float* __restrict grad, Index n) {
  double sum = 0;
  for (Index i = 0; i < n; ++i) {
    const float difference = x[i] - target[i];
    grad[i] = 2 * difference;
    sum += difference * difference;
  }
  return sum / static_cast<double>(n);
}

double cross_entropy(const float* x, const std::int64_t* labels, const Byte* mask,
                     float* __restrict grad, Index n, Index classes) {
  const Index rows = n / classes;
  const auto counted = static_cast<float>(count(mask, rows));
  const float scale = static_cast<float>(rows) / counted;
  double total = 0;
  for (Index r = 0; r < rows; ++r, x += classes, grad += classes) {
    if (mask[r] == 0) {
      std::fill(grad, grad + classes, 0.0F);
      continue;
    }
    const float top = *std::max_element(x, x + classes);
    float sum = 0;
    for (Index c = 0; c < classes; ++c) sum += grad[c] = std::exp(x[c] - top);
    for (Index c = 0; c < classes; ++c) grad[c] *= scale / sum;
    grad[labels[r]] -= scale;
    total += std::log(sum) + top - x[labels[r]];
  }
  return total / counted;
}

struct List {
  std::vector<Spelling> all;

  void add(std::string_view case_name, DType dtype, auto* function) {
    all.emplace_back(case_name, dtype, "loop", function);
  }

  /// The loops that exist for f32 and u8. Those that only move elements see them as `Bits`.
  template <class Number, class Bits>
  void add_generic(DType dtype) {
    add("compare", dtype, less<Number>);
    add("compare_bits", dtype, less_to_bits<Number>);
    add("minimum4", dtype, minimum<Number>);
    add("minimum4_winner", dtype, minimum_with_winner<Number>);
    add("choose4", dtype, choose<Bits>);
    add("route4", dtype, route<Bits>);
    add("compress", dtype, compress<Bits>);
    add("compress_if", dtype, compress_above_middle<Number>);
    add("expand", dtype, expand<Bits>);
    add("masked_copy", dtype, masked_copy<Bits>);
    add("masked_fill", dtype, masked_fill<Bits>);
    add("masked_fill_in_place", dtype, masked_fill_in_place<Bits>);
    add("where", dtype, where<Bits>);
    add("where_rgb", dtype, where<Bits, channels>);
    add("masked_fill_rgb", dtype, masked_fill<Bits, channels>);
    add("compress_rgb", dtype, compress<Bits, channels>);
    add("expand_rgb", dtype, expand<Bits, channels>);
    add("copy_strided", dtype, copy_every_other<Bits>);
    add("copy_transposed", dtype, transpose<Bits>);
    add("hwc_to_chw", dtype, split_planes<Bits>);
    add("chw_to_hwc", dtype, merge_planes<Bits>);
    add("reverse", dtype, reverse<Bits>);
  }
};

}  // namespace

std::vector<Spelling> loops() {
  using enum DType;
  List list;
  list.add_generic<float, std::uint32_t>(f32);
  list.add_generic<Byte, Byte>(u8);
  list.add("between", f32, between);
  list.add("compare_within", f32, less_within);
  list.add("is_in4", i32, is_in_first_four);
  list.add("minimum4_masked", u8, masked_minimum);
  list.add("combine", u8, both);
  list.add("combine", bit, both_bits);
  list.add("pack", u8, pack);
  list.add("unpack", u8, unpack);
  list.add("count", u8, count);
  list.add("count", bit, count_bits);
  list.add("nonzero", i64, nonzero<std::int64_t>);
  list.add("nonzero", u32, nonzero<std::uint32_t>);
  list.add("maximum2", f32, maximum);
  list.add("rotate_rgb", u8, rotate);
  list.add("mirror_rgb", u8, mirror);
  list.add("reverse_sequences", f32, reverse_sequences);
  list.add("causal_mask", f32, causal_mask);
  list.add("length_mask", f32, length_mask);
  list.add("mse", f32, mse);
  list.add("cross_entropy", f32, cross_entropy);
  return list.all;
}

}  // namespace lanewise::bench::LANEWISE_BUILD
