// Strings and lists: the layouts whose values lie end to end, between offsets.

#include "arrow/layouts/gather.hpp"
#include "runtime/dispatch.hpp"

namespace lanewise::detail {
namespace {

/// The values of one piece, measured and checked.
struct Measured {
  RaggedSource source{};
  ValueLengths lengths;
  /// The two offsets of each value, if they were gathered.
  Buffer ranges;
  /// Where its bytes or items go in the result.
  Index position = 0;

  RaggedSource as_ranges() const {
    return {ranges.data(), source.offset_size, source.bytes, source.size};
  }
};

RaggedSource source_of(const Field& field, const ArrowArray& array) {
  RaggedSource source{buffer_of(array, 1), field.width, nullptr, 0};
  if (field.layout == ArrowLayout::list) {
    source.size = array.children[0]->length;
  } else if (buffer_of(array, 2) != nullptr) {
    // The interface gives no sizes, so the last offset is all that tells how many bytes there are.
    source.bytes = buffer_of(array, 2);
    source.size = std::max<Index>(source.offset(array.offset + array.length), 0);
  }
  return source;
}

/// Codes and flags all have one length. For many indices, a pass that proves this costs less than
/// gathering their offsets.
ValueLengths lengths_if_lanes(RaggedSource x, const Rows& rows) {
  constexpr Index rows_per_index = 16;
  const auto difference = [&](Index i) { return std::uint64_t(x.offset(i)) - x.offset(0); };
  const Index n = rows.span();
  if (rows.count() * rows_per_index < n || difference(n) != difference(1) * n) return {};
  const MaskSource none{nullptr, MaskSource::Form::all_clear, 0, false};
  ValueLengths lengths = kernels().measure_values(x, none, n);
  if (!lengths.are_lanes()) return {};
  lengths.total = rows.count() * lengths.in_any;
  return lengths;
}

/// A filter checks the offsets of every row, and a take only those that it names.
Measured measure_piece(const Job& job, const Field& field, const Piece& piece) {
  const Rows& rows = *piece.rows;
  const ArrowArray& array = *piece.array;
  Measured values;
  if (rows.span() == 0) return values;
  const RaggedSource whole = source_of(field, array);
  values.source = whole.from(piece.first);
  const bool has_bytes = field.layout == ArrowLayout::binary;
  if (rows.has_mask()) {
    values.lengths = kernels().measure_values(values.source, rows.mask(), rows.span());
  } else if (has_bytes) {
    values.lengths = lengths_if_lanes(values.source, rows);
  }

  const bool by_indices = !rows.has_mask() || rows.method() == Rows::Method::indices;
  const bool gathers = !has_bytes || (by_indices && !values.lengths.are_lanes());
  if (gathers && rows.count() > 0 && values.lengths.are_valid()) {
    const Index size = 2 * field.width;
    values.ranges = job.allocate(rows.count(), size);
    rows.warm_cache(values.source.offsets, rows.span() * field.width);
    kernels().take[size](ranges_of(values.source), rows.indices(), rows.count(),
                         {values.ranges.data(), size}, size);
    values.lengths = kernels().measure_ranges(values.as_ranges(), rows.count());
  }
  if (!values.lengths.are_valid())
    fail_first_offsets(job.check, field, whole.from(array.offset), array.length);
  return values;
}

struct MeasuredPieces {
  MeasuredPieces(const Job& job, const Field& field, Pieces pieces) : each(pieces.size()) {
    job.for_each(pieces, [&](const Piece& piece) {
      each[&piece - pieces.data()] = measure_piece(job, field, piece);
    });
    for (Measured& values : each) {
      values.position = all.total;
      all += values.lengths;
    }
    check_offsets_fit(job.check, field, all.total, field.width);
  }

  std::vector<Measured> each;
  ValueLengths all;
};

/// Returns where the end of the first value goes.
std::byte* add_offsets(const Job& job, const Field& field, ResultArray& out) {
  std::byte* const offsets = out.add(job.allocate(out.length + 1, field.width));
  write_integer(offsets, field.width, 0);
  return offsets + field.width;
}

/// Returns false if the offsets are no longer as they were measured.
bool copy_values(const Measured& values, const Rows& rows, RaggedSink& out) {
  const RaggedSource& x = values.source;
  const bool has_ranges = values.ranges.data() != nullptr;
  if (!has_ranges && rows.has_mask())
    return kernels().compress_values(x, rows.mask(), rows.span(), values.lengths, out);
  const Index begin = clamped(x.offset(0), 0, x.size);
  const Index bytes = clamped(x.offset(rows.span()), begin, x.size) - begin;
  rows.warm_cache(x.bytes + begin, bytes);
  if (has_ranges)
    return kernels().copy_ranges(values.as_ranges(), rows.count(), values.lengths, out);

  const Index size = values.lengths.in_any;
  if (bytes != rows.span() * size) return false;
  kernels().take[size]({x.bytes + begin, size}, rows.indices(), rows.count(), {out.bytes, size},
                       size);
  kernels().append_ramp(rows.count(), size, x.offset_size, out);
  return true;
}

}  // namespace

void gather_binary(const Job& job, const Field& field, Pieces pieces, ResultArray& out) {
  const MeasuredPieces measured(job, field, pieces);
  std::byte* const ends = add_offsets(job, field, out);
  std::byte* const bytes = out.add(job.allocate(measured.all.total));
  job.for_each(pieces, [&](const Piece& piece) {
    const Rows& rows = *piece.rows;
    if (rows.count() == 0) return;
    const Measured& values = measured.each[&piece - pieces.data()];
    const Index spare = &piece == &pieces.back() ? Buffer::padding : 0;
    RaggedSink sink{ends + piece.at * field.width, rows.count(), bytes + values.position,
                    values.lengths.total + spare, values.position};
    const bool fits = copy_values(values, rows, sink);
    if (fits && sink.position == values.position + values.lengths.total) return;
    job.check.fail({"the offsets of ", field, " changed during the call"});
  });
}

void gather_list(const Job& job, const Field& field, Pieces pieces, ResultArray& out) {
  const MeasuredPieces measured(job, field, pieces);
  std::byte* const ends = add_offsets(job, field, out);
  std::vector<std::vector<RowRun>> runs(pieces.size());
  job.for_each(pieces, [&](const Piece& piece) {
    const Measured& values = measured.each[&piece - pieces.data()];
    const RaggedSource ranges = values.as_ranges();
    Index position = values.position;
    for (Index k = 0; k < piece.rows->count(); ++k) {
      const Index begin = ranges.offset(2 * k);
      const Index end = ranges.offset(2 * k + 1);
      append_run(runs[&piece - pieces.data()], begin, end);
      position += end - begin;
      write_integer(ends + (piece.at + k) * field.width, field.width, position);
    }
  });
  PieceList items;
  for (std::size_t k = 0; k < pieces.size(); ++k) {
    ArrowArray& child = *pieces[k].array->children[0];
    items.add(child, 0, job.allocator, std::move(runs[k]), child.length);
  }
  out.children.push_back(gather(job, field.children[0], items.pieces));
}

}  // namespace lanewise::detail
