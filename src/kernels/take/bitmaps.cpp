// Expand and where for elements of one bit.

#include "kernels/simd/bit_reader.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

/// Does the work of pdep in each lane. It finds which bits a compress would move down by 1, 2, 4
/// and so on, and makes those moves backwards.
Vec<u64> deposit(Vec<u64> bits, Vec<u64> selects) {
  std::array<Vec<u64>, 6> moved;
  Vec<u64> places = selects;
  Vec<u64> gaps = ~selects << 1;
  for (int power = 0; power < 6; ++power) {
    Vec<u64> odd = gaps;  // whether an odd number of gaps lies below each bit
    for (int shift = 1; shift < word_bits; shift *= 2) odd ^= odd << shift;
    moved[power] = odd & places;
    places = (places ^ moved[power]) | moved[power] >> (1 << power);
    gaps &= ~odd;
  }
  for (int power = 5; power >= 0; --power) bits ^= (bits ^ bits << (1 << power)) & moved[power];
  return bits & selects;
}

/// Enough that a vector is loaded well after its words were stored one by one.
constexpr Index staged_words = 32;
using StagedWords = std::array<Word, staged_words>;

}  // namespace

[[gnu::flatten]] Index generic::expand_bitmap(const std::byte* values, MaskSource mask, bool fill,
                                              Index n, MaskSink out) {
  const MaskWords words(mask);
  const Word others = fill ? all_set : 0;
  BitReader next(values);
  for_each_block(0, n, staged_words * word_bits, [&](Index first, Index count) {
    StagedWords selects{};
    StagedWords bits{};
    for_each_step<word_bits>(count, [&](Index i, auto left) {
      const Word word = selects[i / word_bits] = words(first + i, left);
      bits[i / word_bits] = next.read(std::popcount(word));
    });
    for (Index w = 0; w * word_bits < count; w += lanes<u64>) {
      const auto selected = Vec<u64>::load_unaligned(&selects[w]);
      const Vec<u64> spread = deposit(Vec<u64>::load_unaligned(&bits[w]), selected);
      (spread | (~selected & others)).store_unaligned(&bits[w]);
    }
    for_each_step<word_bits>(count, [&](Index i, auto left) {
      store_bits(out.data + (first + i) / 8, bits[i / word_bits], left);
    });
  });
  return next.used();
}

[[gnu::flatten]] void generic::where_bitmap(MaskSource mask, MaskSource a, MaskSource b, Index n,
                                            MaskSink out) {
  constexpr Index block = 8192;
  using Tile = std::array<std::byte, block / 8>;
  for_each_block(0, n, block, [&](Index first, Index count) {
    // Any other form becomes a plain bitmap first, so that one loop of vectors serves them all.
    std::array<Tile, 3> tiles;
    const auto plain = [&](MaskSource source, Tile& tile) -> const std::byte* {
      source = from_entry(source, first);
      if (is_plain_bitmap(source)) return source.data;
      tile[(count - 1) / 8] = std::byte{0};
      tuned.convert_mask(source, count, {tile.data(), true});
      return tile.data();
    };
    const std::byte* const selects = plain(mask, tiles[0]);
    const std::byte* const set = plain(a, tiles[1]);
    const std::byte* const clear = plain(b, tiles[2]);
    std::byte* const to = out.data + first / 8;
    const Index bytes = count / 8;
    for_each_step<vector_bytes>(bytes, [&](Index i, auto left) {
      const Vec<u8> others = load<u8>(clear + i, left);
      const Vec<u8> changes = (load<u8>(set + i, left) ^ others) & load<u8>(selects + i, left);
      store(to + i, others ^ changes, left);
    });
    if (count % 8 == 0) return;
    const std::byte last = clear[bytes] ^ ((set[bytes] ^ clear[bytes]) & selects[bytes]);
    store_bits(to + bytes, std::to_integer<Word>(last), count % 8);
  });
}

}  // namespace lanewise::LANEWISE_TIER
