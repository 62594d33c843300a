#include "support/guarded_buffer.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>
#include <vector>

#include "support/pages.hpp"

namespace lanewise::test {
namespace {

std::mutex spare_mutex;
std::map<std::size_t, std::vector<std::byte*>> spare_by_size;

std::byte* map_between_guards(std::size_t size) {
  const std::size_t page = page_size();
  const std::span<std::byte> pages = map_pages(size + 2 * page);
  set_accessible(pages.first(page), false);
  set_accessible(pages.last(page), false);
  return &pages[page];
}

std::span<std::byte> take_pages(std::size_t least) {
  const std::size_t size = std::bit_ceil(std::max<std::size_t>(least, page_size()));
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
