// Minimum and maximum with masks.

#include "ops/minmax/inputs.hpp"
#include "walk/checked_values.hpp"

namespace lanewise::detail {
namespace {

class MaskedCall {
 public:
  MaskedCall(const Check& check, MaskedExtremum* kernel, const Operands& inputs, const Arg& out,
             const MinMaxOptions& options)
      : check_(check), kernel_(kernel), inputs_(inputs), out_(out), options_(options) {}

  void run() {
    const auto step = [&](Index n, Index position, OutputRun best, OutputRun winner = {}) {
      StagedInput::for_each_tile(n, StagedInput::length(size_), all_lie_ready_,
                                 [&](Index i, Index length) {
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
  using Words = std::array<std::uint64_t, tile_bytes / 64>;

  Traffic check_arguments() {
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
      all_lie_ready_ &=
          StagedInput::lies_ready(listed.input, out_.array) && mask_lies_ready(mask.array);
      if (!options_.winner) continue;
      const Arg winner("winner", *options_.winner);
      check_.apart(winner, mask);
      if (listed.view != nullptr) check_.apart(winner, {{"inputs", k}, *listed.view});
    }
    return traffic;
  }

  bool mask_lies_ready(const Geometry& mask) const {
    return mask.size == out_->size && StagedInput::lies_ready(MaskInput(mask), out_.array);
  }

  MaskSource read_mask(Index k, Index first, Index n, Words& words) const {
    Room<Mask> made;
    const Geometry& given = Access::geometry(masks_.at(k, made));
    if (n % 64 == 0 && mask_lies_ready(given)) return mask_run(given, first);
    words.fill(0);
    std::array<std::byte, tile_bytes> flags;
    const auto join = [&, done = Index{0}](Index count, MaskSource mask) mutable {
      // Bits cannot be written from just any place, so a mask in pieces is joined as bytes.
      if (count < n) {
        kernels().convert_mask(mask, count, {&flags[done], false});
        mask = {flags.data(), MaskSource::Form::bytes, 0, false};
      }
      done += count;
      if (done == n)
        kernels().convert_mask(mask, n, {reinterpret_cast<std::byte*>(words.data()), true});
    };
    walk_part(out_.array, first, n, {}, join, MaskInput(given));
    return bits_from(words.data(), 0);
  }

  Source read_input(Index k, Index first, Index n, StagedInput& staged) const {
    const Source run = staged.read(ListedInput(check_, inputs_, k, out_, Overflow::infinity).input,
                                   size_, out_.array, first, n);
    if (out_->type != DType::boolean) return run;
    kernels().convert_mask({run.data, MaskSource::Form::bytes, 0, false},
                           run.stride == 0 ? repeat_count : whole_words(n), {staged.tile(), false});
    return {staged.tile(), run.stride};
  }

  /// The output may be an input too, so only the last group writes it.
  [[gnu::noinline]] void reduce_tile(Index first, Index n, std::byte* out,
                                     std::byte* winner) const {
    std::array<StagedInput, max_extremum_inputs> staged;
    std::array<Words, max_extremum_inputs> words;
    alignas(cache_line) std::array<std::byte, tile_bytes> best_of_group;
    std::array<MaskSource, max_extremum_inputs> masks;
    std::array<Source, max_extremum_inputs> sources{
        staged[0].read(Input(fill_, size_), size_, out_.array, first, n)};
    const auto read_group = [&](Index base, Index members) {
      for (Index m = 1; m <= members; ++m) {
        sources[m] = read_input(base + m - 1, first, n, staged[m]);
        masks[m] = read_mask(base + m - 1, first, n, words[m]);
      }
      return static_cast<int>(members + 1);
    };
    if (is_one_group_ && n % 64 == 0) {
      const int count = read_group(0, count_);
      return kernel_(sources.data(), masks.data(), count, n, nullptr, out, winner);
    }

    Words& started = words[0];
    started.fill(0);
    if (winner != nullptr) fill_tile(winner, count_, winner_size_, n);
    for_each_block(0, count_, max_extremum_inputs - 1, [&](Index base, Index members) {
      const int count = read_group(base, members);
      std::byte* const best = base + members == count_ && n % 64 == 0 ? out : staged[0].tile();
      kernel_(sources.data(), masks.data(), count, whole_words(n), started.data(), best,
              best_of_group.data());
      sources[0] = {best, size_};
      if (winner != nullptr)
        renumber_kernel(winner_size_)(best_of_group.data(), static_cast<int>(base - 1), n, winner);
    });
    if (sources[0].data != out) std::memcpy(out, sources[0].data, n * size_);
  }

  const Check& check_;
  MaskedExtremum* kernel_;
  const Operands& inputs_;
  const Arg& out_;
  const MinMaxOptions& options_;
  const Items<Mask>& masks_ = Access::masks(options_.masks);
  Index count_ = size_of(inputs_);
  Index size_ = out_->type.size();
  Index winner_size_ = options_.winner ? options_.winner->type().size() : 0;
  /// Whether the kernel can write the winners itself.
  bool is_one_group_ = count_ < max_extremum_inputs && winner_size_ <= 1;
  /// Bools need room, to become 0 and 1.
  bool all_lie_ready_ = is_one_group_ && out_->type != DType::boolean;
  std::uint64_t fill_ = encode(check_, "fill", options_.fill, out_->type);
};

}  // namespace

void reduce_masked(const Check& check, MaskedExtremum* kernel, const Operands& inputs,
                   const Arg& out, const MinMaxOptions& options) {
  MaskedCall(check, kernel, inputs, out, options).run();
}

}  // namespace lanewise::detail
