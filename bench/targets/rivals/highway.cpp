// Highway's spellings. They have no tails: arrays are padded, and hold whole vectors of pixels.

#include <hwy/highway.h>

#include <array>
#include <cstdint>
#include <string>
#include <type_traits>

#include "targets/rivals/rivals.hpp"

namespace lanewise::bench::LANEWISE_BUILD {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Byte = std::uint8_t;

template <class D, class Step>
HWY_INLINE void for_each_vector(D d, Index n, Step step) {
  const auto lanes = static_cast<Index>(hn::Lanes(d));
#pragma GCC unroll 4
  for (Index i = 0; i < n; i += lanes) step(i);
}

/// Calls `use(bits)` with entry `i` of a bit mask at bit 0 of `bits`.
template <class D, class Use>
HWY_INLINE auto with_bits(D d, const Byte* mask, Index i, Use use) {
  const std::array<Byte, 8> shifted{static_cast<Byte>(mask[i >> 3] >> (i & 7))};
  return use(hn::Lanes(d) < 8 ? shifted.data() : mask + (i >> 3));
}

/// `kind` is u8 or `bit`.
template <DType kind, class D>
HWY_INLINE auto load_mask(D d, const Byte* mask, Index i) {
  const hn::RebindToUnsigned<D> wide;
  if constexpr (kind == bit) {
    return with_bits(d, mask, i, [d](const Byte* bits) { return hn::LoadMaskBits(d, bits); });
  } else if constexpr (sizeof(hn::TFromD<D>) == 1) {
    return hn::Ne(hn::LoadU(d, mask + i), hn::Zero(d));
  } else {
    const auto entries = hn::PromoteTo(wide, hn::LoadU(hn::Rebind<Byte, D>(), mask + i));
    return hn::RebindMask(d, hn::Ne(entries, hn::Zero(wide)));
  }
}

template <class D, class T = hn::TFromD<D>>
void less_to_bits(const T* a, const T* b, Byte* out, Index n) {
  const D d;
  for_each_vector(d, n, [=](Index i) {
    hn::StoreMaskBits(d, hn::Lt(hn::LoadU(d, a + i), hn::LoadU(d, b + i)), out + (i >> 3));
  });
}

void pack(const Byte* mask, Byte* out, Index n) {
  const hn::ScalableTag<Byte> d;
  for_each_vector(d, n, [=](Index i) {
    hn::StoreMaskBits(d, load_mask<DType::u8>(d, mask, i), out + (i >> 3));
  });
}

void unpack(const Byte* bits, Byte* out, Index n) {
  const hn::ScalableTag<Byte> d;
  for_each_vector(d, n, [=](Index i) {
    hn::StoreU(hn::IfThenElseZero(load_mask<bit>(d, bits, i), hn::Set(d, 1)), d, out + i);
  });
}

Index count(const Byte* mask, Index n) {
  const hn::ScalableTag<Byte> d;
  Index set = 0;
  for_each_vector(d, n,
                  [&](Index i) { set += hn::CountTrue(d, load_mask<DType::u8>(d, mask, i)); });
  return set;
}

template <class D, class T = hn::TFromD<D>>
void minimum(const T* a, const T* b, const T* c, const T* e, T* out, Index n) {
  const D d;
  for_each_vector(d, n, [=](Index i) {
    const auto first = hn::Min(hn::LoadU(d, a + i), hn::LoadU(d, b + i));
    hn::StoreU(hn::Min(first, hn::Min(hn::LoadU(d, c + i), hn::LoadU(d, e + i))), d, out + i);
  });
}

template <class D, class T = hn::TFromD<D>>
Index compress_bits_store(const T* x, const Byte* mask, T* out, Index n) {
  const D d;
  T* to = out;
  for_each_vector(d, n, [&](Index i) {
    to += with_bits(d, mask, i, [&](const Byte* bits) {
      return hn::CompressBitsStore(hn::LoadU(d, x + i), bits, d, to);
    });
  });
  return to - out;
}

template <DType kind, class D, class T = hn::TFromD<D>>
Index compress_then_store(const T* x, const Byte* mask, T* out, Index n) {
  const D d;
  T* to = out;
  for_each_vector(d, n, [&](Index i) {
    const auto keep = load_mask<kind>(d, mask, i);
    hn::StoreU(hn::Compress(hn::LoadU(d, x + i), keep), d, to);
    to += hn::CountTrue(d, keep);
  });
  return to - out;
}

template <DType kind, class D, class T = hn::TFromD<D>>
Index compress_store(const T* x, const Byte* mask, T* out, Index n) {
  const D d;
  T* to = out;
  for_each_vector(d, n, [&](Index i) {
    to += hn::CompressStore(hn::LoadU(d, x + i), load_mask<kind>(d, mask, i), d, to);
  });
  return to - out;
}

template <class D, class T = hn::TFromD<D>>
Index compress_above_middle(const T* x, T* out, Index n) {
  const D d;
  const auto middle = hn::Set(d, static_cast<T>(std::is_integral_v<T> ? 127 : 0.5));
  T* to = out;
  for_each_vector(d, n, [&](Index i) {
    const auto values = hn::LoadU(d, x + i);
    to += hn::CompressStore(values, hn::Gt(values, middle), d, to);
  });
  return to - out;
}

template <DType kind, class D, class T = hn::TFromD<D>>
void expand(const T* values, const Byte* mask, T* out, Index n) {
  const D d;
  for_each_vector(d, n, [&](Index i) {
    const auto set = load_mask<kind>(d, mask, i);
    hn::StoreU(hn::LoadExpand(set, d, values), d, out + i);
    values += hn::CountTrue(d, set);
  });
}

template <DType kind, class D, class T = hn::TFromD<D>>
void where(const T* a, const T* b, const Byte* mask, T* out, Index n) {
  const D d;
  for_each_vector(d, n, [=](Index i) {
    const auto set = load_mask<kind>(d, mask, i);
    hn::StoreU(hn::IfThenElse(set, hn::LoadU(d, a + i), hn::LoadU(d, b + i)), d, out + i);
  });
}

template <class D, class T = hn::TFromD<D>>
void masked_fill_in_place(const Byte* mask, T* x, Index n) {
  const D d;
  for_each_vector(d, n, [=](Index i) {
    hn::StoreU(hn::IfThenZeroElse(load_mask<bit>(d, mask, i), hn::LoadU(d, x + i)), d, x + i);
  });
}

template <class D, class T = hn::TFromD<D>>
void reverse(const T* x, T* out, Index n) {
  const D d;
  const T* last = x + n - hn::Lanes(d);
  for_each_vector(d, n,
                  [=](Index i) { hn::StoreU(hn::Reverse(d, hn::LoadU(d, last - i)), d, out + i); });
}

template <class D, class T = hn::TFromD<D>>
void split_planes(const T* x, T* out, Index n) {
  const D d;
  const Index pixels = n / 3;
  for_each_vector(d, pixels, [=](Index i) {
    hn::Vec<D> red, green, blue;
    hn::LoadInterleaved3(d, x + 3 * i, red, green, blue);
    hn::StoreU(red, d, out + i);
    hn::StoreU(green, d, out + pixels + i);
    hn::StoreU(blue, d, out + 2 * pixels + i);
  });
}

template <class D, class T = hn::TFromD<D>>
void merge_planes(const T* x, T* out, Index n) {
  const D d;
  const Index pixels = n / 3;
  for_each_vector(d, pixels, [=](Index i) {
    hn::StoreInterleaved3(hn::LoadU(d, x + i), hn::LoadU(d, x + pixels + i),
                          hn::LoadU(d, x + 2 * pixels + i), d, out + 3 * i);
  });
}

void mirror(const Byte* x, Byte* out, Index n, Index pitch) {
  const hn::ScalableTag<Byte> d;
  for (Index row = 0; row < n; row += pitch) {
    const Byte* last = x + row + pitch - 3 * hn::Lanes(d);
    for_each_vector(d, pitch / 3, [=](Index i) {
      hn::Vec<decltype(d)> red, green, blue;
      hn::LoadInterleaved3(d, last - 3 * i, red, green, blue);
      hn::StoreInterleaved3(hn::Reverse(d, red), hn::Reverse(d, green), hn::Reverse(d, blue), d,
                            out + row + 3 * i);
    });
  }
}

// Partial sums in f32 stay short, to meet the tolerance.
double mse(const float* x, const float* target, float* grad, Index n) {
  const hn::ScalableTag<float> d;
  constexpr Index row = 256;
  double total = 0;
  for (Index first = 0; first < n; first += row) {
    auto sum = hn::Zero(d);
    for_each_vector(d, row, [&](Index i) {
      const auto difference =
          hn::Sub(hn::LoadU(d, x + first + i), hn::LoadU(d, target + first + i));
      hn::StoreU(hn::Add(difference, difference), d, grad + first + i);
      sum = hn::MulAdd(difference, difference, sum);
    });
    total += hn::ReduceSum(d, sum);
  }
  return total / static_cast<double>(n);
}

std::string label() { return std::string("Highway ") + hwy::TargetName(HWY_TARGET); }

template <class T>
void add_spellings(std::vector<Spelling>& all, DType dtype) {
  using Full = hn::ScalableTag<T>;
  // Without a compress instruction, 8 lanes can beat a whole vector.
  using Eight = hn::CappedTag<T, 8>;
  constexpr DType bytes = DType::u8;
  const auto add = [&](std::string_view case_name, auto*... functions) {
    (all.emplace_back(case_name, dtype, label(), functions), ...);
  };
  // Shorter vectors would each overwrite a whole byte of the result.
  if constexpr (hn::MaxLanes(Full()) >= 8) add("compare_bits", &less_to_bits<Full>);
  add("minimum4", &minimum<Full>);
  add("compress", &compress_store<bytes, Full>, &compress_then_store<bytes, Full>,
      &compress_store<bytes, Eight>);
  add("compress_by_bits", &compress_bits_store<Full>, &compress_then_store<bit, Full>,
      &compress_bits_store<Eight>);
  add("compress_if", &compress_above_middle<Full>, &compress_above_middle<Eight>);
  add("expand", &expand<bytes, Full>);
  add("expand_by_bits", &expand<bit, Full>, &expand<bit, Eight>);
  add("masked_fill_in_place", &masked_fill_in_place<Full>);
  add("where", &where<bytes, Full>);
  add("where_by_bits", &where<bit, Full>);
  add("hwc_to_chw", &split_planes<Full>);
  add("chw_to_hwc", &merge_planes<Full>);
  add("reverse", &reverse<Full>);
}

}  // namespace

std::vector<Spelling> highway() {
  std::vector<Spelling> all{{"pack", DType::u8, label(), pack},
                            {"unpack", DType::u8, label(), unpack},
                            {"count", DType::u8, label(), count},
                            {"mirror_rgb", DType::u8, label(), mirror},
                            {"mse", DType::f32, label(), mse}};
  add_spellings<float>(all, DType::f32);
  add_spellings<Byte>(all, DType::u8);
  return all;
}

}  // namespace lanewise::bench::LANEWISE_BUILD
