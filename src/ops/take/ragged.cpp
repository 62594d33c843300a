// compress and take for values of variable length. Both measure what each thread will write, check
// the room, and then copy.

#include <utility>

#include "lanewise/take.hpp"
#include "ops/take/indices.hpp"
#include "walk/checked_values.hpp"
#include "walk/walk.hpp"

namespace lanewise {

using namespace detail;

namespace {

void check_ragged(const Check& check, const Arg& offsets, const Arg& bytes) {
  check.either_type(offsets, DType::i32, DType::i64);
  if (bytes->type.size() != 1) check.fail_dtype(bytes, {"a dtype of one byte"});
  for (const Arg& part : {offsets, bytes}) {
    check.rank_1(part);
    if (!part->contiguous)
      check.fail(part.name, {"has strides ", part->strides}, {"to be contiguous"});
  }
  if (offsets->size == 0) check.fail_shape(offsets, {"one more entry than there are values"});
}

struct RaggedInput {
  RaggedInput(const Check& check, const Ragged& x)
      : offsets("x.offsets", x.offsets),
        bytes("x.bytes", x.bytes),
        source{offsets->data, offsets->type.size(), bytes->data, bytes->size},
        count(offsets->size - 1) {
    check_ragged(check, offsets, bytes);
  }

  Arg offsets;
  Arg bytes;
  RaggedSource source;
  Index count;
};

/// What one thread finds, and later writes.
struct Share {
  Index count = 0;
  ValueLengths lengths{};
};

/// The values that a mask selects.
class ByMask {
 public:
  ByMask(const Check& check, const RaggedInput& x, const Mask& mask, const Execution& execution)
      : selector("mask", mask), x_(x), entries_(selector.array) {
    check_entries(check, selector, execution);
    if (mask.shape() == Shape{x.count}) return;
    check.fail_shape(selector, {"an entry for each value, ", Shape{x.count}});
  }

  Share measure(Index begin, Index end) const {
    Share share;
    const auto step = [&](Index n, MaskSource mask, Index first) {
      share.count += kernels().count(mask, n);
      share.lengths += kernels().measure_values(x_.source.from(first), mask, n);
    };
    traverse(end - begin, step, MaskReader(entries_, begin), Position::Counter{begin});
    return share;
  }

  void copy(Index begin, Index end, ValueLengths lengths, RaggedSink& out) const {
    bool fits = true;
    const auto step = [&](Index n, MaskSource mask, Index first) {
      fits = fits && kernels().compress_values(x_.source.from(first), mask, n, lengths, out);
    };
    traverse(end - begin, step, MaskReader(entries_, begin), Position::Counter{begin});
  }

  [[noreturn]] void fail(const Check& check) const {
    fail_first_offsets(check, Name("x"), x_.source, x_.count);
  }

  Arg selector;

 private:
  const RaggedInput& x_;
  FoldedArray entries_;
};

/// The values that indices name.
class ByIndices {
 public:
  ByIndices(const Check& check, const RaggedInput& x, const View& indices,
            const Execution& execution)
      : selector("indices", indices), x_(x), indices_(selector.array) {
    check_index_type(check, selector);
    check.rank_1(selector);
    check_indices(check, selector, x.count, execution);
  }

  Share measure(Index begin, Index end) const {
    Share share{end - begin};
    for_each_tile(begin, end, [&](RaggedSource ranges, Index n) {
      share.lengths += kernels().measure_ranges(ranges, n);
    });
    return share;
  }

  void copy(Index begin, Index end, ValueLengths lengths, RaggedSink& out) const {
    bool fits = true;
    for_each_tile(begin, end, [&](RaggedSource ranges, Index n) {
      fits = fits && kernels().copy_ranges(ranges, n, lengths, out);
    });
  }

  [[noreturn]] void fail(const Check& check) const {
    const Source run{indices_.data, indices_.stride()};
    const auto value = [&](Index k) { return index_at({run, indices_.size, x_.count}, k); };
    Index k = 0;
    while (k < selector->size - 1 && is_valid_value(x_.source, value(k))) ++k;
    fail_offsets(check, Name("x"), x_.source, value(k));
  }

  Arg selector;

