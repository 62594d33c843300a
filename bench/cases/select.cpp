#include "cases/cases.hpp"
#include "lanewise/compress.hpp"
#include "lanewise/expand.hpp"
#include "lanewise/where.hpp"

namespace lanewise::bench {
namespace {

// The output has room for everything, so the contract requires no counting pass.
void build_compress(Workload& work) {
  const Array x = work.add_input(), out = work.add_output();
  const Masks masks = work.add_masks();
  double* result = work.add_result();
  work.bytes = masks.bytes() + x.bytes() + bytes_of(x.dtype, masks.mean_count());
  const auto loop = [&](const auto& from, const auto& to) {
    return in_turns(masks.turns(), [from, masks = masks.views(), to, result](int turn) {
      *result = compress(from, masks[turn], to);
    });
  };
  work.run = x.dtype == bit ? loop(x.bitmap(), out.bitmap()) : loop(x.view(), out.view());
  work.is_right = [=](int turn) {
    SetEntries set{masks.arrays[turn]};
    return *result == masks.counts[turn] &&
           out.first(masks.counts[turn]).holds([&](Index) { return x[set.next()]; });
  };
}

void build_compress_if(Workload& work) {
  const Array x = work.add_input(), out = work.add_output();
  double* result = work.add_result();
  const double middle = x.dtype == DType::u8 ? 127.5 : 0.5;
  Index count = 0;
  for (Index i = 0; i < x.size; ++i) count += x.number(i) > middle;
  work.bytes = x.bytes() + bytes_of(x.dtype, count);
  work.run = repeating([x = x.view(), middle, out = out.view(), result] {
    *result = compress_if(x, Compare::greater, middle, out);
  });
  work.is_right = [=](int) {
    Index from = 0;
    return *result == count && out.first(count).holds([&](Index) {
      while (x.number(from) <= middle) ++from;
      return x[from++];
    });
  };
}

// What `expand` and `masked_copy` share. They count the mask before they write. Returns the share
// of the places that the masks select.
template <class Call>
double build_spread(Workload& work, std::uint64_t elsewhere, Call call) {
  const Array values = work.add_input(), out = work.add_output();
  const Masks masks = work.add_masks();
  std::vector<View> exact;
  exact.reserve(masks.counts.size());
  for (const Index count : masks.counts) exact.push_back(values.first(count).view());
  work.bytes = 2 * masks.bytes() + bytes_of(values.dtype, masks.mean_count()) + out.bytes();
  work.run = in_turns(masks.turns(), [=, masks = masks.views(), out = out.view()](int turn) {
    call(exact[turn], masks[turn], out);
  });
  work.is_right = [=](int turn) {
    Index from = 0;
    return out.holds([&](Index i) { return masks.arrays[turn][i] ? values[from++] : elsewhere; });
  };
  return static_cast<double>(masks.mean_count()) / static_cast<double>(out.size);
}

void build_expand(Workload& work) {
  build_spread(work, 0,
               [options = ExpandOptions{}](const auto&... arrays) { expand(arrays..., options); });
}

void build_masked_copy(Workload& work) {
  const std::uint64_t untouched = Workload::poison * 0x0101010101010101U;
  const double selected = build_spread(work, untouched >> (64 - 8 * bytes_of(work.dtype, 1)),
                                       [](const auto&... arrays) { masked_copy(arrays...); });
  // Only the selected places count as written.
  work.bytes -= static_cast<Index>(static_cast<double>(work.out[0].bytes()) * (1 - selected));
}

void build_where(Workload& work) {
  const Array a = work.add_input(), b = work.add_input(), out = work.add_output();
  const Masks masks = work.add_masks();
  work.bytes = masks.bytes() + 3 * out.bytes();
  work.run =
      in_turns(masks.turns(), [masks = masks.views(), a = Operand(a.view()), b = Operand(b.view()),
                               out = out.view()](int turn) { where(masks[turn], a, b, out); });
  work.is_right = [=](int turn) {
    return out.holds([&](Index i) { return (masks.arrays[turn][i] ? a : b)[i]; });
  };
}

void build_masked_fill(Workload& work) {
  const Array x = work.add_input(), out = work.add_output();
  const Masks masks = work.add_masks();
  work.bytes = masks.bytes() + 2 * out.bytes();
  work.run = in_turns(masks.turns(),
                      [x = x.view(), masks = masks.views(), zero = Operand(0),
                       out = out.view()](int turn) { masked_fill(x, masks[turn], zero, out); });
  work.is_right = [=](int turn) {
    return out.holds([&](Index i) { return masks.arrays[turn][i] ? 0 : x[i]; });
  };
}

}  // namespace

std::vector<Case> select_cases() {
  using enum DType;
  const std::vector<DType> sizes = dtype_of_each_size();
  return {
      {"compress", build_compress, sizes, u8},
      {"compress_by_bits", build_compress, {f32, u8, f16, f64, bit}, bit},
      {"compress_if", build_compress_if, {f32, u8, i32, f64}},
      {"expand", build_expand, sizes, u8},
      {"expand_by_bits", build_expand, sizes, bit},
      {"masked_copy", build_masked_copy, sizes, u8},
      {"masked_fill", build_masked_fill, sizes, u8},
      {"where", build_where, sizes, u8},
      {"where_by_bits", build_where, sizes, bit},
  };
}

}  // namespace lanewise::bench
