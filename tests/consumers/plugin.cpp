// A shared object with a static lanewise inside. .ci/consumers checks what it exports.

#include <lanewise/lanewise.h>

#include <lanewise/lanewise.hpp>
#include <lanewise/nn.hpp>
#include <vector>

// This starts threads while the loader holds its lock.
[[maybe_unused]] static const auto counted_at_load = [] {
  lanewise::set_max_threads(2);
  return lanewise::count(std::vector<std::uint8_t>(8 << 20, 1));
}();

extern "C" __attribute__((visibility("default"))) double plugin_score(const char* isa) {
  if (lw_set_isa(isa) != LW_OK) return -1;
  const lanewise::Tensor x = lanewise::Tensor::zeros({1});
  return lanewise::nn::MSECriterion().forward(x, x);
}
