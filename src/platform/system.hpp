#pragma once

// What differs between operating systems. posix.cpp and windows.cpp each define all of it.

#include <cstddef>
#include <cstdint>

#include "lanewise/export.h"

namespace lanewise::detail {

/// In bytes, or 0 if it is not known.
std::int64_t last_level_cache_bytes();

/// How many CPUs the affinity mask of the process allows. At least 1.
int allowed_cpus();

/// How many the masks of all its threads allow together, which is more if a host has pinned each.
int cpus_of_all_threads();

/// How many CPUs' worth of time a container gives the process, or 0 for no limit.
LANEWISE_API double cpu_quota();

/// Starts a thread that runs for as long as the process, on any of its CPUs, and takes none of its
/// signals. Returns false if the system refuses. It does not wait for the thread, which may be
/// unable to begin while the caller is loading a library.
bool start_worker(void (*body)());

/// From now on the host cannot unload the shared library that holds lanewise.
void keep_library_loaded();

/// Registers what the forking thread runs before each fork, and what the child runs after it.
void on_fork(void (*before)(), void (*in_child)());

#ifdef _WIN32
inline constexpr bool system_forks = false;
#else
inline constexpr bool system_forks = true;
#endif

/// Whether this process was forked and has not called exec since. Only Linux tells.
bool is_forked_child();

/// Null if there is no memory. `alignment` is a power of two, from the size of a pointer up.
void* allocate_aligned(std::size_t alignment, std::size_t bytes);
void free_aligned(void* memory);

/// Advice on whole pages, which the system may ignore: to back them with huge pages, and that it
/// may discard what they hold until they are next written.
void prefer_huge_pages(void* pages, std::size_t bytes);
void allow_discarding(void* pages, std::size_t bytes);

}  // namespace lanewise::detail
