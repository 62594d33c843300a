#pragma once

// Ports hand the kernels contiguous runs, whatever the layout. Long runs are used where they lie;
// anything else passes through a tile on the stack, which stays in the L1 cache.
//
// Every port has the same three steps: `available()` is the most elements that it can serve at
// once, `open(n)` serves them, and `close(m)` moves past the m <= n that were used.

#include <algorithm>
#include <cstring>

#include "kernels/prefetch.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/threads.hpp"
#include "walk/folded.hpp"

namespace lanewise::detail {

inline constexpr Index tile_bytes = 4096;
/// A streamed output collects in the tile until there is this much, so a tile has as much to spare.
inline constexpr Index stream_flush_bytes = 1024;
/// Larger elements never pass through a tile.
inline constexpr Index max_tiled_size = 1024;

/// Copies the next `n` elements to consecutive places, and moves past them.
void gather(const FoldedArray& flat, Cursor<1>& cursor, Index n, std::byte* to);

/// An element as a `Source` of stride 0. A lane's `repeat_count` copies go to `copies`.
Source repeated(const std::byte* element, Index size, std::byte* copies);

/// The run of a mask that starts `offset` entries past its first one.
inline MaskSource mask_run(const FoldedArray& mask, Index offset) {
  if (!mask.packed) return {mask.data + offset, MaskSource::Form::bytes, 0, mask.inverted};
  const Index bit = mask.first_bit + offset;
  return {mask.data + (bit >> 3), MaskSource::Form::bits, static_cast<std::uint8_t>(bit & 7),
          mask.inverted};
}

/// Whether a port moves in step with the others, or by however many elements a mask selects. At an
/// uneven pace the last few elements of a run could take many tiny steps, so runs are not used.
enum class Pace { even, uneven };

/// Whether an output should be written past the caches. That saves reading each of its lines
/// first, unless they are being read anyway.
inline bool streams(Index bytes_moved, bool in_place) {
  return bytes_moved >= thresholds().memory_path_bytes && !in_place && thresholds().stream_stores;
}

/// Whether a call that moves so many bytes should prefetch this input of it.
bool prefetches(const FoldedArray& input, Index bytes_moved);

/// How many elements lie before the first that starts a cache line, or 0 if none does.
Index elements_to_line(const std::byte* run, Index size);

/// Whether a run is long enough to be cut at its first whole cache line. A vector that straddles
/// two lines costs two accesses, and a call's arrays tend to be misaligned alike, as one allocator
/// made them.
inline bool is_worth_aligning(const std::byte* run, Index bytes) {
  return bytes >= 16 << 10 && reinterpret_cast<std::uintptr_t>(run) % cache_line != 0;
}

/// Who makes the stream stores of an output. Through the writer's tile, any kernel will do, but it
/// computes while no store is under way. A kernel that heeds `Sink::streamed` does both at once.
enum class Streaming { none, by_tile, by_kernel };

class Port {
 public:
  Port(const Port&) = delete;

 protected:
  [[gnu::always_inline]] Port(const FoldedArray& flat, Index position, Pace pace)
      : flat_(flat),
        cursor_(flat.runs, position),
        direct_(flat.is_contiguous() || runs_serve(flat, pace)) {}

  Index offset() const { return cursor_.offsets()[0]; }
  Index servable() const { return direct_ ? cursor_.rest_of_run() : tile_bytes / flat_.size; }

  const FoldedArray& flat_;
  Cursor<1> cursor_;
  bool direct_;

 private:
  static bool runs_serve(const FoldedArray& flat, Pace pace);
};

/// What both readers share: the prefetching of an input beyond the caches.
class InputPort : public Port {
 public:
  Index available() const { return std::min(servable(), prefetch_step_); }

  void close(Index n) {
    if (prefetch_step_ != unlimited) prefetch(n);
    cursor_.advance(n);
  }

 protected:
  InputPort(const FoldedArray& flat, Index position, Pace pace, Index bytes_moved)
      : Port(flat, position, pace) {
    if (bytes_moved != 0 && prefetches(flat, bytes_moved)) start_prefetching();
  }

 private:
  static constexpr Index unlimited = INT64_MAX;

  void start_prefetching();
  [[gnu::noinline]] void prefetch(Index n) const;

  Index prefetch_step_ = unlimited;
};

class Reader : public InputPort {
 public:
  /// Given the bytes that the whole call moves, it prefetches if that pays.
  Reader(const FoldedArray& flat, Index position, Index bytes_moved = 0, Pace pace = Pace::even)
      : InputPort(flat, position, pace, bytes_moved) {}

  Source open(Index n) {
    if (direct_ && flat_.stride() != 0) return {flat_.data + offset(), flat_.stride()};
    return open_tile(n);
  }

 private:
  [[gnu::noinline]] Source open_tile(Index n);

