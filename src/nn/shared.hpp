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
}

namespace lanewise::detail {

/// One option in a module's name.
struct Setting {
  Setting(const char* key, const char* value);
  template <std::same_as<bool> Bool>  // a template, so that an int stays a number
  Setting(const char* key, Bool value) : Setting(key, value ? "true" : "false") {}
  Setting(const char* key, const std::optional<Scalar>& value);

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

void require_in_range(const char* call, const char* argument, std::int64_t value, std::int64_t low,
                      std::int64_t high);
void require_grad_output(const char* call, const Tensor& grad_output, const Shape& output);
/// For the gradient that a criterion of the user's returned.
void require_gradient_of(const char* call, const Tensor& input, const Tensor& grad);
/// `input` is `{data, second}`.
void require_pair(const char* call, List<Tensor> input, const char* second);
/// Unlike the functions' masks, a zero mask never broadcasts.
void require_covered(const char* call, const char* argument, const Tensor& x, const Shape& mask);

}  // namespace lanewise::detail
