#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>
#include <vector>

#ifdef __linux__
#include <sched.h>
#endif

#include "runtime/pool.hpp"
#include "runtime/threads.hpp"
#include "support/catch.hpp"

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

#if defined(__linux__) && !defined(_OPENMP)
TEST_CASE("the affinity mask limits the default number of threads", "[.affinity]") {
  cpu_set_t one_cpu;
  CPU_ZERO(&one_cpu);
  CPU_SET(sched_getcpu(), &one_cpu);
  REQUIRE(sched_setaffinity(0, sizeof one_cpu, &one_cpu) == 0);
  CHECK(detail::threads_available({}) == 1);
}
#endif

}  // namespace
}  // namespace lanewise::test
