#include "reference/take.hpp"

#include "reference/masks.hpp"
#include "reference/select.hpp"
#include "slots/checks.hpp"
#include "slots/operands.hpp"
#include "support/strings.hpp"

namespace lanewise::slots {
namespace {

struct DrawnIndices {
  /// As the kernel has to read them.
  Array values;
  IndexSource source;
};

/// At times some are out of range, as if another thread had changed them.
DrawnIndices draw_indices(Trial& trial, Index n, Index limit) {
  const DType dtype = trial.choose("index", {"u32", "u64"}) == "u32" ? DType::u32 : DType::u64;
  Array given = test::random_integers(dtype, {n}, 0, limit - 1, trial.random());
  for (Index i = 0, step = trial.sometimes("outliers") ? 7 : n; i + step < n; i += step)
    given.set_number(i, trial.random().pick<Index>({limit, UINT32_MAX}));
  Input indices = draw_source(trial, "indices", given);
  for (Index i = 0; i < n; ++i)
    indices.values.set_number(i, std::min<reference::Number>(indices.values.number(i), limit - 1));
  return {indices.values, {indices.source, ElementType(dtype).size(), limit}};
}

MaskSink draw_bit_sink(Trial& trial, Index n) {
  return {trial.memory().allocate("out", (n + 7) / 8), true};
}

Array flags_of(const Array& bytes, Index first_bit, Index n) {
  return reference::load_bits(bytes.bytes.data(), {n}, first_bit, {1});
}

Array random_bytes(Trial& trial, Index n) {
  return test::random_array(DType::u8, {n}, test::Values::numbers, trial.random());
}

DType draw_offset_type(Trial& trial) {
  return trial.choose("offset", {"i32", "i64"}) == "i32" ? DType::i32 : DType::i64;
}

reference::Strings draw_strings(Trial& trial, Index n) {
  const DType dtype = draw_offset_type(trial);
  if (!trial.is_timed()) return test::random_strings(dtype, n, trial.random());
  return test::random_strings(dtype, n, 0, trial.choose("longest", 29, 0), trial.random());
}

RaggedSource place_strings(Trial& trial, const Array& offsets, const Array& bytes) {
  return {place(trial, "offsets", offsets), offsets.type.size(), place(trial, "bytes", bytes),
          bytes.size()};
}

/// The two offsets of each value that `indices` name.
Array ranges_at(const reference::Strings& x, const Array& indices) {
  Array ranges(x.offsets.type, {2 * indices.size()});
  for (Index k = 0; k < ranges.size(); ++k)
    ranges.copy(k, x.offsets, static_cast<Index>(indices.number(k / 2)) + k % 2);
  return ranges;
}

ValueLengths lengths_of(const reference::Strings& x) {
  ValueLengths lengths;
  for (Index i = 0; i < x.count(); ++i) {
    const Index length = x.offset(i + 1) - x.offset(i);
    lengths += {length, length, length};
  }
  return lengths;
}

/// At times makes one offset negative, or puts it past the bytes. Returns whether it did.
bool spoil(Trial& trial, Array& offsets, Index bytes) {
  if (offsets.size() < 2 || !trial.sometimes("spoiled")) return false;
  const Index lowest = offsets.type.size() == 4 ? INT32_MIN : INT64_MIN;
  offsets.set_number(trial.random().between(0, offsets.size() - 1),
                     trial.random().pick<Index>({-1, lowest, bytes + 1, -(lowest + 1)}));
  return true;
}

void run_measuring(Trial& trial, Index n, std::optional<ValueLengths> expected,
                   const std::function<ValueLengths()>& call) {
  ValueLengths actual;
  const auto verify = [&] {
    trial.expect_equal("validity", actual.are_valid(), expected.has_value());
    if (!expected) return;
    trial.expect_equal("total", actual.total, expected->total);
    trial.expect_equal("in_any", actual.in_any, expected->in_any);
    trial.expect_equal("in_all", actual.in_all, expected->in_all);
  };
  trial.run(
      n, [&] { actual = call(); }, verify);
}

/// The sink may be too short, and then only its bounds are checked, as they are for spoiled
/// offsets.
void run_appending(Trial& trial, Index n, const reference::Strings& kept, bool spoiled,
                   const std::function<bool(RaggedSink&)>& call) {
  const std::string_view room = trial.choose("room", {"spare", "exact", "exact", "short"});
  const Index size = kept.offsets.type.size();
  Index ends_room = kept.count() + (room == "spare" ? trial.random().between(0, 70) : 0);
  Index bytes_room = kept.bytes.size() + (room == "spare" ? trial.random().between(0, 300) : 0);
  Index& cut = trial.random().chance(0.5) ? ends_room : bytes_room;
  const bool is_short = room == "short" && cut > 0;
  if (is_short) cut = trial.random().between(0, cut - 1);

  const RaggedSink start{trial.memory().allocate("ends", ends_room * size), ends_room,
                         trial.memory().allocate("out", bytes_room), bytes_room,
                         trial.choose("position", 0, trial.random().between(0, 1000))};
  const bool is_exact = !spoiled && !is_short;
  const Index count = is_exact ? kept.count() : 0;
  const Index length = is_exact ? kept.bytes.size() : 0;
  Array ends(kept.offsets.type, {count});
  for (Index k = 0; k < count; ++k) ends.set_number(k, start.position + kept.offset(k + 1));
  expect(trial, Sink{start.ends, size}, ends);
  trial.memory().expect(start.bytes, kept.bytes.bytes.data(), length);
  trial.memory().allow(start.ends + count * size, (ends_room - count) * size);
  trial.memory().allow(start.bytes + length, bytes_room - length);

  RaggedSink sink{};
  bool fits = false;
  const auto verify = [&] {
    if (!spoiled) trial.expect_equal("result", fits, is_exact);
    if (!is_exact) return;
    trial.expect_equal("values", (sink.ends - start.ends) / size, count);
    trial.expect_equal("bytes", sink.bytes - start.bytes, length);
    trial.expect_equal("position", sink.position, start.position + length);
  };
  trial.run(
      n, [&] { fits = call(sink = start); }, verify);
}

}  // namespace

void check::take(Trial& trial, active::take kernel) {
  const Index n = trial.length();
  const Index size = trial.type().size();
  // The kernel prefetches only from a large source.
  const Index most = size <= 16 && trial.random().chance(0.05) ? 80'000 / size : 300;
  const Index limit = trial.choose_positive("limit", n, trial.random().between(1, most));
  const Index step = trial.choose("step", 1, trial.random().pick({1, 1, 1, -1, 2}));
  const Array whole = draw_values(trial, (limit - 1) * std::abs(step) + 1);
  const Index first = step < 0 ? whole.size() - 1 : 0;
  const Source x{place(trial, "x", whole) + first * size, step * size};
  DrawnIndices indices = draw_indices(trial, n, limit);
  for (Index i = 0; i < n; ++i)
    indices.values.set_number(i, first + step * indices.values.number(i));
  const Sink out = draw_sink(trial, "out", n);
  expect(trial, out, reference::take(whole, indices.values));
  trial.run(n, [&] { kernel(x, indices.source, n, out, size); });
}

void check::take_bitmap(Trial& trial, active::take_bitmap kernel) {
  const Index n = trial.length();
  const Index limit = trial.choose_positive("limit", n, trial.random().between(1, 300));
  const Index first_bit = trial.choose("first-bit", 0, trial.random().between(0, 7));
  const Array bytes = random_bytes(trial, (first_bit + limit + 7) / 8);
  const MaskSource x{place(trial, "x", bytes), MaskSource::Form::bits,
                     static_cast<std::uint8_t>(first_bit), trial.sometimes("inverted")};
  const DrawnIndices indices = draw_indices(trial, n, limit);
  const Array taken = reference::take(flags_of(bytes, first_bit, limit), indices.values);
  const MaskSink out = draw_bit_sink(trial, n);
  expect(trial, out, x.inverted ? reference::invert(taken) : taken);
  trial.run(n, [&] { kernel(x, indices.source, n, out); });
}

void check::measure_values(Trial& trial, active::measure_values kernel) {
  const Index n = std::max<Index>(trial.length(), 1);
  reference::Strings x = draw_strings(trial, n);
  const MaskInput mask = draw_mask(trial, "mask", n);
  std::optional expected = lengths_of(x);
  expected->total = reference::take(x, reference::nonzero(mask.values, DType::i64)).bytes.size();
  if (spoil(trial, x.offsets, x.bytes.size())) expected.reset();
  const RaggedSource source = place_strings(trial, x.offsets, x.bytes);
  run_measuring(trial, n, expected, [&] { return kernel(source, mask.source, n); });
}

void check::measure_ranges(Trial& trial, active::measure_ranges kernel) {
  const Index n = trial.length();
  const reference::Strings x = draw_strings(trial, n + 1);
  const Array indices = test::random_integers(DType::i64, {n}, 0, n, trial.random());
  Array ranges = ranges_at(x, indices);
  std::optional expected = lengths_of(reference::take(x, indices));
  if (spoil(trial, ranges, x.bytes.size())) expected.reset();
  const RaggedSource source = place_strings(trial, ranges, x.bytes);
  run_measuring(trial, n, expected, [&] { return kernel(source, n); });
}

void check::compress_values(Trial& trial, active::compress_values kernel) {
  const Index n = trial.length();
  reference::Strings x = draw_strings(trial, n);
  const MaskInput mask = draw_mask(trial, "mask", n);
  const reference::Strings kept = reference::take(x, reference::nonzero(mask.values, DType::i64));
  const ValueLengths lengths = lengths_of(x);
  const bool spoiled = spoil(trial, x.offsets, x.bytes.size());
  const RaggedSource source = place_strings(trial, x.offsets, x.bytes);
  run_appending(trial, n, kept, spoiled,
                [&](RaggedSink& out) { return kernel(source, mask.source, n, lengths, out); });
}

void check::copy_ranges(Trial& trial, active::copy_ranges kernel) {
  const Index n = trial.length();
  const reference::Strings x = draw_strings(trial, n + 1);
  const Array indices = test::random_integers(DType::i64, {n}, 0, n, trial.random());
  const reference::Strings kept = reference::take(x, indices);
  Array ranges = ranges_at(x, indices);
  const bool spoiled = spoil(trial, ranges, x.bytes.size());
  const RaggedSource source = place_strings(trial, ranges, x.bytes);
  const ValueLengths lengths = lengths_of(kept);
  run_appending(trial, n, kept, spoiled,
                [&](RaggedSink& out) { return kernel(source, n, lengths, out); });
}

void check::append_ramp(Trial& trial, active::append_ramp kernel) {
  const Index n = trial.length();
  const Index length = trial.random().between(1, 8);
  const Index position = trial.random().between(0, 1000);
  Array ends(draw_offset_type(trial), {n});
  for (Index k = 0; k < n; ++k) ends.set_number(k, position + (k + 1) * length);
  const Index size = ends.type.size();
  const RaggedSink start{trial.memory().allocate("ends", n * size), n,
                         trial.memory().allocate("bytes", n * length), n * length, position};
  expect(trial, Sink{start.ends, size}, ends);
  trial.run_counting(n, position + n * length, [&] {
    RaggedSink sink = start;
    kernel(n, length, size, sink);
    return sink.position;
  });
}

void check::expand_bitmap(Trial& trial, active::expand_bitmap kernel) {
  const Index n = trial.length();
  const Array bytes = random_bytes(trial, (n + 128 + 7) / 8);
  const MaskInput mask = draw_mask(trial, "mask", n);
  const bool fill = trial.sometimes("fill");
  const Array clear(DType::boolean, {n});
  const std::byte* const values = place(trial, "values", bytes);
  const MaskSink out = draw_bit_sink(trial, n);
  expect(trial, out,
         reference::masked_copy(flags_of(bytes, 0, n), mask.values,
                                fill ? reference::invert(clear) : clear));
  trial.run_counting(n, reference::count(mask.values),
                     [&] { return kernel(values, mask.source, fill, n, out); });
}

void check::where_bitmap(Trial& trial, active::where_bitmap kernel) {
  const Index n = trial.length();
  const MaskInput mask = draw_mask(trial, "mask", n);
  const MaskInput a = draw_mask(trial, "a", n);
  const MaskInput b = draw_mask(trial, "b", n);
  const MaskInput& shared = *trial.random().pick({&mask, &a, &b});
  const bool in_place = trial.sometimes("in-place") && shared.is_writable_as(true);
  const MaskSink out = in_place ? shared.sink() : draw_bit_sink(trial, n);
  expect(trial, out, reference::where(mask.values, a.values, b.values));
  trial.run(n, [&] { kernel(mask.source, a.source, b.source, n, out); });
}

}  // namespace lanewise::slots
