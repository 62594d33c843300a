// Dense unions and run-end encoding: the layouts in which each row names a row of a child.

#include "arrow/gather.hpp"

namespace lanewise::detail {
namespace {

class RunEnds {
 public:
  RunEnds(const Job& job, const Field& field, const ArrowArray& array)
      : job_(job), field_(field), ends_(*array.children[0]) {}

  Index count() const { return ends_.length; }

  void check_order() const {
    for (Index run = 0, before = 0; run < count(); before = end_of(run++)) {
      if (end_of(run) > before) continue;
      job_.check.fail({"the run ends of ", field_, " go from ", before, " to ", end_of(run),
                       " at run ", run, ", but need to increase"});
    }
  }

  /// The run that holds `row`, and where it ends. Mostly it is the last one found, or the next.
  std::pair<Index, Index> find(Index row) {
    const auto holds = [&](Index run) {
      return run < count() && row < end_of(run) && (run == 0 || row >= end_of(run - 1));
    };
    if (!holds(last_) && !holds(++last_)) {
      last_ = 0;
      for (Index high = count(); last_ < high;) {
        const Index middle = last_ + (high - last_) / 2;
        row < end_of(middle) ? high = middle : last_ = middle + 1;
      }
    }
    const Index end = last_ < count() ? end_of(last_) : 0;
    if (end <= row) job_.check.fail({"the run ends of ", field_, " do not reach row ", row});
    return {last_, end};
  }

 private:
  Index end_of(Index run) const {
    const Index size = field_.children[0].width;
    const std::byte* const at = buffer_of(ends_, 1) + (ends_.offset + run) * size;
    if (size != 2) return read_integer(at, size);
    std::int16_t end = 0;
    std::memcpy(&end, at, sizeof end);
    return end;
  }

  const Job& job_;
  const Field& field_;
  const ArrowArray& ends_;
  Index last_ = 0;
};

/// The runs of a result.
struct GatheredRuns {
  void add(Index run, Index rows) {
    if (!sources.empty() && run == sources.back()) {
      ends.back() += rows;
      return;
    }
    sources.push_back(run);
    ends.push_back((ends.empty() ? 0 : ends.back()) + rows);
  }

  std::vector<Index> ends;
  /// The run that each came from, for those of the current array.
  std::vector<Index> sources;
};

}  // namespace

void gather_run_ends(const Job& job, const Field& field, Pieces pieces, ResultArray& out) {
  const Index size = field.children[0].width;
  if (size < 8 && out.length >= Index{1} << (8 * size - 1)) {
    job.check.fail({"the run ends of ", field, " would overflow: the result has ", out.length,
                    " rows, but they have ", 8 * size, " bits"});
  }
  GatheredRuns runs;
  PieceList values;
  for (const Piece& piece : pieces) {
    RunEnds given(job, field, *piece.array);
    piece.rows->for_each_run([&](Index begin, Index end) {
      for (Index row = piece.first + begin; row < piece.first + end;) {
        const auto [run, run_end] = given.find(row);
        const Index rows = std::min(run_end, piece.first + end) - row;
        runs.add(run, rows);
        row += rows;
      }
    });
    if (&piece != &pieces.back() && (&piece + 1)->array == piece.array) continue;
    if (piece.rows->has_mask()) given.check_order();
    values.add(*piece.array->children[1], 0, std::exchange(runs.sources, {}), given.count());
  }

  auto ends = std::make_unique<ResultArray>(std::ssize(runs.ends));
  ends->pointers.push_back(nullptr);
  std::byte* const to = ends->add(job.allocate(ends->length, size));
  for (Index k = 0; k < ends->length; ++k) write_integer(to + k * size, size, runs.ends[k]);
  out.children.push_back(ResultArray::finish(std::move(ends)));
  out.children.push_back(gather(job, field.children[1], values.pieces));
}

void gather_dense_union(const Job& job, const Field& field, Pieces pieces, ResultArray& out) {
  constexpr Index size = sizeof(std::int32_t);
  const std::byte* const ids = out.add(gather_elements(job, pieces, 0, 1));
  std::byte* const offsets = out.add(gather_elements(job, pieces, 1, size));
  const Index children = std::ssize(field.children);
  std::array<Index, 256> child_of;
  child_of.fill(-1);
  for (Index i = 0; i < children; ++i) child_of[field.type_ids[i]] = i;

  std::vector<PieceList> of_child(children);
  for (const Piece& piece : pieces) {
    std::vector<std::vector<Index>> rows(children);
    for (Index k = piece.at; k < piece.at + piece.rows->count(); ++k) {
      const Index i = child_of[std::to_integer<std::size_t>(ids[k])];
      if (i < 0) {
        job.check.fail({field, " has the type id ", Index{std::to_integer<std::int8_t>(ids[k])},
                        ", which its format lacks"});
      }
      const Index offset = read_integer(offsets + k * size, size);
      if (const Index length = piece.array->children[i]->length; offset < 0 || offset >= length) {
        job.check.fail({field, " has the offset ", offset, " into a child of length ", length});
      }
      write_integer(offsets + k * size, size, rows_in(of_child[i].pieces) + std::ssize(rows[i]));
      rows[i].push_back(offset);
    }
    for (Index i = 0; i < children; ++i) {
      ArrowArray& child = *piece.array->children[i];
      of_child[i].add(child, 0, std::move(rows[i]), child.length);
      check_offsets_fit(job.check, field, rows_in(of_child[i].pieces) - 1, size);
    }
  }
  for (Index i = 0; i < children; ++i) {
    out.children.push_back(gather(job, field.children[i], of_child[i].pieces));
  }
}

}  // namespace lanewise::detail
