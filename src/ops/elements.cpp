#include "ops/elements.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

#include "lanewise/reverse.hpp"
#include "ops/check.hpp"

namespace lanewise::detail {
namespace {

template <class T>
constexpr bool is_half = std::is_same_v<T, float16> || std::is_same_v<T, bfloat16>;

using Widen = void(const void* data, std::int64_t first, std::span<double> out);
using Narrow = void(std::span<const double> values, double scale, void* data, std::int64_t first);

template <class T>
void widen(const void* data, std::int64_t first, std::span<double> out) {
  // A mask of bool may hold any non-zero byte.
  using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;
  using Number = std::conditional_t<is_half<T>, float, T>;
  const Stored* in = static_cast<const Stored*>(data) + first;
  for (double& value : out) value = static_cast<double>(static_cast<Number>(*in++));
}

template <class T>
void narrow(std::span<const double> values, double scale, void* data, std::int64_t first) {
  T* out = static_cast<T*>(data) + first;
  for (const double value : values) {
    if constexpr (is_half<T>) {
      *out++ = T::from(value * scale);
    } else {
      *out++ = static_cast<T>(value * scale);
    }
  }
}

/// Null for an opaque type.
Widen* widener(DType dtype) {
  switch (dtype) {
    case DType::boolean:
      return widen<bool>;
    case DType::i8:
      return widen<std::int8_t>;
    case DType::i16:
      return widen<std::int16_t>;
    case DType::i32:
      return widen<std::int32_t>;
    case DType::i64:
      return widen<std::int64_t>;
    case DType::u8:
      return widen<std::uint8_t>;
    case DType::u16:
      return widen<std::uint16_t>;
    case DType::u32:
      return widen<std::uint32_t>;
    case DType::u64:
      return widen<std::uint64_t>;
    case DType::f16:
      return widen<float16>;
    case DType::bf16:
      return widen<bfloat16>;
    case DType::f32:
      return widen<float>;
    case DType::f64:
      return widen<double>;
    default:
      return nullptr;
  }
}

/// Null for a type that is no float.
Narrow* narrower(DType dtype) {
  switch (dtype) {
    case DType::f16:
      return narrow<float16>;
    case DType::bf16:
      return narrow<bfloat16>;
    case DType::f32:
      return narrow<float>;
    case DType::f64:
      return narrow<double>;
    default:
      return nullptr;
  }
}

/// The bits of a word that are not a float's sign. A word holds whole floats.
std::uint64_t magnitude_bits(ElementType type) {
  std::uint64_t signs = 0;
  if (narrower(type.dtype()) != nullptr) {
    const std::int64_t width = 8 * type.size();
    for (std::int64_t bit = width - 1; bit < 64; bit += width) signs |= std::uint64_t{1} << bit;
  }
  return ~signs;
}

/// Stops at the first word that is not zero, which for a live row is nearly always its first.
bool is_zero(const std::byte* row, std::int64_t bytes, std::uint64_t magnitude) {
  std::uint64_t word = 0;
  for (; bytes >= 8; row += 8, bytes -= 8) {
    std::memcpy(&word, row, 8);
    if ((word & magnitude) != 0) return false;
  }
  word = 0;
  if (bytes > 0) std::memcpy(&word, row, static_cast<std::size_t>(bytes));
  return (word & magnitude) == 0;
}

}  // namespace

void require_float_target(const char* call, ElementType type) {
  if (narrower(type.dtype()) != nullptr) return;
  Check(call).fail_dtype({"the result", View(nullptr, type, {0})}, {"f16, bf16, f32 or f64"});
}

void convert(const char* call, const View& x, double scale, const MutableView& out) {
  if (scale == 1 && x.type() == out.type()) return reverse(x, {}, out);
  require_float_target(call, out.type());
  Check(call).numeric({"the tensor", x});
  Widen* const load = widener(x.dtype());
  Narrow* const store = narrower(out.dtype());

  std::array<double, 512> buffer;
  for (std::int64_t first = 0; first < x.size(); first += std::ssize(buffer)) {
    const auto block =
        std::span(buffer).first(std::min<std::int64_t>(buffer.size(), x.size() - first));
    load(x.data(), first, block);
    store(block, scale, out.data(), first);
  }
}

void find_zero_rows(const View& x, const MutableView& out) {
  if (out.size() == 0) return;
  const std::int64_t row_bytes = x.size() / out.size() * x.type().size();
  const std::uint64_t magnitude = magnitude_bits(x.type());
  const auto* row = static_cast<const std::byte*>(x.data());
  for (bool& zero : std::span(static_cast<bool*>(out.data()), out.size())) {
    zero = is_zero(row, row_bytes, magnitude);
    row += row_bytes;
  }
}

}  // namespace lanewise::detail
