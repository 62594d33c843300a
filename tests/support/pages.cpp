#include "support/pages.hpp"

#include <stdexcept>

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace lanewise::test {

#ifdef _WIN32

std::int64_t page_size() { return 4096; }

std::span<std::byte> map_pages(std::size_t bytes) {
  void* const start = VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  if (start == nullptr) throw std::runtime_error("VirtualAlloc failed");
  return {static_cast<std::byte*>(start), bytes};
}

void unmap_pages(std::span<std::byte> pages) { VirtualFree(pages.data(), 0, MEM_RELEASE); }

void set_accessible(std::span<std::byte> pages, bool is_accessible) {
  const DWORD access = is_accessible ? PAGE_READWRITE : PAGE_NOACCESS;
  DWORD old = 0;
  if (!VirtualProtect(pages.data(), pages.size(), access, &old))
    throw std::runtime_error("VirtualProtect failed");
}

#else

std::int64_t page_size() { return sysconf(_SC_PAGESIZE); }

std::span<std::byte> map_pages(std::size_t bytes) {
  void* const start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::runtime_error("mmap failed");
#ifdef MADV_HUGEPAGE
  if (bytes >> 30 != 0) madvise(start, bytes, MADV_HUGEPAGE);
#endif
  return {static_cast<std::byte*>(start), bytes};
}

void unmap_pages(std::span<std::byte> pages) { munmap(pages.data(), pages.size()); }

void set_accessible(std::span<std::byte> pages, bool is_accessible) {
  if (mprotect(pages.data(), pages.size(), is_accessible ? PROT_READ | PROT_WRITE : PROT_NONE) != 0)
    throw std::runtime_error("mprotect failed");
}

#endif

}  // namespace lanewise::test
