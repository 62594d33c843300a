#pragma once

#include "walk/writers.hpp"

namespace lanewise::detail {

/// A call's operands with their axes merged, and the order, stores and splits chosen for them.
class Plan {
 public:
  /// Where the order of the elements does not matter, that of the domain's memory is the fastest.
  enum class Order { row_major, memory };

  /// A compacted array holds only the elements that a mask selects, so it has a shape of its own.
  /// Under a `row_mask`, a short row that shares one entry may move as one element.
  enum class Role : std::uint8_t { input, row_mask, output, compacted_input, compacted_output };

  /// Up to two scalars, each repeated to the length of a row, for when rows move as one element.
  using ScalarRows = std::array<std::array<std::byte, max_tiled_size>, 2>;

  /// The walk visits each element of `domain`.
  Plan(const Geometry& domain, Order order);
  /// The same for one of its `panels()`.
  Plan(const Plan& whole, Index panel);

  // These return the operand's index in the plan.

  /// An array broadcasts to the domain as in NumPy, or from `first_axis` on if that is given.
  int add(const Geometry& array, Role role, int first_axis = -1);
  int add_repeated(const std::byte* element, Index size);

  /// For steps that know their position, and cause `extra` traffic by themselves.
  void add_position(Traffic extra);

  /// To be called after the last operand is added.
  void finish(ScalarRows& scalar_rows);

  const FoldedArray& operator[](int operand) const { return arrays_[operand]; }
  /// `wanted`, if it suits this output.
  Streaming streaming(int operand, Streaming wanted) const;
  /// Where the work may be split among threads.
  Seams seams() const;

  /// If an operand is transposed, the walk goes down this many narrow panels of columns. A tile
  /// then holds several rows, which the copy kernel transposes in registers. Otherwise it is 0.
  Index panels() const { return panel_width_ == 0 ? 0 : (width_ - 1) / panel_width_ + 1; }

  Index n;
  /// How many of the call's elements make one of the plan's.
  Index row_length = 1;
  Traffic traffic;

 private:
  static constexpr int max_operands = max_extremum_inputs + 2;

  void merge_rows(FoldedArray& mask, ScalarRows& scalar_rows);
  void choose_panels();

  const Geometry& domain_;
  bool keeps_order_;
  bool is_permuted_;
  AxisOrder axis_order_;
  Index width_ = 0;
  Index panel_width_ = 0;
  int operand_count_ = 0;
  std::array<Role, max_operands> roles_;
  std::array<FoldedArray, max_operands> arrays_;
};

}  // namespace lanewise::detail
