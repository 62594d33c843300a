#pragma once

#include "ops/tokens/rows.hpp"

namespace lanewise::detail {

/// A number for each row: one scalar, or the elements of an array that is aligned from axis 0.
class RowNumbers {
 public:
  enum class Kind { integers, reals };

  RowNumbers(const Check& check, const Arg& array, const Shape& rows, Kind kind);
  RowNumbers(const Check& check, Name name, const Operand& given, const Shape& rows, Kind kind,
             std::initializer_list<const Arg*> outputs);

  bool is_scalar() const { return array_ == nullptr; }
  double operator[](Index row) const { return is_scalar() ? scalar_ : read(row); }

 private:
  double read(Index row) const;

  double scalar_ = 0;
  const Geometry* array_ = nullptr;
  Runs<1> runs_;
};

}  // namespace lanewise::detail
