// Stands in for kernels/masks/compare.cpp.

#include "order.hpp"

namespace lanewise::scalar {
namespace {

/// `test(i, count, flags)` writes the conditions of up to `run` elements from `i` on.
void write_conditions(auto test, Index run, bool inverted, Index n, MaskSink out) {
  const bool is_direct = !out.packed && !inverted;
  Flags tile;
  for_each_block(0, n, tile_length, [&](Index first, Index length) {
    std::byte* const to = out.data + (out.packed ? first / 8 : first);
    std::byte* const flags = is_direct ? to : tile.data();
    for_each_block(0, length, run,
                   [&](Index j, Index count) { test(first + j, count, flags + j); });
    if (!is_direct) tuned.convert_mask(as_mask(flags, inverted), length, {to, out.packed});
  });
}

using CompareRun = void(const std::byte* a, const std::byte* b, Index count, std::byte* flags);

template <class V, bool Holds(V, V)>
[[gnu::flatten]] void compare_run(const std::byte* a, const std::byte* b, Index count,
                                  std::byte* flags) {
  for_each_lane(count, [&](Index j) {
    set_element<u8>(flags, j, Holds(element<V>(a, j), element<V>(b, j)));
  });
}

[[gnu::noinline]] void compare_runs(Source a, Source b, bool inverted, Index n, MaskSink out,
                                    CompareRun* run) {
  const auto test = [&](Index i, Index count, std::byte* to) { run(a.at(i), b.at(i), count, to); };
  write_conditions(test, std::min(run_length(a), run_length(b)), inverted, n, out);
}

template <class V, bool Holds(V, V)>
void compare(Source a, Source b, bool inverted, Index n, MaskSink out) {
  compare_runs(a, b, inverted, n, out, compare_run<V, Holds>);
}

template <class U, bool Float>
[[gnu::flatten, gnu::noinline]] void test_run(const std::byte* x, U low, U span, Index count,
                                              std::byte* flags) {
  for_each_lane(count, [&](Index j) {
    U key = element<U>(x, j);
    if constexpr (Float) {
      key ^= static_cast<U>(static_cast<std::make_signed_t<U>>(key) >> (8 * sizeof(U) - 1)) >> 1;
    }
    set_element<u8>(flags, j, static_cast<U>(key - low) <= span);
  });
}

template <class U, bool Float>
void test_within(Source x, Interval interval, Index n, MaskSink out) {
  const auto test = [&](Index i, Index count, std::byte* flags) {
    test_run<U, Float>(x.at(i), interval.low, interval.span, count, flags);
  };
  write_conditions(test, run_length(x), interval.inverted, n, out);
}

template <class U, bool Float>
Index count_in_interval(Source x, Interval interval, Index n) {
  Index total = 0;
  Flags flags;
  for_each_block(0, n, run_length(x), [&](Index i, Index count) {
    test_run<U, Float>(x.at(i), interval.low, interval.span, count, flags.data());
    total += tuned.count(as_mask(flags.data(), interval.inverted), count);
  });
  return total;
}

}  // namespace

constinit const slot::less generic::less =
    by_dtype<time64>([]<class T>() { return &compare<ValueOf<T>, ElementOrder<T>::less>; });

constinit const slot::less_equal generic::less_equal =
    by_dtype<time64>([]<class T>() { return &compare<ValueOf<T>, ElementOrder<T>::less_equal>; });

// Integers of either sign share a kernel.
constinit const slot::equal generic::equal = by_dtype<time64>([]<class T>() {
  using Shared = std::conditional_t<is_float<T>, T, UintOf<T>>;
  return &compare<ValueOf<Shared>, ElementOrder<Shared>::equal>;
});

constinit const slot::within generic::within =
    by_dtype([]<class T>() { return &test_within<UintOf<T>, is_float<T>>; });

constinit const slot::count_within generic::count_within =
    by_dtype([]<class T>() { return &count_in_interval<UintOf<T>, is_float<T>>; });

}  // namespace lanewise::scalar
