#include "probes/latency.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "common/statistics.hpp"

namespace lanewise::bench {
namespace {

/// Lines that point to each other in one random cycle, which no prefetcher can follow.
class Cycle {
 public:
  // Huge pages keep misses of the TLB from looking like another level of cache.
  explicit Cycle(Index most_bytes)
      : memory_(fresh_pages(most_bytes, true)), lines_(reinterpret_cast<Line*>(memory_.get())) {
    at_ = lines_->next = lines_;
  }

  /// Each new line goes in after a random old one, so the cycle stays whole and random.
  void grow_to(Index bytes) {
    for (; count_ < bytes / cache_line; ++count_) {
      Line& before = lines_[random_() % count_];
      lines_[count_].next = before.next;
      before.next = &lines_[count_];
    }
  }

  /// Brings every line into the caches, far sooner than a walk of the cycle would.
  void sweep() const {
    for (Index i = 0; i < count_; ++i) {
      [[maybe_unused]] const Line* const volatile next = lines_[i].next;
    }
  }

  void follow(Index loads) {
    const Line* at = at_;
    for (; loads > 0; --loads) at = at->next;
    at_ = at;
  }

 private:
  struct alignas(cache_line) Line {
    const Line* next;
  };

  Pages memory_;
  Line* lines_;
  const Line* at_;
  Index count_ = 1;
  std::mt19937_64 random_;
};

/// The middle one by its time.
Latency typical_of(std::span<const Latency> points) {
  std::vector<Latency> sorted(points.begin(), points.end());
  std::sort(sorted.begin(), sorted.end(), [](auto& a, auto& b) { return a.seconds < b.seconds; });
  return sorted[sorted.size() / 2];
}

}  // namespace

std::vector<Latency> measure_latency(Index largest, const Sampling& sampling) {
  Cycle cycle(largest);
  std::vector<Latency> curve;
  const auto half_of_octave = [](std::uint64_t size) { return std::bit_floor(size) / 2; };
  for (Index size = page; size <= largest; size += static_cast<Index>(half_of_octave(size))) {
    cycle.grow_to(size);
    // Other guests of a host can empty a shared cache faster than a walk fills it. Sizes that may
    // fit get a sweep before each short sample. For the others, its leftovers would count as hits.
    const bool may_fit = size <= largest / 4;
    if (!may_fit) cycle.follow(std::min(size / cache_line, 512 * kib));
    const auto select = [&] {
      sampling.poll();
      for (int pass = 0; may_fit && pass < 3; ++pass) cycle.sweep();
    };
    std::vector<double> hertz;
    const auto run = [&](Index loads) { cycle.follow(loads); };
    Timer timer(with_clock({select, run}, hertz), Sampling::seconds / 8);
    interleave({&timer, 1}, {sampling.repetitions});
    curve.push_back({size, median(timer.times()), median(timer.times()) * median(hertz)});
  }
  return curve;
}

std::vector<Latency> caches_in(std::span<const Latency> curve) {
  // Within a level, latency creeps up as the TLB runs out. From one to the next it doubles or more.
  constexpr double creep = 1.25, leap = 2;
  std::vector<std::span<const Latency>> plateaus;
  for (std::size_t first = 0, end = 1; first < curve.size(); first = end++) {
    while (end < curve.size() && curve[end].seconds < creep * curve[end - 1].seconds) ++end;
    // Fewer than three points are part of a slope, unless the curve ends on them.
    if (end - first < 3 && end < curve.size()) continue;
    const auto points = curve.subspan(first, end - first);
    if (plateaus.empty() || typical_of(points).seconds > leap * plateaus.back().back().seconds ||
        typical_of(points).seconds > leap * leap * typical_of(plateaus.back()).seconds) {
      plateaus.push_back(points);
    }
  }

  std::vector<Latency> caches;
  for (std::size_t level = 0; level + 1 < plateaus.size(); ++level) {
    Latency cache = typical_of(plateaus[level]);
    const double limit = std::sqrt(cache.seconds * typical_of(plateaus[level + 1]).seconds);
    for (const Latency& point : curve) {
      if (point.seconds <= limit) cache.size = point.size;
    }
    caches.push_back(cache);
  }
  return caches;
}

}  // namespace lanewise::bench
