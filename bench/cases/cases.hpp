#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "cases/workload.hpp"

namespace lanewise::bench {

/// One use of one function. Names are part of the output format: add cases, but never change one.
struct Case {
  std::string_view name;
  /// Gives a workload its arrays, `bytes`, `run` and `is_right`.
  void (*build)(Workload&);
  /// The first is the main one.
  std::vector<DType> dtypes;
  /// u8 or `bit`, if the case selects by a mask of any density.
  std::optional<DType> mask{};
  /// Elements in a row, if the case has rows.
  Index row = 0;
  /// Set by `all_cases`.
  std::string_view family{};

  Workload workload(Inputs& inputs, DType dtype, Index elements,
                    const Density& density = half_set) const;

  /// Bytes read plus written per element, with the mask half set.
  double bytes_per_element(DType dtype) const;

  bool is_among(std::initializer_list<std::string_view> names) const;
};

/// How many elements make a working set of `bytes`, in whole words of a bit mask.
inline Index elements_in(Index bytes, double bytes_per_element) {
  return static_cast<Index>(bytes / bytes_per_element) / 64 * 64;
}

/// The one list that feeds every C++ benchmark.
const std::vector<Case>& all_cases();

const Case& case_named(std::string_view name);

// Its parts.
std::vector<Case> mask_cases();
std::vector<Case> minmax_cases();
std::vector<Case> select_cases();
std::vector<Case> pixel_cases();
std::vector<Case> layout_cases();
std::vector<Case> reverse_cases();
std::vector<Case> sequence_mask_cases();
std::vector<Case> loss_cases();
std::vector<Case> take_cases();
std::vector<Case> table_cases();
std::vector<Case> token_cases();

/// One dtype of each size, for the calls that only move data.
inline std::vector<DType> dtype_of_each_size() {
  return {DType::f32, DType::u8, DType::f16, DType::f64};
}

/// For the calls that compare.
inline std::vector<DType> ordered_dtypes() {
  return {DType::f32, DType::u8, DType::i16, DType::i32, DType::i64, DType::f16, DType::f64};
}

}  // namespace lanewise::bench
