#include "probes/ceilings.hpp"

#include <algorithm>
#include <cstring>

#include "common/command_line.hpp"
#include "common/statistics.hpp"
#include "common/team.hpp"
#include "probes/tiers.hpp"

namespace lanewise::bench {
namespace {

constexpr Index whole_pages(Index bytes) { return (bytes + page - 1) / page * page; }

/// How a mix lays its arrays out in one thread's part of the working set.
struct Layout {
  Layout(Mix mix, Index part)
      : arrays(mix == Mix::merge ? 3 : (mix == Mix::copy ? 2 : 1)),
        passes(mix == Mix::update ? 2 : arrays),
        bytes(part / passes / BandwidthLoop::step * BandwidthLoop::step) {}

  Index start_of(Index array) const { return array % arrays * whole_pages(bytes); }

  Index arrays;
  /// An array that is both read and written counts twice, as it does in a row's working set.
  Index passes;
  Index bytes;
};

}  // namespace

std::string Site::name() const {
  return "ceiling/size:" + size_name(size) + "/isa:" + tier + "/threads:" + std::to_string(threads);
}

double Ceilings::seconds_for(std::span<const Stream> streams) const {
  double reads = 0, writes = 0, updates = 0;
  for (const Stream& stream : streams) {
    (stream.is_read ? (stream.is_written ? updates : reads) : writes) += stream.bytes;
  }
  // Reads and writes overlap, so the job is made up of the two mixes that lie nearest to its own.
  const double merged = std::max(0.0, std::min(writes, reads - writes));
  const double copied = std::min(writes - merged, reads - 2 * merged);
  const Ceilings& rate = *this;
  return 2 * updates / rate[Mix::update] + 3 * merged / rate[Mix::merge] +
         2 * copied / rate[Mix::copy] + (reads - 2 * merged - copied) / rate[Mix::read] +
         (writes - merged - copied) / std::max(rate[Mix::write], rate[Mix::stream_write]);
}

bool is_right(const BandwidthLoop& loop) {
  constexpr Index words = 3 * BandwidthLoop::step / 8;
  Inputs inputs;
  // The output is longer than the loop is told, and its end has to stay as it is.
  const Array to = inputs.scratch(DType::u64, 2 * words, 0);
  const Array a = inputs.numbers(DType::u64, words, 0), b = inputs.numbers(DType::u64, words, 1);
  const std::uint64_t result = loop.run(to.data, a.data, b.data, a.bytes());
  std::uint64_t sum = 0;
  for (Index i = 0; i < words; ++i) sum ^= a[i];
  return result == (loop.mix == Mix::read ? sum : 0) && to.holds([&](Index i) -> std::uint64_t {
    if (loop.mix == Mix::read || i >= words) return 0;
    return loop.mix == Mix::copy ? a[i] : (loop.mix == Mix::merge ? a[i] ^ b[i] : written_word);
  });
}

std::vector<Ceilings> measure_ceilings(std::span<const Site> sites, const Sampling& sampling) {
  const int threads = sites.front().threads;
  const Index part = sites.front().size / threads, pitch = whole_pages(part) + 3 * page;
  const Pages memory = fresh_pages(threads * pitch);
  std::byte* const data = memory.get();
  on_threads(threads, [=](int thread) { std::memset(data + thread * pitch, 0x69, pitch); });

  struct Trial {
    Ceilings* ceilings;
    Mix mix;
    Index bytes;
  };
  std::vector<Ceilings> all;
  all.reserve(sites.size());
  std::vector<Trial> trials;
  std::vector<Timer> timers;
  for (const Site& site : sites) {
    Ceilings& ceilings = all.emplace_back(Ceilings{site});
    for (const BandwidthLoop& loop : probes_of(site.tier).loops) {
      if (loop.is_for_memory && site.size <= mib) continue;
      ceilings.are_right = ceilings.are_right && is_right(loop);
      const Layout layout(loop.mix, part);
      // Each thread repeats its own part, so that starting the team is no part of a ceiling.
      const auto run = [=](Index calls) {
        on_threads(threads, [=](int thread) {
          std::byte* const to = data + thread * pitch;
          const std::byte *a = to + layout.start_of(1), *b = to + layout.start_of(2);
          for (Index call = 0; call < calls; ++call) loop.run(to, a, b, layout.bytes);
        });
      };
      trials.push_back({&ceilings, loop.mix, threads * layout.passes * layout.bytes});
      // The loop before may have pushed the arrays out of the cache, which takes two passes to
      // mend.
      const auto select = [&sampling, run, fits = site.size <= 32 * mib] {
        sampling.poll();
        if (fits) run(2);
      };
      timers.emplace_back(Contender{select, run}, Sampling::seconds);
    }
  }

  interleave(timers, {sampling.repetitions});
  for (std::size_t i = 0; i < trials.size(); ++i) {
    double& best = trials[i].ceilings->rates[static_cast<int>(trials[i].mix)];
    best = std::max(best, trials[i].bytes / median(timers[i].times()));
  }
  return all;
}

}  // namespace lanewise::bench
