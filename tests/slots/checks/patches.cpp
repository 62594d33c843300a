// The kernels that move rows of elements. Each is its own definition, one element at a time.

#include <algorithm>
#include <cmath>

#include "slots/checks.hpp"
#include "slots/operands.hpp"

namespace lanewise::slots {
namespace {

/// A transpose of a few rows or columns is how planar and interleaved pixels become each other.
PatchShape draw_shape(Trial& trial) {
  Random& random = trial.random();
  const Index size = trial.type().size();
  const Index longest = size > 16 ? 70 : 300;
  const auto any = [&] { return random.between(1, random.pick<Index>({20, 40, 70, longest})); };
  Index rows = any();
  Index columns = any();
  if (random.chance(0.1)) rows = columns = 16 * random.between(1, 4);
  if (random.chance(0.45)) {
    rows = random.between(1, 4);
    columns = random.between(1, random.pick<Index>({1, 1, 10}) * longest);
    if (random.chance(0.5)) std::swap(rows, columns);
  }
  if (trial.is_timed()) {
    const Index n = trial.length();
    columns = trial.choose_positive("columns", std::max(std::llround(std::sqrt(n)), 1LL), 0);
    return {trial.choose_positive("rows", std::max<Index>(n / columns, 1), 0), columns, size};
  }
  return {trial.choose_positive("rows", 0, rows), trial.choose_positive("columns", 0, columns),
          size};
}

/// Half of all outputs have plain rows. An input may also repeat its elements.
constexpr auto output_layouts = std::to_array<std::string_view>(
    {"rows", "rows", "rows", "rows", "rows", "rows", "rows", "mirrored", "flipped", "transposed",
     "transposed", "turned-left", "strided", "any"});
constexpr auto input_layouts = std::to_array<std::string_view>(
    {"rows", "rows", "mirrored", "mirrored", "flipped", "transposed", "transposed", "transposed",
     "turned-left", "turned-right", "strided", "strided", "any", "one-column", "one-row",
     "one-element"});

Patch draw_patch(Trial& trial, std::string_view name, std::string_view layout, PatchShape shape) {
  Random& random = trial.random();
  const auto [rows, columns, size] = shape;
  const bool is_any = layout == "any";
  Index inner = size;
  if (layout == "strided")
    inner *= trial.choose_positive("step", 2, random.pick({2, 2, 3, 4, 5, 8}));
  if (is_any) inner += random.between(0, 9);
  const Index padding = trial.choose("padding", 0, random.pick<Index>({0, 0, 0, 1, size, 64}));

  Patch patch{nullptr, inner, columns * inner + padding};
  if (layout == "transposed" || layout.starts_with("turned") || (is_any && random.chance(0.5))) {
    patch = {nullptr, rows * inner + padding, inner};
  }
  if (layout == "mirrored" || layout == "turned-right" || (is_any && random.chance(0.5))) {
    patch.stride = -patch.stride;
  }
  if (layout == "flipped" || layout == "turned-left" || (is_any && random.chance(0.5))) {
    patch.row_stride = -patch.row_stride;
  }
  if (layout == "one-column") patch = {nullptr, 0, size + padding};
  if (layout == "one-row") patch.row_stride = 0;
  if (layout == "one-element") patch = {};

  const Index across = (columns - 1) * patch.stride;
  const Index down = (rows - 1) * patch.row_stride;
  patch.data = trial.memory().allocate(name, std::abs(across) + std::abs(down) + size) -
               std::min<Index>(across, 0) - std::min<Index>(down, 0);
  return patch;
}

Patch draw_output_patch(Trial& trial, std::string_view name, PatchShape shape) {
  return draw_patch(trial, name, trial.choose(name, output_layouts), shape);
}

/// Expects in `to` what `source(row, column)` points at now. Null stands for zeros.
void expect_patch(Trial& trial, Patch to, PatchShape shape, auto source) {
  const std::vector<std::byte> zeros(shape.size);
  for (Index row = 0; row < shape.rows; ++row) {
    for (Index column = 0; column < shape.columns; ++column) {
      const std::byte* const from = source(row, column);
      trial.memory().expect(to.at(row, column), from != nullptr ? from : zeros.data(), shape.size);
    }
  }
}

void expect_copy(Trial& trial, Patch to, Patch from, PatchShape shape) {
  expect_patch(trial, to, shape, [&](Index row, Index column) { return from.at(row, column); });
}

std::vector<KeptColumns> draw_band(Trial& trial, PatchShape shape) {
  Random& random = trial.random();
  const std::string_view band = trial.choose("band", {"causal", "prefix", "any", "any"});
  const auto any = [&] {
    return random.chance(0.2) ? random.pick<Index>({0, shape.columns})
                              : random.between(0, shape.columns);
  };
  std::vector<KeptColumns> kept(shape.rows);
  for (Index row = 0; row < shape.rows; ++row) {
    const Index end = band == "causal" ? row % shape.columns + 1 : any();
    kept[row] = {band == "any" ? std::min(any(), end) : 0, end};
  }
  return kept;
}

}  // namespace

void check::copy(Trial& trial, active::copy kernel) {
  const PatchShape shape = draw_shape(trial);
  const Patch to = draw_output_patch(trial, "to", shape);
  const std::string_view layout = trial.choose("from", input_layouts);
  const bool is_null = layout == "one-element" && shape.size > 64 && trial.random().chance(0.5);
  const Patch from = is_null ? Patch{} : draw_patch(trial, "from", layout, shape);
  expect_copy(trial, to, from, shape);
  trial.run(shape.rows * shape.columns, [&] { kernel(to, from, shape); });
}

void check::swap(Trial& trial, active::swap kernel) {
  const PatchShape shape = draw_shape(trial);
  Patch a{};
  Patch b{};
  if (trial.choose("halves", {"yes", "no"}) == "yes") {
    // As in a reversal in place, where each side lies in the gaps between the other's rows.
    const Index width = 2 * shape.columns + trial.random().between(0, 1);
    a = draw_output_patch(trial, "a", {shape.rows, width, shape.size});
    b = {a.at(0, width - 1), -a.stride, a.row_stride};
  } else {
    a = draw_output_patch(trial, "a", shape);
    b = draw_output_patch(trial, "b", shape);
  }
  expect_copy(trial, a, b, shape);
  expect_copy(trial, b, a, shape);
  trial.run(shape.rows * shape.columns, [&] { kernel(a, b, shape); });
}

void check::keep_band(Trial& trial, active::keep_band kernel) {
  const PatchShape shape = draw_shape(trial);
  const bool streamed = is_lane_size(shape.size) && trial.sometimes("streamed");
  const auto end_to_end = [&](std::string_view name) {
    const Index row_bytes = shape.columns * shape.size;
    return Patch{trial.memory().allocate(name, shape.rows * row_bytes,
                                         trial.random().pick<Index>({1, shape.size, shape.size})),
                 shape.size, row_bytes};
  };
  const Patch to = streamed ? end_to_end("to") : draw_output_patch(trial, "to", shape);
  const auto layout =
      trial.choose("from", {"rows", "rows", "rows", "in-place", "in-place", "in-place",
                            "one-element", "one-column", "one-row", "any"});
  const Patch from = streamed               ? end_to_end("from")
                     : layout == "in-place" ? to
                                            : draw_patch(trial, "from", layout, shape);
  const bool is_null = shape.size > 64 && trial.random().chance(0.5);
  const std::byte* const fill = is_null ? nullptr : trial.memory().allocate("fill", shape.size);
  const std::vector<KeptColumns> kept = draw_band(trial, shape);
  expect_patch(trial, to, shape, [&](Index row, Index column) {
    return column >= kept[row].begin && column < kept[row].end ? from.at(row, column) : fill;
  });
  const BandPatch patch{to, from, shape, place_items(trial, "kept", kept), fill, streamed};
  trial.run(shape.rows * shape.columns, [&] { kernel(patch); });
}

void check::reverse_prefixes(Trial& trial, active::reverse_prefixes kernel) {
  const PatchShape shape = draw_shape(trial);
  const Patch to = draw_output_patch(trial, "to", shape);
  const Patch from =
      draw_patch(trial, "from", trial.choose("from", {"rows", "rows", "rows", "any"}), shape);
  const Index size =
      trial.choose("length-size", 4, trial.random().pick({shape.columns < 256 ? 1 : 2, 2, 4, 8}));
  const Index stride = size * trial.choose("length-step", 1, trial.random().pick({1, 1, 3}));
  std::byte* const lengths = trial.memory().allocate("lengths", (shape.rows - 1) * stride + size);
  const std::vector<KeptColumns> prefixes = draw_band(trial, shape);
  for (Index row = 0; row < shape.rows; ++row) {
    const bool too_long = prefixes[row].end == shape.columns && trial.random().chance(0.5);
    const Index length = too_long ? -1 : prefixes[row].end;
    trial.memory().write(lengths + row * stride, &length, size);
  }
  expect_patch(trial, to, shape, [&](Index row, Index column) {
    const Index length = prefixes[row].end;
    return from.at(row, column < length ? length - 1 - column : column);
  });
  trial.run(shape.rows * shape.columns, [&] { kernel(to, from, shape, {lengths, stride}, size); });
}

void check::stream_reversed(Trial& trial, active::stream_reversed kernel) {
  const Index size = trial.choose("lane", 4, trial.random().pick({1, 2, 4, 8}));
  const Index bytes = trial.length() / cache_line * cache_line;
  const std::byte* const end = trial.memory().allocate("from", bytes) + bytes;
  std::byte* const to = trial.memory().allocate("to", bytes, cache_line);
  for (Index at = 0; at < bytes; at += size) trial.memory().expect(to + at, end - size - at, size);
  trial.run(bytes, [&] { kernel(to, end, bytes, size); });
}

void check::stream(Trial& trial, active::stream kernel) {
  const Index bytes = trial.length();
  const std::byte* const from = trial.memory().allocate("from", bytes);
  std::byte* const to = trial.memory().allocate("to", bytes);
  trial.memory().expect(to, from, bytes);
  trial.run(bytes, [&] { kernel(to, from, bytes); });
}

// One thread cannot observe an order of stores, so this shows only that a tier has a fence to call.
void check::fence(Trial& trial, active::fence kernel) {
  trial.run(1, [&] { kernel(); });
}

}  // namespace lanewise::slots
