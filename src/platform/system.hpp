#pragma once

// What differs between operating systems. posix.cpp and windows.cpp each define all of it.

#include <cstddef>
#include <cstdint>

namespace lanewise::detail {

/// In bytes, or 0 if it is not known.
std::int64_t last_level_cache_bytes();

/// How many CPUs the affinity mask of the process allows. At least 1.
int allowed_cpus();

/// How many CPUs' worth of time a container gives the process, rounded up, or 0 for no limit.
int cpu_quota();

/// Starts a thread that runs for as long as the process, on any of its CPUs, and takes none of its
/// signals. This library stays loaded from then on. Returns false if the system refuses.
bool start_worker(void (*body)());

/// Either handler may be null.
void on_fork(void (*before)(), void (*in_child)());

#ifdef _WIN32
inline constexpr bool system_forks = false;
#else
inline constexpr bool system_forks = true;
#endif

/// Whether this process was forked and has not called exec since. Only Linux tells.
bool is_forked_child();

/// The function of that name, if the shared library that holds `neighbour` has it, or else null.
void* find_function_beside(void* neighbour, const char* name);

/// Null if there is no memory. `alignment` is a power of two, from the size of a pointer up.
void* allocate_aligned(std::size_t alignment, std::size_t bytes);
void free_aligned(void* memory);

/// Advice on whole pages, which the system may ignore: to back them with huge pages, and that it
/// may discard what they hold until they are next written.
void prefer_huge_pages(void* pages, std::size_t bytes);
void allow_discarding(void* pages, std::size_t bytes);

}  // namespace lanewise::detail
