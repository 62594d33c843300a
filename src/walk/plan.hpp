#pragma once

#include "walk/writers.hpp"

namespace lanewise::detail {

/// A call's operands, folded to match each other, and what follows from all of them together.
class Plan {
 public:
  /// Where the order of the elements does not matter, that of the domain's memory is the fastest.
  enum class Order { row_major, memory };

  /// A packed array holds only the elements that a mask selects, so it has a shape of its own. The
  /// kernel of a `row_mask` takes elements of any size, so that the rows under one entry can be
  /// one.
  enum class Role : std::uint8_t { input, row_mask, output, packed_input, packed_output };

  /// Holds the copies of up to two scalars, where rows become elements.
  using ScalarRows = std::array<std::array<std::byte, max_tiled_size>, 2>;

  /// The walk visits each element of `domain`.
  Plan(const Geometry& domain, Order order);
  /// The same for one of its `panels()`.
  Plan(const Plan& whole, Index panel);

  // These return the operand's place in the plan.

  /// An array broadcasts to the domain as in NumPy, or from `first_axis` on if that is given.
  int add(const Geometry& array, Role role, int first_axis = -1);
  int add_repeated(const std::byte* element, Index size);

  /// For steps that know their position, and move `more` by themselves.
  void add_position(Traffic more);

  /// Follows the last operand.
  void settle(ScalarRows& scalar_rows);

  const FoldedArray& operator[](int place) const { return arrays_[place]; }
  /// `wanted`, if it suits this output.
  Streaming streaming(int place, Streaming wanted) const;
  /// Where threads may meet.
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
  int count_ = 0;
  std::array<Role, max_operands> roles_;
  std::array<FoldedArray, max_operands> arrays_;
};

}  // namespace lanewise::detail
