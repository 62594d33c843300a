#include "targets/highway.hpp"

#include <hwy/highway.h>

#include <array>
#include <cstdint>
#include <string>

namespace lanewise::bench {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::uint8_t;

/// Calls `step(i, bits)` for each vector, with the vector's mask at bit 0 of `bits`.
template <class D, class Step>
HWY_INLINE void for_each_vector(D d, const uint8_t* mask, std::size_t n, Step step) {
  const std::size_t lanes = hn::Lanes(d);
#pragma GCC unroll 4
  for (std::size_t i = 0; i < n; i += lanes) {
    const std::array<uint8_t, 8> shifted{static_cast<uint8_t>(mask[i / 8] >> (i % 8))};
    step(i, lanes < 8 ? shifted.data() : mask + i / 8);
  }
}

template <class D, class T = hn::TFromD<D>>
HWY_NOINLINE Index compress_bits_store(const T* x, const uint8_t* mask, T* out, std::size_t n) {
  const D d;
  T* to = out;
  for_each_vector(d, mask, n, [&](std::size_t i, const uint8_t* bits) {
    to += hn::CompressBitsStore(hn::LoadU(d, x + i), bits, d, to);
  });
  return to - out;
}

template <class D, class T = hn::TFromD<D>>
HWY_NOINLINE Index compress_then_store(const T* x, const uint8_t* mask, T* out, std::size_t n) {
  const D d;
  T* to = out;
  for_each_vector(d, mask, n, [&](std::size_t i, const uint8_t* bits) {
    const auto lanes = hn::LoadMaskBits(d, bits);
    hn::StoreU(hn::Compress(hn::LoadU(d, x + i), lanes), d, to);
    to += hn::CountTrue(d, lanes);
  });
  return to - out;
}

HWY_NOINLINE void load_expand(const float* values, const uint8_t* mask, float* out, std::size_t n) {
  const hn::ScalableTag<float> d;
  for_each_vector(d, mask, n, [&](std::size_t i, const uint8_t* bits) {
    const auto lanes = hn::LoadMaskBits(d, bits);
    hn::StoreU(hn::LoadExpand(lanes, d, values), d, out + i);
    values += hn::CountTrue(d, lanes);
  });
}

template <class T, class Call>
Side spelled(Workload work, Call call) {
  work.run = in_turns(work.masks.turns(), [call, work](int turn) {
    call(work.in[0].as<T>(), work.masks.arrays[turn].as<uint8_t>(), work.out[0].as<T>(),
         work.elements);
  });
  return {std::string("Highway ") + hwy::TargetName(HWY_TARGET), work};
}

// Which is fastest depends on the CPU. Without a compress instruction, 8 lanes can beat a vector.
template <class T>
std::vector<Side> compress_spellings(const Workload& work) {
  using Full = hn::ScalableTag<T>;
  std::vector<Side> sides;
  for (const auto compress : {compress_bits_store<Full>, compress_then_store<Full>,
                              compress_bits_store<hn::CappedTag<T, 8>>}) {
    sides.push_back(spelled<T>(work, [compress, result = work.result](auto... arguments) {
      *result = compress(arguments...);
    }));
  }
  return sides;
}

}  // namespace

std::vector<Side> LANEWISE_SPELLINGS(std::string_view case_name, const Workload& work) {
  if (case_name == "expand_by_bits") return {spelled<float>(work, load_expand)};
  if (work.dtype == DType::u8) return compress_spellings<uint8_t>(work);
  return compress_spellings<float>(work);
}

}  // namespace lanewise::bench
