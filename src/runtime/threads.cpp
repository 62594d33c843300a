#include "runtime/threads.hpp"

#include <array>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <thread>

#ifdef _OPENMP
#include <omp.h>
#include <pthread.h>
#endif

#include "base/check.hpp"

namespace lanewise {
namespace detail {
namespace {

constinit std::atomic<int> thread_limit = 0;

#ifdef _OPENMP

// One call at a time uses OpenMP: a team for each of many callers would oversubscribe the cores.
constinit std::atomic<bool> openmp_taken = false;

// Whether this process was forked and has not called exec since. Only Linux tells.
bool is_forked_child() {
  std::FILE* const file = std::fopen("/proc/self/stat", "re");
  if (file == nullptr) return false;
  std::array<char, 256> line{};
  const bool has_line = std::fread(line.data(), 1, line.size() - 1, file) > 0;
  std::fclose(file);

  // The flags are the seventh field after the command's name, which may itself hold anything.
  constexpr unsigned forked_without_exec = 0x40;
  const char* const name_end = has_line ? std::strrchr(line.data(), ')') : nullptr;
  unsigned flags = 0;
  return name_end != nullptr &&
         std::sscanf(name_end, ") %*s %*s %*s %*s %*s %*s %u", &flags) == 1 &&
         (flags & forked_without_exec) != 0;
}

// A forked child would wait for ever for the parent's team, so there OpenMP stays taken. This is
// registered at load, because the host may have started the team. It may even have forked already.
[[gnu::constructor]] void withhold_openmp_from_children() {
  openmp_taken = is_forked_child();
  pthread_atfork(nullptr, nullptr, [] { openmp_taken = true; });
}

int openmp_threads(int limit) {
  if (openmp_taken.load(std::memory_order_relaxed) || omp_get_level() > 0) return 1;
  return limit > 0 ? limit : omp_get_max_threads();
}

bool run_on_openmp(int count, void (*task)(void*, std::int64_t), void* data) {
  if (openmp_taken.exchange(true)) return false;
#pragma omp parallel for num_threads(count) schedule(static, 1)
  for (int i = 0; i < count; ++i) task(data, i);
  openmp_taken = false;
  return true;
}

#else

int openmp_threads(int /*limit*/) { return 1; }
bool run_on_openmp(int /*count*/, void (* /*task*/)(void*, std::int64_t), void* /*data*/) {
  return false;
}

#endif

int pool_threads(int limit) {
  static const int machine = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  return limit > 0 ? limit : machine;
}

}  // namespace

int threads_available(const Execution& execution) {
  const int limit = thread_limit.load(std::memory_order_relaxed);
  const int threads =
      execution.parallel_for != nullptr ? pool_threads(limit) : openmp_threads(limit);
  return execution.max_threads > 0 ? std::min(threads, execution.max_threads) : threads;
}

void run_tasks(const Execution& execution, int count, void (*task)(void*, std::int64_t),
               void* data) {
  if (execution.parallel_for != nullptr) {
    execution.parallel_for(execution.context, count, task, data);
  } else if (!run_on_openmp(count, task, data)) {
    for (int i = 0; i < count; ++i) task(data, i);
  }
}

}  // namespace detail

void set_max_threads(int count) {
  if (count < 0) {
    detail::Check("set_max_threads")
        .fail_value("count", count, {"to be positive, or 0 for the default"});
  }
  detail::thread_limit = count;
}

}  // namespace lanewise
