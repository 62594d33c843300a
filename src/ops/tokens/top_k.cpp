// A vector comparison with the worst of the best k so far dismisses nearly every entry of a long
// row. Of n in random order, about k log(n / k) get past it.

#include "lanewise/top_k.hpp"

#include "ops/tokens/ranks.hpp"
#include "ops/tokens/rows.hpp"

namespace lanewise {

using namespace detail;

namespace {

struct RankedEntry {
  /// Greater is better.
  Index rank;
  Index position;

  /// Without a branch, since the way down a heap cannot be predicted.
  bool is_worse_than(RankedEntry other) const {
    return (rank < other.rank) | ((rank == other.rank) & (position > other.position));
  }
};

/// The best k entries so far: sorted while k is small, and otherwise a heap with the worst at its
/// root. They live in a row of each output, so there is room for any k. `values` holds their ranks.
template <class Int>
class BestEntries {
 public:
  BestEntries(Sink values, Sink indices, Index k) : ranks_(values), positions_(indices), k_(k) {}

  Index size() const { return size_; }
  bool is_full() const { return size_ == k_; }
  RankedEntry worst() const { return (*this)[is_heap() ? 0 : size_ - 1]; }

  /// Once it is full, the entry replaces the worst.
  void add(RankedEntry entry) {
    if (is_heap()) return is_full() ? replace_root(size_, entry) : sift_up(size_++, entry);
    Index i = is_full() ? size_ - 1 : size_++;
    for (; i > 0 && (*this)[i - 1].rank < entry.rank; --i) put(i, (*this)[i - 1]);
    for (; i > 0 && (*this)[i - 1].is_worse_than(entry); --i) put(i, (*this)[i - 1]);
    put(i, entry);
  }

  void sort() const {
    for (Index last = size_ - 1; is_heap() && last > 0; --last) {
      const RankedEntry root = (*this)[0];
      replace_root(last, (*this)[last]);
      put(last, root);
    }
  }

  RankedEntry operator[](Index i) const {
    Int rank;
    std::memcpy(&rank, ranks_.at(i), sizeof rank);
    Index position;
    std::memcpy(&position, positions_.at(i), sizeof position);
    return {rank, position};
  }

  void put(Index i, RankedEntry entry) const {
    const auto rank = static_cast<Int>(entry.rank);
    std::memcpy(ranks_.at(i), &rank, sizeof rank);
    write_position(positions_.at(i), entry.position);
  }

 private:
  bool is_heap() const { return k_ > 128; }

  /// Puts `entry` in the free place `i`, or as far above it as it belongs.
  void sift_up(Index i, RankedEntry entry) const {
    for (; i > 0 && entry.is_worse_than((*this)[(i - 1) / 2]); i = (i - 1) / 2) {
      put(i, (*this)[(i - 1) / 2]);
    }
    put(i, entry);
  }

  /// Most entries belong near the leaves, so the gap goes all the way down first.
  void replace_root(Index size, RankedEntry entry) const {
    Index gap = 0;
    for (Index child = 1; child < size; child = 2 * gap + 1) {
      child += child + 1 < size && (*this)[child + 1].is_worse_than((*this)[child]);
      put(gap, (*this)[child]);
      gap = child;
    }
    sift_up(gap, entry);
  }

  Sink ranks_;
  Sink positions_;
  Index k_;
  Index size_ = 0;
};

class TopK {
 public:
  TopK(const Arg& x, const EntryMask& mask, Index columns, Index k, bool largest)
      : x_(x.array, x->type.dtype()),
        mask_(mask),
        ranks_(x->type.dtype()),
        columns_(columns),
        k_(k),
        flip_(largest ? 0 : -1),
        is_float_(is_float_dtype(x->type.dtype())) {}

  template <class Int>
  [[gnu::flatten]] void write_row(Index row, Sink values, Sink indices) const {
    const Index start = row * columns_;
    BestEntries<Int> best(values, indices, k_);
    find_best(start, best);
    best.sort();
    for (Index i = 0; i < best.size(); ++i) {
      // The position comes from the caller's memory, which another thread could have changed.
      const Index position = clamped(best[i].position, 0, columns_ - 1);
      std::memcpy(values.at(i), x_.element(start + position), sizeof(Int));
    }
    const auto worst =
        static_cast<Int>(ranks_.bits(flip_ == 0 ? ranks_.lowest() : ranks_.highest()));
    for (Index i = best.size(); i < k_; ++i) best.put(i, {worst, -1});
  }

 private:
  using Words = std::array<std::uint64_t, max_block_length / 64>;