  const std::byte* repeated_ = nullptr;  // the element whose copies are in the tile
  alignas(cache_line) std::array<std::byte, tile_bytes> tile_;
};

class MaskReader : public InputPort {
 public:
  MaskReader(const FoldedArray& flat, Index position, Index bytes_moved = 0)
      : InputPort(flat, position, Pace::even, bytes_moved) {}

  MaskSource open(Index n) {
    return direct_ && flat_.stride() != 0 ? mask_run(flat_, offset()) : open_indirect(n);
  }

 private:
  [[gnu::noinline]] MaskSource open_indirect(Index n);

  alignas(cache_line) std::array<std::byte, tile_bytes> tile_;
};

class Writer : public Port {
 public:
  Writer(const FoldedArray& flat, Index position, bool stream = false, Pace pace = Pace::even)
      : Writer(flat, position, stream ? Streaming::by_tile : Streaming::none, pace) {}
  Writer(const FoldedArray& flat, Index position, Streaming streaming, Pace pace = Pace::even);

  ~Writer() {
    if (streaming_ != Streaming::none) finish_streaming();
  }

  Index available() const { return head_ > 0 ? head_ : is_streaming() ? stream_step_ : servable(); }

  Sink open(Index /*n*/) {
    if (!direct_) return {tile() + pending_, flat_.size};
    std::byte* const run = flat_.data + offset();
    return {run, flat_.stride(),
            streaming_ == Streaming::by_kernel &&
                reinterpret_cast<std::uintptr_t>(run) % cache_line == 0};
  }

  void close(Index n) {
    head_ -= n;
    direct_ ? cursor_.advance(n) : close_tile(n);
  }

  /// Writes `n` elements, which may lie at any stride.
  void write(Source from, Index n);
  void write(const std::byte* from, Index n) { write({from, flat_.size}, n); }

 protected:
  /// Starts on a page. Wherever else it lay, some unaligned stores of each step would cross one,
  /// which halves the speed of a streamed `nonzero`.
  std::byte* tile() { return &pages_[-reinterpret_cast<std::uintptr_t>(&pages_) % page_bytes]; }

  bool is_streaming() const { return streaming_ == Streaming::by_tile; }
  /// Adds the next bytes of the tile to those that are to be streamed.
  void stream_bytes(Index bytes);
  void finish_streaming();

 private:
  static constexpr Index page_bytes = 4096;

  void write_in_steps(Source from, Index n);
  void stream_directly(Source from, Index n);
  [[gnu::noinline]] void close_tile(Index n);

  Streaming streaming_ = Streaming::none;
  Index head_ = 0;  // elements before the first whole cache line
  std::byte* stream_to_ = nullptr;
  Index stream_step_ = 0;
  Index pending_ = 0;  // bytes in the tile that are still to be streamed
  std::array<std::byte, page_bytes + tile_bytes + stream_flush_bytes + cache_line> pages_;
};

class MaskWriter : private Writer {
 public:
  MaskWriter(const FoldedArray& flat, Index position, bool stream)
      : Writer(flat, position, stream && (!flat.packed || (flat.first_bit + position) % 8 == 0)) {}

  /// A run of bits that starts inside a byte takes a step of its own to get to the next one.
  Index available() const {
    return direct_ && mid_byte() ? std::min(servable(), 8 - (bit() & 7)) : Writer::available();
  }

  MaskSink open(Index n) {
    if (!flat_.packed) return {Writer::open(n).data, false};
    if (direct_ && !mid_byte()) return {flat_.data + (bit() >> 3), true};
    std::byte* const bits = direct_ ? tile() : Writer::open(n).data;
    bits[n / 8] = std::byte{0};  // the kernel merges its last bits into this byte
    return {bits, true};
  }

  void close(Index n) {
    if (flat_.packed && is_streaming()) return stream_bits(n);
    if (flat_.packed && (!direct_ || mid_byte())) return scatter_bits(n);
    Writer::close(n);
  }

  /// Where threads may meet without sharing a byte.
  static Seams seams(const FoldedArray& flat);

 private:
  Index bit() const { return flat_.first_bit + offset(); }
  bool mid_byte() const { return flat_.packed && (bit() & 7) != 0; }
  [[gnu::noinline]] void scatter_bits(Index n);
  [[gnu::noinline]] void stream_bits(Index n);
};

/// Takes `n` elements through the ports together, as `step(count, what each port serves...)`.
[[gnu::flatten]] void walk(Index n, auto step, auto&&... ports) {
  while (n > 0) {
    Index count = n;
    ((count = std::min(count, ports.available())), ...);
    step(count, ports.open(count)...);
    (ports.close(count), ...);
    n -= count;
  }
}

inline Index bytes_of(const FoldedArray& flat) {
  return flat.packed ? flat.runs.size() / 8 : flat.runs.size() * flat.size;
}

/// The bytes that an array's elements take, not counting repeats that a call broadcasts.
inline Index bytes_of(const Geometry& array) {
  return array.packed ? array.size / 8 : array.size * array.type.size();
}

}  // namespace lanewise::detail
