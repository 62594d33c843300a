#pragma once

#include "walk/traversal.hpp"

namespace lanewise::detail {

/// Whether a run is long enough to be cut at its first whole cache line. A vector that straddles
/// two lines costs two accesses, and a call's arrays tend to be misaligned alike, as one allocator
/// made them.
inline bool is_worth_aligning(const std::byte* run, Index bytes) {
  return bytes >= 16 << 10 && bytes_past_line(run) != 0;
}

/// Who makes the stream stores of an output. Through the writer's tile, any kernel will do, but it
/// computes while no store is under way. A kernel that heeds `Sink::streamed` does both at once.
enum class Streaming { none, by_tile, by_kernel };

/// A run to write. Its elements may be larger than the call's, where short rows move as one.
struct OutputRun : Sink {
  Index size;
};

class Writer : public Traversal {
 public:
  Writer(const FoldedArray& array, Index position, Streaming streaming = Streaming::none,
         Pace pace = Pace::even);

  ~Writer() {
    if (streaming_ != Streaming::none) finish_streaming();
  }

  Index available() const { return head_ > 0 ? head_ : streams_tile() ? stream_step_ : servable(); }

  OutputRun open(Index /*n*/) {
    if (!direct_) return {{tile() + pending_, array_.size}, array_.size};
    std::byte* const run = array_.data + offset();
    const bool streamed = streaming_ == Streaming::by_kernel && bytes_past_line(run) == 0;
    return {{run, array_.stride(), streamed}, array_.size};
  }

  void close(Index n) {
    head_ -= n;
    direct_ ? cursor_.advance(n) : close_tile(n);
  }

  /// Writes `n` elements, which may lie at any stride.
  void write(Source from, Index n);
  void write(const std::byte* from, Index n) { write({from, array_.size}, n); }

 protected:
  /// Starts on a page. Wherever else it lay, some unaligned stores of each step would cross one,
  /// which halves the speed of a streamed `nonzero`.
  std::byte* tile() { return &pages_[-reinterpret_cast<std::uintptr_t>(&pages_) % page_bytes]; }

  bool streams_tile() const { return streaming_ == Streaming::by_tile; }
  /// Adds the next bytes of the tile to those that are to be streamed.
  void stream_bytes(Index bytes);
  void finish_streaming();

 private:
  static constexpr Index page_bytes = 4096;
  /// A streamed output collects in the tile until there is this much.
  static constexpr Index flush_bytes = 1024;

  void write_in_steps(Source from, Index n);
  void stream_past_tile(Source from, Index n);
  [[gnu::noinline]] void close_tile(Index n);

  Streaming streaming_ = Streaming::none;
  Index head_ = 0;  // elements before the first whole cache line
  std::byte* stream_to_ = nullptr;
  Index stream_step_ = 0;
  Index pending_ = 0;  // bytes in the tile that are still to be streamed
  std::array<std::byte, page_bytes + tile_bytes + flush_bytes + cache_line> pages_;
};

class MaskWriter : private Writer {
 public:
  MaskWriter(const FoldedArray& array, Index position, Streaming streaming)
      : Writer(
            array, position,
            array.packed && (array.first_bit + position) % 8 != 0 ? Streaming::none : streaming) {}

  /// A run of bits that starts inside a byte takes a step of its own to get to the next one.
  Index available() const {
    return direct_ && mid_byte() ? std::min(servable(), 8 - (bit() & 7)) : Writer::available();
  }

  MaskSink open(Index n) {
    if (!array_.packed) return {Writer::open(n).data, false};
    if (direct_ && !mid_byte()) return {array_.data + (bit() >> 3), true};
    std::byte* const bits = direct_ ? tile() : Writer::open(n).data;
    bits[n / 8] = std::byte{0};  // the kernel merges its last bits into this byte
    return {bits, true};
  }

  void close(Index n) {
    if (!array_.packed || (direct_ && !mid_byte())) return Writer::close(n);
    close_bits(n);
  }

 private:
  Index bit() const { return array_.first_bit + offset(); }
  bool mid_byte() const { return array_.packed && (bit() & 7) != 0; }
  [[gnu::noinline]] void close_bits(Index n);
};

/// Where a kernel appends bits: after those of `data` that are below `first_bit`.
struct BitSink {
  std::byte* data;
  Index first_bit;
};

/// Writes as many bits as each step kept. It may start and end in bytes that other threads share.
class BitAppender {
 public:
  BitAppender(const FoldedArray& array, Index position, Streaming streaming);
  ~BitAppender();

  static Index available() { return 8 * piece_bytes; }
  BitSink open(Index /*n*/) { return {tile_.data(), held_}; }
  void close(Index n, Index kept);

 private:
  static constexpr Index piece_bytes = 2048;

  const FoldedArray& array_;
  Cursor<1> cursor_;
  Index next_byte_;
  Index foreign_ = 0;  // the low bits of that byte, which are a neighbour's
  Index held_ = 0;     // the bits in the tile, those included
  FoldedArray bytes_;
  Writer whole_bytes_;
  alignas(cache_line) std::array<std::byte, piece_bytes + 2 * sizeof(std::uint64_t)> tile_;
};

}  // namespace lanewise::detail
