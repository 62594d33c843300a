// Where a case has rows, they are pixels: one mask entry selects all the channels of one.

#include "cases/cases.hpp"
#include "lanewise/compress.hpp"
#include "lanewise/expand.hpp"
#include "lanewise/where.hpp"

namespace lanewise::bench {
namespace {

/// What the entries of a mask select: single elements, or pixels.
struct Items {
  explicit Items(Workload& work)
      : width(work.row == 0 ? 1 : work.row),
        count(work.row == 0 ? work.elements : work.cut_into_rows()) {}

  Shape shape(Index items) const { return width == 1 ? Shape{items} : Shape{items, width}; }
  Shape shape() const { return shape(count); }
  std::optional<int> axis() const { return width == 1 ? std::nullopt : std::optional(0); }

  /// Shaped to broadcast over the channels.
  std::vector<Mask> broadcast(const Masks& masks) const {
    if (width == 1) return masks.views();
    std::vector<Mask> columns;
    columns.reserve(masks.arrays.size());
    for (const Array& mask : masks.arrays) columns.emplace_back(mask.view({count, 1}));
    return columns;
  }

  /// Whether `expected(i, is_set)`, which is called in order, gives each element of `out`.
  template <class Expected>
  bool are(const Array& out, const Array& mask, Expected expected) const {
    for (Index item = 0; item < count; ++item) {
      for (Index i = item * width; i < (item + 1) * width; ++i) {
        if (out[i] != expected(i, mask[item] != 0)) return false;
      }
    }
    return true;
  }

