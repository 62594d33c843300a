#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "lanewise/mask.hpp"
#include "lanewise/operand.hpp"
#include "lanewise/runtime.hpp"
#include "support/execution.hpp"
#include "support/placed.hpp"
#include "support/random.hpp"

namespace lanewise::test {

/// What the library is given, beside what it stands for.
template <class Argument>
struct Given {
  Argument argument;
  Array values;
};

/// One case of a sweep. It makes a call's arguments, in guarded memory, and checks the results. It
/// may also force threads and stream stores. An argument that no `expect` names must not change.
class Trial {
 public:
  enum class Kind {
    /// One axis, and every argument contiguous: the kernels' own bodies and tails.
    flat,
    /// Any rank, layout and broadcast.
    strided,
  };

  /// `size` is the length of a flat case, and the most elements of a strided one.
  Trial(std::uint64_t seed, ElementType type, Kind kind, std::int64_t size);

  Random& random() { return random_; }
  ElementType type() const { return type_; }
  bool is_flat() const { return kind_ == Kind::flat; }
  const Execution& execution() const { return execution_; }

  /// The shape of the case. Flat with a `min_rank` above 1, its last axis has the swept length.
  Shape shape(int min_rank = 0);
  /// `shape`, or in a strided case at times a smaller one that broadcasts to it.
  Shape broadcastable(const Shape& shape);
  /// `axis`, or the same axis counted from the end.
  int either_sign(int axis, int rank);

  Array random_values(ElementType type, const Shape& shape);
  /// Places given values, none of which is lost to a stride of 0. It can be an output too.
  Placed& place(const Array& values, Packing packing = Packing::elements);
  Placed& place(const Array& values, const Layout& layout, Packing packing = Packing::elements);

  Placed& input(ElementType type, const Shape& shape);
  /// Holds random values, so it can also be the input of a call in place.
  Placed& output(ElementType type, const Shape& shape);
  /// Bool, u8 or bits.
  Placed& mask_output(const Shape& shape);

  /// Bool or u8 of any non-zero bytes, other integers of 0 and 1, or bits, and perhaps inverted.
  Given<Mask> mask(const Shape& shape);
  /// A scalar or an array that broadcasts to `shape`. Its `values` have that shape.
  Given<Operand> operand(ElementType type, const Shape& shape);
  /// A scalar or a one-element view. Its `values` have rank 0.
  Given<Operand> fill(ElementType type);

  /// A length for an output that gets `count` entries of `most`: exact, in between, or full.
  std::int64_t room_for(std::int64_t count, std::int64_t most);

  /// One of `choices`, which a failure prints by its number.
  template <class Range>
  auto choose(const std::string& name, const Range& choices) {
    const auto choice = random_.pick(choices);
    note(name, static_cast<std::int64_t>(choice));
    return choice;
  }

  /// Whether to take a rarer route, such as working in place. A failure prints that it did.
  bool sometimes(const std::string& route);

  /// Adds to what a failure prints.
  void note(const std::string& name, std::int64_t value);

  void expect(const Placed& out, const Array& expected);
  /// Only the front of `out` along `axis`: the rest of the view is unspecified.
  void expect_front(const Placed& out, const Array& expected, int axis = 0);
  void expect_count(std::int64_t actual, std::int64_t expected);
  [[noreturn]] void fail(const std::string& problem) const;

  /// Checks the arguments that no `expect` named.
  void finish();
  std::string describe() const;

 private:
  Layout input_layout();

  Random random_;
  ElementType type_;
  Kind kind_;
  std::int64_t size_;
  Values values_;
  ShuffledPool pool_;
  Execution execution_;
  std::optional<ForcedThreads> threads_;
  std::optional<ForcedStreaming> streaming_;
  std::deque<Placed> arguments_;
  std::vector<const Placed*> checked_;
  std::string notes_;
};

}  // namespace lanewise::test
