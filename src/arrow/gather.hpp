#pragma once

// Filter and take are one job: to gather pieces end to end into a new array. A piece is some rows
// of some array. Several pieces of one array are the shares of threads, and pieces of several
// arrays are the batches of a stream.

#include <deque>
#include <functional>
#include <span>

#include "arrow/field.hpp"
#include "arrow/result.hpp"
#include "arrow/rows.hpp"

namespace lanewise::detail {

struct Piece {
  ArrowArray* array;
  /// Where row 0 of `rows` lies in the array's buffers, so with the array's offset.
  Index first;
  const Rows* rows;
  /// Where its rows go in the result.
  Index at;
};

/// The pieces of one array are neighbours.
using Pieces = std::span<const Piece>;

inline Index rows_in(Pieces pieces) {
  return pieces.empty() ? 0 : pieces.back().at + pieces.back().rows->count();
}

/// Pieces that own their rows.
struct PieceList {
  /// `rows` are the arguments of a `Rows`, which counts from row `first` of the array.
  void add(ArrowArray& array, Index first, auto&&... rows) {
    const Rows& added = owned.emplace_back(std::forward<decltype(rows)>(rows)...);
    pieces.push_back({&array, array.offset + first, &added, rows_in(pieces)});
  }

  std::deque<Rows> owned;
  std::vector<Piece> pieces;
};

/// What holds for a whole call.
struct Job {
  /// Calls `task(i)` for each i below `count`, on `threads` threads. It passes on the exception of
  /// the lowest i, so that the error does not depend on the threads.
  void share_out(Index count, const std::function<void(Index)>& task) const;

  void for_each(Pieces pieces, auto task) const {
    if (pieces.size() == 1) return task(pieces[0]);
    share_out(std::ssize(pieces), [&](Index i) { task(pieces[i]); });
  }

  Buffer allocate(Index count, Index size = 1) const { return {allocator, count, size}; }

  Check check;
  Allocator allocator;
  Execution execution;
  /// Whether a result may move arrays out of the input.
  bool owns_input;
  int threads = 1;
  /// Whether the threads share out the columns of the outermost struct, and not pieces.
  bool by_columns = false;
};

Owned<ArrowArray> gather(const Job& job, const Field& field, Pieces pieces);

// Its parts. Each adds what follows the validity bitmap to `out`.

void gather_binary(const Job& job, const Field& field, Pieces pieces, ResultArray& out);
void gather_list(const Job& job, const Field& field, Pieces pieces, ResultArray& out);
void gather_dense_union(const Job& job, const Field& field, Pieces pieces, ResultArray& out);
void gather_run_ends(const Job& job, const Field& field, Pieces pieces, ResultArray& out);
void gather_views(const Job& job, const Field& field, Pieces pieces, ResultArray& out);
void gather_list_views(const Job& job, const Field& field, Pieces pieces, ResultArray& out);
void gather_dictionary(const Job& job, const Field& field, Pieces pieces, ResultArray& out);

/// From the buffer of this number, which holds an element of `size` bytes for each row.
Buffer gather_elements(const Job& job, Pieces pieces, Index buffer, Index size);

/// The same for bits. A null `bitmap_of(array)` stands for set bits.
Buffer gather_bits(const Job& job, Pieces pieces, const std::byte* bitmap_of(const ArrowArray&));

}  // namespace lanewise::detail
