#include "ops/ports.hpp"

namespace lanewise::detail {
namespace {

/// Streaming a tile at a time keeps loads and stores both in flight only if the tile is short.
constexpr Index stream_step_bytes = 2048;
static_assert(stream_step_bytes <= tile_bytes);

/// Calls `move(in the array, in the tile, shape)` for each patch of the next `n` elements.
void pair_with_tile(const Flat& flat, Cursor<1>& cursor, Index n, std::byte* tile, auto move) {
  cursor.for_each_patch(n, [&](Offsets<1> at, Offsets<1> row_stride, Index rows, Index columns) {
    move(Patch{flat.data + at[0], flat.stride(), row_stride[0]},
         Patch{tile, flat.size, columns * flat.size}, PatchShape{rows, columns, flat.size});
    tile += rows * columns * flat.size;
  });
}

void pair_bits_with_tile(const Flat& flat, Cursor<1>& cursor, Index n, std::byte* tile, auto move) {
  Index done = 0;
  cursor.for_each_patch(n, [&](Offsets<1> at, Offsets<1> row_stride, Index rows, Index columns) {
    move(BitPatch{flat.data, flat.first_bit + at[0], flat.stride(), row_stride[0]},
         BitPatch{tile, done, 1, columns}, rows, columns);
    done += rows * columns;
  });
}

template <class Lane>
void repeat(const std::byte* element, std::byte* to) {
  Lane lane;
  std::memcpy(&lane, element, sizeof lane);
  const std::uint64_t word = lane * (~std::uint64_t{0} / static_cast<Lane>(~Lane{0}));
  for (std::size_t at = 0; at < repeat_count * sizeof lane; at += sizeof word) {
    std::memcpy(to + at, &word, sizeof word);
  }
}

}  // namespace

void gather(const Flat& flat, Cursor<1>& cursor, Index n, std::byte* to) {
  pair_with_tile(flat, cursor, n, to, [copy = kernels().copy](Patch array, Patch tile, auto shape) {
    copy(tile, array, shape);
  });
}

Source repeated(const std::byte* element, Index size, std::byte* copies) {
  if (size == 1) repeat<std::uint8_t>(element, copies);
  if (size == 2) repeat<std::uint16_t>(element, copies);
  if (size == 4) repeat<std::uint32_t>(element, copies);
  if (size == 8) repeat<std::uint64_t>(element, copies);
  return {is_lane_size(size) ? copies : element, 0};
}

bool Port::runs_serve(const Flat& flat, Pace pace) {
  constexpr Index min_run_bytes = 512;  // below this, copying a run costs less than a step
  if (flat.size > max_tiled_size) return true;
  if (is_lane_size(flat.size) && flat.stride() != flat.size && flat.stride() != 0) return false;
  return flat.runs.rank == 1 ||
         (pace == Pace::even && flat.runs.inner().extent * flat.size >= min_run_bytes);
}

Source Reader::open_tile(Index n) {
  if (!direct_) {
    Cursor<1> ahead = cursor_;
    gather(flat_, ahead, n, tile_.data());
    return {tile_.data(), flat_.size};
  }
  const std::byte* const element = flat_.origin() + offset();
  if (element == repeated_ && is_lane_size(flat_.size)) return {tile_.data(), 0};
  repeated_ = element;
  return repeated(element, flat_.size, tile_.data());
}

MaskSource MaskReader::open_indirect(Index n) {
  using Form = MaskSource::Form;
  if (direct_) {
    const Index bit = flat_.first_bit + offset();
    const std::byte entry =
        flat_.packed ? flat_.data[bit >> 3] >> (bit & 7) & std::byte{1} : flat_.data[offset()];
    return {nullptr, Form::all_clear, 0, flat_.inverted != (entry != std::byte{0})};
  }
  Cursor<1> ahead = cursor_;
  if (!flat_.packed) {
    gather(flat_, ahead, n, tile_.data());
    return {tile_.data(), Form::bytes, 0, flat_.inverted};
  }
  std::memset(tile_.data(), 0, n / 8 + 1);  // bits are merged into what is there
  pair_bits_with_tile(flat_, ahead, n, tile_.data(),
                      [](BitPatch mask, BitPatch tile, Index rows, Index columns) {
                        kernels().copy_bits(tile, mask, rows, columns);
                      });
  return {tile_.data(), Form::bits, 0, flat_.inverted};
}

void Writer::write(Source from, Index n) {
  const auto copy_run = [&, done = Index{0}](Index count, Sink to) mutable {
    const Patch source{const_cast<std::byte*>(from.at(done)), from.stride, 0};
    kernels().copy({to.data, to.stride, 0}, source, {1, count, flat_.size});
    done += count;
  };
  walk(n, copy_run, *this);
}

void Writer::start_streaming() {
  if (!flat_.is_contiguous() || flat_.size > max_tiled_size) return;
  direct_ = false;
  streamer_ = &kernels();
  stream_to_ = flat_.data + offset();
  // Compress wants 512 lanes at a time, however wide they are.
  stream_step_ = flat_.size == 8 ? tile_bytes / 8 : stream_step_bytes / flat_.size;
}

void Writer::finish_streaming() {
  streamer_->stream(stream_to_, tile(), pending_);
  streamer_->fence();
}

void Writer::close_tile(Index n) {
  if (streamer_ == nullptr) return pair_with_tile(flat_, cursor_, n, tile(), kernels().copy);

  pending_ += n * flat_.size;
  if (pending_ < stream_flush_bytes) return;
  // An unfinished line waits for the next step.
  const auto unfinished =
      static_cast<Index>(reinterpret_cast<std::uintptr_t>(stream_to_ + pending_) % cache_line);
  const Index ready = pending_ - unfinished;
  streamer_->stream(stream_to_, tile(), ready);
  std::memcpy(tile(), tile() + ready, cache_line);
  stream_to_ += ready;
  pending_ = unfinished;
}

void MaskWriter::scatter_bits(Index n) {
  pair_bits_with_tile(flat_, cursor_, n, tile(), kernels().copy_bits);
}

Seams MaskWriter::seams(const Flat& flat) {
  if (!flat.packed) return {};
  if (flat.is_contiguous()) return {.grain = 8, .phase = flat.first_bit};
  bool bytes_are_whole =
      flat.stride() == 1 && flat.first_bit == 0 && flat.runs.inner().extent % 8 == 0;
  for (int i = 1; i < flat.runs.rank; ++i) {
    bytes_are_whole = bytes_are_whole && flat.runs.axes[i].strides[0] % 8 == 0;
  }
  return {.grain = bytes_are_whole ? 8 : 0};
}

}  // namespace lanewise::detail
