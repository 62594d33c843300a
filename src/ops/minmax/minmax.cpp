#include "lanewise/minmax.hpp"

#include <new>
#include <type_traits>

#include "base/check.hpp"
#include "walk/repeat.hpp"
#include "walk/walk.hpp"

namespace lanewise {

using namespace detail;

namespace {

constexpr int group_size = max_extremum_inputs;

/// Up to a kernel's worth of inputs, as one port.
class Group {
 public:
  Group() {}  // NOLINT(modernize-use-equals-default): the slots stay unwritten until used

  /// `make()` gives the input's `FoldedArray`.
  void add(auto make, Index position, Index bytes_moved = 0) {
    Slot& slot = slots_[count_++];
    new (&slot.reader) Reader(*new (&slot.flat) FoldedArray(make()), position, bytes_moved);
  }

  int count() const { return count_; }

  Index available() const {
    Index least = slots_[0].reader.available();
    for (int k = 1; k < count_; ++k) least = std::min(least, slots_[k].reader.available());
    return least;
  }

  const Source* open(Index n) {
    for (int k = 0; k < count_; ++k) sources_[k] = slots_[k].reader.open(n);
    return sources_.data();
  }

  void close(Index n) {
    for (int k = 0; k < count_; ++k) slots_[k].reader.close(n);
  }

 private:
  struct Slot {
    Slot() {}  // NOLINT(modernize-use-equals-default): as above
    union {
      FoldedArray flat;
    };
    union {
      Reader reader;
    };
  };

  int count_ = 0;
  std::array<Source, group_size> sources_;
  std::array<Slot, group_size> slots_;
};

class ExtremumCall {
 public:
  ExtremumCall(const char* call, const Operands& inputs, const MutableView& out,
               const MinMaxOptions& options)
      : check_(call, options.execution), inputs_(inputs), out_("out", out), options_(options) {
    check_.known("nan", options.nan, Nan::keep_first);
    check_.numeric(out_);
    check_.writable(out_);
    if (count_ == 0) check_.fail({"inputs is empty, but needs at least one"});
    if (options.winner) check_winner({"winner", *options.winner});
    for (Index k = 0; k < count_; ++k) {
      with_input(k, [&](const auto& given) { check_input(k, given); });
    }
  }

  void run(const ByDType<ExtremumByNan>& table) const {
    auto* const kernel = table[out_->type.dtype()][static_cast<int>(options_.nan)];
    if (one_step_ && is_small(bytes_) && !is_worth_aligning(out_->data, bytes_of(out_.array))) {
      void* const winner = options_.winner ? options_.winner->data() : nullptr;
      return kernel(runs_.data(), static_cast<int>(count_), out_->size,
                    const_cast<std::byte*>(out_->data), static_cast<std::byte*>(winner));
    }
    run_in_chunks(kernel);
  }

 private:
  [[gnu::noinline]] void run_in_chunks(Extremum* kernel) const {
    const bool stream = streams(bytes_, in_place_);
    const FoldedArray to = elementwise(out_.array, out_.array);
    Chunks(options_.execution, out_->size, bytes_).run([&](Index begin, Index end) {
      Writer out(to, begin, stream);
      if (!options_.winner) return reduce(kernel, begin, end, out, nullptr);
      const FoldedArray winners = elementwise(Access::geometry(*options_.winner), out_.array);
      Writer winner(winners, begin, stream);
      reduce(kernel, begin, end, out, &winner);
    });
  }

  /// Calls `use` with input k, as a `View` or a `Scalar`.
  template <class Use>
  std::invoke_result_t<Use, View> with_input(Index k, Use use) const {
    if (Access::views(inputs_).size() != 0) return Access::views(inputs_).visit(k, use);
    return Access::mixed(inputs_).visit(k, [&](const Operand& operand) {
      const View* array = Access::view(operand);
      return array != nullptr ? use(*array) : use(Access::scalar(operand));
    });
  }

  FoldedArray input(Index k) const {
    return with_input(k, [&](const auto& given) { return flatten(k, given); });
  }

  FoldedArray flatten(Index, const View& array) const {
    return elementwise(Access::geometry(array), out_.array);
  }

  FoldedArray flatten(Index k, const Scalar& scalar) const {
    return repeat_scalar(check_, {"inputs", k}, scalar, out_, Overflow::infinity);
  }

  void check_winner(const Arg& winner) {
    if (winner->type != DType::i32 && (winner->type != DType::u8 || count_ > 256)) {
      check_.fail_dtype(winner, {"i32, or u8 for up to 256 inputs; there are ", count_});
    }
    check_.same_shape(winner, out_);
    check_.writable(winner);
    check_.apart(winner, out_);
    bytes_ += bytes_of(winner.array);
    one_step_ = one_step_ && winner->contiguous && winner->type == DType::u8;
  }

