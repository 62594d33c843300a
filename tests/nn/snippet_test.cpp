#include <vector>

#include <lanewise/lanewise.hpp>
#include <lanewise/nn.hpp>

#include "support/catch.hpp"

namespace lw = lanewise;

TEST_CASE("The manual's module snippet works as written", "[nn]") {
  const auto dy = lw::Tensor::of<float>({3}, {0.1, 0.2, 0.3});
  const auto input = lw::Tensor::of<float>({2, 2}, {1, 2, 3, 4});
  const auto target = lw::Tensor::zeros({2, 2});
  const auto padding = lw::Tensor::of<bool>({2, 2}, {false, false, false, true});

  auto a = lw::Tensor::of<float>({3}, {1, 5, 2}), b = lw::Tensor::of<float>({3}, {3, 4, -1});
  lw::nn::CMinTable cmin;
  lw::Tensor y = cmin.forward({a, b});
  std::vector<lw::Tensor> grads = cmin.backward({a, b}, dy);

  lw::nn::SequencerCriterion loss(lw::nn::MSECriterion{}, {.size_average = true});
  loss.set_zero_mask(padding);
  double value = loss.forward(input, target);
  lw::Tensor grad = loss.backward(input, target);

  CHECK(y.to_vector<float>() == std::vector<float>{1, 4, -1});
  CHECK(grads.at(1).to_vector<float>() == std::vector<float>{0, 0.2, 0.3});
  CHECK(value == 5.75);
  CHECK(grad.to_vector<float>() == std::vector<float>{0.5, 1, 3, 0});
}
