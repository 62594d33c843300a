#include <cmath>
#include <limits>

#include "cases/cases.hpp"
#include "lanewise/sequence_mask.hpp"

namespace lanewise::bench {
namespace {

// Row r keeps its first `kept(r)` cells, and only those need be read.
template <class Kept>
void expect_prefixes(Workload& work, Kept kept) {
  const Array x = work.in[0], out = work.out[0];
  const Index row = work.row;
  Index read = 0;
  for (Index r = 0; r < x.size / row; ++r) read += kept(r);
  work.bytes = work.moves_only(x, read) + out.bytes();
  work.is_right = [=](int) {
    constexpr double fill = -std::numeric_limits<double>::infinity();
    for (Index r = 0; r < x.size / row; ++r) {
      const Index first_filled = r * row + kept(r);
      for (Index i = r * row; i < (r + 1) * row; ++i) {
        if (i < first_filled ? out[i] != x[i] : out.number(i) != fill) return false;
      }
    }
    return true;
  };
}

// Squares of 256 x 256. While few would fit, one square of any size keeps closer to `elements`.
void build_causal(Workload& work) {
  const Index side =
      work.elements >= 8 * 256 * 256 ? 256 : static_cast<Index>(std::sqrt(work.elements));
  work.row = side * side;
  const Shape shape{work.cut_into_rows(), side, side};
  work.row = side;
  work.run = repeating([x = work.add_input().view(shape), out = work.add_output().view(shape),
                        options = BandMaskOptions{.right = 0}] { band_mask(x, out, options); });
  expect_prefixes(work, [=](Index r) { return r % side + 1; });
}

void build_length_mask(Workload& work) {
  const Index rows = work.cut_into_rows();
  const Shape shape{rows, work.row};
  const Array x = work.add_input(), lengths = work.add_indices(DType::i32, rows, work.row + 1);
  work.run = repeating([x = x.view(shape), out = work.add_output().view(shape),
                        options = SequenceMaskOptions{.positions = lengths.view()}] {
    sequence_mask(x, SequenceMode::sequence, out, options);
  });
  expect_prefixes(work, [=](Index r) { return static_cast<Index>(lengths[r]); });
  work.bytes += lengths.bytes();
}

}  // namespace

std::vector<Case> sequence_mask_cases() {
  using enum DType;
  return {
      {"causal_mask", build_causal, {f32, f16, f64}},
      {.name = "length_mask", .build = build_length_mask, .dtypes = {f32, f16}, .row = 256},
  };
}

}  // namespace lanewise::bench
