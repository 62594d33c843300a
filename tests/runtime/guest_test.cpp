// What a call leaves of its host's threads, forks and floating-point modes.

#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <cfenv>
#include <cstdint>
#include <filesystem>
#include <future>
#include <set>
#include <string>
#include <vector>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "lanewise/lanewise.hpp"
#include "platform/compiler.hpp"
#include "runtime/openmp.hpp"
#include "support/catch.hpp"
#include "support/execution.hpp"
#include "support/literals.hpp"
#include "support/workloads.hpp"

#ifdef LANEWISE_X86_64
#include <xmmintrin.h>
#endif

namespace lanewise::test {
namespace {

/// A new thread has no OpenMP workers yet, and its floating-point mode ends with it.
auto on_new_thread(auto body) { return std::async(std::launch::async, body).get(); }

#if defined(LANEWISE_X86_64) || defined(__aarch64__)
constexpr bool can_flush_to_zero = true;
#else
constexpr bool can_flush_to_zero = false;
#endif

void set_flush_to_zero([[maybe_unused]] bool on) {
#ifdef LANEWISE_X86_64
  constexpr unsigned inputs_and_results = 0x8040;
  _mm_setcsr((_mm_getcsr() & ~inputs_and_results) | (on ? inputs_and_results : 0));
#elif defined(__aarch64__)
  constexpr std::uint64_t flush = 1 << 24;
  std::uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  asm volatile("msr fpcr, %0" : : "r"((control & ~flush) | (on ? flush : 0)));
#endif
}

bool flushes_to_zero() {
  const volatile float subnormal = 1e-40F;
  return subnormal == 0;
}

constexpr std::int64_t subnormal_count = 4096;

std::int64_t positive_subnormals(const Execution& execution) {
  const Floats x(subnormal_count, 1e-40F);
  const Floats zeros(subnormal_count);
  Bytes positive(subnormal_count);
  compare(x, Compare::greater, zeros, positive, {execution});
  return count(positive);
}

/// A host's pool whose worker rounds upward, and flushes to zero if the caller does not.
struct ContraryPool {
  static void run(void* context, std::int64_t n, void (*task)(void*, std::int64_t), void* data) {
    auto& pool = *static_cast<ContraryPool*>(context);
    const bool flushes = can_flush_to_zero && !flushes_to_zero();
    on_new_thread([&] {
      set_flush_to_zero(flushes);
      std::fesetround(FE_UPWARD);
      for (std::int64_t i = 0; i < n; ++i) task(data, i);
      pool.kept_its_mode = flushes_to_zero() == flushes && std::fegetround() == FE_UPWARD;
    });
  }

  Execution execution() { return {.parallel_for = run, .context = this}; }

  bool kept_its_mode = false;
};

TEST_CASE("a pool's worker takes the caller's floating-point mode, then its own",
          "[threads][pool]") {
  const ForcedThreads forced(4);
  for_each_tier([] {
    for (const bool flushes : {false, can_flush_to_zero}) {
      CAPTURE(flushes);
      ContraryPool pool;
      const auto positive = on_new_thread([&] {
        set_flush_to_zero(flushes);
        return positive_subnormals(pool.execution());
      });
      CHECK(positive == (flushes ? 0 : subnormal_count));
      CHECK(pool.kept_its_mode);
    }
    for (const Workload& workload : workloads()) {
      INFO(workload.name);
      CHECK((workload.result(ContraryPool().execution()) == workload.result({.max_threads = 1})));
    }
  });
}

#ifdef _OPENMP

/// Runs `body` as on a runtime that can end its workers, and as on one that cannot.
void for_each_runtime(auto body) {
  for (const bool is_old : {true, false}) {
    CAPTURE(is_old);
    detail::pretend_old_openmp(is_old);
    body();
  }
}

/// A region of the host's. Returns how many of its threads `holds` is true on.
int count_in_region(bool (*holds)() = [] { return true; }) {
  int threads = 0;
#pragma omp parallel reduction(+ : threads)
  threads += holds() ? 1 : 0;
  return threads;
}

TEST_CASE("OpenMP's workers take the caller's floating-point mode, then their own", "[threads]") {
  const ForcedThreads forced(4);
  for_each_runtime([] {
    for (const bool born_flushing : {false, true}) {
      CAPTURE(born_flushing);
      const auto [positive, modes_stay] = on_new_thread([&] {
        omp_set_num_threads(4);
        set_flush_to_zero(born_flushing);
        count_in_region();
        set_flush_to_zero(!born_flushing);
        const int flushing = count_in_region(flushes_to_zero);
        const auto result = positive_subnormals({});
        return std::pair(result, count_in_region(flushes_to_zero) == flushing);
      });
      CHECK(positive == (born_flushing || !can_flush_to_zero ? subnormal_count : 0));
      CHECK(modes_stay);
    }
  });
}

#ifdef __linux__

/// Each call returns how many threads have started since the last.
struct NewThreads {
  int operator()() {
    int added = 0;
    for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
      added += seen.insert(thread.path()).second ? 1 : 0;
    }
    return added;
  }

  std::set<std::string> seen;
};

TEST_CASE("threads stop starting when the host's regions are smaller than ours", "[threads]") {
  const ForcedThreads forced(6);
  for_each_runtime([] {
    const auto started = on_new_thread([] {
      omp_set_num_threads(2);
      NewThreads new_threads;
      int total = 0;
      for (int round = 0; round < 10; ++round) {
        count(Bytes(1000));
        const int added = new_threads();
        if (round >= 3) total += added;
        count_in_region();
      }
      return total;
    });
    CHECK(started == 0);
  });
  detail::pretend_old_openmp(false);
}

TEST_CASE("no thread starts after the first large call", "[threads]") {
  constexpr int bytes_per_thread = 1024;
  const ForcedThreads forced(0, bytes_per_thread);
  for_each_runtime([] {
    const auto started = on_new_thread([] {
      NewThreads new_threads;
      omp_set_num_threads(8);
      count_in_region();
      count(Bytes(std::size_t{2} * bytes_per_thread));
      new_threads();

      int total = 0;
      for (const std::size_t shares : {2, 64, 3, 5, 64}) {
        for (const int max_threads : {0, 2, 0}) {
          count(Bytes(shares * bytes_per_thread), {{.max_threads = max_threads}});
          total += new_threads();
        }
        count_in_region();
        total += new_threads();
      }
      return total;
    });
    CHECK(started == 0);
  });
}

/// Whether `body` returns true in a forked child, and does not hang.
bool holds_in_child(auto body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(body() ? 0 : 1);
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

TEST_CASE("the host's OpenMP works in a child forked after a large call", "[threads]") {
  const ForcedThreads forced(3);
  for_each_runtime([] {
    CHECK(on_new_thread([] {
      const auto host_works = [] {
        omp_set_num_threads(3);
        return count_in_region() == 3;
      };
      const auto call_works = [] { return count(Bytes(1000, 1)) == 1000; };
      const auto all_work = [&] {
        return holds_in_child(host_works) && call_works() && host_works();
      };
      // The second round shows that the parent's workers come back, and are ended again.
      return call_works() && holds_in_child(all_work) && call_works() && holds_in_child(all_work);
    }));
  });
}

#endif
#endif

}  // namespace
}  // namespace lanewise::test
