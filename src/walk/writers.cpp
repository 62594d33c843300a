#include "walk/writers.hpp"

#include <utility>

#include "kernels/prefetch.hpp"
#include "platform/compiler.hpp"

namespace lanewise::detail {
namespace {

/// How many elements lie before the first that starts a cache line, or -1 if none does.
Index elements_to_line(const std::byte* run, Index size) {
  for (Index n = 0; n < cache_line; ++n) {
    if ((bytes_past_line(run) + n * size) % cache_line == 0) return n;
  }
  return -1;
}

/// Changes only the given bits of a byte, of which another thread may be changing the others.
void merge_bits(std::byte& byte, std::byte bits, Index begin, Index end) {
  auto& shared = reinterpret_cast<std::uint8_t&>(byte);
  const unsigned changed = load_shared(shared) ^ std::to_integer<unsigned>(bits);
  flip_shared(shared, changed & ((1U << end) - (1U << begin)));
}

}  // namespace

Writer::Writer(const FoldedArray& array, Index position, Streaming streaming, Pace pace)
    : Traversal(array, position, pace) {
  if (!array.is_contiguous() || array.size > max_tiled_size) return;
  std::byte* const first =
      array.data + (array.packed ? (array.first_bit + offset()) / 8 : offset());
  const bool has_kernel = std::ranges::count(kernel_sizes, array.size) != 0 && !array.packed;
  if (has_kernel && pace == Pace::even &&
      is_worth_aligning(first, cursor_.rest_of_run() * array.size)) {
    head_ = elements_to_line(first, array.size);
  }
  const bool kernel_can = has_kernel && (head_ > 0 || bytes_past_line(first) == 0);
  streaming_ = streaming == Streaming::by_kernel && !kernel_can ? Streaming::by_tile : streaming;
  if (!streams_tile()) return;
  direct_ = false;
  stream_to_ = first;
  // Compress wants 512 lanes at a time, however wide they are.
  stream_step_ = memory_step(pace == Pace::uneven ? 512 : 64);
}

void Writer::write(Source from, Index n) {
  const Index size = array_.size;
  const bool is_streamable = from.stride == size || (from.stride == -size && is_lane_size(size));
  if (streams_tile() && is_streamable && n >= 2 * std::max(tile_bytes / size, cache_line)) {
    if (const Index head = elements_to_line(stream_to_ + pending_, size); head >= 0) {
      const Index lines_end = n - (n - head) % cache_line;
      write_in_steps(from, head);
      stream_past_tile({from.at(head), from.stride}, lines_end - head);
      if (lines_end < n) write_in_steps({from.at(lines_end), from.stride}, n - lines_end);
      return;
    }
  }
  write_in_steps(from, n);
}

void Writer::write_in_steps(Source from, Index n) {
  const auto copy_run = [&, done = Index{0}](Index count, Sink to) mutable {
    const Patch source{const_cast<std::byte*>(from.at(done)), from.stride, 0};
    kernels().copy({to.data, to.stride, 0}, source, {1, count, array_.size});
    done += count;
  };
  traverse(n, copy_run, *this);
}

/// For whole cache lines of a run that is contiguous, forwards or backwards.
void Writer::stream_past_tile(Source from, Index n) {
  const Index size = array_.size;
  kernels().stream(stream_to_, tile(), pending_);
  stream_to_ += std::exchange(pending_, 0);
  head_ = 0;
  const bool prefetches = thresholds().prefetched_percent < 50;
  const Index step = prefetches ? std::max(memory_step(), cache_line) : n;
  for (Index done = 0; done < n; done += step) {
    const Index bytes = std::min(step, n - done) * size;
    const std::byte* const lowest = from.stride > 0 ? from.at(done) : from.at(done) + size - bytes;
    if (prefetches) prefetch_next_pages(lowest, bytes, from.stride / size);
    if (from.stride > 0) {
      kernels().stream(stream_to_, lowest, bytes);
    } else {
      kernels().stream_reversed(stream_to_, lowest + bytes, bytes, size);
    }
    stream_to_ += bytes;
  }
}

void Writer::stream_bytes(Index bytes) {
  pending_ += bytes;
  // An unfinished line waits for the next step.
  const Index unfinished = bytes_past_line(stream_to_ + pending_);
  if (pending_ < flush_bytes && unfinished != 0) return;
  const Index ready = pending_ - unfinished;
  kernels().stream(stream_to_, tile(), ready);
  if (unfinished != 0) std::memcpy(tile(), tile() + ready, cache_line);
  stream_to_ += ready;
  pending_ = unfinished;
}

void Writer::finish_streaming() {
  if (streams_tile()) kernels().stream(stream_to_, tile(), std::exchange(pending_, 0));
  kernels().fence();
  streaming_ = Streaming::none;
  direct_ = true;
}

void Writer::close_tile(Index n) {
  if (streams_tile()) return stream_bytes(n * array_.size);
  copy_tile(Copy::from_tile, array_, cursor_, n, tile());
}

void MaskWriter::close_bits(Index n) {
  if (streams_tile()) {
    const std::byte last = Writer::open(n).data[n / 8];
    stream_bytes(n / 8);
    cursor_.advance(n - n % 8);
    n %= 8;
    if (n == 0) return;
    // A step that ends inside a byte ends the streaming. Mostly it is the last one.
    finish_streaming();
    *tile() = last;
  }
  copy_tile(Copy::from_tile, array_, cursor_, n, tile());
}

BitAppender::BitAppender(const FoldedArray& array, Index position, Streaming streaming)
    : array_(array),
      cursor_(array.runs, position),
      next_byte_((array.first_bit + position) / 8),
      bytes_(array.data, 1,
             array.is_contiguous() ? (array.first_bit + array.runs.size() + 7) / 8 : 0, 1),
      whole_bytes_(bytes_, array.is_contiguous() ? (array.first_bit + position + 7) / 8 : 0,
                   streaming, Pace::uneven) {
  if (array.is_contiguous()) held_ = foreign_ = (array.first_bit + position) % 8;
  tile_[0] = std::byte{0};
}

BitAppender::~BitAppender() {
  if (held_ != foreign_) merge_bits(array_.data[next_byte_], tile_[0], foreign_, held_);
}

void BitAppender::close(Index /*n*/, Index kept) {
  if (!array_.is_contiguous())
    return copy_tile(Copy::from_tile, array_, cursor_, kept, tile_.data());
  const Index whole = (held_ + kept) / 8;
  held_ = (held_ + kept) % 8;
  if (whole == 0) return;
  const Index shared = foreign_ != 0 ? 1 : 0;
  if (shared != 0) merge_bits(array_.data[next_byte_], tile_[0], std::exchange(foreign_, 0), 8);
  whole_bytes_.write(&tile_[shared], whole - shared);
  tile_[0] = tile_[whole];
  next_byte_ += whole;
}

}  // namespace lanewise::detail
