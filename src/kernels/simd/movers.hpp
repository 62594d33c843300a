#pragma once

// Moving elements of any size, without a call to memcpy for each small one.

#include "kernels/simd/vector.hpp"
#include "platform/compiler.hpp"

namespace lanewise::LANEWISE_TIER {

/// Moves from `Piece` to twice as many bytes, as two pieces that may overlap. Both are read before
/// either is written, so an element may be moved onto itself.
template <std::size_t Piece>
struct TwoPieces {
  Index size;

  void operator()(std::byte* to, const std::byte* from) const {
    using Bytes = typename InRegisters<Piece>::type;
    Bytes head;
    Bytes tail;
    std::memcpy(&head, from, Piece);
    std::memcpy(&tail, from + size - Piece, Piece);
    std::memcpy(to, &head, Piece);
    std::memcpy(to + size - Piece, &tail, Piece);
  }
};

template <class U>
struct OnePiece {
  void operator()(std::byte* to, const std::byte* from) const {
    store_scalar(to, load_scalar<U>(from));
  }
};

struct ManyPieces {
  Index size;

  void operator()(std::byte* to, const std::byte* from) const {
    if (from == nullptr) {
      std::memset(to, 0, size);
    } else if (to != from) {
      std::memcpy(to, from, size);
    }
  }
};

/// Calls `loop(move)`, where `move(to, from)` is the cheapest way to move `size` bytes.
auto with_mover(Index size, auto loop) {
  if (size == 1) return loop(OnePiece<u8>{});
  if (size == 2) return loop(OnePiece<u16>{});
  if (size == 3) return loop(TwoPieces<2>{size});
  if (size == 4) return loop(OnePiece<u32>{});
  if (size < 8) return loop(TwoPieces<4>{size});
  if (size == 8) return loop(OnePiece<u64>{});
  if (size < 16) return loop(TwoPieces<8>{size});
  if (size == 16) return loop(OnePiece<WordPair>{});
  if (size <= 32) return loop(TwoPieces<16>{size});
  if (size <= 64) return loop(TwoPieces<32>{size});
  return loop(ManyPieces{size});
}

}  // namespace lanewise::LANEWISE_TIER