  /// Throws now if it ever would.
  void check_input(Index k, const Scalar& scalar) {
    flatten(k, scalar);
    one_step_ = false;
  }

  [[gnu::always_inline]] void check_input(Index k, const View& view) {
    const Arg array({"inputs", k}, view);
    check_.same_type(array, out_);
    in_place_ |= check_.feeds(array, out_);
    if (options_.winner) in_place_ |= check_.apart_or_same({"winner", *options_.winner}, array);
    bytes_ += bytes_of(array.array);
    one_step_ = one_step_ && k < group_size && array->contiguous && array->size == out_->size;
    if (one_step_) runs_[k] = {array->data, array->type.size()};
  }

  void reduce(Extremum* kernel, Index begin, Index end, Writer& out, Writer* winner) const {
    if (count_ > group_size || (winner != nullptr && options_.winner->dtype() != DType::u8)) {
      return reduce_in_groups(kernel, begin, end, out, winner);
    }
    reduce_at_once(kernel, begin, end, out, winner);
  }

  // Neither of these is inlined, so that the stack never holds the tiles of both.
  [[gnu::noinline]] void reduce_at_once(Extremum* kernel, Index begin, Index end, Writer& out,
                                        Writer* winner) const {
    Group group;
    for (Index k = 0; k < count_; ++k) group.add([&] { return input(k); }, begin, bytes_);
    const auto step = [&](Index n, const Source* inputs, Sink best, Sink best_input = {}) {
      kernel(inputs, group.count(), n, best.data, best_input.data);
    };
    if (winner == nullptr) return walk(end - begin, step, group, out);
    walk(end - begin, step, group, out, *winner);
  }

  /// A tile at a time, so that the best so far stays in L1 while each group of inputs passes it.
  [[gnu::noinline]] void reduce_in_groups(Extremum* kernel, Index begin, Index end, Writer& out,
                                          Writer* winner) const {
    constexpr Index tile = 1024;
    alignas(cache_line) std::array<std::byte, tile * sizeof(double)> best;
    alignas(cache_line) std::array<std::byte, tile * sizeof(std::int32_t)> best_input;
    alignas(cache_line) std::array<std::byte, tile> best_of_group;
    const Index size = out_->type.size();
    const KernelTable& table = kernels();
    auto* const renumber = winner != nullptr && options_.winner->dtype() == DType::u8
                               ? table.renumber_u8
                               : table.renumber_i32;

    for (Index first = begin; first < end; first += tile) {
      const Index n = std::min(tile, end - first);
      for (Index k = 0; k < count_;) {
        Group group;
        const int base = k == 0 ? 0 : static_cast<int>(k - 1);
        if (k != 0) group.add([&] { return FoldedArray(best.data(), size, n, size); }, 0);
        for (; k < count_ && group.count() < group_size; ++k) {
          group.add([&] { return input(k); }, first);
        }
        const auto step = [&, done = Index{0}](Index run, const Source* inputs) mutable {
          kernel(inputs, group.count(), run, &best[done * size],
                 winner != nullptr ? &best_of_group[done] : nullptr);
          done += run;
        };
        walk(n, step, group);
        if (winner != nullptr) renumber(best_of_group.data(), base, n, best_input.data());
      }
      out.write(best.data(), n);
      if (winner != nullptr) winner->write(best_input.data(), n);
    }
  }

  Check check_;
  const Operands& inputs_;
  Arg out_;
  const MinMaxOptions& options_;
  Index count_ = Access::views(inputs_).size() + Access::mixed(inputs_).size();
  Index bytes_ = bytes_of(out_.array);
  bool in_place_ = false;
  // Whether a single call of the kernel could do it all, and on which runs.
  bool one_step_ = out_->contiguous;
  std::array<Source, group_size> runs_;
};

// Flattened, so that the checks keep their findings in registers.
[[gnu::flatten, gnu::noinline]] void reduce_extremum(const char* call,
                                                     const ByDType<ExtremumByNan>& table,
                                                     const Operands& inputs, const MutableView& out,
                                                     const MinMaxOptions& options) {
  ExtremumCall(call, inputs, out, options).run(table);
}

}  // namespace

void minimum(const Operands& inputs, const MutableView& out, const MinMaxOptions& options) {
  reduce_extremum("minimum", kernels().minimum, inputs, out, options);
}

void maximum(const Operands& inputs, const MutableView& out, const MinMaxOptions& options) {
  reduce_extremum("maximum", kernels().maximum, inputs, out, options);
}

}  // namespace lanewise
