#pragma once

// The option `within` of the calls that test elements.

#include "walk/checked_values.hpp"
#include "walk/walk.hpp"

namespace lanewise::detail {

/// Calls `test(n, a run of each..., bits)` for the words in which `within` has a set entry, and
/// writes the AND of both to `out`. Returns how many elements it tested.
Index test_selected_words(auto test, Index n, MaskSource within, MaskSink out, auto... runs) {
  constexpr Index tile_words = 64;
  Index tested = 0;
  for_each_block(0, n, 64 * tile_words, [&](Index first, Index length) {
    std::array<std::uint64_t, tile_words> selected{};
    std::array<std::uint64_t, tile_words> passed{};
    const auto bytes = [](std::uint64_t& word) { return reinterpret_cast<std::byte*>(&word); };
    kernels().convert_mask(from_entry(within, first), length, {bytes(selected[0]), true});

    std::uint64_t to_test = 0;
    for (Index w = (length - 1) / 64; w >= 0; --w) to_test = 2 * to_test + (selected[w] != 0);
    // Neighbouring words go to the kernel together. The sum clears the lowest run of set bits.
    for (; to_test != 0; to_test &= to_test + (to_test & -to_test)) {
      const Index word = std::countr_zero(to_test);
      const Index count =
          std::min<Index>(64 * std::countr_one(to_test >> word), length - 64 * word);
      test(count, Source{runs.at(first + 64 * word), runs.stride}...,
           MaskSink{bytes(passed[word]), true});
      tested += count;
    }
    kernels().mask_and({bytes(selected[0]), MaskSource::Form::bits, 0, false},
                       {bytes(passed[0]), MaskSource::Form::bits, 0, false}, length,
                       {out.data + (out.packed ? first / 8 : first), out.packed});
  });
  return tested;
}

/// `walk` for a `test` that writes a mask. The test may write whole words.
[[gnu::noinline]] void walk_within(const Check& check, const Mask& mask, const Arg& out,
                                   const Execution& execution, auto test, const auto&... arrays) {
  const Arg within("within", mask);
  check.feeds(within, out);
  check_entries(check, within, execution);
  const auto step = [test](Index n, MaskSource selects, MaskSink sink, auto... runs) {
    // Prefetching would fetch what is skipped, so it goes on only while most is read.
    return 2 * test_selected_words(test, n, selects, sink, runs...) > n ? n : 0;
  };
  walk(execution, out.array, step, MaskInput(within.array), MaskOutput(out.array),
       MaskedInput(arrays)...);
}

}  // namespace lanewise::detail
