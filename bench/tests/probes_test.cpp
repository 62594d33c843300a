#include "lanewise/runtime.hpp"
#include "probes/ceilings.hpp"
#include "probes/latency.hpp"
#include "probes/operands.hpp"
#include "probes/shared_core.hpp"
#include "probes/tiers.hpp"
#include "support/catch.hpp"

namespace lanewise::bench {
namespace {

TEST_CASE("every probe and bare loop does what it says, and its check sees a fault") {
  for (const std::string_view tier : available_isas()) {
    const TierProbes of_tier = probes_of(std::string(tier));
    for (Probe probe : of_tier.probes) {
      INFO(tier << ' ' << probe.name);
      CHECK(is_right(probe));
      probe.once = [](ProbeData&) {};
      CHECK_FALSE(is_right(probe));
    }
    for (BandwidthLoop loop : of_tier.loops) {
      INFO(tier << ' ' << mix_names[static_cast<int>(loop.mix)]);
      CHECK(is_right(loop));
      loop.mix = loop.mix == Mix::copy ? Mix::merge : Mix::copy;
      CHECK_FALSE(is_right(loop));
    }
  }
}

TEST_CASE("a job's ceiling comes from the mixes nearest to its own") {
  // read, write, stream_write, copy, merge, update
  const Ceilings ceilings{{}, true, {10, 2, 4, 5, 6, 8}};
  const auto seconds = [&](Index read, Index written, Index updated) {
    const Stream streams[] = {{nullptr, read, true, false},
                              {nullptr, written, false, true},
                              {nullptr, updated, true, true}};
    return ceilings.seconds_for(streams);
  };
  CHECK(seconds(60, 0, 0) == 6);
  CHECK(seconds(0, 60, 0) == 15);
  CHECK(seconds(60, 60, 0) == 24);
  CHECK(seconds(120, 60, 0) == 30);
  CHECK(seconds(0, 0, 60) == 15);
  CHECK(seconds(180, 60, 0) == 30 + 6);
  CHECK(seconds(180, 120, 0) == 30 + 24);
  CHECK(seconds(60, 120, 0) == 24 + 15);
}

/// The sizes of the caches in a curve that starts at 4 KiB, in KiB.
std::vector<Index> caches_of(const std::vector<double>& times) {
  std::vector<Latency> curve;
  curve.reserve(times.size());
  for (const double time : times) {
    const Index step = std::ssize(curve);
    curve.push_back({(step % 2 == 0 ? 4 : 6) * kib << step / 2, time, 0});
  }
  std::vector<Index> sizes;
  for (const Latency& cache : caches_in(curve)) sizes.push_back(cache.size / kib);
  return sizes;
}

TEST_CASE("caches are found between the plateaus of latency") {
  std::vector<double> times{1, 1, 1, 1, 1, 1, 1, 1};
  CHECK(caches_of(times).empty());
  // The TLB runs out half way through L2.
  times.insert(times.end(), {3, 3.4, 3.4, 3.4, 3.4, 4.4, 4.8, 5, 6});
  CHECK(caches_of(times) == std::vector<Index>{48});
  times.insert(times.end(), {10, 12, 13, 13, 14, 14, 15, 18, 30, 70, 100, 120, 130, 135});
  CHECK(caches_of(times) == std::vector<Index>{48, 1024, 24 * 1024});
  // One disturbed point makes no level.
  times[3] = 2.5;
  times[21] = 40;
  CHECK(caches_of(times) == std::vector<Index>{48, 1024, 24 * 1024});
}

TEST_CASE("the clock comes from a counter that runs, and otherwise from additions") {
  const auto clock_with = [](const CycleCounter& counter) {
    std::vector<double> hertz;
    Timer(with_clock({[] {}, [](Index) {}}, hertz, counter), 0).sample();
    return hertz.at(0);
  };
  double seconds = 0;
  const auto at_7_hertz = [&] {
    seconds += 2;
    return CycleCount{7 * seconds, seconds};
  };
  CHECK(clock_with(at_7_hertz) == 7);
  CHECK(clock_with([] { return CycleCount{0, 0}; }) > 1e6);
  CHECK(clock_with([] { return std::nullopt; }) > 1e6);
}

TEST_CASE("a sample waits for a core of its own, but not for ever") {
  int shared_readings = 0;
  const auto width = [&](int) { return shared_readings-- > 0 ? 2.5 : 4.5; };
  CoreWatch patient(width, std::chrono::hours(1)), hasty(width, {});
  shared_readings = 2;
  CHECK(patient.wait_until_alone(2));
  CHECK(shared_readings == -1);
  shared_readings = 1000;
  CHECK_FALSE(hasty.wait_until_alone(1));
}

}  // namespace
}  // namespace lanewise::bench
