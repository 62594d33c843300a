// The constructors of views and masks, and `to_string` for shapes and dtypes.

#include "lanewise/view.hpp"

#include <array>
#include <cstdlib>

#include "base/check.hpp"
#include "lanewise/mask.hpp"
#include "platform/compiler.hpp"

namespace lanewise {
namespace detail {
namespace {

/// No array may be larger, in bytes, so that sums of a few sizes and sizes in bits all fit 64 bits.
constexpr Index size_limit = Index{1} << 58;

/// `a * b`, for `a >= 0`, or a value past the limit.
Index bounded_product(Index a, Index b) {
  Index product = 0;
  const bool overflows = multiply_overflows(a, b, product);
  return overflows || product > size_limit || product < -size_limit ? size_limit + 1 : product;
}

/// Fills in all that follows from the type, the shape and the strides.
void measure(const Check& check, Geometry& array, const Strides* strides) {
  const int rank = array.shape.size();
  if (strides != nullptr && strides->size() != rank) {
    check.fail("strides",
               {"are ", *strides, ", but need one for each axis of shape ", array.shape});
  }
  array.strides = strides != nullptr ? *strides : Strides(std::span(array.shape.begin(), rank));
  array.size = 1;
  Index low = 0;
  Index high = array.type.size();
  Index dense = array.type.size();
  for (int i = rank - 1; i >= 0; --i) {
    const Index extent = array.shape[i];
    if (extent < 0) check.fail_value("shape", array.shape, {"no negative extent"});
    if (strides == nullptr) array.strides[i] = dense;
    if (extent > 1) {
      array.contiguous = array.contiguous && array.strides[i] == dense;
      const Index reach = bounded_product(extent - 1, array.strides[i]);
      (reach < 0 ? low : high) += reach;
      dense = bounded_product(extent, dense);
    }
    if (dense > size_limit) check.fail({"the size of shape ", array.shape, " overflows"});
    array.size *= extent;
  }
  if (array.size == 0) {
    array.contiguous = true;
    return;
  }
  if (high - low > size_limit) {
    check.fail({"the span of shape ", array.shape, " at strides ", array.strides, " overflows"});
  }
  if (array.data == nullptr) {
    check.fail("data", {"is null, but shape ", array.shape, " is not empty"});
  }
  const std::uint64_t unit = array.packed ? 1 : 8;
  array.range_begin = reinterpret_cast<std::uintptr_t>(array.data) * 8 + low * unit;
  array.range_length = (high - low) * unit;
}

}  // namespace

Geometry::Geometry(const void* first, ElementType element, const Shape& extents,
                   const Strides* steps)
    : data(static_cast<const std::byte*>(first)), type(element), shape(extents) {
  const Check check("View");
  if (type.dtype() < DType::boolean || type.dtype() > DType::time64) {
    check.fail_value("dtype", static_cast<int>(type.dtype()), {"to be one of its named values"});
  }
  if (type.size() <= 0 || type.size() > size_limit) {
    check.fail_value("the element size", type.size(), {"to be from 1 to 2^58"});
  }
  measure(check, *this, steps);
  if (contiguous || type.dtype() == DType::opaque) return;

  // Numbers that overlap each other come from strides that count elements.
  for (int i = 0; i < shape.size(); ++i) {
    if (shape[i] > 1 && strides[i] != 0 && std::abs(strides[i]) < type.size()) {
      check.fail("strides",
                 {strides, " are too short: they count bytes, and ", type, " takes ", type.size()});
    }
  }
}

Geometry::Geometry(const void* base, std::int64_t offset, const Shape& extents,
                   const Strides* steps)
    : data(static_cast<const std::byte*>(base)),
      type(DType::boolean),
      shape(extents),
      packed(true) {
  const Check check("Bits");
  if (offset < 0 || offset > size_limit) {
    check.fail_value("offset", offset, {"to be from 0 to 2^58"});
  }
  measure(check, *this, steps);
  if (size == 0) return;
  data += offset / 8;
  first_bit = offset % 8;
  range_begin += offset;
}

void fail_rank(std::size_t rank) {
  Check("Shape").fail_value("rank", rank, {"to be at most ", max_rank});
}

void fail_too_large(std::uint64_t value) {
  Check("Shape").fail({value, " overflows a signed 64-bit integer"});
}

std::string list_to_string(std::span<const std::int64_t> values) {
  std::string text = "[";
  for (const std::int64_t value : values) {
    text.append(text.size() > 1 ? ", " : "").append(std::to_string(value));
  }
  return text + "]";
}

}  // namespace detail

Mask::Mask(const View& bytes) : geometry_(bytes.geometry_) {
  if (bytes.dtype() <= DType::u64) return;
  const char* const advice =
      detail::is_float_dtype(bytes.dtype())
          ? "; for a float mask of 0 and 1 pass mask != 0, and for an additive one mask == 0"
          : "";
  detail::Check("Mask").fail_dtype({"the mask", bytes},
                                   {ElementType(DType::boolean), " or an integer dtype", advice});
}

void Mask::require_bytes() const {
  detail::Check("Mask").either_type({"the mask", *this}, DType::boolean, DType::u8);
}

void Mask::put_high_bit_first() noexcept {
  geometry_.high_bit_first = true;
  if (geometry_.size == 0) return;
  // The first and the last entries now lie at the other end of their bytes.
  const std::uint64_t before = geometry_.range_begin % 8;
  geometry_.range_begin -= before;
  geometry_.range_length = (before + geometry_.range_length + 7) / 8 * 8;
}

std::string to_string(ElementType type) {
  static constexpr std::array names{"bool", "i8",  "i16", "i32",  "i64", "u8", "u16",
                                    "u32",  "u64", "f16", "bf16", "f32", "f64"};
  if (type == DType::time64) return "time64";
  const auto index = static_cast<std::size_t>(type.dtype());
  return index < names.size() ? names[index] : "opaque[" + std::to_string(type.size()) + "]";
}

}  // namespace lanewise