  /// The entries that beat one of this rank, if any can.
  std::optional<Interval> better_than(Index flipped) const {
    const Index rank = flipped ^ flip_;
    if (flip_ != 0) {
      if (rank == ranks_.lowest()) return std::nullopt;
      return ranks_.between(ranks_.lowest(), rank - 1);
    }
    if (is_float_ ? rank > ranks_.highest() : rank == ranks_.highest()) return std::nullopt;
    Interval no_better = ranks_.between(ranks_.lowest(), rank);
    no_better.inverted = true;  // which takes the NaNs of both signs in
    return no_better;
  }

  template <class Int>
  void find_best(Index start, BestEntries<Int>& best) const {
    constexpr Index longest = std::min<Index>(max_block_length, block_bytes / sizeof(Int));
    const KernelTable& table = kernels();
    // Copies, which the stores cannot alias.
    const Ranks ranks = ranks_;
    const Index flip = flip_;
    Tile<> tile;
    Tile<max_block_length> entries;
    Words words;
    const MaskSink contenders{reinterpret_cast<std::byte*>(words.data()), true};
    const MaskSource bits{contenders.data, MaskSource::Form::bits, 0, false};
    std::array<std::uint32_t, longest> places;
    // The bar rises fastest at first, so the blocks start short.
    for (Index at = 0, n = 0; at < columns_; at += n) {
      n = std::min(clamped(at, 64, longest), columns_ - at);
      const std::byte* const block = x_.read(start + at, n, tile.data());
      const MaskSource counted = mask_.read(start + at, n, entries.data());
      words[(n - 1) / 64] = 0;
      if (!best.is_full()) {
        table.convert_mask(counted, n, contenders);
      } else {
        const std::optional<Interval> better = better_than(best.worst().rank);
        if (!better) break;
        const DType dtype = x_.stored() == DType::boolean ? DType::u8 : x_.stored();
        table.within[dtype]({block, sizeof(Int)}, *better, n, contenders);
        if (mask_) table.mask_and(bits, counted, n, contenders);
      }
      const Index count =
          table.nonzero_u32(bits, 0, n, reinterpret_cast<std::byte*>(places.data()), n);
      // Backwards, or in an ascending row each entry would be the best so far.
      for (Index j = count - 1; j >= 0; --j) {
        const Index i = places[j];
        const RankedEntry entry{ranks.of<Int>(block + i * sizeof(Int)) ^ flip, at + i};
        if (!best.is_full() || best.worst().is_worse_than(entry)) best.add(entry);
      }
    }
  }

  RandomAccessArray x_;
  const EntryMask& mask_;
  Ranks ranks_;
  Index columns_;
  Index k_;
  /// All ones for the smallest, which turns the order of the ranks round.
  Index flip_;
  bool is_float_;
};

}  // namespace

void top_k(const View& x, std::int64_t k, const MutableView& values, const MutableView& indices,
           const TopKOptions& options) {
  const Check check("top_k", options.execution);
  const Arg input("x", x);
  const Arg best("values", values);
  const Arg positions("indices", indices);
  check.numeric(input);
  const RowLayout rows(check, input);
  check.in_range("k", k, 0, rows.columns);
  check.same_type(best, input);
  check_positions_dtype(check, positions);
  Shape shape = rows.shape;
  shape.push_back(k);
  for (const Arg& out : {best, positions}) {
    if (out->shape != shape) check.fail_shape(out, {Name("k"), " elements for each row, ", shape});
    check.writable(out);
    check.apart(out, input);
  }
  check.apart(positions, best);
  const EntryMask mask(check, options.mask, input, {&best, &positions}, options.execution);
  if (best->size == 0) return;

  const TopK finder(input, mask, rows.columns, k, options.largest);
  const Index size = x.type().size();
  const auto write_row = size == 1   ? &TopK::write_row<std::int8_t>
                         : size == 2 ? &TopK::write_row<std::int16_t>
                         : size == 4 ? &TopK::write_row<std::int32_t>
                                     : &TopK::write_row<std::int64_t>;
  const RandomAccessArray value_rows(best.array, x.dtype());
  const RandomAccessArray index_rows(positions.array, DType::i64);
  const int last_axis = rows.shape.size();
  // Each result takes as long as some hundred bytes of traffic.
  const Index bytes = bytes_of(input.array) + 256 * std::min(best->size, Index{1} << 32);
  Chunks(options.execution, rows.count, bytes).run([&](Index first, Index last) {
    for (Index row = first; row < last; ++row) {
      (finder.*write_row)(row, {value_rows.element(row * k), best->strides[last_axis]},
                          {index_rows.element(row * k), positions->strides[last_axis]});
    }
  });
}

}  // namespace lanewise
