#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "lanewise/dtype.hpp"
#include "lanewise/operand.hpp"

namespace lanewise::reference {

/// Holds every value that the tests draw exactly, so one comparison serves all dtypes. Defining the
/// macro shows how the tests run where `long double` is `double`: under MSVC, and on Apple silicon.
#ifdef LANEWISE_TEST_NARROW_NUMBER
using Number = double;
#else
using Number = long double;
#endif

/// If not, the tests draw only those 64-bit integers that a `Number` holds.
inline constexpr bool holds_all_integers = std::numeric_limits<Number>::digits >= 64;

inline constexpr std::array numeric_dtypes{
    DType::boolean, DType::i8,  DType::i16, DType::i32,  DType::i64, DType::u8, DType::u16,
    DType::u32,     DType::u64, DType::f16, DType::bf16, DType::f32, DType::f64};

inline constexpr std::array integer_dtypes{DType::i8, DType::i16, DType::i32, DType::i64,
                                           DType::u8, DType::u16, DType::u32, DType::u64};

inline constexpr std::array float_dtypes{DType::f16, DType::bf16, DType::f32, DType::f64};

bool is_float(DType dtype);
/// The stored bits of a float dtype's significand.
int fraction_bits(DType dtype);

/// Any non-zero bool is 1, and NaT is NaN.
Number decode(DType dtype, const std::byte* element);
/// A float dtype rounds to nearest even. An integer one must hold the value.
void encode(DType dtype, Number value, std::byte* element);

/// A whole number, or the greatest int64 if it is greater still.
std::int64_t saturated(Number value);

Number to_number(const Scalar& scalar);
/// The nearest value of a float dtype; NaN for the ticks of NaT; otherwise `value` itself.
Number round_to(DType dtype, Number value);
/// Whether `value` is a legal fill for the dtype.
bool fits(DType dtype, Number value);

}  // namespace lanewise::reference
