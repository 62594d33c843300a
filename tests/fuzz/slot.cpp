#include "fuzz/slot.hpp"

#include <algorithm>
#include <span>
#include <vector>

namespace lanewise::fuzz {
namespace {

std::int64_t bits_per_unit(const lw_view& view) { return view.dtype == LW_BIT ? 1 : 8; }

std::int64_t first_bit(const Slot& slot) {
  return reinterpret_cast<std::intptr_t>(slot.view.data) * 8 + slot.bit_offset;
}

std::vector<std::int64_t> offsets_of(const lw_view& view) {
  return reference::offsets(shape_of(view), strides_of(view));
}

MutableView writable(const lw_view& view) {
  return {const_cast<void*>(view.data), type_of(view), shape_of(view), strides_of(view)};
}

}  // namespace

lw_dtype to_c(DType dtype) {
  return dtype == DType::time64 ? LW_TIME64 : LW_BOOL + static_cast<int>(dtype);
}

ElementType type_of(const lw_view& view) {
  if (view.dtype == LW_TIME64) return DType::time64;
  if (view.dtype == LW_OPAQUE) return opaque(view.opaque_size);
  return view.dtype == LW_BIT ? DType::boolean : static_cast<DType>(view.dtype - LW_BOOL);
}

Shape shape_of(const lw_view& view) { return std::span(view.shape, view.rank); }

Strides strides_of(const lw_view& view) {
  if (view.strided) return std::span(view.strides, view.rank);
  Strides strides;
  for (int axis = 0; axis < view.rank; ++axis) {
    strides.push_back(reference::product(shape_of(view), axis + 1) * type_of(view).size());
  }
  return strides;
}

reference::Array load(const Slot& slot) {
  const lw_view& view = slot.view;
  if (view.dtype != LW_BIT) return reference::load(writable(view));
  return reference::load_bits(view.data, shape_of(view), slot.bit_offset, strides_of(view));
}

void store(const reference::Array& values, const Slot& slot) {
  const lw_view& view = slot.view;
  if (view.dtype != LW_BIT) return reference::store(values, writable(view));
  reference::store_bits(values, const_cast<void*>(view.data), slot.bit_offset, strides_of(view));
}

Range range_of(const lw_view& view) {
  const auto offsets = offsets_of(view);
  if (offsets.empty()) return {};
  const auto [low, high] = std::minmax_element(offsets.begin(), offsets.end());
  return {*low, *high + type_of(view).size()};
}

bool ranges_overlap(const Slot& a, const Slot& b) {
  const auto in_bits = [](const Slot& slot) {
    const auto [low, high] = range_of(slot.view);
    const std::int64_t unit = bits_per_unit(slot.view);
    return Range{first_bit(slot) + low * unit, first_bit(slot) + high * unit};
  };
  const Range x = in_bits(a), y = in_bits(b);
  return std::max(x.low, y.low) < std::min(x.high, y.high);
}

bool overlaps_itself(const lw_view& view) {
  auto offsets = offsets_of(view);
  std::sort(offsets.begin(), offsets.end());
  const auto collide = [&](auto a, auto b) { return b - a < type_of(view).size(); };
  return std::adjacent_find(offsets.begin(), offsets.end(), collide) != offsets.end();
}

bool same_place(const Slot& a, const Slot& b) {
  return first_bit(a) == first_bit(b) && bits_per_unit(a.view) == bits_per_unit(b.view) &&
         type_of(a.view).size() == type_of(b.view).size() &&
         offsets_of(a.view) == offsets_of(b.view);
}

bool is_contiguous(const lw_view& view) {
  lw_view dense = view;
  dense.strided = false;
  return offsets_of(view) == offsets_of(dense);
}

}  // namespace lanewise::fuzz
