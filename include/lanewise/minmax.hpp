#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <new>
#include <optional>

#include "lanewise/export.h"
#include "lanewise/mask.hpp"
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

namespace detail {

template <class Range, class T>
concept RangeOf = Contiguous<const Range> && std::derived_from<ItemOf<const Range>, T>;

/// Room for a `T` that stays unwritten until it is used. An empty `std::optional` may be zeroed.
template <class T>
union Room {
  Room() noexcept {}  // NOLINT(modernize-use-equals-default): that would be deleted, or write zeros
  T item;
};

/// Borrows a list of `T`, or of a class derived from it.
template <class T>
class Items {
 public:
  using Make = T (*)(const void* source, std::size_t index);

  Items() noexcept = default;

  template <RangeOf<T> Range>
  explicit Items(const Range& items) noexcept
      : first_(static_cast<const T*>(std::data(items))),
        size_(std::size(items)),
        stride_(sizeof(*std::data(items))) {}

  /// Makes each item when asked, so that the C interface need not allocate a list. If `make` throws
  /// for an item it does so every time, and thus while the arguments are checked.
  Items(const void* source, std::size_t size, Make make) noexcept
      : first_(source), size_(size), make_(make) {}

  std::int64_t size() const noexcept { return static_cast<std::int64_t>(size_); }

  /// An item that has to be made is kept in `made`.
  const T& at(std::int64_t index, Room<T>& made) const {
    if (make_ == nullptr) return (*this)[index];
    return *new (&made.item) T(make_(first_, static_cast<std::size_t>(index)));
  }

  /// For a list that is borrowed, and not made.
  const T& operator[](std::int64_t index) const {
    const void* const item =
        static_cast<const std::byte*>(first_) + static_cast<std::size_t>(index) * stride_;
    return *static_cast<const T*>(item);
  }

 private:
  const void* first_ = nullptr;
  std::size_t size_ = 0;
  std::size_t stride_ = 0;
  Make make_ = nullptr;
};

}  // namespace detail

/// A parameter that takes braces around views and scalars, or a span, vector or array of `Operand`,
/// `View`, `MutableView` or `Tensor`. It borrows its items, so do not keep one.
class Operands {
 public:
  Operands(std::initializer_list<Operand> items) noexcept : mixed_(items) {}

  template <detail::RangeOf<Operand> Range>
  Operands(const Range& items) noexcept : mixed_(items) {}

  template <detail::RangeOf<View> Range>
  Operands(const Range& items) noexcept : views_(items) {}

  Operands(const detail::Items<Operand>& items) noexcept : mixed_(items) {}

 private:
  friend detail::Access;

  // One of these is empty.
  detail::Items<Operand> mixed_;
  detail::Items<View> views_;
};

/// Likewise for braces around writable views, or a container of `MutableView` or `Tensor`.
class Outputs {
 public:
  Outputs(std::initializer_list<MutableView> items) noexcept : views_(items) {}

  template <detail::RangeOf<MutableView> Range>
  Outputs(const Range& items) noexcept : views_(items) {}

  Outputs(const detail::Items<MutableView>& items) noexcept : views_(items) {}

 private:
  friend detail::Access;

  detail::Items<MutableView> views_;
};

/// Borrows a container of `Mask` or `Bits`. It takes no braces, which would not outlive a variable
/// that holds options.
class Masks {
 public:
  Masks() noexcept = default;

  template <detail::RangeOf<Mask> Range>
  Masks(const Range& items) noexcept : masks_(items) {}

  Masks(const detail::Items<Mask>& items) noexcept : masks_(items) {}

 private:
  friend detail::Access;

  detail::Items<Mask> masks_;
};

struct MinMaxOptions {
  Nan nan = Nan::propagate;
  /// Gets the index of the input that supplied each element. It has the output's shape, and any
  /// integer dtype that holds the last index. One of a single byte is the fastest.
  std::optional<MutableView> winner{};
  Execution execution{};
  /// One for each input, which then counts only where its mask is set. Where none counts, the
  /// result is `fill` and the winner is the number of inputs. They broadcast to the output.
  Masks masks{};
  Scalar fill = 0;
};

/// The element-wise minimum of one or more inputs, in one pass over memory. Each result is an
/// input's element, bit for bit; the earliest input wins a tie, and +0 ties with -0.
///
/// Arrays have `out`'s dtype and broadcast to it. A scalar is rounded to a float dtype. It must
/// fit an integer one exactly, unless it lies so far out that it never wins. Works in place.
LANEWISE_API void minimum(const Operands& inputs, const MutableView& out,
                          const MinMaxOptions& options = {});

/// The counterpart of `minimum`.
LANEWISE_API void maximum(const Operands& inputs, const MutableView& out,
                          const MinMaxOptions& options = {});

/// Takes each element from `inputs[winner]`. `winner` holds integers, and one that names no input
/// is an error. It and the arrays, which have `out`'s dtype, broadcast to `out`. Works in place.
LANEWISE_API void choose(const View& winner, const Operands& inputs, const MutableView& out,
                         const Options& options = {});

/// The gradient of `minimum` and `maximum`: `outs[k]` gets `grad` where `winner` is k, and zero
/// bytes elsewhere. `winner` holds integers, and one that names no output is an error. The
/// outputs have its shape and `grad`'s dtype; `grad` broadcasts, and may be one of them.
LANEWISE_API void route(const View& winner, const View& grad, const Outputs& outs,
                        const Options& options = {});

}  // namespace lanewise
