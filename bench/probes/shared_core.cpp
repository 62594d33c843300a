#include "probes/shared_core.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "common/statistics.hpp"
#include "common/team.hpp"
#include "probes/tiers/tier.hpp"

namespace lanewise::bench {
namespace {

constexpr std::size_t readings_per_update = 64;

double width_of_own_core() {
  const auto seconds_of = [](void (*run)(Index), Index count) {
    const auto start = std::chrono::steady_clock::now();
    run(count);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / count;
  };
  std::vector<double> widths(5);
  for (double& width : widths) {
    // Fewer NOPs would last only a few ticks of Windows's clock.
    width = seconds_of(scalar::add_in_turn, 1 << 15) / seconds_of(scalar::do_nothing, 1 << 17);
  }
  return median(widths);
}

}  // namespace

double core_width(int threads) {
  std::vector<double> widths(threads);
  on_threads(threads, [&](int thread) { widths[thread] = width_of_own_core(); });
  return *std::min_element(widths.begin(), widths.end());
}

CoreWatch::CoreWatch(std::function<double(int)> width, std::chrono::duration<double> grace)
    : width_(std::move(width)), waited_(-grace) {
  for (std::size_t i = 0; i < readings_per_update; ++i) is_alone(1);
}

bool CoreWatch::wait_until_alone(int threads) {
  while (!is_alone(threads)) {
    const auto now = std::chrono::steady_clock::now();
    if (waited_ > (now - start_) / 10) return false;
    // A thread that sleeps gives the host a chance to move it.
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    waited_ += std::chrono::steady_clock::now() - now;
  }
  return true;
}

bool CoreWatch::is_alone(int threads) {
  const double width = width_(threads);
  if (threads == 1) readings_.push_back(width);
  if (readings_.size() == readings_per_update) {
    whole_ = std::max(whole_, quantile(readings_, 0.75));
    readings_.clear();
  }
  return width >= 0.8 * whole_;
}

}  // namespace lanewise::bench
