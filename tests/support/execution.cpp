#include "support/execution.hpp"

#include <algorithm>
#include <future>
#include <string>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/settings.hpp"

namespace lanewise::test {

void for_each_tier(const std::function<void()>& body) {
  struct Restore {
    std::string_view tier = isa();
    ~Restore() { set_isa(tier); }
  } const restore;

  for (const std::string_view tier : available_isas()) {
    if (settings().isa.value_or(tier) != tier) continue;
    INFO("LANEWISE_TEST_ISA=" << tier);
    set_isa(tier);
    body();
  }
}

ForcedThreshold::ForcedThreshold(std::int64_t detail::Thresholds::*threshold, std::int64_t value) {
  for (const std::string_view tier : available_isas()) {
    std::int64_t& place = detail::table_of(tier).thresholds.*threshold;
    saved_.emplace_back(&place, std::exchange(place, value));
  }
}

ForcedThreshold::~ForcedThreshold() {
  for (const auto& [place, value] : saved_) *place = value;
}

ForcedThreads::ForcedThreads(int threads, std::int64_t bytes_per_thread)
    : work_(&detail::Thresholds::bytes_per_thread, bytes_per_thread) {
  set_max_threads(threads);
}

ForcedThreads::~ForcedThreads() { set_max_threads(0); }

void ShuffledPool::run(void* context, std::int64_t n, void (*task)(void*, std::int64_t),
                       void* data) {
  auto& pool = *static_cast<ShuffledPool*>(context);
  pool.most_tasks_ = std::max(pool.most_tasks_, n);
  const auto order = pool.random_.permutation(n);
  // Fixed shares, not a queue: nothing orders the tasks, so ThreadSanitizer sees every conflict.
  const auto work = [&](int thread) {
    for (std::int64_t i = thread; i < n; i += pool.threads_) task(data, order[i]);
  };
  std::vector<std::future<void>> workers;
  for (int thread = 1; thread < pool.threads_; ++thread)
    workers.push_back(std::async(std::launch::async, work, thread));
  work(0);
}

}  // namespace lanewise::test
