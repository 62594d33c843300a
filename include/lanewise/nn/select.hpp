#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lanewise/nn/module.hpp"
#include "lanewise/runtime.hpp"

namespace lanewise::nn {

struct SelectOptions {
  /// Whether `forward` also finds `indices()`.
  bool indices = false;
  Execution execution{};
};

/// The base of `BooleanMask` and `MaskedSelect`, which take `{data, mask}`: data of any dtype, and
/// a `Mask` of bools or integers in which a set entry selects. Backward scatters the gradient into
/// zeros, and needs no forward before it.
///
/// A result sits at the front of a buffer as large as the data. So a loop
/// allocates nothing however the count varies.
class LANEWISE_API Select : public TableModule {
 public:
  Tensor forward(List<Tensor> input) final;
  std::vector<Tensor> backward(List<Tensor> input, const Tensor& grad_output) final;
  std::string name() const final;
  void clear_state() final;

  /// The flat positions, as i64, of the entries set in the last forward's mask. Needs the option.
  Tensor indices() const;

 private:
  friend class BooleanMask;
  friend class MaskedSelect;

  enum class Unit { row, element };

  Select(Unit unit, const SelectOptions& options);
  const char* kind() const;
  Tensor checked_rows(List<Tensor> input) const;

  Unit unit_;
  SelectOptions options_;
  std::optional<Tensor> last_indices_;
  detail::Buffers output_;
  detail::Buffers indices_;
  detail::Buffers grad_input_;
};

/// The rows of data [N, ...] that a mask [N] selects: [n, ...].
class LANEWISE_API BooleanMask final : public Select {
 public:
  BooleanMask() : BooleanMask(SelectOptions{}) {}
  explicit BooleanMask(const SelectOptions& options) : Select(Unit::row, options) {}
  std::unique_ptr<TableModule> clone() const override;
};

/// The elements of data that a mask of its shape selects: [n].
class LANEWISE_API MaskedSelect final : public Select {
 public:
  MaskedSelect() : MaskedSelect(SelectOptions{}) {}
  explicit MaskedSelect(const SelectOptions& options) : Select(Unit::element, options) {}
  std::unique_ptr<TableModule> clone() const override;
};

}  // namespace lanewise::nn
