#pragma once

#include <functional>
#include <map>
#include <string_view>
#include <vector>

#include "cases/array.hpp"
#include "cases/inputs.hpp"

namespace lanewise::bench {

/// Masks that take turns, so that a branch predictor cannot learn one.
struct Masks {
  std::vector<Array> arrays;
  /// The set entries of each.
  std::vector<Index> counts;

  int turns() const { return static_cast<int>(arrays.size()); }
  Index bytes() const { return arrays.front().bytes(); }
  Index mean_count() const;
  std::vector<Mask> views() const;
};

/// Walks the positions of a mask's set entries.
struct SetEntries {
  Array mask;
  Index position = 0;

  Index next() {
    while (mask[position] == 0) ++position;
    return position++;
  }
};

/// Consecutive bytes that a call cannot avoid moving.
struct Stream {
  std::byte* data;
  Index bytes;
  bool is_read;
  bool is_written;
};

/// Makes so many calls, and returns the turn of the last one.
using Loop = std::function<int(Index calls)>;

/// Calls `call(turn)`, with the turn going round. The loop is compiled with the call, so that
/// `std::function` adds nothing to the time of a small one.
template <class Call>
Loop in_turns(int turns, Call call) {
  return [turns, call, last = 0](Index calls) mutable {
    int turn = last;
    for (; calls > 0; --calls) {
      if (++turn == turns) turn = 0;
      call(turn);
    }
    return last = turn;
  };
}

template <class Call>
Loop repeating(Call call) {
  return in_turns(1, [call](int) { call(); });
}

/// One call, with its arguments built, ready to be checked and timed. A peer replaces `run`, and so
/// gets the same inputs and the same check.
struct Workload {
  /// Outputs hold this byte before a checked call, so that no earlier result can pass for its own.
  static constexpr int poison = 0xA5;

  Inputs* memory;
  DType dtype;
  /// A case may round this to whole rows.
  Index elements;
  /// The length of a row, in the cases that have rows.
  Index row = 0;
  DType mask_dtype = DType::u8;
  Density density = half_set;

  std::vector<Array> in{};
  std::vector<Array> out{};
  Masks masks{};
  /// As large as the results that the call allocates for itself. A ceiling writes these instead.
  std::vector<Array> allocated{};
  /// Gets what the call returns, if anything.
  double* result = nullptr;
  /// The call keeps some elements of its output, so it has to read the lines that it writes.
  bool updates_output = false;
  /// The bytes that must move, of each array that need not move whole.
  std::map<const std::byte*, Index> partly_moved{};

  /// Logical reads plus writes of one call, with any checking pass that its contract requires.
  Index bytes = 0;
  Loop run{};
  std::function<bool(int turn)> is_right{};

  // For the cases: each adds to the fields above.
  Array add_input();
  Array add_indices(DType type, Index size, Index bound);
  Array add_output(DType type, Index size);
  Array add_output() { return add_output(dtype, elements); }
  double* add_result();
  const Masks& add_masks(Index size, const Density& fill);
  const Masks& add_masks() { return add_masks(elements, density); }
  /// Rounds `elements` to whole rows, and returns their number.
  Index cut_into_rows();
  /// Notes that a call needs only `count` elements of `array`, and returns their bytes.
  Index moves_only(const Array& array, Index count);

  /// The inputs, the mask of that turn and the outputs, in that order, without `result`.
  std::vector<Array> arguments(int turn) const;
  /// One for each argument, then those of `allocated`. A pass that only counts or checks adds
  /// nothing here.
  std::vector<Stream> streams(int turn) const;

  /// Makes one call and checks all that it wrote.
  bool verify() const;
};

/// Selects the tier and the thread limit of the calls that follow. 0 threads is the default limit.
void run_on(std::string_view tier, int threads);

/// `memcpy` of `elements`, in equal parts on `threads` threads.
Workload copy_workload(Inputs& inputs, DType dtype, Index elements, int threads);

}  // namespace lanewise::bench