 private:
  /// Gathers the two offsets of each value, and calls `visit(ranges, n)`.
  void for_each_tile(Index begin, Index end, auto visit) const {
    constexpr Index tile_length = 1024;
    std::array<std::byte, tile_length * 2 * sizeof(Index)> tile;
    RaggedSource ranges = x_.source;
    ranges.offsets = tile.data();
    const Index size = 2 * ranges.offset_size;
    const auto step = [&](Index n, Source run) {
      for_each_block(0, n, tile_length, [&](Index first, Index count) {
        const IndexSource block{{run.at(first), run.stride}, indices_.size, x_.count};
        kernels().take[size](ranges_of(x_.source), block, count, {tile.data(), size}, size);
        visit(ranges, count);
      });
    };
    traverse(end - begin, step, Reader(indices_, begin));
  }

  const RaggedInput& x_;
  FoldedArray indices_;
};

void check_ragged_output(const Check& check, const RaggedInput& x, const Arg& selector,
                         const Arg& offsets, const Arg& bytes) {
  check_ragged(check, offsets, bytes);
  check.same_type(offsets, x.offsets);
  check.apart(bytes, offsets);
  for (const Arg& out : {offsets, bytes}) {
    for (const Arg& input : {x.offsets, x.bytes, selector}) check.apart(out, input);
  }
}

/// Without `out` it only measures.
template <class By>
RaggedSize select_values(const char* call, const Ragged& values, const auto& selector,
                         const MutableRagged* out, const Execution& execution) {
  const Check check(call, execution);
  const RaggedInput x(check, values);
  const By by(check, x, selector, execution);
  const Index offset_size = x.source.offset_size;
  const Index n = by.selector->size;
  const Index mean_length = x.source.size / std::max<Index>(x.count, 1);
  const double work = 2.0 * static_cast<double>(n) * static_cast<double>(offset_size + mean_length);
  const Chunks chunks(execution, n, static_cast<Index>(std::min(work, 0x1p60)));

  std::array<Room<Share>, Chunks::max_count + 1> shares;
  for (int chunk = 0; chunk < chunks.count(); ++chunk) shares[chunk].item = {};
  chunks.run_numbered(
      [&](int chunk, Index begin, Index end) { shares[chunk].item = by.measure(begin, end); });
  // Each share becomes the sum of those before it.
  Share all;
  for (int chunk = 0; chunk < chunks.count(); ++chunk) {
    const Share own = std::exchange(shares[chunk].item, all);
    all.count += own.count;
    all.lengths += own.lengths;
  }
  shares[chunks.count()].item = all;
  if (!all.lengths.are_valid()) by.fail(check);
  check_offsets_fit(check, Name("out"), all.lengths.total, offset_size);
  if (out == nullptr) return {all.count, all.lengths.total};

  const Arg offsets("out.offsets", out->offsets);
  const Arg bytes("out.bytes", out->bytes);
  check_ragged_output(check, x, by.selector, offsets, bytes);
  if (offsets->size <= all.count) {
    check.fail_shape(offsets, {"room for the ", all.count + 1, " of ", all.count, " values"});
  }
  if (bytes->size < all.lengths.total) {
    check.fail_shape(bytes, {"room for the ", all.lengths.total, " that are selected"});
  }

  auto* const first_offset = static_cast<std::byte*>(out->offsets.data());
  write_integer(first_offset, offset_size, 0);
  chunks.run_numbered([&](int chunk, Index begin, Index end) {
    const Share before = shares[chunk].item;
    const Share after = shares[chunk + 1].item;
    RaggedSink sink{first_offset + (before.count + 1) * offset_size, after.count - before.count,
                    static_cast<std::byte*>(out->bytes.data()) + before.lengths.total,
                    after.lengths.total - before.lengths.total, before.lengths.total};
    // It stops short only if another thread has changed the input, which leaves `out` unspecified.
    by.copy(begin, end, all.lengths, sink);
  });
  return {all.count, all.lengths.total};
}

}  // namespace

RaggedSize compress(const Ragged& x, const Mask& mask, const MutableRagged& out,
                    const Options& options) {
  return select_values<ByMask>("compress", x, mask, &out, options.execution);
}

RaggedSize take(const Ragged& x, const View& indices, const MutableRagged& out,
                const Options& options) {
  return select_values<ByIndices>("take", x, indices, &out, options.execution);
}

RaggedSize compressed_size(const Ragged& x, const Mask& mask, const Options& options) {
  return select_values<ByMask>("compressed_size", x, mask, nullptr, options.execution);
}

RaggedSize taken_size(const Ragged& x, const View& indices, const Options& options) {
  return select_values<ByIndices>("taken_size", x, indices, nullptr, options.execution);
}

}  // namespace lanewise
