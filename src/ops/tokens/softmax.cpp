#include "lanewise/softmax.hpp"

#include "ops/tokens/rows.hpp"
#include "platform/compiler.hpp"

namespace lanewise {

using namespace detail;

namespace {

enum class Shares { plain, logarithms };

/// The positions of the part of a row that is in the band.
struct RowPart {
  Index begin;
  Index end;
};

/// Short rows take each pass in groups. Each step of a row waits on the one before, and the
/// processor does not look far enough ahead to start on the next row by itself.
constexpr Index max_row_group = 16;
constexpr Index max_group_entries = 256;

/// Only if the elements lie close together, and in ascending order.
[[gnu::always_inline]] inline void prefetch_part(const RandomAccessArray& array, Index first,
                                                 Index n) {
  const std::byte* const run = array.element(first);
  const Index bytes = array.element(first + n - 1) - run;
  if (bytes > block_bytes) return;
  for (Index at = 0; at <= bytes; at += cache_line) prefetch_line(run + at);
}

/// What the four calls share: their checks, and a walk over the part of each row that is in the
/// band.
class SoftmaxCall {
 public:
  /// Entries that are hidden get `hidden_result`.
  SoftmaxCall(const Check& check, const Arg& input, const Arg& out, const SoftmaxOptions& options,
              float hidden_result)
      : rows(check_arrays(check, input, out)),
        real(real_type(input->type.dtype())),
        length(block_length(real)),
        scale(options.scale),
        mask(check, options.mask, input, {&out}, options.execution),
        results(out.array, real),
        stored_hidden_(hidden_result, out->type.dtype()),
        band_(band_of(check, BandBounds(options), out)),
        execution_(options.execution),
        bytes_(bytes_of(out.array)) {
    if (!(std::abs(scale) <= greatest_rate)) {
      check.fail_value("scale", scale, {"to be from ", -greatest_rate, " to ", greatest_rate});
    }
  }

  /// Calls `write(parts)` for groups of short rows, or for single rows. It hides what
  /// lies outside the band.
  void for_each_group(auto write) const {
    if (bytes_ == 0) return;
    const Index most = clamped(max_group_entries / rows.columns, 1, max_row_group);
    // The exponentials take about as long as the traffic.
    Chunks(execution_, rows.count, 4 * bytes_).run([&](Index row, Index last) {
      KeptColumnsByRow bands(band_, row);
      std::array<RowPart, max_row_group> parts;
      while (row < last) {
        std::size_t count = 0;
        const auto group = bands.peek(std::min(most, last - row));
        for (const KeptColumns kept : group) {
          const Index start = row++ * rows.columns;
          hide(start, start + kept.begin);
          if (most > 1) hide(start + kept.end, start + rows.columns);
          if (kept.begin < kept.end) parts[count++] = {start + kept.begin, start + kept.end};
        }
        write(std::span<const RowPart>(parts.data(), count));
        if (most == 1) hide((row - 1) * rows.columns + group[0].end, row * rows.columns);
        bands.advance(std::ssize(group));
      }
    });
  }

  void hide(Index begin, Index end) const { results.fill(begin, end - begin, stored_hidden_); }

  /// The hardware's prefetcher falls idle while a row is computed, and cannot follow a band. This
  /// asks for the same part of the next row of each input, and for this row's results.
  [[gnu::always_inline]] void prefetch_around(RowPart part, const auto&... inputs) const {
    if (rows.columns <= max_group_entries / 2 || rows.columns > length) return;
    if (part.end + rows.columns > rows.count * rows.columns) return;
    (prefetch_part(inputs, part.begin + rows.columns, part.end - part.begin), ...);
    prefetch_part(results, part.begin - part.begin % rows.columns, rows.columns);
  }

  const KernelTable& table = kernels();
  RowLayout rows;
  DType real;
  Index length;  // of a block
  double scale;
  EntryMask mask;
  RowOutput results;

 private:
  static RowLayout check_arrays(const Check& check, const Arg& input, const Arg& out) {
    check.floating(input);
    check.same_shape(out, input);
    check.output_for(out, input);
    return {check, input};
  }

