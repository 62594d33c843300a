#pragma once

// Compare, between and is_in for Arrow columns, which have chunks, nulls and decimals.

#include <functional>
#include <span>
#include <vector>

#include "arrow/columns/column.hpp"
#include "base/interval.hpp"
#include "kernels/arguments.hpp"
#include "lanewise/compare.hpp"

namespace lanewise::detail {

/// Writes a bit for each of `n` values that lie end to end. It may write whole words. Only a test
/// of two columns reads `b`.
using RowTest =
    std::function<void(Index n, const std::byte* a, const std::byte* b, std::byte* out)>;

// In these, `type` is that of `ArrowColumn::values`, so an opaque one is a long signed integer.

RowTest test_interval(ElementType type, Interval interval);
/// For an opaque type. Both ends count, and each is an element.
RowTest test_long_interval(ElementType type, const std::byte* low, const std::byte* high,
                           bool inverted);
RowTest test_relation(ElementType type, Compare op);
/// `values` are contiguous. The test keeps a copy.
RowTest test_membership(const View& values);

using ColumnChunks = std::span<const ArrowColumn>;

/// Clears the entry of `bitmap` for each of so many `rows` that is null or fails the test. Rows
/// whose entries are clear already cost little. `b` is empty, or has the type and the rows of `a`.
void keep_passing_rows(const RowTest& test, ColumnChunks a, ColumnChunks b, Index rows,
                       std::byte* bitmap);

}  // namespace lanewise::detail
