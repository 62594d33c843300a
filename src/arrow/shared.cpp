// Views, list views and dictionaries: the layouts whose rows point into something that they share.
// A result keeps that whole. If its pieces have several, it joins them and shifts the pointers.

#include <numeric>
#include <string_view>
#include <unordered_map>

#include "arrow/gather.hpp"

namespace lanewise::detail {
namespace {

/// A view, as four i32. A value of up to 12 bytes lies in the last three.
struct BinaryView {
  static constexpr Index most_inlined = 12;

  std::int32_t length;
  std::int32_t prefix;
  std::uint32_t buffer;
  std::int32_t offset;
};

BinaryView view_at(const std::byte* views, Index i) {
  BinaryView view;
  std::memcpy(&view, views + i * sizeof view, sizeof view);
  return view;
}

// The data of an array of views follows its first two buffers. The last buffer has the sizes.

Index data_count(const ArrowArray& views) { return views.n_buffers - 3; }

Index data_size(const ArrowArray& views, Index i) {
  return read_integer(buffer_of(views, views.n_buffers - 1) + i * sizeof(Index), sizeof(Index));
}

bool have_same_data(const ArrowArray& a, const ArrowArray& b) {
  bool same = a.n_buffers == b.n_buffers;
  for (Index i = 0; same && i < data_count(a); ++i)
    same = a.buffers[2 + i] == b.buffers[2 + i] && data_size(a, i) == data_size(b, i);
  return same;
}

/// Whether two arrays are the same memory, as when a table was cut into batches.
bool is_same_array(const Field& field, const ArrowArray& a, const ArrowArray& b) {
  if (a.length != b.length || a.offset != b.offset) return false;
  if (field.layout == ArrowLayout::null) return true;
  // Each export of views has a buffer of sizes of its own.
  const bool has_views = field.layout == ArrowLayout::view;
  if (has_views && !have_same_data(a, b)) return false;
  const Index buffers = has_views ? 2 : a.buffers != nullptr ? a.n_buffers : 0;
  if (!std::equal(a.buffers, a.buffers + buffers, b.buffers)) return false;
  if (field.layout == ArrowLayout::dictionary)
    return is_same_array(field.children[0], *a.dictionary, *b.dictionary);
  for (std::size_t i = 0; i < field.children.size(); ++i) {
    if (!is_same_array(field.children[i], *a.children[i], *b.children[i])) return false;
  }
  return true;
}

/// The arrays that the pieces point into, end to end.
struct Joined {
  Joined(const Job& job, const Field& field, Pieces pieces,
         ArrowArray& target_of(const ArrowArray&)) {
    PieceList wholes;
    for (const Piece& piece : pieces) {
      ArrowArray& target = target_of(*piece.array);
      if (wholes.pieces.empty() || !is_same_array(field, *wholes.pieces.back().array, target)) {
        check_offsets_fit(job.check, field, rows_in(wholes.pieces) + target.length, 8);
        wholes.add(target, 0, job.allocator,
                   std::vector<RowRun>(target.length > 0, {0, target.length}), target.length);
      }
      places.push_back({wholes.pieces.back().at, rows_in(wholes.pieces)});
    }
    has_several = wholes.pieces.size() > 1;
    array = job.owns_input && wholes.pieces.size() == 1 ? Owned(*wholes.pieces[0].array)
                                                        : gather(job, field, wholes.pieces);
  }

