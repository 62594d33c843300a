#include "walk/ports.hpp"

#include <utility>

namespace lanewise::detail {
namespace {

/// Loads and stores are both in flight only while the steps of the memory path are short. Shorter
/// ones than this lose more to the walk between them.
constexpr Index memory_step_bytes = 2048;

/// The elements of one such step: whole mask words where they fit, and at least `least` of them.
Index memory_step(const FoldedArray& flat, Index least) {
  if (flat.packed) return 8 * memory_step_bytes;
  const Index wanted = std::max(least, memory_step_bytes / flat.size / 64 * 64);
  return wanted * flat.size <= tile_bytes ? wanted : tile_bytes / flat.size;
}

/// Calls `move(in the array, in the tile, shape)` for each patch of the next `n` elements.
void pair_with_tile(const FoldedArray& flat, Cursor<1>& cursor, Index n, std::byte* tile,
                    auto move) {
  cursor.for_each_patch(n, [&](Offsets<1> at, Offsets<1> row_stride, Index rows, Index columns) {
    move(Patch{flat.data + at[0], flat.stride(), row_stride[0]},
         Patch{tile, flat.size, columns * flat.size}, PatchShape{rows, columns, flat.size});
    tile += rows * columns * flat.size;
  });
}

void pair_bits_with_tile(const FoldedArray& flat, Cursor<1>& cursor, Index n, std::byte* tile,
                         auto move) {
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

void gather(const FoldedArray& flat, Cursor<1>& cursor, Index n, std::byte* to) {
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

bool Port::runs_serve(const FoldedArray& flat, Pace pace) {
  constexpr Index min_run_bytes = 512;  // below this, copying a run costs less than a step
  if (flat.size > max_tiled_size) return true;
  if (is_lane_size(flat.size) && flat.stride() != flat.size && flat.stride() != 0) return false;
  return flat.runs.rank == 1 ||
         (pace == Pace::even && flat.runs.inner().extent * flat.size >= min_run_bytes);
}

bool prefetches(const FoldedArray& input, Index bytes_moved) {
  if (bytes_moved < thresholds().memory_path_bytes || !input.is_contiguous()) return false;
  return input.size <= max_tiled_size &&
         static_cast<double>(bytes_of(input)) >
             thresholds().prefetched_share * static_cast<double>(bytes_moved);
}

void InputPort::start_prefetching() { prefetch_step_ = memory_step(flat_, 64); }

void InputPort::prefetch(Index n) const {
  if (flat_.packed) return prefetch_next_pages(flat_.data + offset() / 8, n / 8);
  prefetch_next_pages(flat_.data + offset(), n * flat_.size);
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

/// Bypasses the tile for the whole cache lines of a long run that is contiguous, either way.
void Writer::stream_directly(Source from, Index n) {
  const Index size = flat_.size;
  kernels().stream(stream_to_, tile(), pending_);
  stream_to_ += std::exchange(pending_, 0);
  const bool prefetching = thresholds().prefetched_share < 0.5;
  const Index step = prefetching ? 64 * ((memory_step_bytes - 1) / (64 * size) + 1) : n;
  for (Index done = 0; done < n; done += step) {
    const Index bytes = std::min(step, n - done) * size;
    const std::byte* const lowest = from.stride > 0 ? from.at(done) : from.at(done) + size - bytes;
    if (prefetching) prefetch_next_pages(lowest, bytes, from.stride / size);
    if (from.stride > 0) {
      kernels().stream(stream_to_, lowest, bytes);
    } else {
      kernels().stream_reversed(stream_to_, lowest + bytes, bytes, size);
    }
    stream_to_ += bytes;
  }
}

void Writer::write(Source from, Index n) {
  const Index size = flat_.size;
  if (is_streaming() && n * size >= 2 * tile_bytes &&
      (from.stride == size || (from.stride == -size && is_lane_size(size)))) {
    const Index head = elements_to_line(stream_to_ + pending_, size);
    if (reinterpret_cast<std::uintptr_t>(stream_to_ + pending_ + head * size) % cache_line == 0 &&
        head + 64 <= n) {
      const Index body = (n - head) / 64 * 64;
      write_in_steps(from, head);
      stream_directly({from.at(head), from.stride}, body);
      head_ = 0;
      if (head + body < n) write_in_steps({from.at(head + body), from.stride}, n - head - body);
      return;
    }
  }
  write_in_steps(from, n);
}

void Writer::write_in_steps(Source from, Index n) {
  const auto copy_run = [&, done = Index{0}](Index count, Sink to) mutable {
    const Patch source{const_cast<std::byte*>(from.at(done)), from.stride, 0};
    kernels().copy({to.data, to.stride, 0}, source, {1, count, flat_.size});
    done += count;
  };
  walk(n, copy_run, *this);
}

Index elements_to_line(const std::byte* run, Index size) {
  const auto address = reinterpret_cast<std::uintptr_t>(run);
  for (Index n = 0; n < cache_line; ++n) {
    if ((address + n * size) % cache_line == 0) return n;
  }
  return 0;
}

Writer::Writer(const FoldedArray& flat, Index position, Streaming streaming, Pace pace)
    : Port(flat, position, pace) {
  if (!flat.is_contiguous() || flat.size > max_tiled_size) return;
  std::byte* const first = flat.data + (flat.packed ? (flat.first_bit + offset()) / 8 : offset());
  if (pace == Pace::even && !flat.packed && flat.size <= kernel_sizes.back() &&
      is_worth_aligning(first, cursor_.rest_of_run() * flat.size)) {
    head_ = elements_to_line(first, flat.size);
  }
  const bool kernel_can =
      reinterpret_cast<std::uintptr_t>(first + head_ * flat.size) % cache_line == 0 &&
      std::count(kernel_sizes.begin(), kernel_sizes.end(), flat.size) != 0;
  streaming_ = streaming == Streaming::by_kernel && !kernel_can ? Streaming::by_tile : streaming;
  if (!is_streaming()) return;
  direct_ = false;
  stream_to_ = first;
  // Compress wants 512 lanes at a time, however wide they are.
  stream_step_ = memory_step(flat, pace == Pace::uneven ? 512 : 64);
}

void Writer::finish_streaming() {
  if (is_streaming()) kernels().stream(stream_to_, tile(), std::exchange(pending_, 0));
  kernels().fence();
  streaming_ = Streaming::none;
  direct_ = true;
}

void Writer::stream_bytes(Index bytes) {
  pending_ += bytes;
  // An unfinished line waits for the next step.
  const auto unfinished =
      static_cast<Index>(reinterpret_cast<std::uintptr_t>(stream_to_ + pending_) % cache_line);
  if (pending_ < stream_flush_bytes && unfinished != 0) return;
  const Index ready = pending_ - unfinished;
  kernels().stream(stream_to_, tile(), ready);
  if (unfinished != 0) std::memcpy(tile(), tile() + ready, cache_line);
  stream_to_ += ready;
  pending_ = unfinished;
}

void Writer::close_tile(Index n) {
  if (is_streaming()) return stream_bytes(n * flat_.size);
  pair_with_tile(flat_, cursor_, n, tile(), kernels().copy);
}

// A step that ends inside a byte ends the streaming. Mostly it is the last one.
void MaskWriter::stream_bits(Index n) {
  const std::byte last = Writer::open(n).data[n / 8];
  stream_bytes(n / 8);
  cursor_.advance(n - n % 8);
  if (n % 8 == 0) return;
  finish_streaming();
  *tile() = last;
  scatter_bits(n % 8);
}

void MaskWriter::scatter_bits(Index n) {
  pair_bits_with_tile(flat_, cursor_, n, tile(), kernels().copy_bits);
}

Seams MaskWriter::seams(const FoldedArray& flat) {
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
