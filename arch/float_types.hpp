#pragma once

// A tier's floats.hpp holds the primitives that only floating-point arithmetic needs. It includes
// this file, and defines:
//
//   load_f16(from)            as many f16 as a vector has f32 lanes, widened
//   store_f16(to, vector)     its counterpart, rounding to nearest even
//   load_u16(from)            as many u16 as a vector has u32 lanes, widened
//   store_u16(to, vector)     its counterpart, for lanes that fit
//                             (the scalar tier converts by loops, and has none of these four)
//   at_least(vector, floor)   the greater of the two; a NaN in `vector` stays

#include "primitives.hpp"
#include "transposes.hpp"
