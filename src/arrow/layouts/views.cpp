// String views and list views: the layouts whose rows point anywhere into something they share.

#include "arrow/layouts/binary_view.hpp"
#include "arrow/layouts/gather.hpp"

namespace lanewise::detail {
namespace {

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

/// The gathered rows of list views, which still point into the children that they came from.
struct ListViews {
  /// Adds each item of `child` that some of the `rows` cover, once, and points those rows at them.
  void move_items(ArrowArray& child, RowRun rows, PieceList& items) const {
    const Index width = field.width;
    std::vector<std::pair<Index, Index>> begins_and_rows;
    for (Index k = rows.begin; k < rows.end; ++k) {
      if (!is_valid_row(validity, k)) write_integer(sizes + k * width, width, 0);
      const Index begin = read_integer(offsets + k * width, width);
      write_integer(offsets + k * width, width, 0);
      if (size_of(k) == 0) continue;
      check_range(job, field, begin, size_of(k), child.length);
      begins_and_rows.emplace_back(begin, k);
    }
    if (!std::ranges::is_sorted(begins_and_rows)) std::ranges::sort(begins_and_rows);

    std::vector<RowRun> runs;
    // What to add to a place in the last run, for its place in the result.
    Index shift = rows_in(items.pieces);
    Index covered = 0;
    for (const auto& [begin, k] : begins_and_rows) {
      const Index end = std::max(covered, begin + size_of(k));
      shift -= std::max<Index>(begin - covered, 0);
      append_run(runs, std::max(begin, covered), end);
      covered = end;
      write_integer(offsets + k * width, width, begin + shift);
    }
    items.add(child, 0, job.allocator, std::move(runs), child.length);
    check_offsets_fit(job.check, field, rows_in(items.pieces), width);
  }

  Index size_of(Index k) const { return read_integer(sizes + k * field.width, field.width); }

  const Job& job;
  const Field& field;
  const std::byte* validity;
  std::byte* offsets;
  std::byte* sizes;
};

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
  const ListViews lists{job, field, static_cast<const std::byte*>(out.pointers[0]),
                        out.add(gather_elements(job, pieces, 1, field.width)),
                        out.add(gather_elements(job, pieces, 2, field.width))};
  PieceList items;
  for (Pieces rest = pieces; !rest.empty();) {
    ArrowArray& child = *rest[0].array->children[0];
    const auto shares_child = [&](const Piece& piece) {
      return is_same_array(field.children[0], child, *piece.array->children[0]);
    };
    const Pieces sharing(rest.begin(), std::ranges::find_if_not(rest, shares_child));
    if (job.owns_input && sharing.size() == pieces.size())
      return out.children.push_back(Owned(child));
    lists.move_items(child, {sharing[0].at, rows_in(sharing)}, items);
    rest = rest.subspan(sharing.size());
  }
  out.children.push_back(gather(job, field.children[0], items.pieces));
}

}  // namespace lanewise::detail
