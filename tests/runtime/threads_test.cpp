#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <algorithm>
#include <array>
#include <cstdint>
#include <future>
#include <string>
#include <thread>
#include <vector>

#include "lanewise/lanewise.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/execution.hpp"
#include "support/literals.hpp"
#include "support/workloads.hpp"

namespace lanewise::test {
namespace {

/// What every workload gives on one thread, on the current tier.
class Expected {
 public:
  Expected() {
    for (const Workload& workload : workloads())
      results_.push_back(workload.result({.max_threads = 1}));
  }

  /// The workloads that give other bits under `execution`. It asserts nothing, so any thread or
  /// process may call it.
  std::string mismatches(const Execution& execution = {}) const {
    std::string names;
    auto expected = results_.begin();
    for (const Workload& workload : workloads()) {
      if (workload.result(execution) != *expected++) names += std::string(workload.name) + "; ";
    }
    return names;
  }

 private:
  std::vector<Arrays> results_;
};

const std::string none;

std::int64_t tasks_for(const Bytes& mask, int max_threads = 0) {
  ShuffledPool pool(1);
  Execution execution = pool.execution();
  execution.max_threads = max_threads;
  count(mask, {execution});
  return pool.most_tasks();
}

TEST_CASE("the bits are the same at 1, 2, 7 and 64 threads", "[threads]") {
  for_each_tier([] {
    const Expected expected;
    for (const int threads : {1, 2, 7, 64}) {
      CAPTURE(threads);
      const ForcedThreads forced(threads);
      CHECK(expected.mismatches() == none);
    }
  });
}

TEST_CASE("a host's pool may run the chunks in any order", "[threads][pool]") {
  for_each_tier([] {
    const Expected expected;
    for (const int threads : {2, 7, 64}) {
      const ForcedThreads forced(threads);
      for (const int workers : {1, 3}) {
        CAPTURE(threads, workers);
        const ForcedStreaming streaming;
        CHECK(expected.mismatches(ShuffledPool(threads, workers).execution()) == none);
      }
    }
  });
}

/// A host's pool that runs one task at a time, and counts those that change each byte of `out`.
struct WatchingPool {
  static void run(void* context, std::int64_t n, void (*task)(void*, std::int64_t), void* data) {
    auto& pool = *static_cast<WatchingPool*>(context);
    for (std::int64_t i = 0; i < n; ++i) {
      const Bytes before = pool.out;
      task(data, i);
      for (std::size_t at = 0; at < before.size(); ++at) {
        if (pool.out[at] != before[at]) ++pool.writers[at];
      }
    }
  }

