#include "kernels/compare.hpp"

#include "kernels/simd/order.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

/// `test_from(i)` gives the test of the vectors from element `i` on.
template <class U>
void write_conditions(auto test_from, bool inverted, Index n, MaskSink out) {
  if (out.packed) {
    const Word flip = inverted ? all_set : 0;
    return for_each_step<word_bits>(n, [&](Index i, auto left) {
      store_bits(out.data + (i >> 3), test_word<U>(test_from(i), left) ^ flip, left);
    });
  }
  const Vec<u8> flip(u8{inverted});
  for_each_step<vector_bytes>(n, [&](Index i, auto left) {
    store(out.data + i, ones_where(test_bytes<U>(test_from(i), 0, left)) ^ flip, left);
  });
}

template <class U, Bool<U> Holds(Vec<U>, Vec<U>)>
[[gnu::flatten]] void compare_arrays(Source a, Source b, bool inverted, Index n, MaskSink out) {
  const auto test_from = [&](Index i) {
    return [x = a.at(i), y = b.at(i)](Index j, auto left) {
      return Holds(load<U>(x + j * sizeof(U), left), load<U>(y + j * sizeof(U), left));
    };
  };
  write_conditions<U>(test_from, inverted, n, out);
}

template <class U, bool Float>
[[gnu::flatten]] void within(Source x, Interval interval, Index n, MaskSink out) {
  const Outside<U, Float> outside(x, interval);
  write_conditions<U>([&](Index i) { return outside.from(i); }, !interval.inverted, n, out);
}

template <class U, bool Float>
[[gnu::flatten]] Index count_within(Source x, Interval interval, Index n) {
  return count_set(interval_words<U, Float>(x, interval), n);
}

}  // namespace

extern constinit const CompareKernels compare_kernels{by_dtype([]<class T>() {
  using U = UintOf<T>;
  constexpr bool is_float = !std::is_integral_v<T>;
  return CompareKernels::OfDType{
      .less = compare_arrays<U, Order<T>::less>,
      .less_equal = compare_arrays<U, Order<T>::less_equal>,
      .equal = compare_arrays<U, Order<std::conditional_t<is_float, T, U>>::equal>,
      .within = within<U, is_float>,
      .count_within = count_within<U, is_float>,
  };
})};

}  // namespace lanewise::LANEWISE_TIER
