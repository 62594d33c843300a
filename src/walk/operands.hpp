#pragma once

// What an operator hands to the walk. Each kind of operand has the same members:
//
//   is_one_run(n)        whether a kernel can take its `n` elements where they lie
//   bytes()              how much memory that run takes
//   as_run(n, first)     that run, from element `first` on
//   add_to(plan)         for a call that is more than one step
//   traversal(plan, at)  a reader or a writer for one thread, from element `at` on
//
// Those that go with a `RowMask` also have `as_run(n, first, row)`, in which `row` consecutive
// elements are one.

#include <span>

#include "base/scalar.hpp"
#include "walk/plan.hpp"
#include "walk/readers.hpp"

namespace lanewise::detail {

template <Plan::Role Role>
class ArrayOperand {
 public:
  explicit ArrayOperand(const Geometry& array, int first_axis = -1)
      : array_(&array), first_axis_(first_axis) {}

  bool is_one_run(Index n) const { return array_->contiguous && array_->size == n; }
  Index bytes() const { return static_cast<Index>(array_->range_length / 8); }
  void add_to(Plan& plan) { operand_index_ = plan.add(*array_, Role, first_axis_); }

 protected:
  std::byte* element(Index i) const {
    return const_cast<std::byte*>(array_->data) + i * element_bytes();
  }
  Index element_bytes() const { return array_->type.size(); }

  const Geometry* array_;
  int first_axis_;
  int operand_index_ = 0;
};

/// An array or a scalar. A step gets a `Source`.
class Input {
 public:
  Input() = default;
  explicit Input(const Geometry& array) : array_(&array), bits_(0), size_(array.type.size()) {}
  /// The element whose low bytes are `bits` and whose others are zero.
  Input(std::uint64_t bits, Index size) : array_(nullptr), bits_(bits), size_(size) {}

  bool is_one_run(Index n) const {
    return is_scalar() || (array_->contiguous && array_->size == n);
  }
  Index bytes() const {
    return array_ != nullptr ? static_cast<Index>(array_->range_length / 8) : 0;
  }

  [[gnu::always_inline]] Source as_run(Index n, Index first, Index row = 1,
                                       Room<Repeats>&& repeats = {}) const {
    if (array_ != nullptr && array_->size == n) return {array_->data + first * size_, row * size_};
    if (array_ == nullptr && bits_ == 0) return {element(), 0};
    return repeated(element(), size_, repeats.item.data(), row);
  }

  void add_to(Plan& plan) {
    const bool is_repeated = array_ == nullptr || (array_->size == 1 && plan.n != 1);
    operand_index_ =
        is_repeated ? plan.add_repeated(element(), size_) : plan.add(*array_, Plan::Role::input);
  }

  Reader traversal(const Plan& plan, Index at) const {
    return {plan[operand_index_], at, plan.traffic};
  }

  /// The first element. It is null for a zero scalar of over 64 bytes, as in a `Source`.
  const std::byte* element() const {
    static constexpr std::array<std::byte, sizeof(Repeats)> zeros{};
    if (array_ != nullptr) return array_->data;
    if (bits_ != 0) return reinterpret_cast<const std::byte*>(&bits_);
    return size_ <= cache_line ? zeros.data() : nullptr;
  }

 protected:
  friend class InputList;

  bool is_scalar() const { return array_ == nullptr || array_->size == 1; }

  // Unwritten by default, so that a list of these costs nothing until it is filled.
  const Geometry* array_;
  std::uint64_t bits_;
  Index size_;
  int operand_index_;
};

/// The array that a mask selects from.
struct MaskedInput : Input {
  using Input::Input;

  MaskedReader traversal(const Plan& plan, Index at) const {
    return {plan[operand_index_], at, plan.traffic};
  }
};

/// Checks an argument that is a scalar, or an array like `out` that broadcasts to it.
[[gnu::always_inline]] inline Input input_for(const Check& check, Name name, const Operand& given,
                                              const Arg& out, Overflow overflow = Overflow::error) {
  const View* const view = Access::view(given);
  if (view == nullptr) {
    return {encode(check, name, Access::scalar(given), out->type, overflow), out->type.size()};
  }
  const Arg array(name, *view);
  check.same_type(array, out);
  check.feeds(array, out);
  return Input(array.array);
}

/// Checks a fill value, which is a scalar or an array of one element.
[[gnu::always_inline]] inline Input fill_for(const Check& check, Name name, const Operand& given,
                                             const Arg& out) {
  const View* const view = Access::view(given);
  if (view == nullptr) return input_for(check, name, given, out);
  const Arg element(name, *view);
  check.same_type(element, out);
  if (element->size != 1) check.fail_shape(element, {"to be a scalar or hold one element"});
  check.apart(out, element);
  return Input(element.array);
}

/// Up to `max_extremum_inputs` inputs. A step gets a pointer to their `Source`s.
class InputList {
 public:
  struct Runs {
    std::array<Source, max_extremum_inputs> sources;
    std::array<Room<Repeats>, max_extremum_inputs> repeats;
  };

  class Readers {
   public:
    Readers(std::span<const Input> inputs, const Plan& plan, Index at) : count_(inputs.size()) {
      for (std::size_t k = 0; k < count_; ++k)
        new (&readers_[k].item) Reader(plan[inputs[k].operand_index_], at, plan.traffic);
    }