  Index width;
  Index count;
};

/// What an element of an output holds when a checked call leaves it alone.
std::uint64_t untouched(DType dtype) {
  return Workload::poison * 0x0101010101010101U >> (64 - 8 * bytes_of(dtype, 1));
}

// The output has room for everything, so the contract requires no counting pass.
void build_compress(Workload& work) {
  const Items items(work);
  const Array x = work.add_input(), out = work.add_output();
  const Masks masks = work.add_masks(items.count, work.density);
  double* result = work.add_result();
  work.bytes = masks.bytes() + x.bytes() + work.moves_only(out, masks.mean_count() * items.width);
  const auto loop = [&](const auto& from, const auto& to, const auto& options) {
    return in_turns(masks.turns(), [from, masks = masks.views(), to, options, result](int turn) {
      *result = compress(from, masks[turn], to, options);
    });
  };
  work.run = x.dtype == bit ? loop(x.bitmap(), out.bitmap(), Options{})
                            : loop(x.view(items.shape()), out.view(items.shape()),
                                   CompressOptions{.axis = items.axis()});
  work.is_right = [=](int turn) {
    SetEntries set{masks.arrays[turn]};
    for (Index kept = 0; kept < masks.counts[turn]; ++kept) {
      const Index from = set.next() * items.width, to = kept * items.width;
      for (Index channel = 0; channel < items.width; ++channel) {
        if (out[to + channel] != x[from + channel]) return false;
      }
    }
    return *result == masks.counts[turn];
  };
}

void build_compress_if(Workload& work) {
  const Array x = work.add_input(), out = work.add_output();
  double* result = work.add_result();
  const double middle = x.dtype == DType::u8 ? 127.5 : 0.5;
  Index count = 0;
  for (Index i = 0; i < x.size; ++i) count += x.number(i) > middle;
  work.bytes = x.bytes() + work.moves_only(out, count);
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

// What `expand` and `masked_copy` share. They count the mask before they write.
template <class Call>
void build_spread(Workload& work, const Items& items, std::uint64_t elsewhere, Call call) {
  const Array values = work.add_input(), out = work.add_output();
  const Masks masks = work.add_masks(items.count, work.density);
  std::vector<View> exact;
  exact.reserve(masks.counts.size());
  for (const Index count : masks.counts) exact.push_back(values.view(items.shape(count)));
  work.bytes = 2 * masks.bytes() + work.moves_only(values, masks.mean_count() * items.width);
  work.run = in_turns(masks.turns(), [=, masks = masks.views(), out = out.view(items.shape())](
                                         int turn) { call(exact[turn], masks[turn], out); });
  work.is_right = [=](int turn) {
    Index from = 0;
    return items.are(out, masks.arrays[turn],
                     [&](Index, bool is_set) { return is_set ? values[from++] : elsewhere; });
  };
}

void build_expand(Workload& work) {
  const Items items(work);
  build_spread(work, items, 0,
               [options = ExpandOptions{.axis = items.axis()}](const auto&... arrays) {
                 expand(arrays..., options);
               });
  work.bytes += work.out[0].bytes();
}

void build_masked_copy(Workload& work) {
  build_spread(work, Items(work), untouched(work.dtype),
               [](const auto&... arrays) { masked_copy(arrays...); });
  work.updates_output = true;
  work.bytes += bytes_of(work.dtype, work.masks.mean_count());
}

void build_where(Workload& work) {
  const Items items(work);
  const Shape shape = items.shape();
  const Array a = work.add_input(), b = work.add_input(), out = work.add_output();
  const Masks masks = work.add_masks(items.count, work.density);
  work.bytes = masks.bytes() + 3 * out.bytes();
  work.run = in_turns(masks.turns(), [masks = items.broadcast(masks), a = Operand(a.view(shape)),
                                      b = Operand(b.view(shape)), out = out.view(shape)](int turn) {
    where(masks[turn], a, b, out);
  });
  work.is_right = [=](int turn) {
    return items.are(out, masks.arrays[turn],
                     [&](Index i, bool is_set) { return (is_set ? a : b)[i]; });
  };
}

template <bool in_place>
void build_masked_fill(Workload& work) {
  const Items items(work);
  const Shape shape = items.shape();
  const Array out = work.add_output(), x = in_place ? out : work.add_input();
  const Masks masks = work.add_masks(items.count, work.density);
  work.updates_output = in_place;
  work.bytes = masks.bytes() + 2 * out.bytes();
  work.run = in_turns(
      masks.turns(), [x = x.view(shape), masks = items.broadcast(masks), zero = Operand(0),
                      out = out.view(shape)](int turn) { masked_fill(x, masks[turn], zero, out); });
  work.is_right = [=](int turn) {
    return items.are(out, masks.arrays[turn], [&](Index i, bool is_set) {
      return is_set ? 0 : in_place ? untouched(x.dtype) : x[i];
    });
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
      {"masked_fill", build_masked_fill<false>, sizes, u8},
      {"masked_fill_in_place", build_masked_fill<true>, sizes, bit},
      {"where", build_where, sizes, u8},
      {"where_by_bits", build_where, sizes, bit},
  };
}

// Pixels of 3, 6 and 12 bytes, then of 2, then of 16.
std::vector<Case> pixel_cases() {
  using enum DType;
  const std::vector<DType> depths{u8, f16, f32};
  return {
      {"where_rgb", build_where, depths, u8, 3},
      {"masked_fill_rgb", build_masked_fill<false>, depths, u8, 3},
      {"compress_rgb", build_compress, depths, u8, 3},
      {"expand_rgb", build_expand, depths, u8, 3},
      {"where_uv", build_where, {u8}, u8, 2},
      {"masked_fill_uv", build_masked_fill<false>, {u8}, u8, 2},
      {"compress_uv", build_compress, {u8}, u8, 2},
      {"expand_uv", build_expand, {u8}, u8, 2},
      {"where_rgba", build_where, {f32}, u8, 4},
      {"masked_fill_rgba", build_masked_fill<false>, {f32}, u8, 4},
      {"compress_rgba", build_compress, {f32}, u8, 4},
      {"expand_rgba", build_expand, {f32}, u8, 4},
  };
}

}  // namespace lanewise::bench
