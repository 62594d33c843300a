#pragma once

// An Arrow column as the data of compare, between and is_in, or as indices.

#include "arrow/columns/row_tests.hpp"
#include "base/check.hpp"
#include "python/arrow/tables.hpp"

namespace lanewise::python {

class Column {
 public:
  /// The arguments that say what becomes of a test's result.
  struct Destination {
    nb::handle packed, within, out;
  };

  /// Empty unless it is Arrow data of numbers, decimals, dates or times.
  static std::optional<Column> of(Argument argument);

  detail::RowTest compared(Compare op, const Column& other) const;
  detail::RowTest compared(Compare op, Argument scalar) const;
  detail::RowTest between(nb::handle low, nb::handle high, Closed closed) const;
  detail::RowTest among(nb::handle values) const;

  /// The mask of the rows that pass. `other` is the second column of a comparison.
  nb::object select(Call& call, const detail::RowTest& test, Destination destination,
                    const Column* other = nullptr) const;

  /// Refuses any type but integers. It lasts as long as both the column and the call.
  TableIndices as_indices(Call& call) const;

 private:
  Column(const char* name, Batches batches);

  ElementType type() const { return chunks_[0].values.type(); }
  bool is_float() const { return detail::is_float_dtype(type().dtype()); }
  /// NumPy's letter for what is stored.
  const char* storage() const;
  /// What `_columns.py` has to know of the type.
  nb::tuple description() const;
  /// What is stored for the rows that are not null, end to end.
  nb::bytes valid_values() const;
  Scalar real(Argument scalar) const;
  /// For the stored integers from `low` to `high`, which Python has not clamped yet.
  detail::RowTest in_range(nb::handle low, nb::handle high, bool inverted) const;

  const char* name_;
  const char* format_;
  Batches batches_;
  /// At least one.
  std::vector<detail::ArrowColumn> chunks_;
  std::int64_t rows_ = 0;
};

}  // namespace lanewise::python
