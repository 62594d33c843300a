#pragma once

#include <deque>
#include <functional>
#include <initializer_list>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "slots/entries.hpp"
#include "slots/memory.hpp"
#include "slots/options.hpp"
#include "slots/tiers.hpp"

namespace lanewise::slots {

/// A kernel did something wrong.
struct Failure : std::runtime_error {
  using runtime_error::runtime_error;
};

/// One case of one entry, which runs on every tier.
class Trial {
 public:
  /// The options' seed, the entry and the `index` decide everything that is drawn.
  Trial(const Options& options, std::span<const Tier> tiers, const Entry& entry, Index index);
  Trial(const Trial&) = delete;
  ~Trial();

  /// Makes a kernel that touches a guard page report its case before the program dies.
  static void report_crashes();
  /// The names of all the choices that any case has made.
  static const std::set<std::string_view>& choices_made();

  Random& random() { return random_; }
  Memory& memory() { return memory_; }
  const Options& options() const { return options_; }
  bool is_timed() const { return options_.mode == Options::Mode::time; }
  ElementType type() const { return type_; }
  Nan nan() const { return entry_.nan; }

  // Named choices. The command line may pin them, and a failure shows them. A timed case takes the
  // first value, or the `usual` one.

  std::string_view choose(std::string_view name, std::span<const std::string_view> values);
  std::string_view choose(std::string_view name, std::initializer_list<std::string_view> values);
  Index choose(std::string_view name, Index usual, Index drawn);
  /// The same for a number that cannot be 0.
  Index choose_positive(std::string_view name, Index usual, Index drawn);
  bool sometimes(std::string_view name) { return choose(name, {"no", "no", "yes"}) == "yes"; }
  /// A number of elements: mostly a few vectors and a tail, and at times many thousands.
  Index length();

  /// In a timing, `source` takes each of `turns` for its data in turn.
  void rotate(MaskSource& source, std::vector<const std::byte*> turns);
  /// A place for a mask that lives as long as the case.
  MaskSource& keep(MaskSource source) { return masks_.emplace_back(source); }

  /// On each tier, makes the `call` and checks the memory. Then `verify` may `fail` the case.
  void run(Index elements, const std::function<void()>& call,
           const std::function<void()>& verify = {});
  /// The same for a kernel that returns a count.
  void run_counting(Index elements, Index expected, const std::function<Index()>& call);
  void expect_equal(std::string_view what, Index actual, Index expected) const;
  [[noreturn]] void fail(const std::string& fault) const;

  const std::string& choices() const { return choices_; }
  /// After a timed case, ns per element on each tier. It is 0 where a tuning keeps the same kernel,
  /// and -1 where a tier has none.
  const std::vector<double>& timings() const { return timings_; }

 private:
  struct Rotation {
    MaskSource* source;
    std::vector<const std::byte*> turns;
    std::size_t next = 0;
  };

  std::optional<std::string_view> pinned(std::string_view name) const;
  void note(std::string_view name, std::string_view value);
  void time(Index elements, const std::function<void()>& call);

  const Options& options_;
  std::span<const Tier> tiers_;
  const Entry& entry_;
  Index index_;
  Random random_;
  Memory memory_;
  std::string choices_;
  ElementType type_;
  std::deque<MaskSource> masks_;
  std::vector<Rotation> rotations_;
  std::vector<double> timings_;
};

}  // namespace lanewise::slots
