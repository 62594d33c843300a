#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>

#include "lanewise/dtype.hpp"
#include "reference/number.hpp"
#include "support/catch.hpp"
#include "support/settings.hpp"

namespace lanewise::test {
namespace {

/// Every number comes back from `float` as it was, and rounding agrees with the reference at and
/// on either side of each midpoint.
template <class Half>
void check_conversions() {
  constexpr DType dtype = element_type_of<Half>.dtype();
  const auto value_of = [](std::uint16_t bits) {
    return static_cast<double>(reference::decode(dtype, reinterpret_cast<std::byte*>(&bits)));
  };
  const auto rounds_right = [&](double value) {
    return value_of(Half::from(value).bits) == reference::round_to(dtype, value);
  };

  for (std::uint64_t pattern = 0; pattern < 0x10000; pattern += 2 * settings().thin - 1) {
    const auto bits = static_cast<std::uint16_t>(pattern);
    const double value = value_of(bits);
    const auto widened = static_cast<float>(Half{bits});
    bool right = std::isnan(widened) && std::isnan(value_of(Half::from(value).bits));
    if (!std::isnan(value)) {
      right = widened == value && Half::from(widened).bits == bits;
      const double midpoint = (value + value_of(bits + 1)) / 2;
      if (std::isfinite(midpoint)) {
        right = right && rounds_right(midpoint) && rounds_right(std::nextafter(midpoint, 0)) &&
                rounds_right(std::nextafter(midpoint, 2 * midpoint));
      }
    }
    if (!right) FAIL("wrong at or after the pattern " << bits);
  }
  SUCCEED();
}

TEST_CASE("float16 converts exactly, and rounds once to nearest even", "[dtype]") {
  check_conversions<float16>();
  CHECK(float16::from(1).bits == 0x3C00);
  CHECK(float16::from(-0.0).bits == 0x8000);
  CHECK(float16::from(0x1p-24).bits == 0x0001);
  CHECK(float16::from(-1e-300).bits == 0x8000);
  CHECK(float16::from(65519.999).bits == 0x7BFF);
  CHECK(float16::from(65520).bits == 0x7C00);
  CHECK(float16::from(-1e300).bits == 0xFC00);
}

TEST_CASE("bfloat16 converts exactly, and rounds once to nearest even", "[dtype]") {
  check_conversions<bfloat16>();
  CHECK(bfloat16::from(1).bits == 0x3F80);
  CHECK(bfloat16::from(0x1p-133).bits == 0x0001);
  CHECK(bfloat16::from(0x1.fefffffp127).bits == 0x7F7F);
  CHECK(bfloat16::from(0x1.ffp127).bits == 0x7F80);
}

TEST_CASE("a NaN whose payload is cut off stays a NaN", "[dtype]") {
  const auto low_payload = std::bit_cast<double>(0x7FF0000000000001);
  CHECK(std::isnan(static_cast<float>(float16::from(low_payload))));
  CHECK(std::isnan(static_cast<float>(bfloat16::from(low_payload))));
}

TEST_CASE("C++ types map to element types, which have names", "[dtype]") {
  CHECK(to_string(element_type_of<bool>) == "bool");
  CHECK(to_string(element_type_of<char>) == "u8");
  CHECK(to_string(element_type_of<std::byte>) == "u8");
  CHECK(to_string(element_type_of<signed char>) == "i8");
  CHECK(to_string(element_type_of<const short>) == "i16");
  CHECK(to_string(element_type_of<unsigned>) == "u32");
  CHECK(to_string(element_type_of<long long>) == "i64");
  CHECK(to_string(element_type_of<float16>) == "f16");
  CHECK(to_string(element_type_of<bfloat16>) == "bf16");
#if defined(__FLT16_MAX__) && defined(__x86_64__)
  CHECK(to_string(element_type_of<const _Float16>) == "f16");
#endif
#ifdef __aarch64__
  CHECK(to_string(element_type_of<__fp16>) == "f16");
#endif
#ifdef __BFLT16_MAX__
  CHECK(to_string(element_type_of<__bf16>) == "bf16");
#endif
  CHECK(to_string(element_type_of<double>) == "f64");
  CHECK(to_string(element_type_of<std::complex<double>>) == "opaque[16]");
}

}  // namespace
}  // namespace lanewise::test