  Bytes out = Bytes(200);
  Ints writers = Ints(200);
};

TEST_CASE("no two chunks write bits of one byte", "[threads][pool]") {
  const ForcedThreads forced(7);
  const Bytes set(1000, 0xFF);
  const auto most_writers = [](const auto& call) {
    WatchingPool pool;
    call(pool.out.data(), Options{{.parallel_for = WatchingPool::run, .context = &pool}});
    return *std::max_element(pool.writers.begin(), pool.writers.end());
  };
  for (int offset = 0; offset < 8; ++offset) {
    CAPTURE(offset);
    CHECK(most_writers([&](void* out, const Options& options) {
            pack(set, MutableBits(out, {1000}, offset), options);
          }) == 1);
    for (const std::int64_t columns : {3, 8, 13}) {
      for (const std::int64_t pitch : {14, 16}) {
        CAPTURE(columns, pitch);
        CHECK(most_writers([&](void* out, const Options& options) {
                pack(Bytes{1}, MutableBits(out, {90, columns}, offset, {pitch, 1}), options);
              }) <= 1);
      }
    }
  }
}

// Under a sparse mask, many chunks merge their bits into one byte. With more threads than cores,
// some also take over the spans of others.
TEST_CASE("threads pack a shared output without losing a bit", "[threads][pool]") {
  constexpr std::int64_t n = 20'000;
  const ForcedThreads forced(7);
  const Bytes ones(n / 8, 0xFF);
  for (const std::int64_t period : {1, 3, 701}) {
    Bytes mask(n);
    std::vector<std::int64_t> expected;
    for (std::int64_t i = 0; i < n; i += period) {
      mask[i] = 1;
      expected.push_back(i);
    }
    for (int round = 0; round < 16; ++round) {
      CAPTURE(period, round);
      std::optional<ForcedStreaming> streaming;
      if (round >= 4) streaming.emplace();
      ShuffledPool pool(round, 7);
      Bytes out(n / 8 + 1);
      const auto kept = compress(Bits(ones.data(), {n}), mask,
                                 MutableBits(out.data(), {n}, round % 8), {pool.execution()});
      CHECK(kept == std::ssize(expected));
      CHECK(count(Bits(out.data(), {kept}, round % 8)) == kept);
      CHECK(count(Bits(out.data(), {n + 8})) == kept);

      std::vector<std::int64_t> positions(n);
      positions.resize(nonzero(mask, positions, {pool.execution()}));
      CHECK((positions == expected));
    }
  }
}

// The results would be right either way. It is ThreadSanitizer that sees a read of the other
// channel.
TEST_CASE("a call reads nothing between the elements of a view", "[threads][pool]") {
  constexpr std::int64_t n = 1000;
  for_each_tier([] {
    Floats channels(2 * n, 1);
    Floats left(n);
    {
      const auto other = std::async(std::launch::async, [&] {
        for (std::int64_t i = 0; i < n; ++i) channels[2 * i + 1] = 2;
      });
      copy(View(channels.data(), Shape{n}, {8}), left);
    }
    CHECK(left == Floats(n, 1));
  });
}

TEST_CASE("every call hands large work to the host's pool", "[threads][pool]") {
  const ForcedThreads forced(4);
  for (const Workload& workload : workloads()) {
    if (!workload.splits) continue;
    INFO(workload.name);
    ShuffledPool pool(1);
    workload.result(pool.execution());
    CHECK(pool.most_tasks() > 1);
  }
}

TEST_CASE("the limits on threads hold, and small calls stay on their own", "[threads][pool]") {
  set_max_threads(4);
  CHECK(tasks_for(Bytes(100)) == 0);
  CHECK(tasks_for(Bytes(std::size_t{32} << 20)) == 4);

  const ForcedThreads forced(7);
  const Bytes mask(100'000);
  CHECK(tasks_for(mask) == 7);
  CHECK(tasks_for(mask, 3) == 3);
  CHECK(tasks_for(mask, 20) == 7);
  CHECK(tasks_for(mask, 1) == 0);
  check_refused([] { set_max_threads(-1); }, {"set_max_threads:", "-1"});
  check_refused([&] { tasks_for(mask, -1); }, {"count:", "max_threads", "-1"});
}

TEST_CASE("many threads may call at once", "[threads][pool]") {
  for_each_tier([] {
    const Expected expected;
    const ForcedThreads forced(3);
    std::array<std::string, 6> mismatches;
    {
      std::vector<std::future<void>> callers;
      for (std::size_t i = 0; i < mismatches.size(); ++i) {
        callers.push_back(std::async(std::launch::async, [&, i] {
          ShuffledPool pool(i, 2);
          mismatches[i] = expected.mismatches(i % 3 == 0 ? pool.execution() : Execution{});
        }));
      }
    }
    for (const auto& names : mismatches) CHECK(names == none);
  });
}

#ifndef _WIN32

/// Whether a forked child gets every result right, and within a minute.
bool child_succeeds(const Expected& expected) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(expected.mismatches().empty() ? 0 : 1);
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

TEST_CASE("a forked child finishes large calls", "[threads]") {
  const Expected expected;
  const ForcedThreads forced(2);
  CHECK(expected.mismatches() == none);
  CHECK(child_succeeds(expected));
}

#ifdef _OPENMP

// CTest also runs this one alone, so that the library has started no thread before the fork.
TEST_CASE("a forked child finishes after the host used OpenMP", "[threads][host-first]") {
  int team = 0;
#pragma omp parallel num_threads(2) reduction(+ : team)
  team += 1;
  CHECK(team == 2);

  const Expected expected;
  const ForcedThreads forced(2);
  CHECK(child_succeeds(expected));
}

#endif
#endif

#ifdef _OPENMP

TEST_CASE("calls work inside the host's OpenMP region", "[threads]") {
  for_each_tier([] {
    const Expected expected;
    const ForcedThreads forced(4);
    std::array<std::string, 3> mismatches;
#pragma omp parallel for num_threads(3)
    for (auto& names : mismatches) names = expected.mismatches();
    for (const auto& names : mismatches) CHECK(names == none);
  });
}

#endif

}  // namespace
}  // namespace lanewise::test
