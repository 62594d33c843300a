// A shared object with a static lanewise inside. .ci/consumers checks what it exports.

#include <lanewise/lanewise.h>

#include <lanewise/nn.hpp>

extern "C" __attribute__((visibility("default"))) double plugin_score(const char* isa) {
  if (lw_set_isa(isa) != LW_OK) return -1;
  const lanewise::Tensor x = lanewise::Tensor::zeros({1});
  return lanewise::nn::MSECriterion().forward(x, x);
}
