#include "arrow/memory.hpp"

#include <new>
#include <utility>

#include "platform/compiler.hpp"

namespace lanewise::detail {

Buffer::Buffer(const Allocator& allocator, Index count, Index size) : allocator_(allocator) {
  Index bytes = 0;
  if (multiply_overflows(count, size, bytes) || bytes > Index{1} << 58) throw std::bad_alloc();
  bytes_ = (bytes + padding + cache_line - 1) & -cache_line;
  data_ = static_cast<std::byte*>(allocator.allocate(allocator.context, bytes_));
  if (data_ == nullptr) throw std::bad_alloc();
}

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  std::swap(allocator_, other.allocator_);
  std::swap(data_, other.data_);
  std::swap(bytes_, other.bytes_);
  return *this;
}

Buffer::~Buffer() {
  if (data_ != nullptr) allocator_.free(allocator_.context, data_, bytes_);
}

}  // namespace lanewise::detail
