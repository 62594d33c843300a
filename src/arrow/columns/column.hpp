#pragma once

// An Arrow column as the calls that compare take it, for the fronts.

#include <optional>
#include <string_view>

#include "lanewise/arrow_abi.h"
#include "lanewise/mask.hpp"

namespace lanewise::detail {

struct ArrowColumn {
  enum class Kind { number, decimal, date, time, timestamp, duration };

  Kind kind;
  /// Dates and times are integers that count ticks. So are decimals of up to 18 digits, whatever
  /// their width. Longer ones are opaque, and hold a signed integer of that size.
  View values;
  /// The bytes from one value to the next.
  std::int64_t width;
  /// Absent if no value is null.
  std::optional<Bits> validity;
  /// A decimal is its integer over 10 to this power.
  int scale = 0;
  /// For dates and times.
  std::int64_t nanoseconds_per_tick = 0;
  /// Of a timestamp. It lies in the schema.
  std::string_view time_zone{};
};

/// Whether `read_column` takes arrays of this schema, as far as its format tells.
bool is_column(const ArrowSchema& schema);

/// Borrows an array of numbers, decimals, dates or times. Any other type is an error of `call` that
/// names `argument`.
LANEWISE_API ArrowColumn read_column(const char* call, const char* argument,
                                     const ArrowSchema& schema, const ArrowArray& array);

}  // namespace lanewise::detail
