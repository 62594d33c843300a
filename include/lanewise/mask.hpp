#pragma once

#include <concepts>
#include <cstdint>

#include "lanewise/export.h"
#include "lanewise/view.hpp"

namespace lanewise {

namespace detail {

/// `std::vector<bool>`, which gives no access to its memory. The constructors that refuse it have
/// their advice on their own line, which is the one that a compiler quotes.
template <class Range>
concept HiddenBools = std::same_as<typename Range::value_type, bool> && !Contiguous<const Range>;

}  // namespace detail

/// Borrows a mask for reading. In every function a set entry selects.
///
/// Made from `Bits`, or from an array of bool or u8, where any non-zero byte is set. An array of
/// any other integers is a mask too, but a call refuses it if it holds anything but 0 and 1.
class LANEWISE_API Mask {
 public:
  /// Throws `Error` for any other dtype.
  Mask(const View& bytes);

  template <detail::ReadableRange Range>
  Mask(const Range& bytes) : Mask(View(bytes)) {}

  Mask(const detail::HiddenBools auto&) = delete;  // Use a std::vector<std::uint8_t>.

  /// The same memory, read the other way round.
  Mask operator~() const noexcept {
    Mask inverse = *this;
    inverse.geometry_.inverted = !geometry_.inverted;
    return inverse;
  }

  const Shape& shape() const noexcept { return geometry_.shape; }
  int rank() const noexcept { return geometry_.shape.size(); }
  /// The number of entries, set or not.
  std::int64_t size() const noexcept { return geometry_.size; }

 private:
  friend detail::Access;
  friend class Bits;
  friend class MutableBits;
  friend class MutableMask;

  void require_bytes() const;
  void put_high_bit_first() noexcept;

  Mask(const void* data, const Shape& shape, std::int64_t offset, const Strides* strides)
      : geometry_(data, offset, shape, strides) {}

  detail::Geometry geometry_;
};

/// A mask of one bit an entry, low bit first, as in Arrow. The first entry is `offset` bits past
/// `data`. Without `strides`, which are in bits, the rows lie end to end.
class Bits : public Mask {
 public:
  Bits(const void* data, const Shape& shape, std::int64_t offset = 0)
      : Mask(data, shape, offset, nullptr) {}

  Bits(const void* data, const Shape& shape, std::int64_t offset, const Strides& strides)
      : Mask(data, shape, offset, &strides) {}

  Bits operator~() const noexcept {
    Bits inverse = *this;
    inverse.geometry_.inverted = !geometry_.inverted;
    return inverse;
  }

  /// The same memory, with the bits of each byte counted from the highest, as `np.packbits` and
  /// images of one bit a pixel have them.
  Bits high_bit_first() const noexcept {
    Bits mirrored = *this;
    mirrored.put_high_bit_first();
    return mirrored;
  }
};

/// `Bits` for writing. Bits outside the range written keep their value.
class MutableBits : public Bits {
 public:
  MutableBits(void* data, const Shape& shape, std::int64_t offset = 0)
      : Bits(data, shape, offset) {}

  MutableBits(void* data, const Shape& shape, std::int64_t offset, const Strides& strides)
      : Bits(data, shape, offset, strides) {}

  MutableBits high_bit_first() const noexcept {
    MutableBits mirrored = *this;
    mirrored.put_high_bit_first();
    return mirrored;
  }
};

/// Borrows a mask for writing: `MutableBits`, or an array of bool or u8, which gets 0 or 1.
class MutableMask : public Mask {
 public:
  MutableMask(const MutableBits& bits) : Mask(bits) {}
  MutableMask(const MutableView& bytes) : Mask(bytes) { require_bytes(); }

  template <detail::WritableRange Range>
  MutableMask(Range&& bytes)  // NOLINT(bugprone-forwarding-reference-overload): constrained
      : Mask(View(bytes)) {
    require_bytes();
  }

  MutableMask(const detail::HiddenBools auto&) = delete;  // Use a std::vector<std::uint8_t>.
};

}  // namespace lanewise
