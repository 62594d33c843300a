#ifndef _WIN32

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "platform/system.hpp"

#ifdef __linux__
#include "platform/linux.hpp"
#elif defined(__APPLE__)
#include <sys/sysctl.h>
#endif

namespace lanewise::detail {
namespace {

int online_cpus() { return std::max(1, static_cast<int>(std::thread::hardware_concurrency())); }

#ifdef __linux__

/// The mask of the first thread, which is the one that `taskset` shows and sets.
cpu_set_t process_affinity() {
  cpu_set_t cpus{};
  sched_getaffinity(getpid(), sizeof cpus, &cpus);
  return cpus;
}

/// An empty set means that the machine has more CPUs than a set holds.
int count_of(const cpu_set_t& cpus) {
  return CPU_COUNT(&cpus) > 0 ? CPU_COUNT(&cpus) : online_cpus();
}

void take_process_affinity() {
  const cpu_set_t cpus = process_affinity();
  sched_setaffinity(0, sizeof cpus, &cpus);
}

#else

void take_process_affinity() {}

#endif

void* run_worker(void* body) {
  take_process_affinity();
  reinterpret_cast<void (*)()>(body)();
  return nullptr;
}

}  // namespace

#ifdef __linux__

std::int64_t last_level_cache_bytes() {
#ifdef _SC_LEVEL3_CACHE_SIZE
  if (const long bytes = sysconf(_SC_LEVEL3_CACHE_SIZE); bytes > 0) return bytes;
#endif
  return sysfs_level_3_bytes();
}

int allowed_cpus() { return count_of(process_affinity()); }
int cpus_of_all_threads() { return count_of(affinity_of_all_threads()); }
double cpu_quota() { return cgroup_cpu_quota(); }
bool is_forked_child() { return proc_says_forked(); }

#else

std::int64_t last_level_cache_bytes() {
  std::int64_t bytes = 0;
#ifdef __APPLE__
  std::size_t size = sizeof bytes;
  sysctlbyname("hw.l3cachesize", &bytes, &size, nullptr, 0);
#endif
  return bytes;
}

int allowed_cpus() { return online_cpus(); }
int cpus_of_all_threads() { return online_cpus(); }
double cpu_quota() { return 0; }
bool is_forked_child() { return false; }

#endif

bool start_worker(void (*body)()) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) return false;
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  // musl's default of 128 KiB is barely what a call takes.
  constexpr std::size_t least_stack = 2 << 20;
  std::size_t stack = 0;
  pthread_attr_getstacksize(&attributes, &stack);
  pthread_attr_setstacksize(&attributes, std::max(stack, least_stack));

  // A thread inherits this mask. A fault stays open, or it would bypass the host's handler.
  sigset_t blocked;
  sigset_t callers;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &callers);
  pthread_t thread;
  const bool has_started =
      pthread_create(&thread, &attributes, run_worker, reinterpret_cast<void*>(body)) == 0;
  pthread_sigmask(SIG_SETMASK, &callers, nullptr);
  pthread_attr_destroy(&attributes);
  return has_started;
}

void keep_library_loaded() {
// A build without threads does not link the loader, which may be a library of its own.
#if LANEWISE_STARTS_THREADS
  if (Dl_info library{}; dladdr(reinterpret_cast<void*>(&start_worker), &library) != 0)
    dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
#endif
}

void on_fork(void (*before)(), void (*in_child)()) { pthread_atfork(before, nullptr, in_child); }

// On macOS, `aligned_alloc` refuses a size that is no multiple of the alignment.
void* allocate_aligned(std::size_t alignment, std::size_t bytes) {
  void* memory = nullptr;
  return posix_memalign(&memory, alignment, bytes) == 0 ? memory : nullptr;
}

void free_aligned(void* memory) { std::free(memory); }

void prefer_huge_pages([[maybe_unused]] void* pages, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  madvise(pages, bytes, MADV_HUGEPAGE);
#endif
}

void allow_discarding([[maybe_unused]] void* pages, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_FREE
  madvise(pages, bytes, MADV_FREE);
#endif
}

}  // namespace lanewise::detail

#endif
