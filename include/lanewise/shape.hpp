#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <type_traits>

#include "lanewise/export.h"

namespace lanewise {

inline constexpr int max_rank = 8;

namespace detail {

template <class Range>
using ItemOf = std::remove_pointer_t<decltype(std::data(std::declval<Range&>()))>;

template <class Range>
concept Contiguous = requires(Range& range) {
  std::data(range);
  std::size(range);
};

[[noreturn]] LANEWISE_API void fail_rank(std::size_t rank);
[[noreturn]] LANEWISE_API void fail_too_large(std::uint64_t value);
LANEWISE_API std::string list_to_string(std::span<const std::int64_t> values);

/// Up to `max_rank` integers. The tag keeps shapes, strides and axes from converting to each other.
template <class Tag>
class Dims {
 public:
  constexpr Dims() noexcept = default;

  template <std::integral... Ints>
  constexpr Dims(Ints... values) {
    if (sizeof...(values) > max_rank) fail_rank(sizeof...(values));
    (push_back(values), ...);
  }

  template <Contiguous Range>
  requires std::integral<ItemOf<const Range>>
  constexpr Dims(const Range& values) {
    if (std::size(values) > max_rank) fail_rank(std::size(values));
    for (const auto value : values) push_back(value);
  }

  template <std::integral Int>
  constexpr void push_back(Int value) {
    if (size_ == max_rank) fail_rank(max_rank + 1);
    const auto wide = static_cast<std::int64_t>(+value);
    if (std::is_unsigned_v<Int> && wide < 0) fail_too_large(static_cast<std::uint64_t>(wide));
    (*this)[size_++] = wide;
  }

  constexpr int size() const noexcept { return size_; }
  constexpr bool empty() const noexcept { return size_ == 0; }
  constexpr std::int64_t operator[](int i) const noexcept { return begin()[i]; }
  constexpr std::int64_t& operator[](int i) noexcept { return values_[static_cast<unsigned>(i)]; }
  constexpr const std::int64_t* begin() const noexcept { return values_.data(); }
  constexpr const std::int64_t* end() const noexcept { return begin() + size_; }

  friend constexpr bool operator==(const Dims& a, const Dims& b) noexcept {
    // Unused entries are 0, so the first needs no loop.
    if (a.size_ != b.size_ || a[0] != b[0]) return false;
    for (int i = 1; i < a.size_; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

 private:
  std::array<std::int64_t, max_rank> values_{};
  int size_ = 0;
};

template <class Tag>
std::string to_string(const Dims<Tag>& dims) {
  return list_to_string({dims.begin(), dims.end()});
}

struct ShapeTag;
struct StridesTag;
struct AxesTag;

}  // namespace detail

/// Extents, outermost first. Built from any integers, `{height, width, 3}`, or a container of them.
using Shape = detail::Dims<detail::ShapeTag>;

/// The signed distance between neighbours along each axis: in bytes, or in bits for `Bits`.
using Strides = detail::Dims<detail::StridesTag>;

/// Axes count from 0, and a negative one counts from the end.
using Axes = detail::Dims<detail::AxesTag>;

/// "[2, 3]", for any of the three.
using detail::to_string;

}  // namespace lanewise
