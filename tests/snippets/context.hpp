#pragma once

// What the C++ snippets use without declaring it. Each page has a namespace, named after its file.

#include <cmath>
#include <cstdint>
#include <lanewise/lanewise.hpp>
#include <lanewise/nn.hpp>
#include <memory>
#include <string>
#include <vector>

#include "snippets/expect.h"

namespace lw = lanewise;

namespace snippets::functions_page {

using Ints = std::vector<int>;
using Floats = std::vector<float>;
using Bytes = std::vector<std::uint8_t>;

}  // namespace snippets::functions_page

namespace snippets::losses_page {

// Equal logits make the perplexity the size of the vocabulary. The last step is padding.
inline constexpr int batch = 1, steps = 2, vocabulary = 4;
inline float data[batch * steps * vocabulary] = {0, 0, 0, 0, 1, 2, 3, 4};
inline constexpr int tokens[] = {2, -1};
inline constexpr bool is_token[] = {true, false};

}  // namespace snippets::losses_page

namespace snippets::modules_page {

inline const auto dy = lw::Tensor::of<float>({3}, {7, 8, 9});
inline const auto input = lw::Tensor::of<float>({2, 2}, {1, 2, 3, 4});
inline const auto target = lw::Tensor::zeros({2, 2});
inline const auto padding = lw::Tensor::of<bool>({2, 2}, {false, false, false, true});

}  // namespace snippets::modules_page

namespace snippets::embedding_page {

/// Stands in for oneTBB, on the calling thread.
namespace tbb {

struct task_arena {
  bool was_used = false;

  void execute(const auto& work) {
    was_used = true;
    work();
  }
};

void parallel_for(std::int64_t first, std::int64_t last, const auto& body) {
  for (std::int64_t i = first; i < last; ++i) body(i);
}

}  // namespace tbb

inline tbb::task_arena arena;

// Large enough to be shared among threads.
inline const auto image = lw::Tensor::zeros({2048, 2048, 3}, lw::DType::u8);

}  // namespace snippets::embedding_page
