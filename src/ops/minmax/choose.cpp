#include "ops/minmax/inputs.hpp"
#include "walk/checked_values.hpp"

namespace lanewise {

using namespace detail;

namespace {

/// Writes one tile of the output.
struct Chooser {
  /// For lanes, and for winners that fit a byte: the kernel selects among several inputs at once.
  [[gnu::noinline]] void select_in_groups(Index first, Index n, Source winners,
                                          std::byte* to) const {
    alignas(cache_line) std::array<std::byte, tile_bytes> low_bytes;
    if (winner_type.size() > 1 || n % 64 != 0) {
      std::memset(low_bytes.data() + n, 0, whole_words(n) - n);
      kernels().copy({low_bytes.data(), 1, 0},
                     {const_cast<std::byte*>(winners.data), winners.stride, 0}, {1, n, 1});
      winners = {low_bytes.data(), 1};
    }
    std::array<StagedInput, max_extremum_inputs> staged;
    const auto read = [&](Index k, Index place) {
      return staged[place].read(ListedInput(check, inputs, k, out, Overflow::error).input, size,
                                out.array, first, n);
    };
    const DType lanes = size == 1   ? DType::u8
                        : size == 2 ? DType::u16
                        : size == 4 ? DType::u32
                                    : DType::u64;
    std::array<Source, max_extremum_inputs> sources{read(0, 0)};
    Index base = 0;
    do {
      const Index members = std::min<Index>(count - base, max_extremum_inputs);
      for (Index m = 1; m < members; ++m) sources[m] = read(base + m, m);
      // The output may be an input too, so only the last group writes it.
      std::byte* const chosen = base + members == count && n % 64 == 0 ? to : staged[0].tile();
      kernels().choose[lanes](sources.data(), static_cast<int>(members), static_cast<int>(base),
                              winners, whole_words(n), chosen);
      sources[0] = {chosen, size};
      base += members - 1;
    } while (base < count - 1);
    if (sources[0].data != to) std::memcpy(to, sources[0].data, n * size);
  }

  /// For anything else, each input in turn writes its share.
  [[gnu::noinline]] void overwrite_in_turn(Index first, Index n, Source winners, Sink to) const {
    for (Index k = 0; k < count; ++k) {
      std::array<std::byte, tile_bytes / 8 + 1> won;
      find_winners(winners, winner_type, k, n, won.data());
      const auto step = [&, done = Index{0}](Index part, Source x) mutable {
        kernels().where[size](bits_from(won.data(), done), x, {to.at(done), to.stride}, part,
                              {to.at(done), to.stride}, size);
        done += part;
      };
      walk_part(out.array, first, n, {}, step,
                ListedInput(check, inputs, k, out, Overflow::error).input);
    }
  }

  const Check& check;
  const Operands& inputs;
  const Arg& out;
  ElementType winner_type;
  Index count = size_of(inputs);
  Index size = out->type.size();
};

}  // namespace

void choose(const View& winner, const Operands& inputs, const MutableView& out,
            const Options& options) {
  const Check check("choose", options.execution);
  const Arg winners("winner", winner);
  const Arg result("out", out);
  const Index count = size_of(inputs);
  check.integer(winners);
  check.writable(result);
  check.broadcasts(winners, result);
  check.apart(result, winners);
  if (count == 0) check.fail("inputs", {"is empty"}, {"at least one"});
  Traffic traffic;
  bool all_lie_ready = count <= max_extremum_inputs && winner.type().size() == 1;
  for (Index k = 0; k < count; ++k) {
    const ListedInput listed(check, inputs, k, result, Overflow::error);
    listed.add_to(traffic, result);
    all_lie_ready &= StagedInput::lies_ready(listed.input, result.array);
  }
  if (const auto bad = first_outlier(winners.array, count - 1, options.execution)) {
    check.fail(winners.name, {"holds ", bad->value, " at position ", bad->position},
               {"values from 0 to ", count - 1, " for ", count, " inputs"});
  }

  const Chooser chooser{check, inputs, result, winner.type()};
  const bool has_kernel = is_lane_size(chooser.size) && count <= 256;
  const auto write_tiles = [&](Index n, Index position, Source index, OutputRun to) {
    const Index tile = std::max<Index>(StagedInput::length(to.size), 64);
    StagedInput::for_each_tile(n, tile, has_kernel && all_lie_ready, [&](Index i, Index length) {
      const Source part{index.at(i), index.stride};
      if (has_kernel) return chooser.select_in_groups(position + i, length, part, to.at(i));
      chooser.overwrite_in_turn(position + i, length, part, {to.at(i), to.stride});
    });
  };
  walk(options.execution, result.array, write_tiles, Position{traffic}, Input(winners.array),
       Output(result.array));
}

}  // namespace lanewise
