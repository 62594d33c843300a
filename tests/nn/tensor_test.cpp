#include <array>
#include <complex>
#include <limits>

#include "nn/helpers.hpp"

namespace lanewise::test {
namespace {

TEST_CASE("A tensor owns aligned storage, which its copies, slices and reshapes share", "[nn]") {
  Tensor row;
  CHECK(row.size() == 0);
  {
    const Tensor x = counting({3, 2});
    CHECK(reinterpret_cast<std::uintptr_t>(x.data()) % 64 == 0);
    row = x[1];
    const Tensor own = Tensor::copy_of(x);
    at(x.reshape({6}), 2) = 30;
    check_tensor(x.slice(1, 3), {2, 2}, {30, 4, 5, 6});
    check_tensor(x.slice(3, 3), {0, 2}, {});
    check_tensor(own, {3, 2}, {1, 2, 3, 4, 5, 6});
  }
  check_tensor(row, {2}, {30, 4});
  check_tensor(row[1], {}, {4});
  check_tensor(Tensor::zeros({2, 0})[1], {0}, {});
  check_tensor(Tensor::zeros({2}), {2}, {0, 0});
}

TEST_CASE("A tensor copies strided and opaque views", "[nn]") {
  const std::array<double, 4> square{1, 2, 3, 4};
  check_tensor(Tensor::copy_of(View(square.data(), {2, 2}, {8, 16})), {2, 2}, {1, 3, 2, 4});
  const std::vector<std::complex<float>> points{{1, 2}, {3, 4}};
  CHECK(Tensor::copy_of(points).to_vector<std::complex<float>>() == points);
}

TEST_CASE("A tensor passes to functions as a view, a mask and an operand", "[nn]") {
  const Tensor a = f64({3}, {1, 5, 2}), b = f64({3}, {3, 4, -1});
  const Tensor mask = Tensor::zeros({3}, DType::boolean), out = Tensor::zeros({3}, DType::f64);
  compare(a, Compare::less, b, mask);
  CHECK(mask.to_vector<bool>() == std::vector<bool>{true, false, false});
  where(mask, a, b, out);
  CHECK(values(out) == Doubles{1, 4, -1});
  maximum({a, b, 4.5}, out);
  CHECK(values(out) == Doubles{4.5, 5, 4.5});
  CHECK(mse(a, b, {.mask = mask, .grad = out}).value == 4);
  CHECK(values(out) == Doubles{-4, 0, 0});
}

TEST_CASE("A tensor converts from every number type to every float type", "[nn]") {
  const std::array sources{
      Tensor::of<std::int8_t>({2}, {-3, 100}), Tensor::of<std::int16_t>({2}, {-3, 100}),
      Tensor::of<std::int32_t>({2}, {-3, 100}), i64({2}, {-3, 100}), f64({2}, {-3, 100})};
  for (const DType dtype : {DType::f16, DType::bf16, DType::f32, DType::f64}) {
    for (const Tensor& source : sources) {
      CHECK(source.to(dtype).dtype() == dtype);
      CHECK(values(source.to(dtype)) == Doubles{-3, 100});
    }
  }
  CHECK(values(u8({1}, {255})) == Doubles{255});
  CHECK(values(Tensor::of<std::uint16_t>({1}, {65535})) == Doubles{65535});
  CHECK(values(Tensor::of<std::uint32_t>({1}, {1U << 31})) == Doubles{0x1p31});
  CHECK(values(Tensor::of<std::uint64_t>({1}, {1ULL << 63})) == Doubles{0x1p63});
  const std::array<std::uint8_t, 2> bytes{0, 128};
  CHECK(values(Tensor::copy_of(View(bytes.data(), DType::boolean, {2}))) == Doubles{0, 1});

  const double inf = std::numeric_limits<double>::infinity();
  CHECK(values(f64({3}, {2049, 2051, 1e9}).to(DType::f16)) == Doubles{2048, 2052, inf});
  CHECK(values(counting({2000}).to(DType::f32)) == values(counting({2000})));
  CHECK(sources[3].to(DType::i64).data() == sources[3].data());
}

TEST_CASE("A tensor refuses bad arguments", "[nn]") {
  const Tensor x = counting({3, 2});
  check_refused([] { f64({2, 2}, {1, 2, 3}); }, {"Tensor", "[2, 2]", "4", "3"});
  check_refused([] { Tensor::zeros({-1}); }, {"[-1]"});
  check_refused([] { Tensor::zeros({1LL << 40, 1LL << 40}); }, {"overflows"});
  check_refused([&] { return x.reshape({5}); }, {"[5]", "6"});
  check_refused([&] { x[3]; }, {"[3, 2]", "row 3"});
  check_refused([&] { x[-1]; }, {"row -1"});
  check_refused([&] { x[0][0][0]; }, {"[]"});
  check_refused([&] { return x.slice(2, 1); }, {"[2, 1)"});
  check_refused([&] { return x.slice(0, 4); }, {"[0, 4)"});
  check_refused([&] { return x.to(DType::i32); }, {"i32", "f32"}, {}, Error::Kind::dtype);
  check_refused([] { return Tensor::zeros({1}, opaque(4)).to(DType::f32); }, {"opaque[4]"}, {},
                Error::Kind::dtype);
}

TEST_CASE("zero_mask_of marks the rows that are all zero", "[nn]") {
  const Tensor x = f64({2, 2, 2}, {0, -0.0, 0, 0, NAN, 0, 0, 0});
  for (const DType dtype : {DType::f16, DType::bf16, DType::f32, DType::f64}) {
    CHECK(nn::zero_mask_of(x.to(dtype), 1).dtype() == DType::boolean);
    check_tensor(nn::zero_mask_of(x.to(dtype), 0), {}, {0});
    check_tensor(nn::zero_mask_of(x.to(dtype), 1), {2}, {1, 0});
    check_tensor(nn::zero_mask_of(x.to(dtype), 2), {2, 2}, {1, 1, 0, 1});
  }
  // An integer's sign bit counts, and so does a float too small to square.
  check_tensor(nn::zero_mask_of(i64({2}, {INT64_MIN, 0}), 1), {2}, {0, 1});
  check_tensor(nn::zero_mask_of(f64({1}, {5e-324}), 1), {1}, {0});
  check_tensor(nn::zero_mask_of(Tensor::zeros({2, 0}), 1), {2}, {1, 1});
  check_tensor(nn::zero_mask_of(Tensor::zeros({0, 2}), 1), {0}, {});
  check_tensor(nn::zero_mask_of(Tensor::zeros({2}, opaque(3)), 1), {2}, {1, 1});
  check_refused([&] { nn::zero_mask_of(x, 4); }, {"zero_mask_of", "leading_axes is 4", "3"});

  // One non-zero element, at each place of a long row.
  constexpr std::int64_t width = 150;
  const Tensor diagonal = Tensor::zeros({width + 1, width}, DType::f64);
  for (std::int64_t i = 0; i < width; ++i) at(diagonal[i], i) = -1;
  Doubles expected(width + 1);
  expected.back() = 1;
  CHECK(values(nn::zero_mask_of(diagonal, 1)) == expected);
}

}  // namespace
}  // namespace lanewise::test
