#pragma once

// Floating-point sums that lose nothing of note at any length, and whose bits no thread count
// changes.

#include <array>
#include <cmath>

#include "kernels/arguments.hpp"
#include "runtime/threads.hpp"

namespace lanewise::detail {

/// Keeps what each addition rounds away.
class Sum {
 public:
  void operator+=(double term) {
    const double next = total_ + term;
    const double taken = next - total_;
    lost_ += (total_ - (next - taken)) + (term - taken);
    total_ = next;
  }

  double value() const { return std::isfinite(total_) ? total_ + lost_ : total_; }

 private:
  double total_ = 0;
  double lost_ = 0;
};

/// Calls `visit(position, count)` for each block of `length` from `begin` to `end`.
void for_each_block(Index begin, Index end, Index length, auto visit) {
  for (Index at = begin; at < end; at += length) visit(at, std::min(length, end - at));
}

/// The sum of what those calls return.
double sum_blocks(Index begin, Index end, Index length, auto term) {
  Sum sum;
  for_each_block(begin, end, length, [&](Index at, Index count) { sum += term(at, count); });
  return sum.value();
}

/// Adds up `sum_range(begin, end)` over pieces of `n` items, on threads if `bytes` of work pay for
/// them. The pieces are multiples of `grain`, and depend on nothing else but `n`.
double sum_pieces(const Execution& execution, Index n, Index grain, Index bytes, auto sum_range) {
  if (n <= grain) return n > 0 ? sum_range(Index{0}, n) : 0;
  const auto divide_up = [](Index a, Index b) { return (a - 1) / b + 1; };
  const Index length = divide_up(divide_up(n, grain), Chunks::max_count) * grain;
  const Index pieces = divide_up(n, length);
  std::array<double, Chunks::max_count> sums;
  Chunks(execution, pieces, bytes).run([&](Index first, Index last) {
    for (Index i = first; i < last; ++i) {
      sums[i] = sum_range(i * length, i * length + std::min(length, n - i * length));
    }
  });
  return sum_blocks(0, pieces, 1, [&](Index i, Index /*count*/) { return sums[i]; });
}

}  // namespace lanewise::detail
