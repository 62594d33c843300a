// Built once for each tier. No one loop is the fastest on every CPU, so a mix has several.

#include "common/lines.hpp"
#include "common/pages.hpp"
#include "probes/tiers/registers.hpp"
#include "probes/tiers/tier.hpp"

namespace lanewise::bench::LANEWISE_BUILD {
namespace {

enum class Order { straight, prefetching, four_ways };

/// Handles one vector, and returns what a loop that only reads has to keep.
template <Mix mix, bool streams>
[[gnu::always_inline]] inline Vector move(Vector* to, const Vector* a, const Vector* b) {
  if (mix == Mix::read) return *a;
  Vector value = Vector{} + static_cast<long long>(written_word);
  if (mix == Mix::copy) value = *a;
  if (mix == Mix::merge) value = *a ^ *b;
  if (mix == Mix::update) value ^= *to;
  if (streams) {
    stream(to, value);
  } else {
    // Volatile keeps the loop from becoming a call of memcpy or memset.
    *static_cast<volatile Vector*>(to) = value;
  }
  return Vector{};
}

template <Mix mix, Order order, bool streams>
std::uint64_t move_all(std::byte* to, const std::byte* a, const std::byte* b, Index bytes) {
  constexpr Index ways = order == Order::four_ways ? 4 : 1;
  constexpr Index lines = BandwidthLoop::step / cache_line, lines_of_way = lines / ways;
  const Index way = bytes / ways;
  // With fewer sums, the latency of XOR would limit the loads.
  Vector sums[lines]{};
  for (Index start = 0; start < way; start += lines_of_way * cache_line) {
#pragma GCC unroll 8
    for (Index line = 0; line < lines; ++line) {
      const Index at = start + line / lines_of_way * way + line % lines_of_way * cache_line;
      if (order == Order::prefetching) {
        prefetch_next_group(mix == Mix::update || mix == Mix::write ? to : a, at);
        if (mix == Mix::merge) prefetch_next_group(b, at);
      }
#pragma GCC unroll 4
      for (Index v = 0; v < vectors_per_line; ++v) {
        Vector& sum = sums[(line * vectors_per_line + v) % lines];
        sum ^= move<mix, streams>(reinterpret_cast<Vector*>(to + at) + v,
                                  reinterpret_cast<const Vector*>(a + at) + v,
                                  reinterpret_cast<const Vector*>(b + at) + v);
        // Or the compiler would join the sums into one chain.
        if (mix == Mix::read) keep_in_register(sum);
      }
    }
  }
  if (streams) finish_stream_stores();

  Vector total{};
#pragma GCC unroll 8
  for (const Vector& sum : sums) total ^= sum;
  std::uint64_t word = 0;
  for (std::size_t i = 0; i < sizeof(Vector) / sizeof(word); ++i) word ^= total[i];
  return word;
}

template <Mix mix, Order order = Order::straight, bool streams = false>
constexpr BandwidthLoop loop{mix, move_all<mix, order, streams>,
                             mix != Mix::stream_write && (order != Order::straight || streams)};

using enum Mix;
using enum Order;

constexpr BandwidthLoop loops[] = {
    loop<read>,
    loop<read, prefetching>,
    loop<read, four_ways>,
    loop<write>,
    loop<write, four_ways>,
    loop<copy>,
    loop<copy, straight, true>,
    loop<copy, prefetching, true>,
    loop<copy, four_ways, true>,
    loop<merge>,
    loop<merge, straight, true>,
    loop<merge, prefetching, true>,
    loop<update>,
    loop<update, four_ways>,
    // Last, as a tier without such stores leaves it out.
    loop<stream_write, straight, true>,
};

}  // namespace

constinit const std::span<const BandwidthLoop> bandwidth_loops{
    loops, std::size(loops) - (has_stream_stores ? 0 : 1)};

}  // namespace lanewise::bench::LANEWISE_BUILD
