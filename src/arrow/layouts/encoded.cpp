// Dense unions and run-end encoding: the layouts in which each row names a row of a child.

#include "arrow/layouts/gather.hpp"

namespace lanewise::detail {
namespace {

class RunEnds {
 public:
  RunEnds(const Job& job, const Field& field, const ArrowArray& array)
      : job_(job), field_(field), ends_(*array.children[0]) {}

  Index count() const { return ends_.length; }

  /// Only for the runs that hold these rows, since a slice shares the runs of the whole array.
  void check_order(Index begin, Index end) {
    if (begin == end) return;
    for (Index run = find(begin).first; end_of(run) < end; ++run) {
      if (run + 1 == count()) fail_short(end_of(run));
      if (end_of(run + 1) > end_of(run)) continue;
      job_.check.fail({"the run ends of ", field_, " go from ", end_of(run), " to ",
                       end_of(run + 1), " at run ", run + 1, ", but need to increase"});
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
    if (end <= row) fail_short(row);
    return {last_, end};
  }

 private:
  [[noreturn]] void fail_short(Index row) const {
    job_.check.fail({"the run ends of ", field_, " do not reach row ", row});
  }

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

Index run_holding(const Job& job, const Field& field, const ArrowArray& array, Index row) {
  return RunEnds(job, field, array).find(row).first;
}

UnionMembers::UnionMembers(const Job& job, const Field& field) : job_(job), field_(field) {
  members_.fill(-1);
  for (std::size_t i = 0; i < field.type_ids.size(); ++i)
    members_[field.type_ids[i]] = static_cast<std::int16_t>(i);
}

void UnionMembers::fail(std::byte id) const {
  job_.check.fail({field_, " has the type id ", Index{std::to_integer<std::int8_t>(id)},
                   ", which its format lacks"});
}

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
    if (piece.rows->has_mask()) given.check_order(piece.first, piece.first + piece.rows->span());
    piece.rows->for_each_run([&](Index begin, Index end) {
      for (Index row = piece.first + begin; row < piece.first + end;) {
        const auto [run, run_end] = given.find(row);
        const Index rows = std::min(run_end, piece.first + end) - row;
        runs.add(run, rows);
        row += rows;
      }
    });
    if (&piece != &pieces.back() && (&piece + 1)->array == piece.array) continue;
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
  const UnionMembers members(job, field);

  std::vector<PieceList> of_child(children);
  for (const Piece& piece : pieces) {
    std::vector<std::vector<Index>> rows(children);
    for (Index k = piece.at; k < piece.at + piece.rows->count(); ++k) {
      const Index i = members.of(ids[k]);
      const Index offset = read_integer(offsets + k * size, size);
      check_range(job, field, offset, 1, piece.array->children[i]->length);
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
