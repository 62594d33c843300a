#pragma once

#include "walk/traversal.hpp"

namespace lanewise::detail {

/// The copies of a repeated lane.
struct alignas(cache_line) Repeats : std::array<std::byte, repeat_count * sizeof(std::uint64_t)> {};

/// An element as a `Source` of stride 0. If it has a lane's size, `copies` gets `repeat_count` of
/// it, or that many rows if a `row` of them makes a lane too.
Source repeated(const std::byte* element, Index size, std::byte* copies, Index row = 1);

/// Whether kernels read the entries of this mask as they are stored.
inline bool has_plain_entries(const Geometry& mask) {
  return mask.type.size() == 1 && !mask.high_bit_first;
}

/// The run of a mask, as a `Geometry` or folded, that starts `offset` entries past its first one.
[[gnu::always_inline]] inline MaskSource mask_run(const auto& mask, Index offset) {
  if (!mask.packed) return {mask.data + offset, MaskSource::Form::bytes, 0, mask.inverted};
  const Index bit = mask.first_bit + offset;
  return {mask.data + (bit >> 3), MaskSource::Form::bits, static_cast<std::uint8_t>(bit & 7),
          mask.inverted};
}

/// What the readers share: a tile, and prefetching where the call's `traffic` makes that pay.
class InputTraversal : public Traversal {
 public:
  InputTraversal(const FoldedArray& array, Index position, Traffic traffic = {},
                 Pace pace = Pace::even)
      : Traversal(array, position, pace) {
    if (traffic.is_beyond_cache() && array.is_contiguous() && array.size <= max_tiled_size &&
        traffic.prefetches(array.bytes())) {
      prefetch_step_ = memory_step(pace == Pace::uneven ? 512 : 64);
    }
  }

  Index available() const { return std::min(servable(), prefetch_step_); }

  void stop_prefetching() { prefetch_step_ = unlimited; }

  void close(Index n) {
    if (prefetch_step_ != unlimited) prefetch(n);
    cursor_.advance(n);
  }

 protected:
  bool is_run() const { return direct_ && array_.stride() != 0; }
  void fill_tile(Index n);

  alignas(cache_line) std::array<std::byte, tile_bytes> tile_;

 private:
  [[gnu::noinline]] void prefetch(Index n) const;

  Index prefetch_step_ = unlimited;
};

class Reader : public InputTraversal {
 public:
  using InputTraversal::InputTraversal;

  Source open(Index n) {
    return is_run() ? Source{array_.data + offset(), array_.stride()} : open_tile(n);
  }

 private:
  [[gnu::noinline]] Source open_tile(Index n);

  const std::byte* repeated_ = nullptr;  // the element whose copies are in the tile
};

/// Reads what a mask selects from. Under a sparse mask most lines are never read, so it prefetches
/// only after a step that kept enough.
class MaskedReader : public Reader {
 public:
  using Reader::Reader;

  void close(Index n, Index kept) {
    kept* cache_line >= n* array_.size ? Reader::close(n) : cursor_.advance(n);
  }
};

class MaskReader : public InputTraversal {
 public:
  using InputTraversal::InputTraversal;

  Index available() const {
    return array_.size == 1 ? InputTraversal::available()
                            : std::min(InputTraversal::available(), max_tested);
  }

  MaskSource open(Index n) {
    return is_run() && array_.size == 1 ? mask_run(array_, offset()) : open_tile(n);
  }

 private:
  /// Entries that are wider than a byte become bits, this many at a time.
  static constexpr Index max_tested = 4096;

  [[gnu::noinline]] MaskSource open_tile(Index n);

  std::array<std::byte, max_tested / 8 + 1> tested_;
};

}  // namespace lanewise::detail
