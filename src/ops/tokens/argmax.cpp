#include "lanewise/top_k.hpp"
#include "ops/tokens/rows.hpp"

namespace lanewise {

using namespace detail;

namespace {

class ExtremeFinder {
 public:
  ExtremeFinder(const Arg& x, const EntryMask& mask, Index columns, bool largest, Nan nan)
      : x_(x.array, x->type.dtype()),
        mask_(mask),
        find_(kernels().find_extreme[x->type.dtype()]),
        columns_(columns),
        length_(!mask && columns > 0 && x_.is_direct(0, columns)
                    ? columns
                    : std::min(max_block_length, block_bytes / x->type.size())),
        largest_(largest),
        nan_(is_float_dtype(x->type.dtype()) ? nan : Nan::propagate) {}

  Index position_in(Index row) const {
    const Index start = row * columns_;
    if (nan_ == Nan::keep_first) {
      // Nothing is strictly better than a NaN, and a NaN is strictly better than nothing else.
      const Index first = first_counted(start);
      if (first < 0 || std::isnan(x_.as_double(start + first))) return first;
    }
    Tile<> tile;
    Tile<max_block_length> entries;
    ExtremeSearch search{largest_, nan_ == Nan::propagate};
    for_each_block(0, columns_, length_, [&](Index at, Index n) {
      find_(x_.read(start + at, n, tile.data()), mask_.read(start + at, n, entries.data()), at, n,
            search);
    });
    return search.position;
  }

 private:
  Index first_counted(Index start) const {
    if (!mask_) return columns_ > 0 ? 0 : -1;
    Tile<max_block_length> entries;
    Tile<max_block_length> flags;
    for (Index at = 0; at < columns_; at += max_block_length) {
      const Index n = std::min(max_block_length, columns_ - at);
      kernels().convert_mask(mask_.read(start + at, n, entries.data()), n, {flags.data(), false});
      const void* const set = std::memchr(flags.data(), 1, n);
      if (set != nullptr) return at + (static_cast<const std::byte*>(set) - flags.data());
    }
    return -1;
  }

  RandomAccessArray x_;
  const EntryMask& mask_;
  FindExtreme* find_;
  Index columns_;
  Index length_;  // of a block
  bool largest_;
  Nan nan_;
};

void write_extremes(const char* call, const Arg& x, const Arg& out, const ArgMaxOptions& options,
                    bool largest) {
  const Check check(call, options.execution);
  check.numeric(x);
  check.known("nan", options.nan, Nan::keep_first);
  const RowLayout rows(check, x);
  check_positions_dtype(check, out);
  rows.check_one_each(check, out);
  check.apart(out, x);
  const EntryMask mask(check, options.mask, x, {&out}, options.execution);

  const ExtremeFinder finder(x, mask, rows.columns, largest, options.nan);
  const RandomAccessArray positions(out.array, DType::i64);
  const Index bytes = bytes_of(x.array) + bytes_of(out.array);
  Chunks(options.execution, rows.count, bytes).run([&](Index first, Index last) {
    for (Index row = first; row < last; ++row) {
      write_position(positions.element(row), finder.position_in(row));
    }
  });
}

}  // namespace

void argmax(const View& x, const MutableView& out, const ArgMaxOptions& options) {
  write_extremes("argmax", {"x", x}, {"out", out}, options, true);
}

void argmin(const View& x, const MutableView& out, const ArgMaxOptions& options) {
  write_extremes("argmin", {"x", x}, {"out", out}, options, false);
}

}  // namespace lanewise
