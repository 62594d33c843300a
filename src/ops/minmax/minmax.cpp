#include "lanewise/minmax.hpp"

#include "ops/minmax/inputs.hpp"

namespace lanewise {

using namespace detail;

namespace {

/// As many inputs as the kernel takes at once.
struct Group {
  InputList list() { return InputList({inputs.data(), static_cast<std::size_t>(count)}); }

  int count = 0;
  std::array<Input, max_extremum_inputs> inputs;
  /// The C interface makes its arguments when asked, and they have to outlive the walk.
  std::array<Room<Operand>, max_extremum_inputs> made;
};

class ExtremumCall {
 public:
  ExtremumCall(bool is_minimum, const Operands& inputs, const MutableView& out,
               const MinMaxOptions& options)
      : is_minimum_(is_minimum),
        check_(is_minimum ? "minimum" : "maximum", options.execution),
        inputs_(inputs),
        out_("out", out),
        options_(options) {
    check_.known("nan", options.nan, Nan::keep_first);
    check_.ordered(out_);
    check_.writable(out_);
    if (count_ == 0) check_.fail("inputs", {"is empty"}, {"at least one"});
    if (options.winner) check_winner({"winner", *options.winner});
  }

  void run() {
    if (has_masks()) {
      const auto& masked = is_minimum_ ? kernels().masked_minimum : kernels().masked_maximum;
      return reduce_masked(check_, masked[out_->type.dtype()][static_cast<int>(options_.nan)],
                           inputs_, out_, options_);
    }
    const auto& table = is_minimum_ ? kernels().minimum : kernels().maximum;
    Extremum* const kernel = table[out_->type.dtype()][static_cast<int>(options_.nan)];
    skip_idle_inputs();
    if (count_ > max_extremum_inputs ||
        (options_.winner && (options_.winner->type().size() > 1 || first_ > 0))) {
      return reduce_in_groups(kernel);
    }
    Group group;
    for (Index k = first_; k < count_; ++k) add_input(group, k);
    const auto step = [kernel, count = group.count](Index n, const Source* inputs, Sink best,
                                                    Sink winner = {}) {
      kernel(inputs, count, n, best.data, winner.data);
    };
    walk_outputs(step, group.list());
  }

 private:
  bool has_masks() const { return Access::masks(options_.masks).size() != 0; }

  void check_winner(const Arg& winner) const {
    check_.integer(winner);
    if (count_ - (has_masks() ? 0 : 1) > highest_of(winner->type))
      check_.fail_dtype(winner, {"a wider one for ", count_, " inputs"});
    check_.same_shape(winner, out_);
    check_.writable(winner);
    check_.apart(winner, out_);
  }

  /// Under the other rules for NaT, a bound would be the result wherever it meets one.
  bool has_limits() const {
    return out_->type.dtype() <= DType::u64 ||
           (out_->type == DType::time64 && options_.nan == Nan::propagate);
  }

  /// The limit of the dtype, if the operand is a scalar that lies beyond it and so never wins.
  std::optional<std::uint64_t> idle_limit(const Operand& operand) const {
    if (Access::view(operand) != nullptr || !has_limits()) return {};
    return limit_passed(Access::scalar(operand), out_->type, is_minimum_);
  }

  /// Such a scalar takes part as that limit, and so must not come first, where it would win a tie.
  /// The last input is never skipped: if it is the only one left, it has to fit.
  void skip_idle_inputs() {
    if (Access::views(inputs_).size() != 0 || !has_limits()) return;
    Room<Operand> made;
    while (first_ < count_ - 1 && idle_limit(Access::mixed(inputs_).at(first_, made))) ++first_;
  }

  /// Checks input k, and adds it to the group. Returns whether an output is that very array.
  [[gnu::always_inline]] bool add_input(Group& group, Index k) const {
    Input& input = group.inputs[group.count];
    Room<Operand>& made = group.made[group.count++];
    const View* view = nullptr;
    if (Access::views(inputs_).size() != 0) {
      view = &Access::views(inputs_)[k];
    } else {
      const Operand& operand = Access::mixed(inputs_).at(k, made);
      view = Access::view(operand);
      if (view == nullptr) {
        const auto limit = k > first_ ? idle_limit(operand) : std::nullopt;
        input = limit ? Input(*limit, out_->type.size())
                      : input_for(check_, {"inputs", k}, operand, out_, Overflow::infinity);
        return false;
      }
    }
    const Arg array({"inputs", k}, *view);
    input = Input(array.array);
    check_.same_type(array, out_);
    const bool is_out = check_.feeds(array, out_);
    return (options_.winner && check_.apart_or_same({"winner", *options_.winner}, array)) || is_out;
  }

