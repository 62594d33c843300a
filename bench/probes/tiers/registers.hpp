#pragma once

#include <type_traits>

namespace lanewise::bench {

/// Makes the compiler work `value` out, and then forget what it knew of it. It costs no
/// instruction.
template <class Value>
[[gnu::always_inline]] inline void keep_in_register(Value& value) {
  if constexpr (std::is_scalar_v<Value>) {
    asm volatile("" : "+r"(value));
  } else {
#if defined(__x86_64__)
    asm volatile("" : "+x"(value));
#elif defined(__aarch64__)
    asm volatile("" : "+w"(value));
#endif
  }
}

/// Makes the compiler finish its stores, and load anew.
[[gnu::always_inline]] inline void keep_in_memory() { asm volatile("" ::: "memory"); }

}  // namespace lanewise::bench
