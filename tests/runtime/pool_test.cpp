#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <future>
#include <span>
#include <thread>
#include <vector>

#ifdef __linux__
#include <sched.h>
#endif

#include "lanewise/mask_ops.hpp"
#include "platform/system.hpp"
#include "runtime/pool.hpp"
#include "runtime/threads.hpp"
#include "support/catch.hpp"
#include "support/execution.hpp"

namespace lanewise::test {
namespace {

template <class Task>
void on_own_pool(int threads, int count, Task task) {
  const auto run = [](void* data, std::int64_t i) { (*static_cast<Task*>(data))(i); };
  detail::run_on_pool(threads, {count, run, &task});
}

TEST_CASE("lanewise's pool runs each task once", "[threads][pool]") {
  for (int round = 0; round < 300; ++round) {
    const int count = 1 + round % 11;
    std::vector<int> runs(count);
    on_own_pool(1 + round % 7, count, [&](std::int64_t i) {
      ++runs[i];
      if (round % 2 == 0) std::this_thread::yield();
    });
    REQUIRE(runs == std::vector<int>(count, 1));
  }
}

TEST_CASE("lanewise's pool runs tasks side by side, after a rest too", "[threads][pool]") {
  using namespace std::chrono;
  for (const int threads : {4, 2, 5}) {
    std::atomic<int> arrived = 0;
    std::atomic<int> met_all = 0;
    const auto deadline = steady_clock::now() + seconds(20);
    on_own_pool(threads, threads, [&](std::int64_t /*i*/) {
      ++arrived;
      while (arrived < threads && steady_clock::now() < deadline)
        std::this_thread::sleep_for(milliseconds(1));
      if (arrived == threads) ++met_all;
    });
    CHECK(met_all == threads);
    std::this_thread::sleep_for(milliseconds(5));
  }
}

// CTest runs each of these in a fresh process, since the default is settled at its first use.

TEST_CASE("OMP_NUM_THREADS sets the default number of threads", "[.three-threads]") {
  CHECK(detail::threads_available({}) == (LANEWISE_STARTS_THREADS ? 3 : 1));
}

TEST_CASE("OMP_THREAD_LIMIT caps any number of threads", "[.at-most-two]") {
  const ForcedThreads forced(5);
  CHECK(detail::threads_available({}) == (LANEWISE_STARTS_THREADS ? 2 : 1));
}

#ifdef __linux__

std::int64_t threads_of_process() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

TEST_CASE("threads start at the first large call, and only then", "[.three-threads]") {
  // A sanitizer or an emulator may start a thread of its own with the program's first.
  std::thread([] {}).join();
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  const std::int64_t at_first = threads_of_process();
  const std::vector<std::uint8_t> mask(32 << 20, 1);
  CHECK(count(std::span(mask).first(1000)) == 1000);
  CHECK(threads_of_process() == at_first);
  for (int call = 0; call < 2; ++call) {
    CHECK(count(mask) == std::ssize(mask));
    CHECK(threads_of_process() == at_first + (LANEWISE_STARTS_THREADS ? 2 : 0));
  }
}

int cpus_of_this_thread() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 0;
}

void pin_this_thread() {
  cpu_set_t one_cpu;
  CPU_ZERO(&one_cpu);
  CPU_SET(sched_getcpu(), &one_cpu);
  REQUIRE(sched_setaffinity(0, sizeof one_cpu, &one_cpu) == 0);
}

TEST_CASE("the workers of a pinned thread have all the CPUs of the process", "[.pinned-caller]") {
  std::atomic<int> workers_cpus = -1;
  std::thread([&] {
    pin_this_thread();
    on_own_pool(2, 2, [&](std::int64_t task) {
      if (task == 1) workers_cpus = cpus_of_this_thread();
      while (workers_cpus < 0) std::this_thread::yield();
    });
  }).join();
  CHECK(workers_cpus == cpus_of_this_thread());
}

TEST_CASE("a pinned first thread limits lanewise's pool, and not its host's", "[.pinned-process]") {
  const double quota = detail::cpu_quota();
  const int cpus = cpus_of_this_thread();
  std::future<void> unpinned;
  std::promise<void> end;
  unpinned = std::async(std::launch::async, [ended = end.get_future()] { ended.wait(); });
  pin_this_thread();

  CHECK(detail::threads_available(ShuffledPool(1).execution()) ==
        (quota > 0 ? std::min<double>(cpus, std::ceil(quota)) : cpus));
#ifndef _OPENMP
  CHECK(detail::threads_available({}) == 1);
#endif
}

// Something else must set the limit: `taskset`, or a control group.
TEST_CASE("a process with one CPU takes one thread", "[.one-cpu]") {
  CHECK(detail::threads_available({}) == 1);
  CHECK(detail::threads_available(ShuffledPool(1).execution()) == 1);
}

#endif

}  // namespace
}  // namespace lanewise::test
