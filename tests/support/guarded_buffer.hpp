#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace lanewise::test {

enum class Edge { start, end };

/// Memory with an inaccessible page right against one edge, so that a stray access there faults.
/// Mappings are reused, so the contents are arbitrary.
class GuardedBuffer {
 public:
  GuardedBuffer(std::int64_t size, Edge guarded);
  GuardedBuffer(const GuardedBuffer&) = delete;
  GuardedBuffer& operator=(const GuardedBuffer&) = delete;
  ~GuardedBuffer();

  std::byte* data() const { return bytes_.data(); }
  std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> pages_;
  std::span<std::byte> bytes_;
};

}  // namespace lanewise::test