  [[gnu::always_inline]] void walk_outputs(auto step, const auto& first) const {
    const Output best(out_.array);
    if (!options_.winner) return void(walk(options_.execution, out_.array, step, first, best));
    walk(options_.execution, out_.array, step, first, best,
         Output(Access::geometry(*options_.winner)));
  }

  static constexpr Index tile = 1024;

  /// For many inputs or wide winners. It takes a tile at a time, so that the best so far stays in
  /// L1 while each group of inputs passes it.
  [[gnu::noinline]] void reduce_in_groups(Extremum* kernel) const {
    Traffic traffic;
    for (Index k = first_; k < count_; ++k) {
      Group one;
      traffic.in_place |= add_input(one, k);
      traffic.bytes += std::min(one.inputs[0].bytes(), bytes_of(out_.array));
    }
    const auto step = [&](Index n, Index position, OutputRun best, OutputRun winner = {}) {
      for (Index i = 0; i < n; i += tile) {
        reduce_tile(kernel, position + i, std::min(tile, n - i), best.at(i), winner.at(i));
      }
    };
    walk_outputs(step, Position{traffic});
  }

  /// The outputs may be inputs too, so they are written last.
  [[gnu::noinline]] void reduce_tile(Extremum* kernel, Index first, Index n, std::byte* out,
                                     std::byte* winner) const {
    alignas(cache_line) std::array<std::byte, tile * sizeof(double)> best;
    alignas(cache_line) std::array<std::byte, tile * sizeof(Index)> best_input;
    alignas(cache_line) std::array<std::byte, tile> best_of_group;
    const Index size = out_->type.size();
    const Index winner_size = winner != nullptr ? options_.winner->type().size() : 0;
    Renumber* const renumber = renumber_kernel(winner_size);
    if (winner != nullptr && first_ > 0) fill_tile(best_input.data(), first_, winner_size, n);

    for (Index k = first_; k < count_;) {
      // The first input of each later group is the best of those before it.
      const int carried = k == first_ ? 0 : 1;
      const auto base = static_cast<int>(k - carried);
      Group group;
      while (k < count_ && carried + group.count < max_extremum_inputs) add_input(group, k++);
      const auto step = [&, done = Index{0}](Index count, const Source* inputs) mutable {
        std::array<Source, max_extremum_inputs> sources{{{&best[done * size], size}}};
        std::copy_n(inputs, group.count, &sources[carried]);
        kernel(sources.data(), carried + group.count, count, &best[done * size],
               winner != nullptr ? &best_of_group[done] : nullptr);
        done += count;
      };
      walk_part(out_.array, first, n, {}, step, group.list());
      if (winner != nullptr) renumber(best_of_group.data(), base, n, best_input.data());
    }
    std::memcpy(out, best.data(), n * size);
    if (winner != nullptr) std::memcpy(winner, best_input.data(), n * winner_size);
  }

  bool is_minimum_;
  Check check_;
  const Operands& inputs_;
  Arg out_;
  const MinMaxOptions& options_;
  Index count_ = size_of(inputs_);
  Index first_ = 0;
};

// Flattened, so that the checks keep their findings in registers.
[[gnu::flatten, gnu::noinline]] void reduce_extremum(bool is_minimum, const Operands& inputs,
                                                     const MutableView& out,
                                                     const MinMaxOptions& options) {
  ExtremumCall(is_minimum, inputs, out, options).run();
}

}  // namespace

void minimum(const Operands& inputs, const MutableView& out, const MinMaxOptions& options) {
  reduce_extremum(/*is_minimum=*/true, inputs, out, options);
}

void maximum(const Operands& inputs, const MutableView& out, const MinMaxOptions& options) {
  reduce_extremum(/*is_minimum=*/false, inputs, out, options);
}

}  // namespace lanewise
