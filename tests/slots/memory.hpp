#pragma once

#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/arguments.hpp"
#include "support/guarded_buffer.hpp"
#include "support/random.hpp"

namespace lanewise::slots {

using namespace detail;
using reference::Array;
using test::Random;

/// The buffers of one case, and what a kernel should leave in them. Every bit has to stay as it
/// was, unless `expect` or `allow` names it.
class Memory {
 public:
  /// With `for_timing`, buffers start on cache lines and not against guard pages.
  Memory(Random& random, bool for_timing) : random_(random), for_timing_(for_timing) {}

  /// Random bytes, with a guard page at one end and a margin at the other.
  std::byte* allocate(std::string_view name, Index bytes, Index alignment = 1);
  /// Sets what the kernel finds.
  void write(std::byte* to, const void* from, Index bytes);

  void expect(const std::byte* at, const void* from, Index bytes);
  void expect_bit(const std::byte* data, Index position, bool value);
  /// Lets the kernel write anything there.
  void allow(const std::byte* at, Index bytes);
  /// The same for the bits from `begin` to `end`, which is on a byte.
  void allow_bits(const std::byte* data, Index begin, Index end);

  /// Undoes what a kernel wrote.
  void restore();
  /// The first byte that is not as expected, or an empty string.
  std::string fault() const;

 private:
  struct Buffer {
    Buffer(std::string_view buffer_name, Index bytes, test::Edge edge);

    std::string_view name;
    test::GuardedBuffer pages;
    /// Where the operand starts, after any margin.
    Index start = 0;
    std::vector<std::byte> before;
    std::vector<std::byte> expected;
    /// The bits of `expected` that may be anything.
    std::vector<std::byte> free;
  };

  struct Place {
    Buffer& buffer;
    Index offset;
  };

  Place locate(const std::byte* address);

  Random& random_;
  bool for_timing_;
  std::deque<Buffer> buffers_;
};

}  // namespace lanewise::slots
