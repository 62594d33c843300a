#pragma once

// The results of losses, which are right within a tolerance.

#include <optional>

#include "slots/operands.hpp"

namespace lanewise::slots {

using reference::Number;

/// What a kernel should write, and return. Unless another dtype is given, all of it is of the
/// entry's real type, or else f64.
class RealResults {
 public:
  explicit RealResults(Trial& trial);

  DType real() const { return real_; }
  /// What the losses promise, for one result.
  Number tolerance(Number exact, Number leeway = 1) const;

  /// Room for `n` results. Unless the choice of this name wants them, it is null.
  std::byte* draw_output(std::string_view name, Index n, std::optional<DType> dtype = {});
  /// The result at position `i` of `out`, unless that is null. A slack of 0 asks for the very
  /// value.
  void expect(const char* name, const std::byte* out, Index i, Number exact, Number slack,
              std::optional<DType> dtype = {});
  /// Adds a term to the sum that the kernel returns.
  void add(Number exact, Number slack);

  void run(Index elements, const std::function<double()>& call);

 private:
  struct Expected {
    const char* name;
    const std::byte* at;
    Index position;
    Number exact;
    Number slack;
    DType dtype;
  };

  Trial& trial_;
  DType real_;
  std::vector<Expected> expected_;
  Number sum_ = 0;
  Number sum_slack_ = 0;
};

/// Overwrites the `width` values of each item that is not counted, with NaNs and the like.
void spoil_uncounted(Trial& trial, Array& values, const Array& counted, Index width = 1);

}  // namespace lanewise::slots
