#pragma once

// An `ArrowSchema`, parsed, and the checks of an array against it.

#include <string>
#include <vector>

#include "base/check.hpp"
#include "lanewise/arrow_abi.h"

namespace lanewise::detail {

/// The physical layouts of the Arrow format. A map is a list.
enum class ArrowLayout {
  null,
  boolean,
  fixed,
  binary,
  view,
  list,
  list_view,
  fixed_list,
  structure,
  sparse_union,
  dense_union,
  run_ends,
  dictionary
};

/// Borrows its schema.
struct Field {
  Field() = default;
  /// The last two are the names of the call and of its argument, for messages.
  Field(const ArrowSchema& root, const char* call_name, const char* argument_name);
  Field(const Field&) = delete;

  [[noreturn]] void fail_format(const char* problem) const;
  bool has_validity() const;
  /// How many the indices of a dictionary can name.
  Index most_dictionary_values() const;
  /// A guess at the bytes of a row.
  Index row_bytes() const;

  const ArrowSchema* schema = nullptr;
  const Field* parent = nullptr;
  const char* call = nullptr;
  const char* argument = nullptr;
  ArrowLayout layout = ArrowLayout::null;
  /// The bytes of a value, an offset or a dictionary's index, or the items of a fixed-size list.
  Index width = 0;
  /// A dictionary's values are its one child.
  std::vector<Field> children;
  /// Of each child of a union.
  std::vector<int> type_ids;
};

/// `field "orders.price" of array`
std::string to_string(const Field& field);

/// The integers of a format such as "d:19,10", from after its colon. It is empty for anything else.
std::vector<int> format_parameters(std::string_view format);

/// Checks all that the structs say: the counts, the lengths, and that no needed pointer is null.
void check_array(const Check& check, const Field& field, const ArrowArray& array);

inline const std::byte* buffer_of(const ArrowArray& array, Index i) {
  return static_cast<const std::byte*>(array.buffers[i]);
}

/// Null if no value is null. For a layout that `has_validity`.
inline const std::byte* validity_of(const ArrowArray& array) {
  return array.null_count == 0 ? nullptr : buffer_of(array, 0);
}

inline bool is_valid_row(const std::byte* validity, Index i) {
  return validity == nullptr || (validity[i / 8] >> i % 8 & std::byte{1}) != std::byte{0};
}

}  // namespace lanewise::detail
