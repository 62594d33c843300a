#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "lanewise/export.h"
#include "lanewise/mask.hpp"
#include "lanewise/tensor.hpp"

namespace lanewise::nn {

/// Scores an input against a target. Results, buffers and threads behave as for modules.
///
/// To derive your own, override `forward`, `backward` and `clone`, and `to` if it has weights.
/// `MaskZeroCriterion` gives it a mask.
class LANEWISE_API Criterion {
 public:
  virtual ~Criterion();

  virtual double forward(const Tensor& input, const Tensor& target) = 0;
  /// The gradient of `forward`, in the shape and dtype of `input`. Needs no forward before it.
  virtual Tensor backward(const Tensor& input, const Tensor& target) = 0;
  /// An independent copy, with the same weights and mask.
  virtual std::unique_ptr<Criterion> clone() const = 0;

  /// Converts the weights, and those of everything held, to a float dtype. The mask stays.
  virtual void to(DType dtype);

  /// Frees the buffers, and those of everything held. Weights, the mask and results that the caller
  /// holds stay.
  virtual void clear_state() {}

  /// Copies a mask in which **set means padding**, the reverse of the functions' masks. Its extents
  /// must be the leading ones of each later input. Throws if this criterion cannot mask.
  virtual void set_zero_mask(const Mask& padding);
  /// Turns masking off, as it is at first.
  virtual void clear_zero_mask() {}

 protected:
  Criterion() = default;
  Criterion(const Criterion&) = default;
  Criterion& operator=(const Criterion&) = default;

  /// Writes `backward` times `scale` to `grad`, which is like `input`. A sequencer calls this for
  /// each step; override it only to save the pass that scales and copies.
  virtual void backward_into(const Tensor& input, const Tensor& target, double scale,
                             const Tensor& grad);

 private:
  friend class AbstractSequencerCriterion;
};

/// A zero mask of bool over the first `leading_axes` axes of `x`, set where all the elements behind
/// them are zero. -0.0 is zero, and NaN is not.
LANEWISE_API Tensor zero_mask_of(const Tensor& x, int leading_axes);

}  // namespace lanewise::nn

namespace lanewise::detail {

/// A clone of a module or criterion, or nothing. Copying it clones again.
template <class T>
class Cloned : public std::unique_ptr<T> {
 public:
  Cloned(std::nullptr_t = nullptr) {}
  Cloned(const T& original) : std::unique_ptr<T>(original.clone()) {}
  Cloned(const Cloned& other) : std::unique_ptr<T>(other ? other->clone() : nullptr) {}
  Cloned(Cloned&&) noexcept = default;

  Cloned& operator=(Cloned other) noexcept {
    this->swap(other);
    return *this;
  }
};

/// A criterion's copy of its zero mask, turned the functions' way round.
struct ZeroMask {
  void set(const Mask& padding);

  std::optional<Tensor> live;
  Buffers buffers;
};

}  // namespace lanewise::detail
