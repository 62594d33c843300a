#include <array>
#include <cstdint>
#include <lanewise/lanewise.hpp>
#include <lanewise/nn.hpp>
#include <type_traits>
#include <vector>

#include "expect.h"

namespace lw = lanewise;

static_assert(!std::is_convertible_v<std::vector<bool>&, lw::Mask>);
static_assert(!std::is_convertible_v<std::vector<bool>&, lw::MutableMask>);
static_assert(std::is_convertible_v<std::array<bool, 4>&, lw::Mask>);
static_assert(std::is_convertible_v<std::array<bool, 4>&, lw::MutableMask>);

namespace {

// Floats are held as their bits, out of reach of this program's own -ffast-math.
using Floats = std::vector<std::uint32_t>;
constexpr std::uint32_t zero = 0, minus_zero = 0x80000000, one = 0x3f800000, nan = 0x7fc00123;
constexpr std::size_t length = 67;  // whole vectors and a tail

lw::View f32(const Floats& bits) { return {bits.data(), lw::DType::f32, {bits.size()}}; }

bool minimum_is(std::uint32_t a, std::uint32_t b, lw::Nan rule, std::uint32_t expected) {
  Floats out(length, ~expected);
  lw::minimum({f32(Floats(length, a)), f32(Floats(length, b))},
              lw::MutableView(out.data(), lw::DType::f32, {length}), {.nan = rule});
  return out == Floats(length, expected);
}

bool holds(std::uint32_t a, lw::Compare op, std::uint32_t b) {
  std::vector<std::uint8_t> out(length);
  lw::compare(f32(Floats(length, a)), op, f32(Floats(length, b)), out);
  EXPECT(out == std::vector(length, out[0]));
  return out[0] == 1;
}

bool bce_refuses(std::uint32_t x) {
  try {
    lw::bce(f32(Floats(length, x)), f32(Floats(length, one)));
    return false;
  } catch (const lw::Error&) {
    return true;
  }
}

}  // namespace

int main() {
  for (const auto isa : lw::available_isas()) {
    lw::set_isa(isa);
    EXPECT(minimum_is(zero, minus_zero, lw::Nan::propagate, zero));
    EXPECT(minimum_is(minus_zero, zero, lw::Nan::propagate, minus_zero));
    EXPECT(minimum_is(one, nan, lw::Nan::propagate, nan));
    EXPECT(minimum_is(nan, one, lw::Nan::skip, one));
    EXPECT(minimum_is(nan, one, lw::Nan::keep_first, nan));
    EXPECT(holds(zero, lw::Compare::equal, minus_zero));
    EXPECT(holds(nan, lw::Compare::not_equal, nan));
    EXPECT(!holds(nan, lw::Compare::less_equal, one));
    EXPECT(bce_refuses(nan) && !bce_refuses(one));
  }

  lw::nn::CMinTable cmin;
  const lw::Tensor least =
      cmin.forward({lw::Tensor::of<float>({2}, {1, 5}), lw::Tensor::of<float>({2}, {3, 4})});
  EXPECT((least.to_vector<float>() == std::vector<float>{1, 4}));
}