    Index available() const {
      Index least = unlimited;
      for (std::size_t k = 0; k < count_; ++k)
        least = std::min(least, readers_[k].item.available());
      return least;
    }

    const Source* open(Index n) {
      for (std::size_t k = 0; k < count_; ++k) sources_[k] = readers_[k].item.open(n);
      return sources_.data();
    }

    void close(Index n) {
      for (std::size_t k = 0; k < count_; ++k) readers_[k].item.close(n);
    }

   private:
    std::size_t count_;
    std::array<Source, max_extremum_inputs> sources_;
    std::array<Room<Reader>, max_extremum_inputs> readers_;
  };

  explicit InputList(std::span<Input> inputs) : inputs_(inputs) {}

  bool is_one_run(Index n) const {
    return std::ranges::all_of(inputs_, [n](const Input& input) { return input.is_one_run(n); });
  }

  Index bytes() const {
    Index total = 0;
    for (const Input& input : inputs_) total += input.bytes();
    return total;
  }

  const Source* as_run(Index n, Index first, Room<Runs>&& room = {}) const {
    Runs& runs = room.item;
    for (std::size_t k = 0; k < inputs_.size(); ++k) {
      // NOLINTNEXTLINE(performance-move-const-arg): the parameter binds to temporaries only.
      runs.sources[k] = inputs_[k].as_run(n, first, 1, std::move(runs.repeats[k]));
    }
    return runs.sources.data();
  }

  void add_to(Plan& plan) {
    for (Input& input : inputs_) input.add_to(plan);
  }

  Readers traversal(const Plan& plan, Index at) const { return {inputs_, plan, at}; }

 private:
  std::span<Input> inputs_;
};

/// A step gets a `MaskSource`.
template <Plan::Role Role>
struct MaskOperand : ArrayOperand<Role> {
  using ArrayOperand<Role>::ArrayOperand;

  bool is_one_run(Index n) const {
    return ArrayOperand<Role>::is_one_run(n) && has_plain_entries(*this->array_);
  }

  MaskSource as_run(Index /*n*/, Index first, Index /*row*/ = 1) const {
    return mask_run(*this->array_, first);
  }
  MaskReader traversal(const Plan& plan, Index at) const {
    return {plan[this->operand_index_], at, plan.traffic};
  }
};

using MaskInput = MaskOperand<Plan::Role::input>;
/// For kernels that move elements of any size. A short row that shares one mask entry moves as one.
struct RowMask : MaskOperand<Plan::Role::row_mask> {
  using MaskOperand::MaskOperand;

  /// How many consecutive elements share each entry, if the entries are one run. Otherwise 0.
  Index row_length(const Shape& domain) const {
    const Shape& own = array_->shape;
    const int first = first_axis_ < 0 ? domain.size() - own.size() : first_axis_;
    Index entries = 1;
    Index row = is_one_run(array_->size) ? 1 : 0;
    for (int i = 0; i < domain.size(); ++i) {
      if (entries < array_->size && domain[i] != (i < first ? 1 : own[i - first])) return 0;
      (entries < array_->size ? entries : row) *= domain[i];
    }
    return row;
  }
};

/// A step gets an `OutputRun`.
class Output : public ArrayOperand<Plan::Role::output> {
 public:
  explicit Output(const Geometry& array, Streaming streaming = Streaming::by_tile)
      : ArrayOperand(array), streaming_(streaming) {}

  bool is_one_run(Index n) const {
    return ArrayOperand::is_one_run(n) && !is_worth_aligning(array_->data, bytes());
  }

  OutputRun as_run(Index /*n*/, Index first, Index row = 1) const {
    return {{element(first), row * element_bytes()}, row * element_bytes()};
  }

  Writer traversal(const Plan& plan, Index at) const {
    return {plan[operand_index_], at, plan.streaming(operand_index_, streaming_)};
  }

 private:
  Streaming streaming_;
};

/// A step gets a `MaskSink`.
struct MaskOutput : ArrayOperand<Plan::Role::output> {
  using ArrayOperand::ArrayOperand;

  bool is_one_run(Index n) const {
    return ArrayOperand::is_one_run(n) && array_->first_bit == 0 && !array_->high_bit_first;
  }

  MaskSink as_run(Index /*n*/, Index first) const {
    return {element(array_->packed ? first / 8 : first), array_->packed};
  }

  MaskWriter traversal(const Plan& plan, Index at) const {
    return {plan[operand_index_], at, plan.streaming(operand_index_, Streaming::by_tile)};
  }
};

/// A step gets the position of its first element. If it goes on to read or write arrays by itself,
/// with `walk_part`, then `traffic` counts their bytes.
struct Position {
  struct Counter {
    static Index available() { return unlimited; }
    Index open(Index /*n*/) const { return at; }
    void close(Index n) { at += n; }

    Index at;
  };

  static bool is_one_run(Index /*n*/) { return true; }
  Index bytes() const { return traffic.bytes; }
  static Index as_run(Index /*n*/, Index first) { return first; }
  void add_to(Plan& plan) const { plan.add_position(traffic); }
  static Counter traversal(const Plan& /*plan*/, Index at) { return {at}; }

  Traffic traffic{};
};

}  // namespace lanewise::detail
