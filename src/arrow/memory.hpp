#pragma once

#include "base/index.hpp"
#include "lanewise/arrow.hpp"

namespace lanewise::detail {

/// What a call uses if the host gives none.
Allocator default_allocator();

/// Owns memory that ends in at least `padding` spare bytes, so that a kernel's last store may be a
/// whole vector.
class Buffer {
 public:
  static constexpr Index padding = 64;

  Buffer() = default;
  /// For `count` items of `size` bytes. Throws `std::bad_alloc`.
  Buffer(const Allocator& allocator, Index count, Index size = 1);
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept;
  ~Buffer();

  std::byte* data() const { return data_; }

 private:
  Allocator allocator_;
  std::byte* data_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace lanewise::detail
