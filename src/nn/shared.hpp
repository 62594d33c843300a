#pragma once

// What several modules and criteria need.

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>

#include "base/check.hpp"
#include "lanewise/list.hpp"
#include "lanewise/operand.hpp"
#include "lanewise/runtime.hpp"
#include "lanewise/tensor.hpp"

namespace lanewise::nn {
using detail::Check;
using detail::Name;
}  // namespace lanewise::nn

namespace lanewise::detail {

/// One option in a module's name.
struct Setting {
  Setting(const char* key, std::string_view value)
      : text(std::string(key).append("=").append(value)) {}
  Setting(const char* key, Enumerator value) : Setting(key, value.name()) {}
  template <std::same_as<bool> Bool>  // a template, so that an int stays a number
  Setting(const char* key, Bool value) : Setting(key, value ? "true" : "false") {}
  /// Scalars print digits that read back exactly, so different values give different names.
  Setting(const char* key, const std::optional<Scalar>& value)
      : text(value ? Setting(key, to_string(*value)).text : "") {}

  std::string text;  // "dim=1", or empty for an option that is absent
};

/// "Reverse(dim=1, in_place=false)".
std::string describe(const char* kind, std::initializer_list<Setting> settings);

/// `rows`, then the extents of `shape` from axis `from` on.
Shape with_rows(std::int64_t rows, const Shape& shape, int from);

/// A copy of `x` in one of `buffers`.
Tensor copy_into(Buffers& buffers, const Tensor& x, const Execution& execution);

/// The rows of `x` that `live` selects along the leading axes, at the front of a buffer with room
/// for all of them.
Tensor gather_rows(const Tensor& x, const Tensor& live, Buffers& buffers,
                   const Execution& execution);

inline void require_execution(const char* call, const Execution& execution) {
  const Check check(call, execution);
}

void require_grad_output(const char* call, const Tensor& grad_output, const Shape& output);
/// Checks that the gradient from a user's criterion has the shape and dtype of its input.
void require_gradient_of(const char* call, const Tensor& input, const Tensor& grad);
/// Checks that `input` is two tensors: the data, and the one that `second` names.
void require_pair(const char* call, List<Tensor> input, const char* second);
/// Checks that the shape of `x` starts with that of a zero mask, which never broadcasts.
void require_covered(const char* call, Name argument, const Tensor& x, const Shape& mask);

}  // namespace lanewise::detail
