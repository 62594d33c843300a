#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <span>
#include <type_traits>

#include "lanewise/shape.hpp"

namespace lanewise {

/// A parameter that takes braces, `{a, b}`, as well as a span, vector or array of `T`. It borrows
/// its items, so do not keep one.
template <class T>
class List : public std::span<const T> {
 public:
  constexpr List(std::initializer_list<T> items) noexcept
      : std::span<const T>(items.begin(), items.size()) {}

  template <detail::Contiguous Range>
  requires std::same_as<std::remove_const_t<detail::ItemOf<const Range>>, T>
  constexpr List(const Range& items) noexcept
      : std::span<const T>(std::data(items), std::size(items)) {}
};

}  // namespace lanewise
