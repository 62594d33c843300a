#include "kernels/simd/order.hpp"
#include "kernels/simd/padded.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

/// For whole words. `test_from(i)` gives the test of the vectors from element `i` on.
template <class U>
void write_conditions(auto test_from, bool inverted, Index n, MaskSink out) {
  if (out.packed) {
    const Word flip = inverted ? all_set : 0;
    for (Index i = 0; i < n; i += word_bits) {
      store_scalar(out.data + (i >> 3), test_word<U>(test_from(i)) ^ flip);
    }
  } else {
    const Vec<u8> flip(u8{inverted});
    for (Index i = 0; i < n; i += vector_bytes) {
      store(out.data + i, ones_where(test_bytes<U>(test_from(i), 0)) ^ flip);
    }
  }
}

/// Calls `whole_words(a, b, n, out)` on the body, and on a padded copy of the tail.
void with_tail(auto whole_words, Source a, Source b, Index size, Index n, MaskSink out) {
  const Index left = n % word_bits;
  const Index done = n - left;
  whole_words(a, b, done, out);
  if (left == 0) return;

  Padded x;
  Padded y;
  std::array<std::byte, word_bits> last;
  whole_words(x.fill(a.at(done), left, word_bits, size), y.fill(b.at(done), left, word_bits, size),
              word_bits, MaskSink{last.data(), out.packed});
  if (out.packed) return store_bits(out.data + done / 8, load_scalar<Word>(last.data()), left);
  std::memcpy(out.data + done, last.data(), left);
}

template <class U, Bool<U> Holds(Vec<U>, Vec<U>)>
[[gnu::flatten]] void compare_words(Source a, Source b, bool inverted, Index n, MaskSink out) {
  const auto test_from = [&](Index i) {
    return [x = a.at(i), y = b.at(i)](Index j) {
      return Holds(load<U>(x + j * sizeof(U)), load<U>(y + j * sizeof(U)));
    };
  };
  write_conditions<U>(test_from, inverted, n, out);
}

[[gnu::noinline]] void compare_with(CompareArrays* words, Index size, Source a, Source b,
                                    bool inverted, Index n, MaskSink out) {
  const auto whole_words = [&](Source x, Source y, Index count, MaskSink to) {
    words(x, y, inverted, count, to);
  };
  with_tail(whole_words, a, b, size, n, out);
}

template <class U, Bool<U> Holds(Vec<U>, Vec<U>)>
void compare(Source a, Source b, bool inverted, Index n, MaskSink out) {
  compare_with(compare_words<U, Holds>, sizeof(U), a, b, inverted, n, out);
}

template <class T, class U = UintOf<T>>
void compare_less_equal(Source a, Source b, bool inverted, Index n, MaskSink out) {
  if constexpr (std::is_integral_v<T>) {
    compare<U, Order<T>::less>(b, a, !inverted, n, out);
  } else {
    compare<U, Order<T>::less_equal>(a, b, inverted, n, out);
  }
}

template <class U, bool Float>
[[gnu::flatten, gnu::noinline]] void within_words(Source x, Interval interval, Index n,
                                                  MaskSink out) {
  const Outside<U, Float> outside(interval);
  write_conditions<U>([&](Index i) { return outside.from(x.at(i)); }, !interval.inverted, n, out);
}

template <class U, bool Float>
void test_within(Source x, Interval interval, Index n, MaskSink out) {
  const auto whole_words = [&](Source run, Source /*unused*/, Index count, MaskSink to) {
    within_words<U, Float>(run, interval, count, to);
  };
  with_tail(whole_words, x, x, sizeof(U), n, out);
}

template <class U, bool Float>
[[gnu::flatten]] Index count_in_interval(Source x, Interval interval, Index n) {
  return count_set(IntervalWords<U, Float>(x, interval), n);
}

}  // namespace

constinit const slot::less generic::less =
    by_dtype([]<class T>() { return &compare<UintOf<T>, Order<T>::less>; });

constinit const slot::less_equal generic::less_equal =
    by_dtype([]<class T>() { return &compare_less_equal<T>; });

// Integers of either sign share a kernel.
constinit const slot::equal generic::equal = by_dtype([]<class T, class U = UintOf<T>>() {
  return &compare<U, Order<std::conditional_t<is_float<T>, T, U>>::equal>;
});

constinit const slot::within generic::within =
    by_dtype([]<class T>() { return &test_within<UintOf<T>, is_float<T>>; });

constinit const slot::count_within generic::count_within =
    by_dtype([]<class T>() { return &count_in_interval<UintOf<T>, is_float<T>>; });

}  // namespace lanewise::LANEWISE_TIER
