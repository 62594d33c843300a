// The ceiling of a job: loops that load and store its streams, all at the same pace, and do nothing
// else. No one loop is the fastest on every CPU, so there are several.

#include <algorithm>
#include <array>
#include <cstring>
#include <string>

#include "common/lines.hpp"
#include "common/pages.hpp"
#include "common/team.hpp"
#include "targets/rivals/rivals.hpp"

namespace lanewise::bench::LANEWISE_BUILD {
namespace {

// Not zero, because some CPUs skip storing a line of zeros.
constexpr long long filler = 0x3C3C3C3C3C3C3C3C;

enum class Stores { ordinary, streaming };

constexpr Index divide_up(Index a, Index b) { return (a + b - 1) / b; }

/// Moves the lines of `part` from byte `begin` to byte `end`.
template <Walk walk, Stores stores, bool reads, bool writes>
[[gnu::always_inline]] inline void move_lines(const Stream& part, Index begin, Index end) {
  constexpr bool fetches = reads || stores == Stores::ordinary;
  std::byte* const data = part.data;
  const Index in_whole_groups = part.bytes / page_group * page_group;
  for (Index offset = begin; offset < end; offset += cache_line) {
    if (fetches && walk == Walk::prefetch_ahead) __builtin_prefetch(data + offset + kib);
    if (fetches && walk == Walk::prefetch_pages) prefetch_next_group(data, offset);
    const bool is_reordered = walk == Walk::pages_in_turn && offset < in_whole_groups;
    auto* line = reinterpret_cast<Vector*>(data + (is_reordered ? across_pages(offset) : offset));
    // Volatile keeps the loads that nothing uses, and keeps the stores from becoming a memset.
    volatile Vector* const exactly = line;
    for (Index v = 0; reads && v < vectors_per_line; ++v) {
      [[maybe_unused]] const Vector loaded = exactly[v];
    }
    for (Index v = 0; writes && v < vectors_per_line; ++v) {
      if (stores == Stores::streaming) {
        stream(line + v, Vector{} + filler);
      } else {
        exactly[v] = Vector{} + filler;
      }
    }
  }
}

/// At each step the longest stream moves `burst` lines, and each other one its share of that.
template <Walk walk, Stores stores, Index burst>
void move_streams(const std::vector<Stream>& parts) {
  Index longest = 1;
  for (const Stream& part : parts) longest = std::max(longest, part.bytes);
  const Index steps = divide_up(longest, burst * cache_line);

  // Lines per step, in fixed point. Rounding up lets no stream fall short.
  constexpr int fraction_bits = 24;
  constexpr std::size_t most_parts = 32;
  std::array<Index, most_parts> pace;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    pace.at(i) = divide_up(divide_up(parts[i].bytes, cache_line) << fraction_bits, steps);
  }

  for (Index step = 0; step < steps; ++step) {
    const Index* its_pace = pace.data();
    for (const Stream& part : parts) {
      const Index position = step * *its_pace, next = position + *its_pace++;
      const Index begin = (position >> fraction_bits) * cache_line;
      const Index end = (next >> fraction_bits) * cache_line;
      if (!part.is_written) {
        move_lines<walk, stores, true, false>(part, begin, end);
      } else if (!part.is_read) {
        move_lines<walk, stores, false, true>(part, begin, end);
      } else {
        move_lines<walk, stores, true, true>(part, begin, end);
      }
    }
  }
  if (stores == Stores::streaming) finish_stream_stores();
}

struct BareLoop {
  const char* label;
  void (*move)(const std::vector<Stream>&);
  /// Each stream is cut into so many, which move side by side.
  int ways = 1;
};

std::vector<BareLoop> loops_for(const std::vector<Stream>& streams) {
  using enum Walk;
  using enum Stores;
  Index bytes = 0;
  for (const Stream& one : streams) bytes += one.bytes;
  // In a cache, long bursts hide the cost of going from one stream to the next.
  if (bytes <= mib) {
    return {{"plain", move_streams<straight, ordinary, 8>},
            {"plain", move_streams<straight, ordinary, 32>},
            {"plain", move_streams<straight, ordinary, 4096>},
            {"ahead", move_streams<prefetch_ahead, ordinary, 16>}};
  }
  std::vector<BareLoop> loops{{"plain", move_streams<straight, ordinary, 4>},
                              {"ahead", move_streams<prefetch_ahead, ordinary, 4>},
                              {"next pages", move_streams<prefetch_pages, ordinary, 4>},
                              {"4 ways", move_streams<straight, ordinary, 4>, 4},
                              {"4 ways ahead", move_streams<prefetch_ahead, ordinary, 2>, 4}};
  if (!streams.back().is_written) {
    loops.push_back({"in turn", move_streams<pages_in_turn, ordinary, 16>});
    return loops;
  }
  loops.insert(loops.end(), {{"nt", move_streams<straight, streaming, 4>},
                             {"nt ahead", move_streams<prefetch_ahead, streaming, 4>},
                             {"nt next pages", move_streams<prefetch_pages, streaming, 4>},
                             {"nt in turn", move_streams<pages_in_turn, streaming, 4>}});
  return loops;
}

/// Piece `i` of `count`, which starts on a page of the stream.
Stream piece_of(Stream whole, int i, int count) {
  const Index length = divide_up(whole.bytes, count * page) * page;
  const Index begin = std::min(i * length, whole.bytes);
  return {whole.data + begin, std::min(length, whole.bytes - begin), whole.is_read,
          whole.is_written};
}

bool is_filled(const Stream& output) {
  // An array that equals itself one byte on holds one value throughout.
  return output.bytes == 0 || (output.data[0] == static_cast<std::byte>(filler & 0xFF) &&
                               std::memcmp(output.data, output.data + 1, output.bytes - 1) == 0);
}

Side side_of(const BareLoop& loop, Workload work, int threads) {
  const int turns = std::max(work.masks.turns(), 1);
  // The parts that one thread moves in one turn.
  std::vector<std::vector<Stream>> shares(turns * threads);
  for (int turn = 0; turn < turns; ++turn) {
    for (const Stream& whole : work.streams(turn)) {
      for (int i = 0; i < threads * loop.ways; ++i) {
        shares[turn * threads + i / loop.ways].push_back(piece_of(whole, i, threads * loop.ways));
      }
    }
  }
  work.run = in_turns(turns, [move = loop.move, shares, threads](int turn) {
    const std::vector<Stream>* of_turn = &shares[turn * threads];
    on_threads(threads, [move, of_turn](int thread) { move(of_turn[thread]); });
  });
  work.is_right = [streams = work.streams(0)](int) {
    return std::all_of(streams.begin(), streams.end(),
                       [](const Stream& one) { return !one.is_written || is_filled(one); });
  };
  return {std::string("bare ") + loop.label, work};
}

bool is_plain_copy(const std::vector<Stream>& streams) {
  return streams.size() == 2 && streams[0].bytes == streams[1].bytes && !streams[1].is_read;
}

}  // namespace

std::vector<Side> ceilings(const Workload& work, int threads) {
  const std::vector<Stream> streams = work.streams(0);
  std::vector<Side> sides;
  for (const BareLoop& loop : loops_for(streams)) sides.push_back(side_of(loop, work, threads));
  if (is_plain_copy(streams)) {
    sides.push_back({"memcpy", copy_workload(*work.memory, work.dtype, work.elements, threads)});
  }
  return sides;
}

}  // namespace lanewise::bench::LANEWISE_BUILD
