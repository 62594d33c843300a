#include "reference/masks.hpp"
#include "reference/select.hpp"
#include "slots/checks.hpp"
#include "slots/checks/intervals.hpp"
#include "slots/checks/shortage.hpp"

namespace lanewise::slots {
namespace {

/// As much as the input, just enough for what is `kept`, or a little more. Or too little, as for a
/// mask that has changed since it was counted, and then `kept` is cut to fit.
Index draw_room(Trial& trial, Array& kept, Index n) {
  const std::string_view room = trial.choose("room", {"all", "exact", "spare", "short"});
  if (room == "all") return n;
  if (room == "spare") return kept.size() + trial.random().between(1, 130);
  if (room == "short") kept = reference::front(kept, 0, draw_shortage(trial, kept.size()));
  return kept.size();
}

void expect_kept(Trial& trial, Sink out, Index room, const Array& kept) {
  const Index size = kept.type.size();
  expect(trial, out, kept);
  for (Index i = kept.size(); i < room; ++i) trial.memory().allow(out.at(i), size);
}

struct Compression {
  Source x;
  Sink out;
  Index room;
};

/// At times it moves `x` to where the output trails it.
Compression draw_output(Trial& trial, const Input& x, Array& kept) {
  const Index n = x.values.size();
  const Index size = x.values.type.size();
  Compression call{x.source, {}, draw_room(trial, kept, n)};
  if (x.source.stride == size && trial.sometimes("in-place")) {
    const Index lag = trial.choose("lag", 0, trial.random().pick({0, 0, 1, 5, 63, 200}));
    call.room = std::min(call.room, lag + n);
    call.out = {trial.memory().allocate("out", (lag + n) * size), size};
    call.x.data = call.out.at(lag);
    trial.memory().write(call.out.at(lag), x.values.bytes.data(), n * size);
  } else {
    call.out = draw_sink(trial, "out", call.room);
  }
  expect_kept(trial, call.out, call.room, kept);
  return call;
}

void check_positions(Trial& trial, Positions* const& kernel, DType dtype, Index highest_first) {
  const Index n = trial.length();
  const MaskInput mask = draw_mask(trial, "mask", n);
  const Index first = trial.choose("first", 0, trial.random().between(0, highest_first - n));
  Array positions = reference::nonzero(mask.values, dtype);
  const Index room = draw_room(trial, positions, n);
  const Index kept = positions.size();
  for (Index i = 0; i < kept; ++i) positions.set_number(i, first + positions.number(i));
  const Index size = positions.type.size();
  std::byte* const out = trial.memory().allocate("out", room * size);
  expect_kept(trial, {out, size}, room, positions);
  trial.run_counting(n, kept, [&] { return kernel(mask.source, first, n, out, room); });
}

}  // namespace

void check::compress(Trial& trial, active::compress kernel) {
  const Index n = trial.length();
  const Index size = trial.type().size();
  const Input x = draw_source(trial, "x", draw_values(trial, n));
  const MaskInput mask = draw_mask(trial, "mask", n);
  Array kept = reference::compress(x.values, mask.values);
  const Compression call = draw_output(trial, x, kept);
  trial.run_counting(n, kept.size(),
                     [&] { return kernel(call.x, mask.source, n, call.out, call.room, size); });
}

void check::compress_if(Trial& trial, active::compress_if kernel) {
  const Index n = trial.length();
  const Input x = draw_source(trial, "x", draw_values(trial, n));
  const Interval interval = draw_interval(trial, x.values);
  Array kept = reference::compress(x.values, in_interval(x.values, interval));
  const Compression call = draw_output(trial, x, kept);
  trial.run_counting(n, kept.size(),
                     [&] { return kernel(call.x, interval, n, call.out.data, call.room); });
}

void check::nonzero_u32(Trial& trial, active::nonzero_u32 kernel) {
  check_positions(trial, kernel, DType::u32, UINT32_MAX);
}

void check::nonzero_i64(Trial& trial, active::nonzero_i64 kernel) {
  check_positions(trial, kernel, DType::i64, Index{1} << 40);
}

void check::compress_bitmap(Trial& trial, active::compress_bitmap kernel) {
  const Index n = trial.length();
  const MaskInput x = draw_mask(trial, "x", n);
  const MaskInput mask = draw_mask(trial, "mask", n);
  const Array kept = reference::compress(x.values, mask.values);
  const Index first_bit = trial.choose("first-bit", 0, trial.random().between(0, 7));
  const Index room = (first_bit + n + 64 + 7) / 8;
  std::byte* const out = trial.memory().allocate("out", room);
  for (Index i = 0; i < kept.size(); ++i)
    trial.memory().expect_bit(out, first_bit + i, kept.is_set(i));
  trial.memory().allow_bits(out, first_bit + kept.size(), 8 * room);
  trial.run_counting(n, kept.size(),
                     [&] { return kernel(x.source, mask.source, n, out, first_bit); });
}

}  // namespace lanewise::slots
