#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include "lanewise/dtype.hpp"
#include "lanewise/export.h"
#include "lanewise/shape.hpp"

namespace lanewise {

class View;

namespace detail {

/// Where an array's elements lie. Checked and measured once, so that each call need not.
struct LANEWISE_API Geometry {
  Geometry() noexcept = default;
  /// Null strides mean contiguous.
  Geometry(const void* first, ElementType element, const Shape& extents, const Strides* steps);
  /// For bits, where strides and ranges count bits too.
  Geometry(const void* base, std::int64_t offset, const Shape& extents, const Strides* steps);

  const std::byte* data = nullptr;
  ElementType type = DType::u8;
  Shape shape;
  Strides strides;
  std::int64_t size = 0;
  // The bounding range, in bits. Such addresses wrap around, which leaves their differences right.
  std::uint64_t range_begin = 0;
  std::uint64_t range_length = 0;
  bool contiguous = true;
  bool packed = false;
  bool inverted = false;
  bool high_bit_first = false;
  std::uint8_t first_bit = 0;
};

/// The library's way in to the private parts of views and masks.
struct Access;

template <class Range>
concept ReadableRange =
    !std::is_base_of_v<View, Range> && Contiguous<const Range> && Storable<ItemOf<const Range>>;

// A temporary container would take the results with it; a temporary span would not.
template <class Range>
concept WritableRange =
    ReadableRange<std::remove_reference_t<Range>> && !std::is_const_v<ItemOf<Range>> &&
    (std::is_lvalue_reference_v<Range> || !std::is_const_v<ItemOf<const Range>>);

}  // namespace detail

/// Borrows an array of rank 0 to 8 for reading. Transposed, pitched, reversed and broadcast layouts
/// all work, in logical row-major order.
///
/// The constructors throw `Error` for a negative extent, a size that overflows, a null pointer to a
/// non-empty array, or a stride that is shorter than a number and so cannot be in bytes. Elements
/// need no alignment.
class View {
 public:
  /// Contiguous, row-major.
  View(const void* data, ElementType type, const Shape& shape)
      : geometry_(data, type, shape, nullptr) {}

  /// `data` points at the element whose indices are all 0. Strides are in bytes.
  View(const void* data, ElementType type, const Shape& shape, const Strides& strides)
      : geometry_(data, type, shape, &strides) {}

  template <detail::Storable T>
  View(const T* data, const Shape& shape) : View(data, element_type_of<T>, shape) {}

  template <detail::Storable T>
  View(const T* data, const Shape& shape, const Strides& strides)
      : View(data, element_type_of<T>, shape, strides) {}

  /// Write `{rows, columns}`. Two bare integers would be read as one extent and its stride.
  View(const auto* data, std::integral auto, std::integral auto) = delete;
  View(const void* data, ElementType type, std::integral auto, std::integral auto) = delete;

  /// A 1-D view of a `std::span`, `std::vector`, `std::array` or the like.
  template <detail::ReadableRange Range>
  View(const Range& range) : View(std::data(range), Shape{std::size(range)}) {}

  const void* data() const noexcept { return geometry_.data; }
  ElementType type() const noexcept { return geometry_.type; }
  DType dtype() const noexcept { return geometry_.type.dtype(); }
  const Shape& shape() const noexcept { return geometry_.shape; }
  const Strides& strides() const noexcept { return geometry_.strides; }
  int rank() const noexcept { return geometry_.shape.size(); }
  /// The number of elements.
  std::int64_t size() const noexcept { return geometry_.size; }
  /// Whether the elements lie end to end, in row-major order.
  bool is_contiguous() const noexcept { return geometry_.contiguous; }

 private:
  friend detail::Access;
  friend class Mask;
  friend class Operand;

  View() noexcept = default;

  detail::Geometry geometry_;
};

/// Borrows an array for writing.
///
/// An output may be the very same view as an input where a call says that it works in place. Any
/// other overlap of their bounding ranges is refused, and so is an output that overlaps itself.
class MutableView : public View {
 public:
  MutableView(void* data, ElementType type, const Shape& shape) : View(data, type, shape) {}

  MutableView(void* data, ElementType type, const Shape& shape, const Strides& strides)
      : View(data, type, shape, strides) {}

  template <detail::Storable T>
  MutableView(T* data, const Shape& shape) : MutableView(data, element_type_of<T>, shape) {}

  template <detail::Storable T>
  MutableView(T* data, const Shape& shape, const Strides& strides)
      : MutableView(data, element_type_of<T>, shape, strides) {}

  /// Write `{rows, columns}`, as for a `View`.
  MutableView(auto* data, std::integral auto, std::integral auto) = delete;
  MutableView(void* data, ElementType type, std::integral auto, std::integral auto) = delete;

  template <detail::WritableRange Range>
  MutableView(Range&& range)  // NOLINT(bugprone-forwarding-reference-overload): constrained
      : MutableView(std::data(range), Shape{std::size(range)}) {}

  void* data() const noexcept { return const_cast<void*>(View::data()); }
};

}  // namespace lanewise
