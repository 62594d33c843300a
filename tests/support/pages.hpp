#pragma once

// Memory straight from the system. A failure throws.

#include <cstddef>
#include <cstdint>
#include <span>

namespace lanewise::test {

std::int64_t page_size();

/// Zeros, which take no memory until they are written.
std::span<std::byte> map_pages(std::size_t bytes);
void unmap_pages(std::span<std::byte> pages);

/// Any access to pages that are not accessible faults.
void set_accessible(std::span<std::byte> pages, bool is_accessible);

}  // namespace lanewise::test
