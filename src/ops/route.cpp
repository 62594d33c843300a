#include "kernels/compare.hpp"
#include "kernels/where.hpp"
#include "lanewise/minmax.hpp"
#include "ops/check.hpp"
#include "ops/tally.hpp"

namespace lanewise {

using namespace detail;

namespace {

/// Returns the output that is `grad` itself, or else the last one.
Index check_outputs(const Check& check, const Arg& winner, const Arg& grad, Outputs outs) {
  if (outs.size() == 0) check.fail({"outs is empty, but needs one for each input"});
  Index last = std::ssize(outs) - 1;
  for (Index k = 0; k < std::ssize(outs); ++k) {
    const MutableView view = outs[k];
    const Arg out({"outs", k}, view);
    check.same_type(out, grad);
    check.same_shape(out, winner);
    check.writable(out);
    check.apart(out, winner);
    if (check.apart_or_same(out, grad)) last = k;
    for (Index earlier = 0; earlier < k; ++earlier) {
      check.apart(out, {{"outs", earlier}, outs[earlier]});
    }
  }
  return last;
}

}  // namespace

void route(const View& winner, const View& grad, Outputs outs, const Options& options) {
  const Check check("route", options.execution);
  const Arg winners("winner", winner);
  const Arg gradient("grad", grad);
  if (winner.dtype() != DType::u8 && winner.dtype() != DType::i32) {
    check.fail_dtype(winners, {"u8 or i32"});
  }
  check.broadcasts(gradient, winners);
  const Index count = std::ssize(outs);
  const Index last = check_outputs(check, winners, gradient, outs);
  const Index size = grad.type().size();
  auto* const find = kernels().compare.of[winner.dtype()].within;
  auto* const select = kernels().where.select[size];
  if (const auto bad = first_outlier(winners.array, count - 1, options.execution)) {
    check.fail({"winner holds ", bad->value, " at position ", bad->position,
                ", but needs values from 0 to ", count - 1, " for ", count, " outputs"});
  }

  const Flat indices(winners.array);
  const Flat values = broadcast(gradient.array, winners.array);
  const Flat zeros = Flat::repeated_bits(0, size, winner.size());
  const Index bytes = bytes_of(winners.array) + (count + 1) * winner.size() * size;
  const bool stream = streams(bytes, Check::overlap(gradient.array, Access::geometry(outs[last])));
  Chunks(options.execution, winner.size(), bytes).run([&](Index begin, Index end) {
    // Each tile of the inputs is read from memory once, and stays in cache for every output.
    constexpr Index tile = 4096;
    std::array<std::byte, tile / 8> won{};
    for (Index first = begin; first < end; first += tile) {
      for (Index turn = 1; turn <= count; ++turn) {
        const Index k = (last + turn) % count;
        // An output past what a u8 can name never wins.
        const Interval is_k = k > UINT8_MAX && winner.dtype() == DType::u8
                                  ? Interval{0, UINT8_MAX, true}
                                  : Interval{static_cast<std::uint64_t>(k), 0, false};
        const auto step = [&](Index n, Source index, Source value, Source zero, Sink sink) {
          find(index, is_k, n, {won.data(), true});
          select({won.data(), MaskSource::Form::bits, 0, false}, value, zero, n, sink, size);
        };
        const Flat to(Access::geometry(outs[k]));
        walk(std::min(tile, end - first), step, Reader(indices, first), Reader(values, first),
             Reader(zeros, first), Writer(to, first, stream));
      }
    }
  });
}

}  // namespace lanewise
