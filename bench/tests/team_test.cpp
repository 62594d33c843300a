#include "common/team.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <set>
#include <thread>
#include <vector>

#include "support/catch.hpp"

namespace lanewise::bench {
namespace {

std::vector<std::thread::id> threads_of_parts(int parts) {
  std::vector<std::thread::id> threads(parts);
  on_threads(parts, [&](int part) { threads.at(part) = std::this_thread::get_id(); });
  return threads;
}

TEST_CASE("each part has a thread of its own, and keeps it") {
  // Earlier calls of the library may have started all of its threads.
  const int parts = std::max(4, machine_threads());
  const std::vector<std::thread::id> first = threads_of_parts(parts);
  CHECK(first[0] == std::this_thread::get_id());
  CHECK(std::set(first.begin(), first.end()).size() == first.size());
  for (int again = 0; again < 20; ++again) CHECK(threads_of_parts(parts) == first);
  CHECK(std::ranges::count(threads_of_parts(2), std::thread::id{}) == 0);
}

TEST_CASE("the parts run at the same time") {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(20);
  std::atomic<int> begun = 0, saw_all = 0;
  on_threads(3, [&](int) {
    ++begun;
    while (begun < 3 && Clock::now() < deadline) std::this_thread::yield();
    saw_all += begun == 3 ? 1 : 0;
  });
  CHECK(saw_all == 3);
}

}  // namespace
}  // namespace lanewise::bench
