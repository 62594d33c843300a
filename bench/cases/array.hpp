#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>

#include "lanewise/mask.hpp"
#include "lanewise/view.hpp"

namespace lanewise::bench {

using Index = std::int64_t;

inline constexpr Index kib = 1024;
inline constexpr Index mib = 1024 * kib;
inline constexpr Index cache_line = 64;
inline constexpr Index page = 4 * kib;

/// Byte masks are u8 in the benchmarks, which leaves bool to stand for packed bits.
inline constexpr DType bit = DType::boolean;

inline std::string name_of(DType dtype) { return dtype == bit ? "bit" : to_string(dtype); }

constexpr Index bytes_of(DType dtype, Index elements) {
  return dtype == bit ? (elements + 7) / 8 : elements * ElementType(dtype).size();
}

/// Borrows contiguous elements, and reads them one by one for the checks.
struct Array {
  std::byte* data = nullptr;
  DType dtype = DType::u8;
  Index size = 0;

  Index bytes() const { return bytes_of(dtype, size); }
  Array first(Index count) const { return {data, dtype, count}; }

  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data);
  }

  MutableView view(const Shape& shape) const { return {data, dtype, shape}; }
  MutableView view() const { return view({size}); }
  MutableBits bitmap() const { return {data, {size}}; }
  MutableMask mask() const { return dtype == bit ? MutableMask(bitmap()) : MutableMask(view()); }

  /// The representation of element `i`.
  std::uint64_t operator[](Index i) const {
    if (dtype == bit) return (as<std::uint8_t>()[i / 8] >> (i % 8)) & 1;
    switch (ElementType(dtype).size()) {
      case 1:
        return load<std::uint8_t>(i);
      case 2:
        return load<std::uint16_t>(i);
      case 4:
        return load<std::uint32_t>(i);
      default:
        return load<std::uint64_t>(i);
    }
  }

  /// The value of element `i`.
  double number(Index i) const {
    switch (dtype) {
      case DType::f16:
        return static_cast<float>(load<float16>(i));
      case DType::bf16:
        return static_cast<float>(load<bfloat16>(i));
      case DType::f32:
        return load<float>(i);
      case DType::f64:
        return load<double>(i);
      case DType::i8:
        return load<std::int8_t>(i);
      case DType::i16:
        return load<std::int16_t>(i);
      case DType::i32:
        return load<std::int32_t>(i);
      case DType::i64:
        return static_cast<double>(load<std::int64_t>(i));
      default:
        return static_cast<double>((*this)[i]);
    }
  }

  /// Whether each element has the representation `expected(i)`, which is called in order.
  template <class Expected>
  bool holds(Expected expected) const {
    for (Index i = 0; i < size; ++i) {
      if ((*this)[i] != static_cast<std::uint64_t>(expected(i))) return false;
    }
    return true;
  }

 private:
  template <class T>
  T load(Index i) const {
    T value;
    std::memcpy(&value, data + i * Index{sizeof(T)}, sizeof(T));
    return value;
  }
};

}  // namespace lanewise::bench
