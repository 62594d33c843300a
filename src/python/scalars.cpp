#include "python/scalars.hpp"

#include <cstdint>
#include <cstring>

#include "python/helpers.hpp"
#include "python/hosts/numpy.hpp"

namespace lanewise::python {
namespace {

template <class Number>
Number load(const View& view) {
  Number number;
  std::memcpy(&number, view.data(), sizeof number);
  return number;
}

}  // namespace

Scalar scalar_at(const View& view) {
  switch (view.dtype()) {
    case DType::boolean:
      return load<std::uint8_t>(view) != 0;
    case DType::i8:
      return load<std::int8_t>(view);
    case DType::i16:
      return load<std::int16_t>(view);
    case DType::i32:
      return load<std::int32_t>(view);
    case DType::u8:
      return load<std::uint8_t>(view);
    case DType::u16:
      return load<std::uint16_t>(view);
    case DType::u32:
      return load<std::uint32_t>(view);
    case DType::u64:
      return load<std::uint64_t>(view);
    case DType::f16:
      return load<float16>(view);
    case DType::bf16:
      return load<bfloat16>(view);
    case DType::f32:
      return load<float>(view);
    case DType::f64:
      return load<double>(view);
    default:
      return load<std::int64_t>(view);
  }
}

nb::object rare_number(nb::handle value, const Element& element) {
  const DType dtype = element.type.dtype();
  nb::object number = helpers::scalars("real", value, dtype <= DType::u64, dtype == DType::f64);
  return number.is_none() ? nb::object() : number;
}

nb::object stored_as(nb::handle value, const Element& element) {
  if (element.torch_dtype) return helpers::scalars("stored_for_torch", value, element.torch_dtype);
  if (nb::object array = numpy::store_plainly(value, element.numpy_dtype)) return array;
  return helpers::scalars("stored", value, element.numpy_dtype);
}

}  // namespace lanewise::python
