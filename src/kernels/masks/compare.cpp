#include "kernels/simd/intervals.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

/// `test_from(i, left)` gives the test of the vectors from element `i` on.
template <class U>
void write_conditions(auto test_from, bool inverted, Index n, MaskSink out) {
  if (out.packed) {
    const Word flip = inverted ? all_set : 0;
    for_each_unpadded_step<word_bits>(n, [&](Index i, auto left) {
      store_bits(out.data + (i >> 3), test_word<U>(test_from(i, left)) ^ flip, left);
    });
  } else {
    const Vec<u8> flip(u8{inverted});
    // One vector of byte lanes is too little work to hide the loop.
    constexpr Index step = sizeof(U) == 1 && unrolled ? word_bits : vector_bytes;
    for_each_unpadded_step<step>(n, [&](Index i, auto left) {
      const auto test = test_from(i, left);
#pragma GCC unroll 4
      for (Index j = 0; j < step; j += vector_bytes) {
        store(out.data + i + j, ones_where(test_bytes<U>(test, j)) ^ flip, left - j);
      }
    });
  }
}

/// Calls `whole_words(a, b, n, out)` on the body, and on a padded copy of the tail.
void with_tail(auto whole_words, Source a, Source b, Index size, Index n, MaskSink out) {
  const Index left = has_mask_registers ? 0 : n % word_bits;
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
  const auto test_from = [&](Index i, auto left) {
    return [x = a.at(i), y = b.at(i), left](Index j) {
      return Holds(load<U>(x + j * sizeof(U), left - j), load<U>(y + j * sizeof(U), left - j));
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

/// Integers need only one of `<` and `<=`, as each is the inverse of the other, swapped. Without an
/// unsigned comparison, `<=` is the cheaper: whether a lane is the minimum.
template <class T>
constexpr bool compares_by_minimum = std::is_unsigned_v<T> && sizeof(T) < 8 &&
                                     !has_unsigned_compare;

template <class U>
Bool<U> is_minimum(Vec<U> a, Vec<U> b) {
  return xsimd::min(a, b) == a;
}

template <class T, class U = UintOf<T>>
void compare_less(Source a, Source b, bool inverted, Index n, MaskSink out) {
  if constexpr (compares_by_minimum<T>) {
    compare<U, is_minimum<U>>(b, a, !inverted, n, out);
  } else {
    compare<U, Order<T>::less>(a, b, inverted, n, out);
  }
}

template <class T, class U = UintOf<T>>
void compare_less_equal(Source a, Source b, bool inverted, Index n, MaskSink out) {
  if constexpr (is_float<T>) {
    compare<U, Order<T>::less_equal>(a, b, inverted, n, out);
  } else {
    compare_less<T>(b, a, !inverted, n, out);
  }
}

template <class T, class U = UintOf<T>>
[[gnu::flatten, gnu::noinline]] void within_words(Source x, Interval interval, Index n,
                                                  MaskSink out) {
  with_test<T>(interval, [&](auto test) {
    const auto test_from = [&](Index i, auto left) {
      return [&test, from = x.at(i), left](Index j) {
        return test(load<U>(from + j * sizeof(U), left - j));
      };
    };
    write_conditions<U>(test_from, test.inverted, n, out);
  });
}

template <class T>
void test_within(Source x, Interval interval, Index n, MaskSink out) {
  const auto whole_words = [&](Source run, Source /*unused*/, Index count, MaskSink to) {
    within_words<T>(run, interval, count, to);
  };
  with_tail(whole_words, x, x, sizeof(T), n, out);
}

template <class T>
[[gnu::flatten]] Index count_in_interval(Source x, Interval interval, Index n) {
  return with_test<T>(interval, [&]<class Test>(Test test) {
    const TestedWords<UintOf<T>, Test> words(x, test);
    Index count = 0;
    for_each_step_of_quarters<word_bits>(
        n, [&](Index i, auto left) { count += std::popcount(words(i, left)); });
    return count;
  });
}

}  // namespace

constinit const slot::less generic::less =
    by_dtype<time64>([]<class T>() { return &compare_less<T>; });

constinit const slot::less_equal generic::less_equal =
    by_dtype<time64>([]<class T>() { return &compare_less_equal<T>; });

// Integers of either sign share a kernel.
constinit const slot::equal generic::equal = by_dtype<time64>([]<class T, class U = UintOf<T>>() {
  return &compare<U, Order<std::conditional_t<is_float<T>, T, U>>::equal>;
});

constinit const slot::within generic::within =
    by_dtype([]<class T>() { return &test_within<IntervalType<T>>; });

constinit const slot::count_within generic::count_within =
    by_dtype([]<class T>() { return &count_in_interval<IntervalType<T>>; });

}  // namespace lanewise::LANEWISE_TIER
