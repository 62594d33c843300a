#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <vector>

#include "lanewise/dtype.hpp"
#include "lanewise/export.h"
#include "lanewise/list.hpp"
#include "lanewise/shape.hpp"
#include "lanewise/view.hpp"

namespace lanewise {

namespace detail {
class Buffers;
}

/// A contiguous, row-major array that owns 64-byte-aligned storage.
///
/// It is a handle: copies, slices and reshapes share the storage, and `const` does not protect the
/// elements. It passes to any function as a view, mask or operand, none of which keeps it alive.
class LANEWISE_API Tensor : public MutableView {
 public:
  /// No elements: f32, of shape [0].
  Tensor();

  static Tensor zeros(const Shape& shape, ElementType type = DType::f32);

  /// A copy of `values`, which are in row-major order and fill `shape` exactly.
  template <detail::Storable T>
  static Tensor of(const Shape& shape, List<T> values) {
    return copy_of(View(values)).reshape(shape);
  }

  /// A copy of any view, or of another tensor, in storage of its own. Made on the calling thread.
  static Tensor copy_of(const View& view);

  /// The same storage under another shape of as many elements.
  [[nodiscard]] Tensor reshape(const Shape& shape) const;

  /// Row `index` along axis 0, without that axis, on the same storage.
  Tensor operator[](std::int64_t index) const;

  /// Rows [begin, end) along axis 0, on the same storage.
  [[nodiscard]] Tensor slice(std::int64_t begin, std::int64_t end) const;

  /// This tensor if it has that type. Otherwise a copy, from any number type to a float type. It
  /// rounds to f64, then f32, then a half, as far as needed; a value too large becomes infinite.
  [[nodiscard]] Tensor to(ElementType type) const;

  /// The elements in row-major order, converted as by `to`.
  template <detail::Storable T>
  std::vector<T> to_vector() const {
    const Tensor converted = to(element_type_of<T>);
    // A bool is read as a byte, since a mask may hold any non-zero one.
    using Stored = std::conditional_t<std::is_same_v<T, bool>, unsigned char, T>;
    const auto* first = static_cast<const Stored*>(converted.data());
    return std::vector<T>(first, first + size());
  }

 private:
  friend detail::Buffers;

  Tensor(std::shared_ptr<void> storage, void* data, ElementType type, const Shape& shape);
  static Tensor uninitialized(const Shape& shape, ElementType type);

  std::shared_ptr<void> storage_;
};

namespace detail {

/// The two buffers behind one result of a module or criterion. With two, `y = f(x)` in a loop
/// allocates nothing, though `y` still holds the last result during each call.
class LANEWISE_API Buffers {
 public:
  Buffers() = default;
  /// Copies share nothing, so that clones can serve other threads.
  Buffers(const Buffers& /*other*/) {}
  Buffers& operator=(const Buffers& /*other*/) { return *this; }
  Buffers(Buffers&&) = default;
  Buffers& operator=(Buffers&&) = default;

  /// An uninitialised tensor on storage that no other tensor shares.
  Tensor take(const Shape& shape, ElementType type);
  Tensor take_like(const View& model) { return take(model.shape(), model.type()); }
  void release() { slots_ = {}; }

 private:
  struct Slot {
    std::shared_ptr<void> storage;
    std::int64_t bytes = 0;
  };

  std::array<Slot, 2> slots_{};  // the one taken last comes first
};

}  // namespace detail

}  // namespace lanewise
