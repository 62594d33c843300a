#pragma once

#include <cfenv>

#include "platform/compiler.hpp"

#ifdef LANEWISE_X86_64
#include <xmmintrin.h>
#endif

namespace lanewise::detail {

/// The rounding and flush-to-zero of the thread that makes it.
class FloatMode {
 public:
  FloatMode() { std::fegetenv(&environment_); }

  /// Gives the mode to the calling thread.
  void apply() const {
    std::fesetenv(&environment_);
#ifdef LANEWISE_X86_64
    _mm_setcsr(sse_control_);
#endif
  }

 private:
  std::fenv_t environment_{};
#ifdef LANEWISE_X86_64
  // MinGW's `fesetenv` restores the mode of the x87 alone.
  unsigned sse_control_ = _mm_getcsr();
#endif
};

}  // namespace lanewise::detail
