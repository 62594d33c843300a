#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "targets/contest.hpp"

namespace lanewise::bench {

/// One way to do the job of a case without lanewise.
class Spelling {
 public:
  /// `function` takes a pointer for each of the workload's `arguments`, then the number of elements
  /// and, if it needs it, the length of a row. It returns the call's result, if there is one.
  template <class Result, class... Parameters>
  Spelling(std::string_view of_case, DType of_dtype, std::string name,
           Result (*function)(Parameters...))
      : case_name(of_case),
        dtype(of_dtype),
        label(std::move(name)),
        bind_([function](const Workload& work) { return bind(function, work); }) {}

  /// On the arrays of `work`, and under its check.
  Side side(Workload work) const {
    work.run = bind_(work);
    return {label, work};
  }

  std::string_view case_name;
  DType dtype;
  std::string label;

 private:
  struct Arguments {
    std::vector<Array> arrays;
    std::vector<Index> sizes;
    std::size_t arrays_taken = 0;
    std::size_t sizes_taken = 0;

    template <class T>
    T next() {
      if constexpr (std::is_pointer_v<T>) {
        return reinterpret_cast<T>(arrays.at(arrays_taken++).data);
      } else {
        return sizes.at(sizes_taken++);
      }
    }
  };

  // The call goes through a pointer, so the compiler cannot merge the repeated calls that time it.
  template <class Result, class... Parameters>
  static Loop bind(Result (*function)(Parameters...), const Workload& work) {
    const int turns = std::max(work.masks.turns(), 1);
    std::vector<std::tuple<Parameters...>> calls;
    for (int turn = 0; turn < turns; ++turn) {
      Arguments arguments{work.arguments(turn), {work.elements, work.row}};
      // Braces evaluate from left to right.
      calls.push_back({arguments.next<Parameters>()...});
    }
    double* const result = work.result;
    return in_turns(turns, [=](int turn) {
      if constexpr (std::is_void_v<Result>) {
        std::apply(function, calls[turn]);
      } else {
        *result = static_cast<double>(std::apply(function, calls[turn]));
      }
    });
  }

  std::function<Loop(const Workload&)> bind_;
};

}  // namespace lanewise::bench
