#pragma once

// Running a kernel over whole operands. A small call on contiguous arrays is a single step, and
// skips the threads and the ports, which would cost more than its kernel.

#include "walk/ports.hpp"

namespace lanewise::detail {

/// Whether a call that moves so many bytes takes neither threads nor stream stores.
inline bool is_small(Index bytes) {
  return bytes < 2 * thresholds().bytes_per_thread && bytes < thresholds().memory_path_bytes;
}

// Each of these says whether its operand `is_one_run()`, gives that run as `whole()`, and otherwise
// opens a `port`.

class Read {
 public:
  explicit Read(const FoldedArray& flat) : flat_(flat) {}

  bool is_one_run() const {
    return flat_.runs.rank == 1 && (flat_.stride() == flat_.size || flat_.stride() == 0);
  }

  Source whole() {
    if (flat_.stride() != 0) return {flat_.data, flat_.size};
    return repeated(flat_.origin(), flat_.size, copies_.data());
  }

  Reader port(Index position, Index bytes_moved) const { return {flat_, position, bytes_moved}; }

 private:
  const FoldedArray& flat_;
  std::array<std::byte, repeat_count * sizeof(std::uint64_t)> copies_;
};

struct ReadMask {
  bool is_one_run() const { return flat.is_contiguous(); }
  MaskSource whole() const { return mask_run(flat, 0); }
  MaskReader port(Index position, Index bytes_moved) const { return {flat, position, bytes_moved}; }

  const FoldedArray& flat;
};

struct Write {
  bool is_one_run() const {
    return flat.is_contiguous() &&
           !is_worth_aligning(flat.data, flat.runs.inner().extent * flat.size);
  }
  Sink whole() const { return {flat.data, flat.size}; }
  Writer port(Index position, Streaming streaming) const { return {flat, position, streaming}; }
  Seams seams() const { return {}; }

  const FoldedArray& flat;
};

struct WriteMask {
  bool is_one_run() const { return flat.is_contiguous() && flat.first_bit == 0; }
  MaskSink whole() const { return {flat.data, flat.packed}; }
  MaskWriter port(Index position, Streaming streaming) const {
    return {flat, position, streaming != Streaming::none};
  }
  Seams seams() const { return MaskWriter::seams(flat); }

  const FoldedArray& flat;
};

/// What a call's checks have found out about its work.
struct Traffic {
  Index bytes;
  bool in_place;
};

[[gnu::noinline]] void walk_in_chunks(const Execution& execution, Traffic traffic, auto step,
                                      auto out, const auto&... inputs) {
  // Streaming an output that is a small part of the traffic saves less than its short steps cost.
  const bool is_large = 8 * bytes_of(out.flat) > traffic.bytes;
  const Streaming stream = !is_large || !streams(traffic.bytes, traffic.in_place) ? Streaming::none
                           : (inputs.is_one_run() && ...) ? Streaming::by_kernel
                                                          : Streaming::by_tile;
  // In place, a kernel may skip most of its input.
  const Index prefetched = traffic.in_place ? 0 : traffic.bytes;
  const Chunks chunks(execution, out.flat.runs.size(), traffic.bytes, out.seams());
  chunks.run([&](Index begin, Index end) {
    walk(end - begin, step, inputs.port(begin, prefetched)..., out.port(begin, stream));
  });
}

/// Calls `step(count, a run of each input..., a run of the output)` until all is done.
[[gnu::always_inline]] inline void walk_all(const Execution& execution, Traffic traffic, auto step,
                                            auto out, auto&&... inputs) {
  if (is_small(traffic.bytes) && out.is_one_run() && (inputs.is_one_run() && ...)) {
    const Index n = out.flat.runs.inner().extent;
    if (n > 0) step(n, inputs.whole()..., out.whole());
  } else {
    walk_in_chunks(execution, traffic, step, out, inputs...);
  }
}

}  // namespace lanewise::detail
