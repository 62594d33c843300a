#pragma once

#include <utility>

#include "lanewise/arrow_abi.h"

namespace lanewise::detail {

/// Owns an Arrow schema, array or stream.
template <class Struct>
class Owned {
 public:
  Owned() = default;
  /// Moves it as the interface prescribes, which leaves `source` marked as released.
  explicit Owned(Struct& source) : value_(source) { source.release = nullptr; }
  Owned(Owned&& other) noexcept : Owned(other.value_) {}

  Owned& operator=(Owned other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }

  ~Owned() {
    if (value_.release != nullptr) value_.release(&value_);
  }

  explicit operator bool() const { return value_.release != nullptr; }
  Struct& operator*() { return value_; }
  Struct* operator->() { return &value_; }

  Struct hand_over() { return std::exchange(value_, {}); }

 private:
  Struct value_{};
};

}  // namespace lanewise::detail
