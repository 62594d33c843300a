#include "targets/loops.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string>

// Each loop is kept out of line, or the compiler could merge the repeated calls that time it.

namespace lanewise::bench {
namespace {

using std::uint8_t;

// No compiler vectorises these two, so they are the branchless scalar loops as well.
template <class T>
[[gnu::noinline]] Index compress(const T* x, const uint8_t* mask, T* __restrict out, Index n) {
  Index count = 0;
  for (Index i = 0; i < n; ++i) {
    out[count] = x[i];
    count += mask[i] != 0;
  }
  return count;
}

[[gnu::noinline]] void expand(const std::uint32_t* values, const uint8_t* mask,
                              std::uint32_t* __restrict out, Index n) {
  for (Index i = 0; i < n; ++i) {
    const std::uint32_t set = mask[i] != 0;
    out[i] = *values & -set;
    values += set;
  }
}

[[gnu::noinline]] void where(const uint8_t* mask, const float* a, const float* b,
                             float* __restrict out, Index n) {
  for (Index i = 0; i < n; ++i) {
    const float if_set = a[i], if_clear = b[i];
    out[i] = mask[i] != 0 ? if_set : if_clear;
  }
}

[[gnu::noinline]] void less(const float* a, const float* b, uint8_t* __restrict out, Index n) {
  for (Index i = 0; i < n; ++i) out[i] = a[i] < b[i];
}

[[gnu::noinline]] void minimum(const float* a, const float* b, const float* c, const float* d,
                               float* __restrict out, Index n) {
  for (Index i = 0; i < n; ++i) out[i] = std::min(std::min(a[i], b[i]), std::min(c[i], d[i]));
}

[[gnu::noinline]] void minimum(const float* a, const float* b, const float* c, const float* d,
                               float* __restrict out, uint8_t* __restrict winner, Index n) {
  for (Index i = 0; i < n; ++i) {
    // Arithmetic finds the winner: GCC turns a chain of selects into branches, and stays scalar.
    const float w = a[i], x = b[i], y = c[i], z = d[i];
    const float best = std::min(std::min(w, x), std::min(y, z));
    winner[i] = (w != best) * (1 + (x != best) * (1 + (y != best)));
    out[i] = best;
  }
}

[[gnu::noinline]] void causal_mask(const float* x, float* __restrict out, Index rows, Index side) {
  for (Index r = 0; r < rows; ++r, x += side, out += side) {
    const Index kept = r % side + 1;
    std::copy(x, x + kept, out);
    std::fill(out + kept, out + side, -std::numeric_limits<float>::infinity());
  }
}

[[gnu::noinline]] void reverse(const float* x, float* __restrict out, Index n) {
  for (Index i = 0; i < n; ++i) out[i] = x[n - 1 - i];
}

[[gnu::noinline]] void mirror(const uint8_t* x, uint8_t* __restrict out, Index rows, Index width) {
  for (Index r = 0; r < rows; ++r, x += 3 * width, out += 3 * width) {
    for (Index i = 0; i < width; ++i) {
      for (Index c = 0; c < 3; ++c) out[3 * i + c] = x[3 * (width - 1 - i) + c];
    }
  }
}

[[gnu::noinline]] double cross_entropy(const float* x, const std::int64_t* labels,
                                       const uint8_t* mask, float* __restrict grad, Index rows,
                                       Index classes) {
  const auto counted = static_cast<float>(rows - std::count(mask, mask + rows, 0));
  const float scale = static_cast<float>(rows) / counted;
  double total = 0;
  for (Index r = 0; r < rows; ++r, x += classes, grad += classes) {
    if (mask[r] == 0) {
      std::fill(grad, grad + classes, 0.0F);
      continue;
    }
    const float top = *std::max_element(x, x + classes);
    float sum = 0;
    for (Index c = 0; c < classes; ++c) sum += grad[c] = std::exp(x[c] - top);
    for (Index c = 0; c < classes; ++c) grad[c] *= scale / sum;
    grad[labels[r]] -= scale;
    total += std::log(sum) + top - x[labels[r]];
  }
  return total / counted;
}

/// Passes as a pointer to any element.
struct Pointer {
  std::byte* data;

  template <class T>
  operator T*() const {
    return reinterpret_cast<T*>(data);
  }
};

std::vector<Pointer> pointers_to(const std::vector<Array>& arrays) {
  std::vector<Pointer> pointers;
  pointers.reserve(arrays.size());
  for (const Array& array : arrays) pointers.push_back({array.data});
  return pointers;
}

}  // namespace

Loop native_loop(std::string_view name, const Workload& work) {
  const std::vector<Pointer> in = pointers_to(work.in), out = pointers_to(work.out),
                             masks = pointers_to(work.masks.arrays);
  const Index n = work.elements, row = work.row;
  const int turns = work.masks.turns();
  double* result = work.result;

  if (name == "compress" && work.dtype == DType::u8) {
    return in_turns(turns, [=](int t) { *result = compress<uint8_t>(in[0], masks[t], out[0], n); });
  }
  if (name == "compress") {
    return in_turns(turns, [=](int t) { *result = compress<float>(in[0], masks[t], out[0], n); });
  }
  if (name == "expand") return in_turns(turns, [=](int t) { expand(in[0], masks[t], out[0], n); });
  if (name == "where") {
    return in_turns(turns, [=](int t) { where(masks[t], in[0], in[1], out[0], n); });
  }
  if (name == "compare") return repeating([=] { less(in[0], in[1], out[0], n); });
  if (name == "minimum4") return repeating([=] { minimum(in[0], in[1], in[2], in[3], out[0], n); });
  if (name == "minimum4_winner") {
    return repeating([=] { minimum(in[0], in[1], in[2], in[3], out[0], out[1], n); });
  }
  if (name == "causal_mask") return repeating([=] { causal_mask(in[0], out[0], n / row, row); });
  if (name == "reverse") return repeating([=] { reverse(in[0], out[0], n); });
  if (name == "mirror_rgb") return repeating([=] { mirror(in[0], out[0], n / row, row / 3); });
  if (name == "cross_entropy") {
    return in_turns(turns, [=](int t) {
      *result = cross_entropy(in[0], in[1], masks[t], out[0], n / row, row);
    });
  }
  throw std::invalid_argument("no native loop for " + std::string(name));
}

}  // namespace lanewise::bench
