// Minimum and maximum with masks. Each element starts from its first input that counts. An input
// that does not count then takes the value of the best so far, which can never win, whatever the
// rule for NaN. So the kernels of the plain calls serve here too.

#include "ops/minmax/inputs.hpp"
#include "walk/checked_values.hpp"

namespace lanewise::detail {
namespace {

class MaskedExtremum {
 public:
  MaskedExtremum(const Check& check, Extremum* kernel, const Operands& inputs, const Arg& out,
                 const MinMaxOptions& options)
      : check_(check), kernel_(kernel), inputs_(inputs), out_(out), options_(options) {}

  void run() const {
    const auto step = [&](Index n, Index position, OutputRun best, OutputRun winner = {}) {
      for_each_block(0, n, std::min(most, tile_bytes / size_), [&](Index i, Index length) {
        reduce_tile(position + i, length, best.at(i), winner.at(i));
      });
    };
    const Position position{check_arguments()};
    if (!options_.winner)
      return void(walk(options_.execution, out_.array, step, position, Output(out_.array)));
    walk(options_.execution, out_.array, step, position, Output(out_.array),
         Output(Access::geometry(*options_.winner)));
  }

 private:
  static constexpr Index most = 2048;
  /// So many tiles of inputs fit in L1 beside the best so far.
  static constexpr int group = 4;

  using Values = std::array<std::byte, tile_bytes>;
  using Winners = std::array<std::byte, most * sizeof(Index)>;

  Traffic check_arguments() const {
    if (masks_.size() != count_) {
      check_.fail("masks", {"is a list of ", masks_.size()},
                  {"one for each of the ", count_, " inputs"});
    }
    Traffic traffic;
    for (Index k = 0; k < count_; ++k) {
      const ListedInput listed(check_, inputs_, k, out_, Overflow::infinity);
      listed.add_to(traffic, out_);
      Room<Mask> made;
      const Arg mask({"masks", k}, masks_.at(k, made));
      check_.broadcasts(mask, out_);
      check_.apart(out_, mask);
      check_entries(check_, mask, options_.execution);
      traffic.bytes += bytes_of(mask.array);
      if (!options_.winner) continue;
      const Arg winner("winner", *options_.winner);
      check_.apart(winner, mask);
      if (listed.view != nullptr)
        traffic.in_place |= check_.apart_or_same(winner, {{"inputs", k}, *listed.view});
    }
    return traffic;
  }

  /// Calls `step(offset, count, a run of each)` for a tile of the operands.
  void walk_tile(Index first, Index n, auto step, auto... operands) const {
    const auto numbered = [&, done = Index{0}](Index count, auto... runs) mutable {
      step(done, count, runs...);
      done += count;
    };
    walk_part(out_.array, first, n, {}, numbered, operands...);
  }

  void start_from_first_counted(Index first, Index n, Values& best, Winners& winners) const {
    fill_tile(best.data(), fill_, size_, n);
    if (winner_size_ != 0) fill_tile(winners.data(), count_, winner_size_, n);
    std::array<std::byte, most> flags;
    std::array<std::byte, most / 8> fresh{};
    std::array<std::byte, most / 8> started{};
    MaskSource waiting = bits_from(started.data(), 0);
    waiting.inverted = true;
    for (Index k = 0; k < count_ && kernels().count(waiting, n) != 0; ++k) {
      Room<Mask> made;
      const auto find_fresh = [&](Index at, Index count, MaskSource mask) {
        // Bits cannot be written from just any place, so a mask in pieces is joined as bytes.
        if (count < n) kernels().convert_mask(mask, count, {&flags[at], false});
        if (count < n) mask = {flags.data(), MaskSource::Form::bytes, 0, false};
        if (at + count == n) kernels().mask_and(mask, waiting, n, {fresh.data(), true});
      };
      walk_tile(first, n, find_fresh, MaskInput(Access::geometry(masks_.at(k, made))));
      const auto take_fresh = [&](Index at, Index count, Source x) {
        overwrite(bits_from(fresh.data(), at), x, count, {&best[at * size_], size_}, size_);
      };
      walk_tile(first, n, take_fresh,
                ListedInput(check_, inputs_, k, out_, Overflow::infinity).input);
      if (winner_size_ != 0) {
        overwrite(bits_from(fresh.data(), 0), Input(k, winner_size_).as_run(n, 0), n,
                  {winners.data(), winner_size_}, winner_size_);
      }
      kernels().mask_or(bits_from(started.data(), 0), bits_from(fresh.data(), 0), n,
                        {started.data(), true});
    }
  }

  /// The outputs may be inputs too, so they are written last.
  [[gnu::noinline]] void reduce_tile(Index first, Index n, std::byte* out,
                                     std::byte* winner) const {
    alignas(cache_line) Values best;
    alignas(cache_line) Winners winners;
    alignas(cache_line) std::array<Values, group> counted;
    alignas(cache_line) std::array<std::byte, most> best_of_group;
    start_from_first_counted(first, n, best, winners);

    for_each_block(0, count_, group, [&](Index first_input, Index members) {
      std::array<Source, group + 1> sources{{{best.data(), size_}}};
      for (Index m = 0; m < members; ++m) {
        const auto blend = [&](Index at, Index count, MaskSource mask, Source x) {
          kernels().where[size_](mask, x, {&best[at * size_], size_}, count,
                                 {&counted[m][at * size_], size_}, size_);
        };
        Room<Mask> made;
        walk_tile(first, n, blend, MaskInput(Access::geometry(masks_.at(first_input + m, made))),
                  ListedInput(check_, inputs_, first_input + m, out_, Overflow::infinity).input);
        sources[m + 1] = {counted[m].data(), size_};
      }
      kernel_(sources.data(), static_cast<int>(members + 1), n, best.data(),
              winner != nullptr ? best_of_group.data() : nullptr);
      if (winner == nullptr) return;
      renumber_kernel(winner_size_)(best_of_group.data(), static_cast<int>(first_input - 1), n,
                                    winners.data());
    });
    std::memcpy(out, best.data(), n * size_);
    if (winner != nullptr) std::memcpy(winner, winners.data(), n * winner_size_);
  }

  const Check& check_;
  Extremum* kernel_;
  const Operands& inputs_;
  const Arg& out_;
  const MinMaxOptions& options_;
  const Items<Mask>& masks_ = Access::masks(options_.masks);
  Index count_ = size_of(inputs_);
  Index size_ = out_->type.size();
  Index winner_size_ = options_.winner ? options_.winner->type().size() : 0;
  std::uint64_t fill_ = encode(check_, "fill", options_.fill, out_->type);
};

}  // namespace

void reduce_masked(const Check& check, Extremum* kernel, const Operands& inputs, const Arg& out,
                   const MinMaxOptions& options) {
  MaskedExtremum(check, kernel, inputs, out, options).run();
}

}  // namespace lanewise::detail