  RepeatedFloat stored_hidden_;
  Band band_;
  const Execution& execution_;
  Index bytes_;
};

class Softmax : SoftmaxCall {
 public:
  Softmax(const Check& check, const Arg& x, const Arg& out, const SoftmaxOptions& options,
          Shares shares)
      : SoftmaxCall(check, x, out, options, hidden_share(shares)),
        shares_(shares),
        rate_(std::max(std::abs(scale), least_rate)),
        factor_(factor_beside(rate_)),
        row_bytes_(rows.columns * ElementType(real).size()),
        x_(x.array, real),
        hidden_score_(minus_infinity, real),
        hidden_share_(hidden_share(shares), real) {}

  void run() const {
    for_each_group([&](std::span<const RowPart> parts) { write_group(parts); });
  }

 private:
  /// A row on its way through the three passes.
  struct Row : RowPart {
    std::byte* tile;
    /// The last block that was read.
    const std::byte* scores;
    double peak;
    double total;
  };

  static float hidden_share(Shares shares) { return shares == Shares::plain ? 0 : minus_infinity; }

  /// It is at most 1, so that no score overflows, and never 0, which would turn -inf into NaN.
  double factor_beside(double rate) const {
    const double least =
        real == DType::f64 ? std::numeric_limits<double>::min() : std::numeric_limits<float>::min();
    const double size = std::max(std::abs(scale) / rate, least);
    return scale < 0 ? -size : size;
  }

  const std::byte* read_scores(Index at, Index n, std::byte* tile) const {
    const std::byte* scores = x_.read(at, n, tile);
    if (factor_ != 1) {
      table.rescale[real](scores, n, {0, factor_, 0}, tile);
      scores = tile;
    }
    if (!mask) return scores;
    Tile<max_block_length> entries;
    hidden_score_.replace_hidden(mask.read(at, n, entries.data()), scores, n, tile);
    return tile;
  }

  bool is_one_block(const Row& row) const { return row.end - row.begin <= length; }

  const std::byte* read_again(const Row& row, Index at, Index n) const {
    return is_one_block(row) ? row.scores : read_scores(at, n, row.tile);
  }

  Weighting weighting(const Row& row) const { return {row.peak, rate_}; }

  /// Where the weights wait for their sum, or null if they are not wanted or must be taken twice.
  std::byte* kept_weights(const Row& row, Index at, Index n) const {
    if (shares_ != Shares::plain) return nullptr;
    if (is_one_block(row)) return row.tile;
    return results.is_direct(at, n) ? results.element(at) : nullptr;
  }

  void write_group(std::span<const RowPart> parts) const {
    Tile<> tile;
    std::array<Row, max_row_group> group;
    Row* last = group.data();
    for (const RowPart& part : parts) {
      *last = {part, tile.data() + (last - group.data()) * row_bytes_, nullptr, minus_infinity, 0};
      find_peak(*last);
      if (std::isfinite(last->peak)) {
        ++last;
      } else {
        last->peak < 0 ? hide(part.begin, part.end) : write_nans(part.begin, part.end, last->tile);
      }
    }
    for (Row& row : std::span(group.data(), last)) add_weights(row);
    for (const Row& row : std::span(group.data(), last)) write_shares(row);
  }

  void find_peak(Row& row) const {
    for_each_block(row.begin, row.end, length, [&](Index at, Index n) {
      row.scores = read_scores(at, n, row.tile);
      const double own = table.score_peak[real](row.scores, n);
      if (own > row.peak || std::isnan(own)) row.peak = own;
    });
  }

  void add_weights(Row& row) const {
    prefetch_around(row, x_);
    for_each_block(row.begin, row.end, length, [&](Index at, Index n) {
      row.total += table.score_weights[real](read_again(row, at, n), n, weighting(row),
                                             minus_infinity, kept_weights(row, at, n));
    });
  }

  void write_shares(const Row& row) const {
    const Rescaling rescaling =
        shares_ == Shares::plain ? Rescaling{0, 1 / row.total, 0}
                                 : Rescaling{row.peak, weighting(row).rate, -std::log(row.total)};
    for_each_block(row.begin, row.end, length, [&](Index at, Index n) {
      const std::byte* from = kept_weights(row, at, n);
      if (from == nullptr) {
        from = read_again(row, at, n);
        if (shares_ == Shares::plain) {
          table.score_weights[real](from, n, weighting(row), minus_infinity, row.tile);
          from = row.tile;
        }
      }
      std::byte* const block = results.open(at, n, row.tile);
      table.rescale[real](from, n, rescaling, block);
      results.close(at, n, block);
    });
  }

