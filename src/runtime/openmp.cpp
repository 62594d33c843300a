#include "runtime/openmp.hpp"

#ifdef _OPENMP

#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <cstring>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

namespace lanewise::detail {
namespace {

// One call at a time uses OpenMP: a team for each of many callers would oversubscribe the cores.
constinit std::atomic<bool> openmp_taken = false;

// GCC's runtime keeps workers for each thread that has led a team. A forked child has none of them,
// and the next region on that thread would wait for ever. So they are ended before a fork.
constinit thread_local int last_team_size = 0;

// Whether a region of the host's has ended workers of ours, by having fewer threads.
constinit bool host_ends_workers = false;

/// `omp_pause_resource_all`, which ends them.
using Pause = int (*)(int kind);
constexpr int soft_pause = 1;
constinit Pause pause_runtime = nullptr;

/// Null before OpenMP 5. A host may have loaded so old a runtime, so the name cannot be linked.
Pause find_pause() {
  // A process may hold two runtimes, and only the one that runs our teams will do.
  void* const found = dlsym(RTLD_DEFAULT, "omp_pause_resource_all");
  Dl_info its{};
  Dl_info ours{};
  const bool is_ours = dladdr(found, &its) != 0 &&
                       dladdr(reinterpret_cast<void*>(&omp_get_level), &ours) != 0 &&
                       its.dli_fbase == ours.dli_fbase;
  return is_ours ? reinterpret_cast<Pause>(found) : nullptr;
}

/// Returns whether any of the threads is in its first such team.
bool lead_team(int threads, Tasks tasks) {
  static constinit thread_local bool has_served = false;
  bool has_newcomer = false;
  // The team is whole however few the tasks: GCC's runtime ends the workers that a team leaves out.
#pragma omp parallel num_threads(threads) reduction(|| : has_newcomer)
  {
    has_newcomer = !std::exchange(has_served, true);
    for (int i = omp_get_thread_num(); i < tasks.count; i += omp_get_num_threads())
      tasks.run(tasks.data, i);
  }
  return has_newcomer;
}

/// Leads the teams where workers cannot be ended, or where the host keeps ending them. They then
/// belong to a thread that never forks and has no other regions.
class TeamLeader {
 public:
  /// Null if the system refuses a thread. It is never destroyed, as calls may go on during exit.
  static TeamLeader* get() {
    try {
      static auto* const leader = new TeamLeader;
      return leader;
    } catch (const std::exception&) {
      return nullptr;
    }
  }

  void run(int threads, const Tasks& tasks) {
    std::unique_lock lock(mutex_);
    threads_ = threads;
    tasks_ = &tasks;
    changed_.notify_one();
    changed_.wait(lock, [this] { return tasks_ == nullptr; });
  }

 private:
  TeamLeader() {
    std::thread([this] { serve(); }).detach();
  }

  [[noreturn]] void serve() {
    for (std::unique_lock lock(mutex_);; changed_.notify_one()) {
      changed_.wait(lock, [this] { return tasks_ != nullptr; });
      lead_team(threads_, *tasks_);
      tasks_ = nullptr;
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  int threads_ = 0;
  const Tasks* tasks_ = nullptr;
};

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

void before_fork() {
  // Inside a region of the host's this fails, and the workers stay.
  if (last_team_size != 0 && pause_runtime != nullptr && pause_runtime(soft_pause) == 0)
    last_team_size = 0;
}

// The host may have had workers of its own, so a child never starts a team.
void in_forked_child() {
  openmp_taken = true;
  last_team_size = 0;
}

// At load, because the host may fork before any call. It may even have forked already.
[[gnu::constructor]] void prepare_for_forks() {
  pause_runtime = find_pause();
  openmp_taken = is_forked_child();
  pthread_atfork(before_fork, nullptr, in_forked_child);
}

}  // namespace

int openmp_threads(int limit) {
  if (openmp_taken.load(std::memory_order_relaxed) || omp_get_level() > 0) return 1;
  return limit > 0 ? limit : omp_get_max_threads();
}

void set_openmp_threads(int count) { omp_set_num_threads(count); }

bool run_on_openmp(int threads, Tasks tasks) {
  if (threads == 1 || openmp_taken.exchange(true)) return false;
  bool has_run = true;
  if (pause_runtime != nullptr && !host_ends_workers) {
    const bool had_this_team = std::exchange(last_team_size, threads) == threads;
    host_ends_workers = lead_team(threads, tasks) && had_this_team;
  } else if (TeamLeader* const leader = TeamLeader::get()) {
    leader->run(threads, tasks);
  } else {
    has_run = false;
  }
  openmp_taken = false;
  return has_run;
}

void pretend_old_openmp(bool is_old) {
  pause_runtime = is_old ? nullptr : find_pause();
  host_ends_workers = false;
}

}  // namespace lanewise::detail

#else

namespace lanewise::detail {

int openmp_threads(int /*limit*/) { return 1; }
void set_openmp_threads(int /*count*/) {}
bool run_on_openmp(int /*threads*/, Tasks /*tasks*/) { return false; }
void pretend_old_openmp(bool /*is_old*/) {}

}  // namespace lanewise::detail

#endif
