#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include "lanewise/export.h"

namespace lanewise {

/// IEEE binary16, for storage. Converting to it rounds once, to nearest even.
struct LANEWISE_API float16 {
  std::uint16_t bits;

  static float16 from(double value) noexcept;
  explicit operator float() const noexcept;
};

/// The upper half of an IEEE binary32, for storage. Converting to it rounds once, to nearest even.
struct LANEWISE_API bfloat16 {
  std::uint16_t bits;

  static bfloat16 from(double value) noexcept;
  explicit operator float() const noexcept;
};

/// A date or a duration as a count of some unit, like NumPy's datetime64 and timedelta64.
struct time64 {
  /// "Not a time", which is to times what NaN is to floats.
  static constexpr std::int64_t nat = INT64_MIN;

  std::int64_t ticks;
};

/// `opaque` elements have a size and no meaning: calls that only move data take them, and keep
/// every bit. `time64` elements also compare, and have a minimum and a maximum.
enum class DType {
  boolean,
  i8,
  i16,
  i32,
  i64,
  u8,
  u16,
  u32,
  u64,
  f16,
  bf16,
  f32,
  f64,
  opaque,
  time64
};

/// A dtype and its size. Converts from any `DType`; `opaque(size)` makes the opaque ones.
class ElementType {
 public:
  constexpr ElementType(DType dtype) noexcept : dtype_(dtype), size_(size_of(dtype)) {}

  constexpr DType dtype() const noexcept { return dtype_; }
  /// In bytes.
  constexpr std::int64_t size() const noexcept { return size_; }

  friend constexpr bool operator==(ElementType, ElementType) noexcept = default;
  friend constexpr ElementType opaque(std::int64_t size) noexcept;

 private:
  static constexpr std::int64_t size_of(DType dtype) noexcept {
    using enum DType;
    if (dtype == boolean || dtype == i8 || dtype == u8) return 1;
    if (dtype == i16 || dtype == u16 || dtype == f16 || dtype == bf16) return 2;
    if (dtype == i32 || dtype == u32 || dtype == f32) return 4;
    if (dtype == i64 || dtype == u64 || dtype == f64 || dtype == DType::time64) return 8;
    return 0;
  }

  DType dtype_;
  std::int64_t size_;
};

/// Elements of `size` bytes, at any alignment: complex numbers, decimals, structs.
constexpr ElementType opaque(std::int64_t size) noexcept {
  ElementType type(DType::opaque);
  type.size_ = size;
  return type;
}

/// "f32", "bool", "opaque[12]".
LANEWISE_API std::string to_string(ElementType type);

namespace detail {

template <class T>
concept Storable = std::is_trivially_copyable_v<T>;

// GCC 12 defines __FLT16_MAX__ on Arm too, where only its C has _Float16.
template <class T>
consteval ElementType deduce_element_type() {
  if (std::is_same_v<T, bool>) return DType::boolean;
  if (std::is_same_v<T, char> || std::is_same_v<T, std::byte>) return DType::u8;
  if (std::is_same_v<T, float16>) return DType::f16;
  if (std::is_same_v<T, bfloat16>) return DType::bf16;
  if (std::is_same_v<T, time64>) return DType::time64;
#if defined(__FLT16_MAX__) && (defined(__clang__) || __GNUC__ >= 13 || defined(__SSE2__))
  if (std::is_same_v<T, _Float16>) return DType::f16;
#endif
#ifdef __ARM_FP16_FORMAT_IEEE
  if (std::is_same_v<T, __fp16>) return DType::f16;
#endif
#ifdef __BFLT16_MAX__
  if (std::is_same_v<T, __bf16>) return DType::bf16;
#endif
  if (std::is_same_v<T, float>) return DType::f32;
  if (std::is_same_v<T, double>) return DType::f64;
  if (std::is_integral_v<T> && sizeof(T) <= 8) {
    const DType narrowest = std::is_signed_v<T> ? DType::i8 : DType::u8;
    return static_cast<DType>(static_cast<int>(narrowest) + std::countr_zero(sizeof(T)));
  }
  return opaque(sizeof(T));
}

}  // namespace detail

/// The element type of a C++ type. `char` and `std::byte` are u8 on every platform, and the
/// compiler's own half types are f16 and bf16. Any class but `float16`, `bfloat16` and `time64` is
/// opaque, another library's half type too.
template <detail::Storable T>
inline constexpr ElementType element_type_of = detail::deduce_element_type<std::remove_cv_t<T>>();

}  // namespace lanewise
