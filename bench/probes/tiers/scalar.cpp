#include "probes/tiers/steps.hpp"

namespace lanewise::bench::LANEWISE_BUILD {
namespace {

using Word = std::uint64_t;

constexpr Probe scalar_probes[] = {
    // Its throughput shows how wide the core is.
    in_register<Word, 64>(
        "add", [](Word x, const auto& with) { return x + with.control; },
        [](int lane) { return 2 * unchanged(lane); }),
    in_register<Word, 64>(
        "load", [](Word x, const auto& with) -> Word { return with.data.table[x]; }, gathered),
    plain_store<Word>("store"),
    plain_store<Word, hardware_line>("store_across_line"),
    plain_store<Word, hardware_page>("store_across_page"),
};

}  // namespace

constinit const std::span<const Probe> probes = scalar_probes;

void add_in_turn(Index count) {
  // Some cores add small constants while they rename registers, in no time at all.
  Word sum = 0, unknown = 1;
  keep_in_register(unknown);
  for (; count > 0; count -= 16) {
#pragma GCC unroll 16
    for (int i = 0; i < 16; ++i) keep_in_register(sum += unknown);
  }
}

void do_nothing(Index count) {
  for (; count > 0; count -= 64) asm volatile(".rept 64\nnop\n.endr");
}

void branch_on(const std::uint8_t* bytes, Index count) {
  // Each byte is loaded before the branch ahead of its own, so that no penalty includes a load.
  Word next = bytes[0], taken = 0;
  for (Index i = 1; i <= count; ++i) {
    const Word current = next;
    keep_in_register(next = bytes[i]);
    if (current != 0) keep_in_register(++taken);
  }
}

}  // namespace lanewise::bench::LANEWISE_BUILD
