#include "support/guarded_buffer.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <map>
#include <mutex>
#include <system_error>
#include <vector>

namespace lanewise::test {
namespace {

const auto page_size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));

std::mutex spare_mutex;
std::map<std::size_t, std::vector<std::byte*>> spare_by_size;

std::byte* map_between_guards(std::size_t size) {
  void* start = mmap(nullptr, size + 2 * page_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  std::byte* pages = static_cast<std::byte*>(start) + page_size;
  if (mprotect(pages, size, PROT_READ | PROT_WRITE) != 0) {
    throw std::system_error(errno, std::generic_category(), "mprotect");
  }
  return pages;
}

std::span<std::byte> take_pages(std::size_t least) {
  const std::size_t size = std::bit_ceil(std::max(least, page_size));
  const std::scoped_lock lock(spare_mutex);
  auto& spare = spare_by_size[size];
  if (spare.empty()) return {map_between_guards(size), size};
  std::byte* pages = spare.back();
  spare.pop_back();
  return {pages, size};
}

}  // namespace

GuardedBuffer::GuardedBuffer(std::int64_t size, Edge guarded)
    : pages_(take_pages(size)),
      bytes_(guarded == Edge::start ? pages_.first(size) : pages_.last(size)) {}

GuardedBuffer::~GuardedBuffer() {
  const std::scoped_lock lock(spare_mutex);
  spare_by_size[pages_.size()].push_back(pages_.data());
}

}  // namespace lanewise::test
