#include "slots/memory.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <stdexcept>

namespace lanewise::slots {
namespace {

/// Wide enough to catch a stray vector.
constexpr Index margin = 2 * cache_line;

std::string hex(std::byte byte) {
  constexpr std::string_view digits = "0123456789abcdef";
  const auto value = std::to_integer<unsigned>(byte);
  return {'0', 'x', digits[value / 16], digits[value % 16]};
}

}  // namespace

Memory::Buffer::Buffer(std::string_view buffer_name, Index bytes, test::Edge edge)
    : name(buffer_name), pages(bytes, edge), free(bytes) {}

std::byte* Memory::allocate(std::string_view name, Index bytes, Index alignment) {
  const test::Edge edge = for_timing_ || random_.chance(0.4) ? test::Edge::start : test::Edge::end;
  // A gap before the guard page gives other alignments. In a timing, it keeps the buffers from
  // aliasing each other in the low 12 bits of their addresses.
  Index gap = random_.chance(0.2) ? random_.between(1, cache_line / alignment) * alignment : 0;
  if (for_timing_) gap = std::ssize(buffers_) * 9 % 64 * cache_line;
  if (edge == test::Edge::end) gap += -bytes & (alignment - 1);

  Buffer& buffer = buffers_.emplace_back(name, gap + bytes + margin, edge);
  buffer.start = edge == test::Edge::start ? gap : margin;
  const std::span<std::byte> all = buffer.pages.bytes();
  random_.fill(all);
  buffer.before.assign(all.begin(), all.end());
  buffer.expected = buffer.before;
  return all.data() + buffer.start;
}

Memory::Place Memory::locate(const std::byte* address) {
  for (auto buffer = buffers_.rbegin(); buffer != buffers_.rend(); ++buffer) {
    const std::span<const std::byte> all = buffer->pages.bytes();
    if (std::less_equal{}(all.data(), address) && std::less{}(address, all.data() + all.size())) {
      return {*buffer, address - all.data()};
    }
  }
  throw std::logic_error("a check names memory outside its buffers");
}

void Memory::write(std::byte* to, const void* from, Index bytes) {
  if (bytes == 0) return;
  const auto [buffer, offset] = locate(to);
  for (std::byte* copy : {to, &buffer.before[offset], &buffer.expected[offset]}) {
    std::memcpy(copy, from, bytes);
  }
}

void Memory::expect(const std::byte* at, const void* from, Index bytes) {
  if (bytes == 0) return;
  const auto [buffer, offset] = locate(at);
  std::memcpy(&buffer.expected[offset], from, bytes);
}

void Memory::expect_bit(const std::byte* data, Index position, bool value) {
  const auto [buffer, offset] = locate(data + (position >> 3));
  const auto bit = std::byte{1} << (position & 7);
  buffer.expected[offset] = value ? buffer.expected[offset] | bit : buffer.expected[offset] & ~bit;
}

void Memory::allow(const std::byte* at, Index bytes) { allow_bits(at, 0, 8 * bytes); }

void Memory::allow_bits(const std::byte* data, Index begin, Index end) {
  if (begin == end) return;
  const auto [buffer, offset] = locate(data + begin / 8);
  std::memset(&buffer.free[offset], 0xff, end / 8 - begin / 8);
  buffer.free[offset] <<= begin % 8;
}

void Memory::restore() {
  for (Buffer& buffer : buffers_) std::ranges::copy(buffer.before, buffer.pages.data());
}

std::string Memory::fault() const {
  for (const Buffer& buffer : buffers_) {
    const std::byte* const actual = buffer.pages.data();
    if (std::memcmp(actual, buffer.expected.data(), buffer.expected.size()) == 0) continue;
    for (Index i = 0; i < std::ssize(buffer.expected); ++i) {
      if (((actual[i] ^ buffer.expected[i]) & ~buffer.free[i]) == std::byte{0}) continue;
      return "byte " + std::to_string(i - buffer.start) + " of " + std::string(buffer.name) +
             " is " + hex(actual[i]) + ", expected " + hex(buffer.expected[i]) + ", and was " +
             hex(buffer.before[i]);
    }
  }
  return {};
}

}  // namespace lanewise::slots
