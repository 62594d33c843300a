#include "c/convert.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace lanewise::c {
namespace {

using detail::converting;

static_assert(LW_MAX_RANK == max_rank);
static_assert(LW_OPAQUE - LW_BOOL == static_cast<int>(DType::opaque));

bool holds_bits(const lw_view& view) {
  return view.dtype == LW_BIT || view.dtype == LW_BIT_HIGH_FIRST;
}

ElementType type_of(const lw_view& view, Name name) {
  if (view.dtype == LW_TIME64) return DType::time64;
  if (view.dtype < LW_BOOL || view.dtype > LW_OPAQUE) {
    const char* const bits = view.dtype == LW_BIT ? "LW_BIT" : "LW_BIT_HIGH_FIRST";
    refuse(name, {"has dtype ", holds_bits(view) ? detail::Part(bits) : detail::Part(view.dtype)},
           {"one from LW_BOOL to LW_OPAQUE, or LW_TIME64"}, Error::Kind::dtype);
  }
  if (view.dtype == LW_OPAQUE) return opaque(view.opaque_size);
  return static_cast<DType>(view.dtype - LW_BOOL);
}

/// Calls `construct(shape)` or `construct(shape, strides)`.
template <class Construct>
auto with_layout(const lw_view& view, Name name, Construct construct) {
  if (view.rank < 0 || view.rank > max_rank) {
    refuse(name, {"has rank ", view.rank}, {"0 to ", max_rank});
  }
  if (view.rank == 0 && view.shape[0] != 0) refuse(name, {"has a shape, so it needs `rank` set"});
  const std::span shape(view.shape, static_cast<std::size_t>(view.rank));
  const std::span strides(view.strides, shape.size());
  if (!view.strided && std::any_of(strides.begin(), strides.end(), [](auto s) { return s != 0; })) {
    refuse(name, {"has strides, so it needs `strided` set"});
  }
  return converting(name, [&] {
    return view.strided ? construct(Shape(shape), Strides(strides)) : construct(Shape(shape));
  });
}

MutableBits bits_of(const lw_mask& mask, Name name) {
  if (!holds_bits(mask.view)) refuse(name, {"needs dtype LW_BIT"}, {}, Error::Kind::dtype);
  return with_layout(mask.view, name, [&](const Shape& shape, const auto&... strides) {
    const MutableBits bits(const_cast<void*>(mask.view.data), shape, mask.bit_offset, strides...);
    return mask.view.dtype == LW_BIT ? bits : bits.high_bit_first();
  });
}

template <class AnyMask>
AnyMask bits_or_bytes_of(const lw_mask& mask, Name name) {
  if (holds_bits(mask.view)) return bits_of(mask, name);
  if (mask.bit_offset != 0) refuse(name, {"has a bit_offset, which only dtype LW_BIT takes"});
  const MutableView bytes = to_view(&mask.view, name);
  return converting(name, [&] { return AnyMask(bytes); });
}

const lw_mask& output(const lw_mask* mask, Name name) {
  if (required(mask, name).inverted) refuse(name, {"is inverted, which only an input may be"});
  return *mask;
}

}  // namespace

MutableView to_view(const lw_view* view, Name name) {
  const ElementType type = type_of(required(view, name), name);
  return with_layout(*view, name, [&](const auto&... layout) {
    return MutableView(const_cast<void*>(view->data), type, layout...);
  });
}

std::optional<MutableView> to_optional_view(const lw_view* view, Name name) {
  if (view == nullptr) return std::nullopt;
  return to_view(view, name);
}

lw_view from_view(const View& view) noexcept {
  lw_view result{};
  result.data = view.data();
  result.dtype =
      view.dtype() == DType::time64 ? LW_TIME64 : LW_BOOL + static_cast<int>(view.dtype());
  result.rank = view.rank();
  std::copy(view.shape().begin(), view.shape().end(), result.shape);
  std::copy(view.strides().begin(), view.strides().end(), result.strides);
  result.strided = true;
  result.opaque_size = view.dtype() == DType::opaque ? view.type().size() : 0;
  return result;
}

Mask to_mask(const lw_mask* mask, Name name) {
  const Mask plain = bits_or_bytes_of<Mask>(required(mask, name), name);
  return mask->inverted ? ~plain : plain;
}

Bits to_bits(const lw_mask* mask, Name name) {
  const Bits plain = bits_of(required(mask, name), name);
  return mask->inverted ? ~plain : plain;
}

MutableMask to_output_mask(const lw_mask* mask, Name name) {
  return bits_or_bytes_of<MutableMask>(output(mask, name), name);
}

MutableBits to_output_bits(const lw_mask* mask, Name name) {
  return bits_of(output(mask, name), name);
}

Axes to_axes(const std::int64_t* axes, std::size_t count) {
  const std::span items = to_span(axes, count, "axes");
  return converting("axes", [&] { return Axes(items); });
}

Scalar to_scalar(const lw_value& value, Name name) {
  if (value.kind == LW_VALUE_INT) return value.data.i;
  if (value.kind == LW_VALUE_UINT) return value.data.u;
  if (value.kind == LW_VALUE_FLOAT) return value.data.f;
  refuse(name, {"needs a number from lw_int(), lw_uint() or lw_float()"});
}

Operand to_operand(const lw_value& value, Name name) {
  if (value.kind == LW_VALUE_ARRAY) return to_view(value.data.array, name);
  if (value.kind >= LW_VALUE_INT && value.kind <= LW_VALUE_FLOAT) return to_scalar(value, name);
  refuse(name, {"needs a value from lw_int(), lw_uint(), lw_float() or lw_array()"});
}

std::int64_t to_integer(const lw_value& value, std::int64_t low, std::int64_t high, Name name) {
  if (value.kind == LW_VALUE_INT && value.data.i >= low && value.data.i <= high) {
    return value.data.i;
  }
  if (value.kind == LW_VALUE_UINT && std::cmp_less_equal(value.data.u, high)) {
    return static_cast<std::int64_t>(value.data.u);
  }
  if (value.kind != LW_VALUE_INT && value.kind != LW_VALUE_UINT) {
    refuse(name, {"needs an integer wrapped in lw_int()"});
  }
  refuse(name, {"needs an lw_int() from ", low, " to ", high});
}

void copy_known_fields(void* known, std::size_t known_size, std::size_t least_size,
                       const void* given, Name name) {
  // Far above any real struct. It keeps an uninitialised size from making us read stray memory.
  constexpr std::size_t largest = 1024;
  const std::size_t size = *static_cast<const std::size_t*>(given);
  // Too small a size is the sizeof of a pointer or of another struct, and would drop options.
  if (size < least_size || size > largest || size % sizeof size != 0) {
    refuse(name, {"has struct_size ", size},
           {"the sizeof of its own type, which is at least ", least_size});
  }
  const std::size_t shared = std::min(size, known_size);
  const auto* bytes = static_cast<const unsigned char*>(given);
  if (std::any_of(bytes + shared, bytes + size, [](auto byte) { return byte != 0; })) {
    refuse(name,
           {"sets a field that lanewise " LANEWISE_VERSION " lacks: it needs a newer library"});
  }
  std::memcpy(known, given, shared);
}

Execution to_execution(const lw_execution* execution) {
  const lw_execution given = current(execution, "execution");
  return {given.max_threads, given.parallel_for, given.context};
}

Options to_options(const lw_options* options) { return {to_execution(current(options).execution)}; }

}  // namespace lanewise::c
