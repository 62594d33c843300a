#pragma once

// Filter and take are one job: to gather pieces end to end into a new array. A piece is some rows
// of some array. Several pieces of one array are the shares of threads, and pieces of several
// arrays are the batches of a stream.

#include <deque>
#include <functional>
#include <span>

#include "arrow/field.hpp"
#include "arrow/layouts/rows.hpp"
#include "arrow/result.hpp"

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

/// An array of one null row. That of a record batch is valid itself, and null in each column.
Owned<ArrowArray> null_row(const Job& job, const Field& field);

/// Whether two arrays are the same memory, as when a table was cut into batches.
bool is_same_array(const Field& field, const ArrowArray& a, const ArrowArray& b);

/// Appends bytes that two rows of one type share exactly if their values are the same.
void append_key(const Job& job, const Field& field, const ArrowArray& array, Index row,
                std::string& key);

// Each of these follows a reference in an array, and refuses one that leads nowhere.

/// For `count` bytes or items from `first` on, where there are `size`.
inline void check_range(const Job& job, const Field& field, Index first, Index count, Index size) {
  if (first >= 0 && count >= 0 && first <= size && count <= size - first) return;
  job.check.fail({field, " has a value of length ", count, " at offset ", first,
                  ", but needs it to lie from 0 to ", size});
}

/// Entry `i` of `indices`, for a dictionary of this `length`.
Index dictionary_index(const Job& job, const Field& field, const std::byte* indices, Index i,
                       Index length);

/// `row` counts the array's offset.
Index run_holding(const Job& job, const Field& field, const ArrowArray& array, Index row);

class UnionMembers {
 public:
  UnionMembers(const Job& job, const Field& field);

  /// The number of the child that has this type id.
  Index of(std::byte id) const {
    const Index member = members_[std::to_integer<std::size_t>(id)];
    if (member < 0) fail(id);
    return member;
  }

 private:
  [[noreturn]] void fail(std::byte id) const;

  const Job& job_;
  const Field& field_;
  std::array<std::int16_t, 256> members_;
};

}  // namespace lanewise::detail