  [[gnu::noinline]] void write_nans(Index begin, Index end, std::byte* tile) const {
    const RepeatedFloat nan(std::numeric_limits<float>::quiet_NaN(), real);
    Tile<max_block_length> entries;
    for_each_block(begin, end, length, [&](Index at, Index n) {
      nan.fill({tile, ElementType(real).size()}, n);
      hidden_share_.replace_hidden(mask.read(at, n, entries.data()), tile, n, tile);
      results.write(at, n, tile);
    });
  }

  Shares shares_;
  /// The scale is their product. The factor takes a step of its own, so it is 1 unless the scale is
  /// negative or nearly 0.
  double rate_;
  double factor_;
  Index row_bytes_;  // in the real type
  RandomAccessArray x_;
  RepeatedFloat hidden_score_;
  RepeatedFloat hidden_share_;
};

class SoftmaxGrad : SoftmaxCall {
 public:
  SoftmaxGrad(const Check& check, const Arg& y, const Arg& grad, const Arg& out,
              const SoftmaxOptions& options, Shares shares)
      : SoftmaxCall(check, y, out, options, 0),
        shares_(shares),
        y_(y.array, real),
        grad_(grad.array, real),
        zero_(0, real) {
    check.same_type(grad, y);
    check.same_shape(grad, y);
    check.apart_or_same(out, grad);
  }

  void run() const {
    for_each_group([&](std::span<const RowPart> parts) {
      for (const RowPart& part : parts) write_row(part.begin, part.end);
    });
  }

 private:
  /// Two passes: for the sum, and for the results.
  void write_row(Index begin, Index end) const {
    Tile<> y_tile;
    Tile<> grad_tile;
    Tile<max_block_length> entries;
    const std::byte* y = nullptr;
    const std::byte* grad = nullptr;
    MaskSource counted{};
    const auto read = [&](Index at, Index n) {
      y = y_.read(at, n, y_tile.data());
      grad = grad_.read(at, n, grad_tile.data());
      counted = mask.read(at, n, entries.data());
    };
    const auto without_hidden = [&](const std::byte* block, Index n, std::byte* tile) {
      if (!mask) return block;
      zero_.replace_hidden(counted, block, n, tile);
      return static_cast<const std::byte*>(tile);
    };

    prefetch_around({begin, end}, y_, grad_);
    const bool is_plain = shares_ == Shares::plain;
    const double sum = sum_blocks(begin, end, length, [&](Index at, Index n) {
      read(at, n);
      return table.dot[real](without_hidden(grad, n, grad_tile.data()),
                             is_plain ? without_hidden(y, n, y_tile.data()) : nullptr, n);
    });
    for_each_block(begin, end, length, [&](Index at, Index n) {
      if (end - begin > length) read(at, n);
      std::byte* const block = results.open(at, n, y_tile.data());
      (is_plain ? table.softmax_slopes : table.log_softmax_slopes)[real](y, grad, n, sum, scale,
                                                                         block);
      results.close(at, n, without_hidden(block, n, block));
    });
  }

  Shares shares_;
  RandomAccessArray y_;
  RandomAccessArray grad_;
  RepeatedFloat zero_;
};

}  // namespace

void softmax(const View& x, const MutableView& out, const SoftmaxOptions& options) {
  const Check check("softmax", options.execution);
  Softmax(check, {"x", x}, {"out", out}, options, Shares::plain).run();
}

void log_softmax(const View& x, const MutableView& out, const SoftmaxOptions& options) {
  const Check check("log_softmax", options.execution);
  Softmax(check, {"x", x}, {"out", out}, options, Shares::logarithms).run();
}

void softmax_grad(const View& y, const View& grad, const MutableView& out,
                  const SoftmaxOptions& options) {
  const Check check("softmax_grad", options.execution);
  SoftmaxGrad(check, {"y", y}, {"grad", grad}, {"out", out}, options, Shares::plain).run();
}

void log_softmax_grad(const View& y, const View& grad, const MutableView& out,
                      const SoftmaxOptions& options) {
  const Check check("log_softmax_grad", options.execution);
  SoftmaxGrad(check, {"y", y}, {"grad", grad}, {"out", out}, options, Shares::logarithms).run();
}

}  // namespace lanewise
