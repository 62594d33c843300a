// The choice by layout, and the layouts that are no more than their children.

#include "arrow/layouts/gather.hpp"

#include <atomic>
#include <exception>

#include "runtime/threads.hpp"

namespace lanewise::detail {
namespace {

void gather_validity(const Job& job, Pieces pieces, ResultArray& out) {
  const auto has_nulls = [](const Piece& piece) { return validity_of(*piece.array) != nullptr; };
  Buffer bitmap;
  if (out.length > 0 && std::ranges::any_of(pieces, has_nulls)) {
    bitmap = gather_bits(job, pieces, validity_of);
    out.null_count = kernels().count({bitmap.data(), MaskSource::Form::bits, 0, true}, out.length);
  }
  if (out.null_count == 0) return out.pointers.push_back(nullptr);
  out.add(std::move(bitmap));
}

/// For children that have a row for each of their parent's.
void gather_columns(const Job& job, const Field& field, Pieces pieces, ResultArray& out) {
  out.children.resize(field.children.size());
  const auto gather_column = [&](const Job& own, Index i, std::span<Piece> of_child) {
    for (std::size_t k = 0; k < pieces.size(); ++k) {
      ArrowArray* const child = pieces[k].array->children[i];
      of_child[k] = {child, child->offset + pieces[k].first, pieces[k].rows, pieces[k].at};
    }
    out.children[i] = gather(own, field.children[i], of_child);
  };
  if (!job.by_columns) {
    std::vector<Piece> of_child(pieces.size());
    for (Index i = 0; i < std::ssize(field.children); ++i) gather_column(job, i, of_child);
    return;
  }
  Job alone = job;
  alone.threads = 1;
  alone.by_columns = false;
  job.share_out(std::ssize(field.children), [&](Index i) {
    std::vector<Piece> of_child(pieces.size());
    gather_column(alone, i, of_child);
  });
}

void gather_sparse_union(const Job& job, const Field& field, Pieces pieces, ResultArray& out) {
  const std::byte* const ids = out.add(gather_elements(job, pieces, 0, 1));
  const UnionMembers members(job, field);
  for (Index k = 0; k < out.length; ++k) members.of(ids[k]);
  gather_columns(job, field, pieces, out);
}

void gather_fixed_list(const Job& job, const Field& field, Pieces pieces, ResultArray& out) {
  const Index items = field.width;
  if (items > 0)
    check_offsets_fit(job.check, field, std::min(out.length, INT64_MAX / items) * items, 8);
  PieceList of_child;
  for (const Piece& piece : pieces) {
    std::vector<RowRun> runs;
    piece.rows->for_each_run(
        [&](Index begin, Index end) { append_run(runs, begin * items, end * items); });
    of_child.add(*piece.array->children[0], piece.first * items, job.allocator, std::move(runs),
                 piece.rows->span() * items);
  }
  out.children.push_back(gather(job, field.children[0], of_child.pieces));
}

void gather_values(const Job& job, const Field& field, Pieces pieces, ResultArray& out) {
  switch (field.layout) {
    using enum ArrowLayout;
    case null:
      out.null_count = out.length;
      return;
    case boolean:
      out.add(gather_bits(job, pieces, [](const ArrowArray& x) { return buffer_of(x, 1); }));
      return;
    case fixed:
      out.add(gather_elements(job, pieces, 1, field.width));
      return;
    case sparse_union:
      return gather_sparse_union(job, field, pieces, out);
    case structure:
      return gather_columns(job, field, pieces, out);
    case fixed_list:
      return gather_fixed_list(job, field, pieces, out);
    case binary:
      return gather_binary(job, field, pieces, out);
    case list:
      return gather_list(job, field, pieces, out);
    case dense_union:
      return gather_dense_union(job, field, pieces, out);
    case run_ends:
      return gather_run_ends(job, field, pieces, out);
    case view:
      return gather_views(job, field, pieces, out);
    case list_view:
      return gather_list_views(job, field, pieces, out);
    case dictionary:
      return gather_dictionary(job, field, pieces, out);
  }
}

}  // namespace

void Job::share_out(Index count, const std::function<void(Index)>& task) const {
  if (threads == 1 || count < 2) {
    for (Index i = 0; i < count; ++i) task(i);
    return;
  }
  std::vector<std::exception_ptr> failures(count);
  std::atomic<Index> next = 0;
  auto work = [&] {
    for (Index i = next++; i < count; i = next++) {
      try {
        task(i);
      } catch (...) {
        failures[i] = std::current_exception();
      }
    }
  };
  const auto trampoline = [](void* data, std::int64_t) { (*static_cast<decltype(work)*>(data))(); };
  run_tasks(execution, static_cast<int>(std::min<Index>(threads, count)), trampoline, &work);
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

Owned<ArrowArray> gather(const Job& job, const Field& field, Pieces pieces) {
  auto out = std::make_unique<ResultArray>(rows_in(pieces));
  if (field.has_validity()) gather_validity(job, pieces, *out);
  gather_values(job, field, pieces, *out);
  return ResultArray::finish(std::move(out));
}

}  // namespace lanewise::detail
