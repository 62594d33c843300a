#include "ops/tokens/row_filter.hpp"

#include <numeric>
#include <utility>

namespace lanewise::detail {
namespace {

constexpr Index divided_up(Index a, Index b) { return (a + b - 1) / b; }

/// Up to so many logits, selecting among them all is faster than estimating a bracket.
constexpr Index few_logits = 1024;

/// A row is broad if its weight is more than so many times that of its likeliest token.
constexpr double broad_weight = 100;

/// Returns the first of `n` weights at which their running sum exceeds `target`, and subtracts the
/// earlier weights from `target`. If rounding leaves the sum short, it picks the last above 0.
Index pick_by_weight(Index n, double& target, auto weight_of) {
  Index picked = 0;
  double passed = 0;
  for (Index i = 0; i < n && passed <= target; ++i) {
    const double weight = weight_of(i);
    if (!(weight > 0)) continue;
    picked = i;
    target -= passed;
    passed = weight;
  }
  return picked;
}

}  // namespace

RowFilter::RowFilter(const Logits& logits) : logits_(logits), scores_(logits.real) {
  const Index block = block_length(logits.real);
  piece_length_ = std::max<Index>(divided_up(logits.tokens, max_pieces * block), 1) * block;
  piece_count_ = divided_up(logits.tokens, piece_length_);
  // An odd step stays clear of patterns in powers of two.
  sample_step_ = std::max<Index>(divided_up(logits.tokens, block), 48) | 1;
}

bool RowFilter::has_top_k() const {
  return filters_.top_k >= 1 && filters_.top_k < static_cast<double>(logits_.tokens);
}

void RowFilter::for_each_run_of(Index piece, auto visit) {
  logits_.for_each_run(row_, begin_of(piece), end_of(piece), tile_, visit);
}

void RowFilter::for_each_run_from(Index floor, Index piece, auto visit) {
  const Interval interval = scores_.interval(scores_.from(floor));
  std::byte* const kept = spare_.data() + block_bytes;
  for_each_block(begin_of(piece), end_of(piece), block_length(logits_.real),
                 [&](Index first, Index n) {
                   visit(first, logits_.keep(row_, first, n, interval, tile_, kept));
                 });
}

double RowFilter::survey(Index row, const Filters& filters) {
  row_ = row;
  filters_ = filters;
  gathered_ = {};
  sampled_ = 0;
  keeps_most_ = false;
  const bool samples =
      filters.temperature > 0 && (has_top_k() || filters.top_p < 1) && logits_.tokens > few_logits;
  peak_ = scores_.lowest() - 1;
  for (Index piece = 0; piece < piece_count_; ++piece) {
    Index& own = pieces_[piece].peak = scores_.lowest() - 1;
    for_each_run_of(piece, [&](Index first, ScoreRun run) {
      logits_.prefetch_after(row_, first, run.n);
      own = std::max(own, scores_.rank_from(scores_.peak(run)));
      if (!samples) return;
      sampled_ += scores_.thin(run, sampled_ * sample_step_ - first, sample_step_,
                               sample_.data() + sampled_ * scores_.size());
    });
    peak_ = std::max(peak_, own);
  }
  const double rate =
      filters.temperature > 1 / greatest_rate ? 1 / filters.temperature : greatest_rate;
  scores_.weighting = {scores_.value_of(peak_), std::max(rate, least_rate)};
  return scores_.weighting.peak;
}

Cut RowFilter::cut() {
  Boundary last{scores_.lowest(), 0, 0};
  if (filters_.temperature == 0) {
    last = {peak_, logits_.tokens, 1};
  } else {
    if (has_top_k()) last.rank = top_k_boundary().rank;
    if (filters_.top_p < 1) last = top_p_boundary(last.rank);
    const double least = scores_.weighting.peak + filters_.temperature * std::log(filters_.min_p);
    const Index rank = std::min(scores_.rank_from(least), peak_);
    if (rank > last.rank) last = {rank, 0, 0};
  }
  return {last.rank, last.needed_ties < last.ties ? end_of_needed_ties(last) : logits_.tokens};
}

Boundary RowFilter::top_k_boundary() {
  const RankRange range{scores_.lowest(), peak_};
  gather(Measure::count,
         estimate(Measure::count, range, sample_of(range), sample_step_, filters_.top_k, 0));
  return close_in(range, filters_.top_k);
}

Boundary RowFilter::top_p_boundary(Index floor) {
  const RankRange range{floor, peak_};
  const double share = filters_.top_p;
  if (candidates_reach(floor)) {
    const ScoreRun all = scores_.keep({candidates_.data(), gathered_.held}, range, spare_.data());
    return scores_.select(Measure::weight, all, share * scores_.weigh(all, floor), spare_.data());
  }

  const ScoreRun sample = sample_of(range);
  const double sample_weight = scores_.weigh(sample, floor);
  // If a few tokens hold most of the weight, then the bracket lies high, and gathering is cheap. If
  // not, gathering weighs every logit anyway, and a rough total is enough to place the bracket.
  const bool is_broad =
      !has_top_k() && sample_weight * static_cast<double>(sample_step_) > broad_weight;
  double total = 0;
  for (Index piece = 0; piece < piece_count_; ++piece) {
    if (!is_broad) {
      total += weigh_piece(piece, floor);
      continue;
    }
    for_each_run_of(piece,
                    [&](Index /*first*/, ScoreRun run) { total += scores_.weigh_roughly(run); });
  }
  // The sample is weighed both ways, which shows the bias of the rough total and so corrects it.
  if (is_broad) total *= sample_weight / scores_.weigh_roughly(sample);
  gather(Measure::weight,
         estimate(Measure::weight, range, sample, sample_step_, share * total, total), is_broad);
  return close_in(range, share * (is_broad ? gathered_.total : total));
}

ScoreRun RowFilter::sample_of(RankRange range) {
  const ScoreRun sample = scores_.keep({sample_.data(), sampled_}, range, sample_.data());
  sampled_ = sample.n;
  return sample;
}

// The sample has every `step`th logit of the range, whose measure is `total`.
RankRange RowFilter::estimate(Measure by, RankRange range, ScoreRun sample, Index step, double need,
                              double total) {
  if (sample.n * step <= few_logits) return range;
  const auto size = static_cast<double>(sample.n);
  double place = std::min(need / static_cast<double>(step), size);  // counted from the top
  if (by == Measure::weight) {
    // A sample misses the few heavy logits, but is true to the many light ones. So it is asked for
    // the weight that the cut leaves below.
    const double above =
        scores_.weigh(sample, range.low) - (total - need) / static_cast<double>(step);
    place = 0;
    if (above > 0) {
      place = scores_.measure(Measure::count, sample,
                              scores_.select(by, sample, above, spare_.data()).rank);
    }
  }
  const double deviation = std::sqrt(place * (1 - place / size));
  const double margin = 2.25 * deviation + 5;
  const auto rank_at = [&](double at) {
    return scores_.select(Measure::count, sample, at, spare_.data()).rank;
  };
  return {place + margin < size ? rank_at(place + margin) : range.low,
          place - margin > 1 ? rank_at(place - margin) : range.high};
}

void RowFilter::gather(Measure by, RankRange bracket, bool weighs_all) {
  gathered_ = {by, bracket, 1};
  for (Index i = 0; i < piece_count_; ++i) {
    Piece& piece = pieces_[i];
    piece.above = 0;
    const auto sift = [&](Index /*first*/, ScoreRun run) {
      // Where nothing lies above the bracket, the candidates can be measured later, all at once.
      if (!weighs_all && piece.peak <= bracket.high) return add_candidates(run);
      if (by == Measure::count) {
        piece.above += scores_.measure(by, run, bracket.high + 1);
        return add_candidates(scores_.keep(run, bracket, spare_.data()));
      }
      const Sifted sifted = scores_.sift(run, bracket, spare_.data());
      piece.above += sifted.weight_above;
      gathered_.total += sifted.weight;
      add_candidates({spare_.data(), sifted.kept});
    };
    if (weighs_all) {
      if (piece.peak >= scores_.lowest()) for_each_run_of(i, sift);
    } else if (piece.peak >= bracket.low) {
      for_each_run_from(bracket.low, i, sift);
    }
    piece.candidates_end = gathered_.held;
    gathered_.above += piece.above;
  }
  if (bracket.low == bracket.high) {
    gathered_.within = static_cast<double>(gathered_.count) * scores_.measure(by, bracket.low);
  } else if (gathered_.step == 1) {
    gathered_.within = scores_.measure(by, {candidates_.data(), gathered_.held}, bracket.low);
  }
}

void RowFilter::add_candidates(ScoreRun run) {
  auto& [by, bracket, step, held, count, above, within, total] = gathered_;
  const Index size = scores_.size();
  std::byte* const all = candidates_.data();
  const Index seen = std::exchange(count, count + run.n);
  if (count * size <= candidate_bytes) {
    std::memcpy(all + std::exchange(held, count) * size, run.data, run.n * size);
    return;
  }
  if (bracket.low == bracket.high) {
    step = 0;  // all the candidates are equal, so only their count is needed
    return;
  }
  if (step == 1) within = scores_.measure(by, {all, held}, bracket.low);
  within += scores_.measure(by, run, bracket.low);
  for (; divided_up(count, step) * size > candidate_bytes; step *= 2) {
    held = scores_.thin({all, held}, 0, 2, all);
  }
  held += scores_.thin(run, held * step - seen, step, all + held * size);
}

// Goes on from the first `gather`. Each round narrows the range that holds the boundary. The late
// ones halve it, which bounds the passes over any row.
Boundary RowFilter::close_in(RankRange range, double need) {
  constexpr int estimated_rounds = 8;
  const Measure by = gathered_.by;
  need = std::max(need, 0.5);  // so that the likeliest token, whose measure is 1, is always needed
  for (int round = 1;; ++round) {
    const RankRange bracket = gathered_.bracket;
    const ScoreRun candidates{candidates_.data(), gathered_.held};
    const double rest = need - gathered_.above;
    RankRange next{};
    if (rest <= 0 && bracket.high < range.high) {
      next = range = {bracket.high + 1, range.high};
    } else if (rest > gathered_.within && bracket.low > range.low) {
      next = range = {range.low, bracket.low - 1};
    } else if (bracket.low == bracket.high || gathered_.count == 0) {
      return scores_.boundary(by, bracket.low, gathered_.count, rest);
    } else if (gathered_.step == 1) {
      return scores_.select(by, candidates, rest, spare_.data());
    } else {
      range = bracket;
      next = estimate(by, range, candidates, gathered_.step, rest, gathered_.within);
      if (next == range) {
        // Both ends are values that many logits share, so it is best to try a single value.
        const double share = rest / static_cast<double>(gathered_.step);
        next.low = next.high = scores_.select(by, candidates, share, spare_.data()).rank;
      }
    }
    if (round >= estimated_rounds) next = {std::midpoint(range.high, range.low), range.high};
    gather(by, next);
  }
}

bool RowFilter::candidates_reach(Index floor) const {
  const auto [low, high] = gathered_.bracket;
  if (gathered_.step != 1 || floor < low) return false;
  return high == peak_ || (gathered_.by == Measure::weight && floor <= high + 1);
}

ScoreRun RowFilter::candidates_of(Index piece) const {
  const Index first = piece == 0 ? 0 : pieces_[piece - 1].candidates_end;
  return {candidates_.data() + first * scores_.size(), pieces_[piece].candidates_end - first};
}

double RowFilter::weigh_piece(Index piece, Index floor) {
  if (pieces_[piece].peak < floor) return 0;
  if (candidates_reach(floor)) {
    return pieces_[piece].above + scores_.weigh(candidates_of(piece), floor);
  }
  double weight = 0;
  for_each_run_of(piece, [&](Index /*first*/, ScoreRun run) {
    // A floor mostly leaves few, and dropping a logit is cheaper than weighing it.
    if (floor > scores_.lowest() && !keeps_most_) {
      const Index before = run.n;
      run = scores_.keep(run, scores_.from(floor), spare_.data());
      keeps_most_ = 2 * run.n > before;
    }
    weight += scores_.weigh(run, floor);
  });
  return weight;
}

double RowFilter::weigh_survivors(const Cut& cut, Index begin, Index end) {
  double weight = 0;
  logits_.for_each_run(
      row_, begin, end, cut, tile_,
      [&](Index /*first*/, ScoreRun run, Index floor) { weight += scores_.weigh(run, floor); });
  return weight;
}

Index RowFilter::end_of_needed_ties(const Boundary& boundary) {
  const RankRange tied{boundary.rank, boundary.rank};
  const bool are_candidates = candidates_reach(tied.low) && candidates_reach(tied.low + 1);
  Index skipped = boundary.needed_ties - 1;
  for (Index piece = 0; piece < piece_count_; ++piece) {
    if (pieces_[piece].peak < boundary.rank) continue;
    if (are_candidates) {
      const Index ties = scores_.count(candidates_of(piece), tied);
      if (ties <= skipped) {
        skipped -= ties;
        continue;
      }
    }
    Index end = 0;
    for_each_run_of(piece, [&](Index first, ScoreRun run) {
      const Index ties = scores_.count(run, tied);
      if (end == 0 && skipped < ties) end = first + scores_.find(run, boundary.rank, skipped) + 1;
      skipped -= ties;
    });
    if (end > 0) return end;
  }
  return logits_.tokens;
}

// Picks a piece, then ever smaller parts of it, and then a token.
Draw RowFilter::draw(const Cut& cut, double uniform) {
  if (filters_.temperature == 0) return {cut.ties_end - 1, 0};

  std::array<double, max_pieces> of_piece;
  double total = 0;
  for (Index i = 0; i < piece_count_; ++i) {
    const bool has_ties = cut.ties_end >= end_of(i);
    total += of_piece[i] = has_ties || cut.ties_end <= begin_of(i)
                               ? weigh_piece(i, has_ties ? cut.floor : cut.floor + 1)
                               : weigh_survivors(cut, begin_of(i), end_of(i));
  }
  double target = uniform * total;
  const Index piece = pick_by_weight(piece_count_, target, [&](Index i) { return of_piece[i]; });

  constexpr Index parts = 16;
  constexpr Index least_part = 128;
  Index begin = begin_of(piece);
  Index end = end_of(piece);
  while (end - begin > least_part) {
    const Index length = divided_up(end - begin, parts * least_part) * least_part;
    begin +=
        length * pick_by_weight(divided_up(end - begin, length), target, [&](Index i) {
          return weigh_survivors(cut, begin + i * length, std::min(end, begin + (i + 1) * length));
        });
    end = std::min(end, begin + length);
  }

  logits_.for_each_run(row_, begin, end, cut, tile_, [&](Index first, ScoreRun run, Index floor) {
    scores_.weigh(run, floor, spare_.data() + (first - begin) * scores_.size());
  });
  const ScoreRun weights{spare_.data(), end - begin};
  const Index picked =
      pick_by_weight(weights.n, target, [&](Index i) { return scores_.value_at(weights, i); });
  const double logit = logits_.value(row_, begin + picked);
  const auto [peak, rate] = scores_.weighting;
  return {begin + picked, (logit - peak) * rate - std::log(total)};
}

}  // namespace lanewise::detail
