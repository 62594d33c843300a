#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "lanewise/lanewise.hpp"
#include "lanewise/nn.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/random.hpp"

namespace lanewise::test {

using Doubles = std::vector<double>;

inline Tensor f64(const Shape& shape, List<double> items) { return Tensor::of(shape, items); }
inline Tensor i64(const Shape& shape, List<std::int64_t> items) { return Tensor::of(shape, items); }
inline Tensor u8(const Shape& shape, List<std::uint8_t> items) { return Tensor::of(shape, items); }
inline Doubles values(const Tensor& x) { return x.to_vector<double>(); }
inline double& at(const Tensor& x, std::int64_t i) { return static_cast<double*>(x.data())[i]; }
inline Catch::Approx near(double value) { return Catch::Approx(value).epsilon(0).margin(1e-6); }

/// 1, 2, 3 and so on, as f64.
inline Tensor counting(const Shape& shape) {
  Tensor x = Tensor::zeros(shape, DType::f64);
  for (std::int64_t i = 0; i < x.size(); ++i) at(x, i) = static_cast<double>(i + 1);
  return x;
}

/// f64 from 0.05 to 0.95, which suits every loss.
inline Tensor uniform(const Shape& shape, Random& random) {
  Tensor x = Tensor::zeros(shape, DType::f64);
  for (std::int64_t i = 0; i < x.size(); ++i) at(x, i) = 0.05 + 0.9 * random.unit();
  return x;
}

inline void check_tensor(const Tensor& x, const Shape& shape, const Doubles& expected) {
  REQUIRE(to_string(x.shape()) == to_string(shape));
  const Doubles actual = values(x);
  REQUIRE(actual.size() == expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) {
    INFO("element " << i);
    if (actual[i] != expected[i]) CHECK(actual[i] == near(expected[i]));
  }
}

/// Checks `grad` against central differences of `f`, which reads the f64 tensor `x`.
inline void check_differences(const Tensor& grad, const Tensor& x,
                              const std::function<double()>& f) {
  constexpr double step = 1e-6;
  Doubles slopes;
  for (std::int64_t i = 0; i < x.size(); ++i) {
    const double saved = at(x, i);
    at(x, i) = saved + step;
    const double above = f();
    at(x, i) = saved - step;
    slopes.push_back((above - f()) / (2 * step));
    at(x, i) = saved;
  }
  CHECK(slopes != Doubles(slopes.size()));
  check_tensor(grad, x.shape(), slopes);
}

/// The backward runs on a fresh clone, which has seen no forward.
inline void check_gradient(const nn::Criterion& criterion, const Tensor& x, const Tensor& target) {
  const auto probe = criterion.clone();
  check_differences(criterion.clone()->backward(x, target), x,
                    [&] { return probe->forward(x, target); });
}

/// A criterion as a user would write it: the sum of weight * (x - target)^3, with no mask.
class Cubic : public nn::Criterion {
 public:
  double forward(const Tensor& input, const Tensor& target) override {
    ++*calls;
    double sum = 0;
    for (const double d : differences(input, target)) sum += values(weight)[0] * d * d * d;
    return sum;
  }

  Tensor backward(const Tensor& input, const Tensor& target) override {
    ++*calls;
    Doubles grad = differences(input, target);
    for (double& d : grad) d = 3 * values(weight)[0] * d * d;
    return f64(input.shape(), grad).to(input.type());
  }

  std::unique_ptr<Criterion> clone() const override { return std::make_unique<Cubic>(*this); }
  void to(DType dtype) override { weight = weight.to(dtype); }

  Tensor weight = f64({}, {1});
  std::shared_ptr<int> calls = std::make_shared<int>();  // shared by all clones

 private:
  static Doubles differences(const Tensor& input, const Tensor& target) {
    Doubles result = values(input);
    const Doubles wanted = values(target);
    for (std::size_t i = 0; i < result.size(); ++i) result[i] -= wanted.at(i);
    return result;
  }
};

}  // namespace lanewise::test
