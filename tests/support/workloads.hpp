#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "lanewise/runtime.hpp"
#include "support/random.hpp"

// One table of every function, for the promises that all of them make.

namespace lanewise::test {

/// The inputs and outputs of the workloads. Every instance starts out the same.
struct Arrays {
  /// Odd, so that chunks and rows end inside vectors and bytes, and more than a tile of `route`.
  static constexpr std::int64_t rows = 127;
  static constexpr std::int64_t columns = 131;

  Arrays();
  bool operator==(const Arrays&) const = default;

  Array x{DType::f32, {rows, columns}};  // in [0, 1), like `y`
  Array y = x;
  Array mask{DType::u8, x.shape};
  Array bits{DType::u8, {x.size() / 8 + 2}};
  Array row_mask{DType::u8, {rows}};
  Array lengths{DType::i32, {rows}};  // below `columns`, so they serve as labels too

  Array out = x;
  Array second_out = x;
  Array mask_out = mask;
  Array bits_out = bits;
  Array positions{DType::i64, {x.size()}};
  double returned = 0;
};

/// A call that allocates nothing around the library's function, and leaves no result unspecified.
struct Workload {
  std::string_view name;
  void (*run)(Arrays&, const Execution&);
  /// False where any two chunks could write one byte, so that the call keeps to one thread.
  bool splits = true;

  /// Fresh arrays after the call.
  Arrays result(const Execution& execution = {}) const;
};

std::span<const Workload> workloads();

}  // namespace lanewise::test
