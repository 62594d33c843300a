#pragma once

#include <stdexcept>
#include <string>

#include "lanewise/export.h"

namespace lanewise {

/// Thrown for bad arguments, before anything is written. `what()` names the call, the argument,
/// what it got and what it needed.
///
/// Visible in a static library too, so that one shared object can catch what another throws.
class LANEWISE_VISIBLE Error : public std::invalid_argument {
 public:
  enum class Kind { value, dtype };

  Error(Kind kind, const std::string& message) : std::invalid_argument(message), kind_(kind) {}

  /// `dtype` when an array has the wrong element type, `value` for everything else.
  Kind kind() const noexcept { return kind_; }

 private:
  Kind kind_;
};

}  // namespace lanewise
