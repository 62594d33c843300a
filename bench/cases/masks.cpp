#include <algorithm>
#include <vector>

#include "cases/cases.hpp"
#include "lanewise/compare.hpp"
#include "lanewise/mask_ops.hpp"

namespace lanewise::bench {
namespace {

// Where a mask is the data and no branch depends on it, one mask serves for every call.
Array add_mask_input(Workload& work, DType dtype) {
  const int slot = static_cast<int>(work.in.size());
  return work.in.emplace_back(work.memory->mask(dtype, work.elements, half_set, slot));
}

template <DType result>
void build_compare(Workload& work) {
  const Array a = work.add_input(), b = work.add_input();
  const Array out = work.add_output(result, work.elements);
  work.bytes = a.bytes() + b.bytes() + out.bytes();
  work.run = repeating([a = a.view(), b = Operand(b.view()), out = out.mask()] {
    compare(a, Compare::less, b, out);
  });
  work.is_right = [=](int) {
    return out.holds([&](Index i) { return a.number(i) < b.number(i); });
  };
}

void build_between(Workload& work) {
  const Array x = work.add_input(), out = work.add_output(bit, work.elements);
  work.bytes = x.bytes() + out.bytes();
  work.run = repeating([x = x.view(), out = out.mask()] { between(x, 0.25, 0.75, out); });
  work.is_right = [=](int) {
    return out.holds([&](Index i) { return x.number(i) >= 0.25 && x.number(i) <= 0.75; });
  };
}

void build_compare_within(Workload& work) {
  const Array x = work.add_input();
  const Masks masks = work.add_masks();
  const Array out = work.add_output(bit, work.elements);
  work.bytes = x.bytes() + masks.bytes() + out.bytes();
  work.run =
      in_turns(masks.turns(), [x = x.view(), masks = masks.views(), out = out.mask()](int turn) {
        compare(x, Compare::less, 0.5, out, {.within = masks[turn]});
      });
  work.is_right = [=](int turn) {
    return out.holds([&](Index i) { return masks.arrays[turn][i] != 0 && x.number(i) < 0.5; });
  };
}

/// The values are the first elements, and the elements are below twice their number.
template <Index most>
void build_is_in(Workload& work) {
  const Array x = work.add_indices(work.dtype, work.elements, 2 * most),
              out = work.add_output(bit, work.elements);
  const Array values = x.first(std::min(most, x.size));
  work.bytes = x.bytes() + out.bytes();
  work.run = repeating(
      [x = x.view(), values = values.view(), out = out.mask()] { is_in(x, values, out); });
  work.is_right = [=](int) {
    std::vector<bool> is_value(2 * most);
    for (Index i = 0; i < values.size; ++i) is_value[values[i]] = true;
    return out.holds([&](Index i) -> bool { return is_value[x[i]]; });
  };
}

void build_combine(Workload& work) {
  const Array a = add_mask_input(work, work.dtype), b = add_mask_input(work, work.dtype);
  const Array out = work.add_output();
  work.bytes = 3 * out.bytes();
  work.run = repeating(
      [a = a.mask(), b = b.mask(), out = out.mask()] { combine(a, Combine::bit_and, b, out); });
  work.is_right = [=](int) { return out.holds([&](Index i) { return a[i] & b[i]; }); };
}

void build_pack(Workload& work) {
  const Array mask = add_mask_input(work, DType::u8), out = work.add_output(bit, work.elements);
  work.bytes = mask.bytes() + out.bytes();
  work.run = repeating([mask = mask.mask(), out = out.bitmap()] { pack(mask, out); });
  work.is_right = [=](int) { return out.holds([&](Index i) { return mask[i]; }); };
}

void build_unpack(Workload& work) {
  const Array mask = add_mask_input(work, bit), out = work.add_output();
  work.bytes = mask.bytes() + out.bytes();
  work.run = repeating([mask = mask.mask(), out = out.view()] { unpack(mask, out); });
  work.is_right = [=](int) { return out.holds([&](Index i) { return mask[i]; }); };
}

void build_count(Workload& work) {
  const Array mask = add_mask_input(work, work.dtype);
  double* result = work.add_result();
  work.bytes = mask.bytes();
  work.run = repeating([mask = mask.mask(), result] { *result = count(mask); });
  work.is_right = [=](int) {
    std::uint64_t set = 0;
    for (Index i = 0; i < mask.size; ++i) set += mask[i];
    return *result == set;
  };
}

void build_nonzero(Workload& work) {
  const Masks masks = work.add_masks();
  const Array out = work.add_output();
  double* result = work.add_result();
  work.bytes = masks.bytes() + work.moves_only(out, masks.mean_count());
  work.run = in_turns(masks.turns(), [masks = masks.views(), out = out.view(), result](int turn) {
    *result = nonzero(masks[turn], out);
  });
  work.is_right = [=](int turn) {
    SetEntries set{masks.arrays[turn]};
    return *result == masks.counts[turn] &&
           out.first(masks.counts[turn]).holds([&](Index) { return set.next(); });
  };
}

}  // namespace

std::vector<Case> mask_cases() {
  using enum DType;
  return {
      {"compare", build_compare<u8>, ordered_dtypes()},
      {"compare_bits", build_compare<bit>, ordered_dtypes()},
      {"between", build_between, {f32, f64}},
      {"compare_within", build_compare_within, {f32}, bit},
      {"is_in4", build_is_in<4>, {i32, i64}},
      {"is_in1000", build_is_in<1000>, {i32, i64}},
      {"combine", build_combine, {u8, bit}},
      {"pack", build_pack, {u8}},
      {"unpack", build_unpack, {u8}},
      {"count", build_count, {u8, bit}},
      {"nonzero", build_nonzero, {i64, u32}, u8},
  };
}

}  // namespace lanewise::bench