  Owned<ArrowArray> array;
  /// Where the target of each piece lies in it.
  std::vector<RowRun> places;
  bool has_several;
};

void add_view_data(const Job& job, const Field& field, ArrowArray& views, std::vector<Index>& sizes,
                   ResultArray& out) {
  for (Index i = 0; i < data_count(views); ++i) {
    const Index size = sizes.emplace_back(data_size(views, i));
    const std::byte* const data = buffer_of(views, 2 + i);
    if (size < 0 || (size > 0 && data == nullptr)) {
      job.check.fail({"buffer ", 2 + i, " of ", field, " is null, or its size is negative"});
    }
    if (job.owns_input) {
      out.pointers.push_back(data);
    } else {
      std::copy_n(data, size, out.add(job.allocate(size)));
    }
  }
  if (job.owns_input && data_count(views) > 0) out.shared.emplace_back(views);
}

bool is_valid_row(const std::byte* validity, Index i) {
  return validity == nullptr || (validity[i / 8] >> i % 8 & std::byte{1}) != std::byte{0};
}

/// The bytes of a value of a dictionary that `gather` made, if its type has no children.
std::string_view bytes_of_value(const Job& job, const Field& field, const ArrowArray& array,
                                Index i) {
  const auto text = [](const std::byte* data, Index size) {
    return std::string_view(reinterpret_cast<const char*>(data), size);
  };
  const std::byte* const values = buffer_of(array, 1);
  if (field.layout == ArrowLayout::boolean) return is_valid_row(values, i) ? "1" : "0";
  if (field.layout == ArrowLayout::fixed) return text(values + i * field.width, field.width);
  if (field.layout == ArrowLayout::binary) {
    const RaggedSource x{values, field.width, buffer_of(array, 2), 0};
    return text(x.bytes + x.offset(i), x.offset(i + 1) - x.offset(i));
  }
  const BinaryView view = view_at(values, i);
  if (view.length >= 0 && view.length <= BinaryView::most_inlined)
    return text(values + i * sizeof view + sizeof view.length, view.length);
  if (view.length < 0 || view.buffer >= data_count(array) || view.offset < 0 ||
      Index{view.offset} + view.length > data_size(array, view.buffer)) {
    job.check.fail({field, " has a view that lies outside its buffers"});
  }
  return text(buffer_of(array, 2 + view.buffer) + view.offset, view.length);
}

/// Keeps the first of each value, unless the values are nested. Returns where each one went.
std::vector<Index> drop_duplicates(const Job& job, const Field& field, Owned<ArrowArray>& values) {
  std::vector<Index> places(values->length);
  if (field.layout == ArrowLayout::structure || !field.has_validity() || !field.children.empty()) {
    std::iota(places.begin(), places.end(), 0);
    return places;
  }
  std::unordered_map<std::optional<std::string_view>, Index> seen;
  std::vector<Index> firsts;
  for (Index i = 0; i < values->length; ++i) {
    std::optional<std::string_view> key;
    if (is_valid_row(validity_of(*values), i)) key = bytes_of_value(job, field, *values, i);
    const auto [entry, is_new] = seen.emplace(key, std::ssize(firsts));
    if (is_new) firsts.push_back(i);
    places[i] = entry->second;
  }
  PieceList distinct;
  distinct.add(*values, 0, std::move(firsts), values->length);
  values = gather(job, field, distinct.pieces);
  return places;
}

}  // namespace

void gather_views(const Job& job, const Field& field, Pieces pieces, ResultArray& out) {
  std::byte* const views = out.add(gather_elements(job, pieces, 1, sizeof(BinaryView)));
  std::vector<Index> sizes;
  const ArrowArray* last = nullptr;
  Index shift = 0;
  for (const Piece& piece : pieces) {
    if (piece.rows->count() == 0) continue;
    if (last == nullptr || !have_same_data(*last, *piece.array)) {
      shift = std::ssize(sizes);
      add_view_data(job, field, *piece.array, sizes, out);
      last = piece.array;
    }
    for (Index k = piece.at; shift != 0 && k < piece.at + piece.rows->count(); ++k) {
      BinaryView view = view_at(views, k);
      view.buffer += view.length > BinaryView::most_inlined ? shift : 0;
      std::memcpy(views + k * sizeof view, &view, sizeof view);
    }
  }
  std::ranges::copy(std::as_bytes(std::span(sizes)),
                    out.add(job.allocate(std::ssize(sizes), sizeof(Index))));
}

void gather_list_views(const Job& job, const Field& field, Pieces pieces, ResultArray& out) {
  const Index size = field.width;
  std::byte* const offsets = out.add(gather_elements(job, pieces, 1, size));
  out.add(gather_elements(job, pieces, 2, size));
  Joined items(job, field.children[0], pieces,
               [](const ArrowArray& array) -> ArrowArray& { return *array.children[0]; });
  if (items.has_several) check_offsets_fit(job.check, field, items.array->length, size);
  for (std::size_t p = 0; items.has_several && p < pieces.size(); ++p) {
    const auto [begin, end] = items.places[p];
    for (Index k = pieces[p].at; k < pieces[p].at + pieces[p].rows->count(); ++k) {
      const Index offset = read_integer(offsets + k * size, size);
      write_integer(offsets + k * size, size, begin + clamped(offset, 0, end - begin));
    }
  }
  out.children.push_back(std::move(items.array));
}

void gather_dictionary(const Job& job, const Field& field, Pieces pieces, ResultArray& out) {
  const Index size = field.width;
  std::byte* const indices = out.add(gather_elements(job, pieces, 1, size));
  Joined values(job, field.children[0], pieces,
                [](const ArrowArray& array) -> ArrowArray& { return *array.dictionary; });
  out.dictionary = std::move(values.array);
  if (!values.has_several) return;

  const std::vector<Index> places = drop_duplicates(job, field.children[0], out.dictionary);
  const bool is_signed = field.schema->format[0] >= 'a';
  if (size < 8 && out.dictionary->length > Index{1} << (8 * size - is_signed)) {
    job.check.fail({"the indices of ", field, " would overflow: the batches' dictionaries have ",
                    out.dictionary->length, " values together, but the indices have ", 8 * size,
                    " bits"});
  }
  const auto* const validity = static_cast<const std::byte*>(out.pointers[0]);
  job.for_each(pieces, [&](const Piece& piece) {
    const auto [begin, end] = values.places[&piece - pieces.data()];
    for (Index k = piece.at; k < piece.at + piece.rows->count(); ++k) {
      if (!is_valid_row(validity, k)) continue;
      std::uint64_t index = 0;
      std::memcpy(&index, indices + k * size, size);
      if (index >= static_cast<std::uint64_t>(end - begin)) {
        job.check.fail({field, " has an index outside its dictionary of ", end - begin});
      }
      write_integer(indices + k * size, size, places[begin + index]);
    }
  });
}

}  // namespace lanewise::detail
