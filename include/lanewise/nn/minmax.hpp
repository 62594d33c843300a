#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lanewise/minmax.hpp"
#include "lanewise/nn/module.hpp"

namespace lanewise::nn {

struct MinMaxTableOptions {
  Nan nan = Nan::keep_first;
  Execution execution{};
};

/// The base of `CMinTable` and `CMaxTable`, which work element by element on one or more tensors of
/// one dtype and element count. The result has the first one's shape.
///
/// `backward` sends each element of the gradient to the input that won it in the last forward. It
/// is an error unless that forward had as many inputs, of this dtype and in this first shape.
class LANEWISE_API MinMaxTable : public TableModule {
 public:
  Tensor forward(List<Tensor> input) final;
  std::vector<Tensor> backward(List<Tensor> input, const Tensor& grad_output) final;
  std::string name() const final;
  void clear_state() final;

 private:
  friend class CMinTable;
  friend class CMaxTable;

  struct Forward {
    Tensor winner;
    ElementType type;
    std::size_t inputs;
  };

  MinMaxTable(const char* kind, decltype(&minimum) function, const MinMaxTableOptions& options);

  const char* kind_;
  decltype(&minimum) function_;
  MinMaxTableOptions options_;
  std::optional<Forward> last_;
  detail::Buffers output_;
  detail::Buffers winner_;
  std::vector<detail::Buffers> grad_inputs_;
};

/// `minimum` as a module.
class LANEWISE_API CMinTable final : public MinMaxTable {
 public:
  CMinTable() : CMinTable(MinMaxTableOptions{}) {}
  explicit CMinTable(const MinMaxTableOptions& options);
  std::unique_ptr<TableModule> clone() const override;
};

/// `maximum` as a module.
class LANEWISE_API CMaxTable final : public MinMaxTable {
 public:
  CMaxTable() : CMaxTable(MinMaxTableOptions{}) {}
  explicit CMaxTable(const MinMaxTableOptions& options);
  std::unique_ptr<TableModule> clone() const override;
};

}  // namespace lanewise::nn
