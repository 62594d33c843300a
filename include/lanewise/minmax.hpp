#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <span>

#include "lanewise/export.h"
#include "lanewise/operand.hpp"
#include "lanewise/runtime.hpp"
#include "lanewise/view.hpp"

namespace lanewise {

enum class Nan {
  /// The first NaN wins, as in NumPy and PyTorch.
  propagate,
  /// NaN only where all inputs are, and then input 0 wins, as with `fmin`.
  skip,
  /// A later input takes over only if it is strictly better, as with `std::min`.
  keep_first,
};

struct MinMaxOptions {
  Nan nan = Nan::propagate;
  /// Gets the index of the input that supplied each element. It has the output's shape, and is u8
  /// (up to 256 inputs) or i32.
  std::optional<MutableView> winner{};
  Execution execution{};
};

namespace detail {

/// A list that makes each item when asked, so that the C interface need not allocate one. If `make`
/// throws for an item it does so every time, and thus while the arguments are checked.
template <class T>
struct Generated {
  std::size_t size() const noexcept { return count; }
  T operator[](std::size_t index) const { return make(source, index); }

  const void* source = nullptr;
  std::size_t count = 0;
  T (*make)(const void* source, std::size_t index) = nullptr;
};

/// A container of `MutableView`, or of a class derived from it, as `Tensor` is.
template <class Range>
concept MutableViews =
    Contiguous<const Range> && std::derived_from<ItemOf<const Range>, MutableView>;

/// Borrows `items`, and hands each out as a `T`.
template <class T, class Range>
Generated<T> each_as(const Range& items) noexcept {
  return {std::data(items), std::size(items), [](const void* source, std::size_t index) {
            const MutableView& item = static_cast<const ItemOf<const Range>*>(source)[index];
            return T(item);
          }};
}

struct Operands {
  Operands(std::initializer_list<Operand> items) noexcept : mixed(items.begin(), items.size()) {}

  template <std::convertible_to<std::span<const Operand>> Range>
  Operands(const Range& items) noexcept : mixed(items) {}

  template <std::convertible_to<std::span<const View>> Range>
  Operands(const Range& items) noexcept : views(items) {}

  template <MutableViews Range>
  Operands(const Range& items) noexcept : generated(each_as<Operand>(items)) {}

  Operands(const Generated<Operand>& items) noexcept : generated(items) {}

  std::span<const Operand> mixed;
  std::span<const View> views;
  Generated<Operand> generated;
};

struct Outputs : Generated<MutableView> {
  Outputs(std::initializer_list<MutableView> items) noexcept
      : Generated(each_as<MutableView>(items)) {}

  template <MutableViews Range>
  Outputs(const Range& items) noexcept : Generated(each_as<MutableView>(items)) {}

  Outputs(const Generated& items) noexcept : Generated(items) {}
};

}  // namespace detail

/// A parameter that takes braces around views and scalars, or a span, vector or array of `Operand`,
/// `View`, `MutableView` or `Tensor`. It borrows its items, so do not keep one.
using Operands = detail::Operands;

/// Likewise for braces around writable views, or a container of `MutableView` or `Tensor`.
using Outputs = detail::Outputs;

/// The element-wise minimum of one or more inputs, in one pass over memory. Each result is an
/// input's element, bit for bit; the earliest input wins a tie, and +0 ties with -0.
///
/// Arrays have `out`'s dtype and broadcast to it. A scalar is rounded to a float dtype, and must
/// fit an integer one exactly. Works in place.
LANEWISE_API void minimum(Operands inputs, const MutableView& out,
                          const MinMaxOptions& options = {});

/// The counterpart of `minimum`.
LANEWISE_API void maximum(Operands inputs, const MutableView& out,
                          const MinMaxOptions& options = {});

/// The gradient of `minimum` and `maximum`: `outs[k]` gets `grad` where `winner` is k, and zero
/// bytes elsewhere. `winner` is u8 or i32, and a value that names no output is an error. The
/// outputs have its shape and `grad`'s dtype; `grad` broadcasts, and may be one of them.
LANEWISE_API void route(const View& winner, const View& grad, Outputs outs,
                        const Options& options = {});

}  // namespace lanewise
