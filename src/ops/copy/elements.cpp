#include "ops/copy/elements.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "base/check.hpp"
#include "lanewise/copy.hpp"
#include "walk/fixed_blocks.hpp"

namespace lanewise::detail {
namespace {

void widen(const std::byte* from, DType dtype, std::span<double> to) {
  if (is_float_dtype(dtype)) {
    return convert_floats(from, dtype, std::ssize(to), std::as_writable_bytes(to).data(),
                          DType::f64);
  }
  with_integer_type(dtype, [&](auto element) {
    for (double& value : to) {
      std::memcpy(&element, from, sizeof element);
      value = static_cast<double>(dtype == DType::boolean ? element != 0 : element);
      from += sizeof element;
    }
  });
}

/// The bits of a word that are not a float's sign. A word holds whole floats.
std::uint64_t magnitude_bits(ElementType type) {
  if (!is_float_dtype(type.dtype())) return UINT64_MAX;
  const std::uint64_t magnitude = UINT64_MAX >> (65 - 8 * type.size());
  return repeated_in_word(reinterpret_cast<const std::byte*>(&magnitude), type.size());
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
  Check(call).floating({"the result", View(nullptr, type, {0})});
}

void convert(const char* call, const View& x, double scale, const MutableView& out) {
  if (scale == 1 && x.type() == out.type()) return copy(x, out, {calling_thread});
  require_float_target(call, out.type());
  Check(call).numeric({"the tensor", x});

  const auto* from = static_cast<const std::byte*>(x.data());
  auto* to = static_cast<std::byte*>(out.data());
  std::array<double, block_bytes / sizeof(double)> buffer;
  for (Index first = 0; first < x.size(); first += std::ssize(buffer)) {
    const auto block = std::span(buffer).first(std::min<Index>(buffer.size(), x.size() - first));
    widen(from + first * x.type().size(), x.dtype(), block);
    for (double& value : block) value *= scale;
    convert_floats(std::as_bytes(block).data(), DType::f64, std::ssize(block),
                   to + first * out.type().size(), out.dtype());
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
