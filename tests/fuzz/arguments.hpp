#pragma once

#include <cstddef>
#include <deque>
#include <vector>

#include "fuzz/choices.hpp"
#include "fuzz/slot.hpp"

namespace lanewise::fuzz {

/// Makes one call's arguments, and owns their memory. Each buffer is a heap block of its own and
/// mostly no larger than its array, so that AddressSanitizer sees a stray access.
class Arguments : public Choices {
 public:
  using Choices::Choices;

  const lw_view* output(ElementType type, const Shape& shape);
  /// At times a stride is 0, and so only some of `values` remain.
  /// At times it is `in_place`, if that has the right shape and dtype.
  const lw_view* input(const Array& values, const lw_view* in_place = nullptr);
  const lw_view* input(ElementType type, const Shape& shape, const lw_view* in_place = nullptr) {
    return input(values(type, shape), in_place);
  }

  /// The same, with no stride of 0.
  const lw_view* whole_input(const Array& values, const lw_view* in_place = nullptr);

  /// Bool, u8 or bits.
  lw_dtype mask_dtype() { return pick<lw_dtype>({LW_BIT, LW_BOOL, LW_U8}); }
  const lw_mask* mask_output(lw_dtype dtype, const Shape& shape);
  const lw_mask* mask(const Shape& shape, const lw_mask* in_place = nullptr) {
    return mask(one_in(5) ? to_c(index_type(0, 1)) : mask_dtype(), shape, in_place);
  }
  const lw_mask* mask(lw_dtype dtype, const Shape& shape, const lw_mask* in_place = nullptr);

  /// The start of `x` as a contiguous array of another shape, or null if it is no such thing.
  const lw_mask* front_of(const Slot& x, const Shape& shape);

  /// A scalar or a one-element view.
  lw_value fill(ElementType type);
  /// A scalar, or an array that broadcasts to `shape`.
  lw_value operand(ElementType type, const Shape& shape, const lw_view* in_place = nullptr);
  lw_value number(const Scalar& scalar);

  /// Room for a result that the call returns through a pointer.
  template <class T>
  T* result() {
    return reinterpret_cast<T*>(allocate(sizeof(T)));
  }

  /// Completes `options` and hands them over as a caller built against a later version might.
  template <class Options>
  const Options* pass(Options& options) {
    options.execution = execution();
    return static_cast<const Options*>(
        resized(&options, sizeof options, offsetof(Options, execution)));
  }
  const lw_options* options() {
    lw_options plain{};
    return one_in(8) ? nullptr : pass(plain);
  }

  bool has_pool() const { return has_pool_; }

  using Buffers = std::vector<std::vector<std::uint8_t>>;
  const Buffers& buffers() const { return buffers_; }
  void restore(const Buffers& saved);
  void print() const;

 private:
  Slot& place(Array contents, bool as_bits);
  void choose_strides(lw_view& view);
  void maybe_broadcast(lw_view& view);
  void choose_address(Slot& slot);
  void spoil(Slot& slot);
  std::uint8_t* allocate(std::int64_t size);
  const lw_execution* execution();
  /// A size of up to `too_short` is less than the struct has had in any release.
  const void* resized(const void* fields, std::size_t size, std::size_t too_short);

  Buffers buffers_;
  std::deque<Slot> slots_;
  bool has_pool_ = false;
};

}  // namespace lanewise::fuzz
