#include "lanewise/take.hpp"

#include "cases/cases.hpp"

namespace lanewise::bench {
namespace {

/// As many random indices as there are elements, or rows.
void build_take(Workload& work) {
  const Index width = std::max<Index>(work.row, 1);
  const Index count = work.row == 0 ? work.elements : work.cut_into_rows();
  const Array x = work.add_input(), indices = work.add_indices(DType::i32, count, count);
  const Array out = work.add_output();
  // The indices are read once more, to check them.
  work.bytes = x.bytes() + 2 * indices.bytes() + out.bytes();
  const Shape shape = work.row == 0 ? Shape{count} : Shape{count, width};
  if (x.dtype == bit) {
    work.run = repeating(
        [from = x.bitmap(), at = indices.view(), to = out.bitmap()] { take(from, at, to); });
  } else {
    work.run = repeating([from = x.view(shape), at = indices.view(), to = out.view(shape)] {
      take(from, at, to, {.axis = 0});
    });
  }
  work.is_right = [=](int) {
    return out.holds(
        [&](Index i) { return x[static_cast<Index>(indices[i / width]) * width + i % width]; });
  };
}

void build_expand_bitmap(Workload& work) {
  const Array values = work.add_input(), out = work.add_output();
  const Masks masks = work.add_masks();
  work.bytes = 2 * masks.bytes() + work.moves_only(values, masks.mean_count()) + out.bytes();
  std::vector<Bits> stocks;
  stocks.reserve(masks.counts.size());
  for (const Index count : masks.counts) stocks.push_back(values.first(count).bitmap());
  work.run = in_turns(masks.turns(), [stocks, views = masks.views(), to = out.bitmap()](int turn) {
    expand(stocks[turn], views[turn], to);
  });
  work.is_right = [=](int turn) {
    Index used = 0;
    return out.holds([&](Index i) { return masks.arrays[turn][i] != 0 ? values[used++] : 0; });
  };
}

void build_where_bitmap(Workload& work) {
  const Array a = work.add_input(), b = work.add_input(), out = work.add_output();
  const Masks masks = work.add_masks();
  work.bytes = masks.bytes() + a.bytes() + b.bytes() + out.bytes();
  work.run =
      in_turns(masks.turns(), [views = masks.views(), x = a.bitmap(), y = b.bitmap(),
                               to = out.bitmap()](int turn) { where(views[turn], x, y, to); });
  work.is_right = [=](int turn) {
    return out.holds([&](Index i) { return masks.arrays[turn][i] != 0 ? a[i] : b[i]; });
  };
}

/// The elements are the bytes of strings, each of 0 to 29.
struct Strings {
  static constexpr Index longest = 29;

  explicit Strings(Workload& work)
      : bytes(work.add_input()), count(std::max<Index>(work.elements / 15, 1)) {
    // No output uses this slot, so the offsets stay as they are written here.
    constexpr int slot = 16;
    const Array lengths = work.memory->indices(DType::i32, count, longest + 1);
    offsets = work.in.emplace_back(work.memory->scratch(DType::i32, count + 1, slot));
    Index end = 0;
    for (Index i = 0; i <= count; ++i) {
      offsets.as<std::int32_t>()[i] = static_cast<std::int32_t>(end);
      if (i < count) end = std::min(bytes.size, end + static_cast<Index>(lengths[i]));
    }
  }

  /// Whether the outputs start with `n` strings, which `next()` names in order.
  bool are_in(const Array& out_offsets, const Array& out_bytes, Index n, auto next) const {
    Index end = 0;
    for (Index k = 0; k < n; ++k) {
      const auto i = static_cast<Index>(next());
      for (auto at = static_cast<Index>(offsets[i]); at < static_cast<Index>(offsets[i + 1]);
           ++at) {
        if (out_bytes[end++] != bytes[at]) return false;
      }
      if (static_cast<Index>(out_offsets[k + 1]) != end) return false;
    }
    return out_offsets[0] == 0;
  }

  Array bytes;
  Index count;
  Array offsets{};
};

void build_compress_strings(Workload& work) {
  const Strings x(work);
  const Array offsets = work.add_output(DType::i32, x.count + 1), bytes = work.add_output();
  const Masks masks = work.add_masks(x.count, work.density);
  work.bytes = 2 * (masks.bytes() + x.offsets.bytes()) + x.bytes.bytes() +
               work.moves_only(offsets, masks.mean_count()) +
               work.moves_only(bytes, x.bytes.size * masks.mean_count() / x.count);
  work.run = in_turns(masks.turns(),
                      [from = Ragged{x.offsets.view(), x.bytes.view()}, views = masks.views(),
                       to = MutableRagged{offsets.view(), bytes.view()}](int turn) {
                        compress(from, views[turn], to);
                      });
  work.is_right = [=](int turn) {
    SetEntries set{masks.arrays[turn]};
    return x.are_in(offsets, bytes, masks.counts[turn], [&] { return set.next(); });
  };
}

void build_take_strings(Workload& work) {
  const Strings x(work);
  const Array indices = work.add_indices(DType::i64, x.count, x.count);
  const Ragged from{x.offsets.view(), x.bytes.view()};
  const Array offsets = work.add_output(DType::i32, x.count + 1);
  const Array bytes = work.add_output(DType::u8, taken_size(from, indices.view()).bytes);
  work.bytes = 3 * (indices.bytes() + offsets.bytes()) + 2 * bytes.bytes();
  work.run = repeating([from, at = indices.view(),
                        to = MutableRagged{offsets.view(), bytes.view()}] { take(from, at, to); });
  work.is_right = [=](int) {
    Index k = 0;
    return x.are_in(offsets, bytes, x.count, [&] { return indices[k++]; });
  };
}

}  // namespace

std::vector<Case> take_cases() {
  using enum DType;
  return {
      {"take", build_take, {f32, u8, f16, f64, bit}},
      {"take_rows", build_take, {f32}, {}, 64},
      {"compress_strings", build_compress_strings, {u8}, bit},
      {"take_strings", build_take_strings, {u8}},
      {"expand_bitmap", build_expand_bitmap, {bit}, bit},
      {"where_bitmap", build_where_bitmap, {bit}, bit},
  };
}

}  // namespace lanewise::bench
