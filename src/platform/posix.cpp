#ifndef _WIN32

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "platform/linux.hpp"
#include "platform/system.hpp"

#ifdef __APPLE__
#include <sys/sysctl.h>
#endif

namespace lanewise::detail {
namespace {

int online_cpus() { return std::max(1, static_cast<int>(std::thread::hardware_concurrency())); }

#ifdef __linux__

/// The mask of the first thread, since a host may have pinned the calling one to a single CPU.
bool get_process_affinity(cpu_set_t& cpus) {
  return sched_getaffinity(getpid(), sizeof cpus, &cpus) == 0;
}

void take_process_affinity() {
  if (cpu_set_t cpus; get_process_affinity(cpus)) sched_setaffinity(0, sizeof cpus, &cpus);
}

#else

void take_process_affinity() {}

#endif

/// A loader does not unload a library while a thread still has to run one of its destructors.
void keep_library_loaded() {
  struct Anchor {
    ~Anchor() { is_held = false; }
    volatile bool is_held = false;
  };
  thread_local Anchor anchor;
  anchor.is_held = true;
}

struct WorkerStart {
  void (*body)();
  std::atomic<bool> is_done = false;
};

void* run_worker(void* argument) {
  auto& start = *static_cast<WorkerStart*>(argument);
  void (*const body)() = start.body;
  take_process_affinity();
  keep_library_loaded();
  start.is_done = true;
  body();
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

int allowed_cpus() {
  cpu_set_t cpus;
  return get_process_affinity(cpus) ? CPU_COUNT(&cpus) : online_cpus();
}

int cpu_quota() { return cgroup_cpu_quota(); }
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
int cpu_quota() { return 0; }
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
  WorkerStart start{body};
  pthread_t thread;
  const bool has_started = pthread_create(&thread, &attributes, run_worker, &start) == 0;
  pthread_sigmask(SIG_SETMASK, &callers, nullptr);
  pthread_attr_destroy(&attributes);

  while (has_started && !start.is_done) std::this_thread::yield();
  return has_started;
}

void on_fork(void (*before)(), void (*in_child)()) { pthread_atfork(before, nullptr, in_child); }

// Nothing else needs the loader, which may be a library of its own to link.
#ifdef _OPENMP
void* find_function_beside(void* neighbour, const char* name) {
  void* const found = dlsym(RTLD_DEFAULT, name);
  Dl_info its{};
  Dl_info neighbours{};
  const bool is_beside = dladdr(found, &its) != 0 && dladdr(neighbour, &neighbours) != 0 &&
                         its.dli_fbase == neighbours.dli_fbase;
  return is_beside ? found : nullptr;
}
#endif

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
