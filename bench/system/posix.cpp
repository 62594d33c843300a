// What Linux and macOS have in common.

#ifndef _WIN32

#include <sys/mman.h>
#include <unistd.h>

#include <ctime>
#include <new>

#include "system/system.hpp"

namespace lanewise::bench {
namespace {

double seconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

}  // namespace

std::int64_t memory_bytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

// `malloc` may hand back pages that another thread has touched.
Pages fresh_pages(std::int64_t bytes, bool prefer_huge) {
  constexpr std::uintptr_t huge_page = 2 << 20;
  const std::size_t length = bytes + (prefer_huge ? 2 * huge_page : 0);
  void* const start =
      mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (prefer_huge) madvise(start, length, MADV_HUGEPAGE);
#endif
  const std::size_t skip = prefer_huge ? -reinterpret_cast<std::uintptr_t>(start) % huge_page : 0;
  return {static_cast<std::byte*>(start) + skip, [=](std::byte*) { munmap(start, length); }};
}

double thread_cpu_seconds() { return seconds_on(CLOCK_THREAD_CPUTIME_ID); }
double process_cpu_seconds() { return seconds_on(CLOCK_PROCESS_CPUTIME_ID); }

bool errors_go_to_terminal() { return isatty(STDERR_FILENO) != 0; }

std::filesystem::path path_of(const std::string& argument) { return argument; }

}  // namespace lanewise::bench

#endif
