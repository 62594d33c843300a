#pragma once

#include <concepts>

#include "lanewise/export.h"
#include "lanewise/view.hpp"

namespace lanewise {

/// `x` without any axis of extent 1. No element is copied.
[[nodiscard]] LANEWISE_API View squeeze(const View& x);

/// `x` without the given axes, each of which must have extent 1.
[[nodiscard]] LANEWISE_API View squeeze(const View& x, const Axes& axes);

/// `x` with new axes of extent 1, at the given positions of the result.
[[nodiscard]] LANEWISE_API View unsqueeze(const View& x, const Axes& axes);

namespace detail {

inline MutableView writable(const View& view) {
  return {const_cast<void*>(view.data()), view.type(), view.shape(), view.strides()};
}

}  // namespace detail

// A mutable view stays mutable. As templates, these leave a container only one way to convert.

template <std::derived_from<MutableView> Mutable>
[[nodiscard]] MutableView squeeze(const Mutable& x) {
  return detail::writable(squeeze(static_cast<const View&>(x)));
}

template <std::derived_from<MutableView> Mutable>
[[nodiscard]] MutableView squeeze(const Mutable& x, const Axes& axes) {
  return detail::writable(squeeze(static_cast<const View&>(x), axes));
}

template <std::derived_from<MutableView> Mutable>
[[nodiscard]] MutableView unsqueeze(const Mutable& x, const Axes& axes) {
  return detail::writable(unsqueeze(static_cast<const View&>(x), axes));
}

}  // namespace lanewise
