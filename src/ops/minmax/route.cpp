#include "lanewise/minmax.hpp"

#include "ops/minmax/inputs.hpp"
#include "walk/checked_values.hpp"

namespace lanewise {

using namespace detail;

namespace {

/// Returns the output that is `grad` itself, which has to be written last, or else -1.
Index check_outputs(const Check& check, const Arg& winner, const Arg& grad,
                    const Items<MutableView>& outs) {
  if (outs.size() == 0) check.fail("outs", {"is empty"}, {"one for each input"});
  Index same_as_grad = -1;
  // Outputs are compared in pairs only if one lies within the addresses that the earlier ones span.
  std::uint64_t lowest = UINT64_MAX;
  std::uint64_t highest = 0;
  for (Index k = 0; k < outs.size(); ++k) {
    Room<MutableView> made;
    const Arg out({"outs", k}, outs.at(k, made));
    check.same_type(out, grad);
    check.same_shape(out, winner);
    check.writable(out);
    check.apart(out, winner);
    if (check.apart_or_same(out, grad)) same_as_grad = k;
    const std::uint64_t begin = out->range_begin / 8;
    const std::uint64_t end = begin + out->range_length / 8;
    for (Index earlier = 0; begin < highest && lowest < end && earlier < k; ++earlier) {
      Room<MutableView> other;
      check.apart(out, {{"outs", earlier}, outs.at(earlier, other)});
    }
    lowest = std::min(lowest, begin);
    highest = std::max(highest, end);
  }
  return same_as_grad;
}

}  // namespace

void route(const View& winner, const View& grad, const Outputs& outs, const Options& options) {
  const Check check("route", options.execution);
  const Arg winners("winner", winner);
  const Arg gradient("grad", grad);
  check.integer(winners);
  check.broadcasts(gradient, winners);
  const Items<MutableView>& outputs = Access::views(outs);
  const Index count = outputs.size();
  const Index same_as_grad = check_outputs(check, winners, gradient, outputs);
  const Index size = grad.type().size();
  auto* const select = kernels().where[size];
  if (const auto bad = first_outlier(winners.array, count - 1, options.execution)) {
    check.fail(winners.name, {"holds ", bad->value, " at position ", bad->position},
               {"values from 0 to ", count - 1, " for ", count, " outputs"});
  }

  const Traffic traffic{bytes_of(winners.array) + (count + 1) * winner.size() * size,
                        same_as_grad >= 0};
  // Each tile of the inputs is read from memory once, and stays in cache for every output. A
  // shorter one would lose more to the fence that ends each streamed piece.
  constexpr Index most = 16384;
  const Index tile = traffic.streams() ? most : std::max<Index>(most / 2 / size / 64, 1) * 64;
  const auto write_tile = [&](Index k, Index first, Index n) {
    const auto step = [&](Index length, Source index, Source value, Source zero, Sink sink) {
      std::array<std::byte, most / 8 + 1> won;
      find_winners(index, winner.type(), k, length, won.data());
      select(bits_from(won.data(), 0), value, zero, length, sink, size);
    };
    Room<MutableView> made;
    walk_part(winners.array, first, n, traffic, step, Input(winners.array), Input(gradient.array),
              Input(0, size), Output(Access::geometry(outputs.at(k, made)), Streaming::by_kernel));
  };
  const auto write_tiles = [&](Index n, Index position) {
    for (Index i = 0; i < n; i += tile) {
      for (Index turn = same_as_grad + 1; turn <= same_as_grad + count; ++turn) {
        write_tile(turn < count ? turn : turn - count, position + i, std::min(tile, n - i));
      }
    }
  };
  walk(options.execution, winners.array, write_tiles, Position{traffic});
}

}  // namespace lanewise
