#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "lanewise/export.h"
#include "lanewise/list.hpp"
#include "lanewise/tensor.hpp"

// A call never changes a module's configuration, and one that throws leaves the module usable. A
// result that the caller still holds is never overwritten, in-place modules and views aside; one
// that it has dropped is reused, so a steady loop allocates no tensor storage. `grad_output` has
// the shape of the output. A module serves one thread at a time, and its clones serve others.

namespace lanewise::nn {

/// What all modules have, whatever their input.
class LANEWISE_API AbstractModule {
 public:
  virtual ~AbstractModule();

  /// The class and its whole configuration, such as "Reverse(dim=1, in_place=false)". Equality and
  /// the hash go by it. It leaves out `execution`, which changes no result.
  virtual std::string name() const = 0;

  /// Frees the buffers and forgets the last forward. Results that the caller holds stay valid.
  virtual void clear_state() {}

  /// Converts the weights to a float dtype. The library's own modules have none.
  virtual void to(DType dtype);

  bool operator==(const AbstractModule& other) const;
  std::size_t hash() const;

 protected:
  AbstractModule() = default;
  AbstractModule(const AbstractModule&) = default;
  AbstractModule& operator=(const AbstractModule&) = default;
};

/// A module of one tensor.
class LANEWISE_API Module : public AbstractModule {
 public:
  virtual Tensor forward(const Tensor& input) = 0;
  /// The gradient with respect to `input`, in its shape.
  virtual Tensor backward(const Tensor& input, const Tensor& grad_output) = 0;
  virtual std::unique_ptr<Module> clone() const = 0;

  /// Whether `forward` and `backward` overwrite their argument.
  virtual bool in_place() const { return false; }
};

/// A module of a list of tensors.
class LANEWISE_API TableModule : public AbstractModule {
 public:
  virtual Tensor forward(List<Tensor> input) = 0;
  /// One gradient for each input, in its shape. That of a mask is an empty tensor.
  virtual std::vector<Tensor> backward(List<Tensor> input, const Tensor& grad_output) = 0;
  virtual std::unique_ptr<TableModule> clone() const = 0;
};

}  // namespace lanewise::nn

template <std::derived_from<lanewise::nn::AbstractModule> Module>
struct std::hash<Module> {
  std::size_t operator()(const Module& module) const { return module.hash(); }
};
