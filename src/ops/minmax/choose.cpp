#include "ops/minmax/inputs.hpp"
#include "walk/checked_values.hpp"

namespace lanewise {

using namespace detail;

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
  for (Index k = 0; k < count; ++k)
    ListedInput(check, inputs, k, result, Overflow::error).add_to(traffic, result);
  if (const auto bad = first_outlier(winners.array, count - 1, options.execution)) {
    check.fail(winners.name, {"holds ", bad->value, " at position ", bad->position},
               {"values from 0 to ", count - 1, " for ", count, " inputs"});
  }

  // A tile of the output stays in L1 while each input writes its share of it.
  static constexpr Index most = 8192;
  const Index size = out.type().size();
  const Index tile = std::max<Index>(most / size / 64, 1) * 64;
  const auto write_tiles = [&](Index n, Index position, Source index, OutputRun to) {
    for_each_block(0, n, tile, [&](Index first, Index length) {
      for (Index k = 0; k < count; ++k) {
        std::array<std::byte, most / 8 + 1> won;
        find_winners({index.at(first), index.stride}, winner.type(), k, length, won.data());
        const auto step = [&, done = Index{0}](Index part, Source x) mutable {
          overwrite(bits_from(won.data(), done), x, part, {to.at(first + done), to.stride}, size);
          done += part;
        };
        walk_part(result.array, position + first, length, {}, step,
                  ListedInput(check, inputs, k, result, Overflow::error).input);
      }
    });
  };
  walk(options.execution, result.array, write_tiles, Position{traffic}, Input(winners.array),
       Output(result.array));
}

}  // namespace lanewise
