// The functions whose results have a length that is known only afterwards.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>

#include "platform/compiler.hpp"
#include "python/functions/functions.hpp"
#include "python/functions/ragged.hpp"
#include "python/hosts/numpy.hpp"

namespace lanewise::python {
namespace {

// Reserving room for every element saves a pass that counts them, and untouched pages cost nothing.
// Beyond this size the system may refuse the reservation, so the mask is counted first.
constexpr std::int64_t most_bytes_to_reserve = std::int64_t{1} << 30;

bool fits(std::int64_t count, std::int64_t element_size, std::int64_t limit) {
  std::int64_t bytes = 0;
  return !detail::multiply_overflows(count, element_size, bytes) && bytes <= limit;
}

// `array[:, ..., :count]`
nb::object front_of(nb::handle array, int axis, std::int64_t count) {
  if (axis == 0) return checked(PySequence_GetSlice(array.ptr(), 0, count));
  nb::list index;
  for (int skipped = 0; skipped < axis; ++skipped) {
    index.append(nb::slice(nb::none(), nb::none(), nb::none()));
  }
  index.append(nb::slice(count));
  return array[nb::tuple(index)];
}

template <class Write, class Target>
std::int64_t run_counted(const Call& call, Write write, const Target& target) {
  std::int64_t count = 0;
  call.run([&] { count = write(target); });
  return count;
}

// Lets `write` fill a new array of shape `room`, and cuts `axis` to the count that it returns. Any
// spare room must lie at the end of the memory, so the extents before `axis` are then 1.
template <class Write>
nb::object collect(Call& call, Shape room, int axis, const Element& element, Write write) {
  const auto write_at = [&](void* data) {
    const std::int64_t count = run_counted(call, write, call.target_at(data, room, element));
    return std::exchange(room[axis], count) != count;
  };
  // Copying a short result costs less than reallocating it.
  alignas(64) std::array<std::byte, 2048> scratch;
  if (room.size() == 1 && fits(room[0], element.type.size(), scratch.size())) {
    write_at(scratch.data());
    nb::object array = numpy::empty(element.numpy_dtype, room);
    std::memcpy(numpy::data_of(array), scratch.data(), room[0] * element.type.size());
    return call.as_result(std::move(array), element);
  }
  nb::object array = numpy::reserve(element.numpy_dtype, room);
  const bool has_spare = write_at(numpy::data_of(array));
  return call.as_result(has_spare ? numpy::shrink(array, room) : array, element);
}

// How many entries or slices to make room for.
std::int64_t room_for(const Call& call, const View& x, const Mask& mask, bool has_axis) {
  const bool can_reserve = x.size() > 0 && fits(x.size(), x.type().size(), most_bytes_to_reserve);
  if (can_reserve && mask.size() == x.size()) return x.size();
  // A mask that is smaller than x is cheap to count.
  const std::int64_t set = count_set(call, mask);
  return has_axis || set == 0 ? set : set * (x.size() / mask.size());
}

nb::object compress_bits(Call& call, nb::handle x, nb::handle mask, std::optional<int> axis,
                         nb::handle out) {
  const Bits source = call.bits({"x", x});
  const Mask selection = call.mask({"mask", mask});
  require_only_axis(axis, "Bits as x");
  const auto write = [&](const MutableBits& bits) { return compress(source, selection, bits); };

  if (!out.is_none()) {
    const std::int64_t count = run_counted(call, write, call.writable_bits({"out", out}));
    Bitmap front = nb::cast<const Bitmap&>(out);
    front.shape = {count};
    return nb::cast(std::move(front));
  }
  Shape shape{source.size()};
  const auto write_bytes = [&](const MutableView& bytes) {
    const std::int64_t count = write(MutableBits(bytes.data(), shape));
    if (count % 8 != 0) static_cast<std::uint8_t*>(bytes.data())[count / 8] &= (1 << count % 8) - 1;
    shape = {count};
    return packed_shape(shape)[0];
  };
  const nb::object array = collect(call, packed_shape(shape), 0, numpy::elements().u8, write_bytes);
  return nb::cast(Bitmap{array, array, shape});
}

nb::object compress_any(Call& call, nb::handle x, nb::handle mask, nb::handle given_axis,
                        nb::handle out) {
  const std::optional<int> axis = read_optional({"axis", given_axis}, to_int);
  if (is_bitmap(x)) return compress_bits(call, x, mask, axis, out);
  if (is_ragged(x)) return compress_ragged(call, x, mask, axis, out);
  const View source = call.data({"x", x});
  const Mask selection = call.mask({"mask", mask});
  const int first = axis ? position_of(*axis, source.rank()) : 0;
  const auto write = [&](const MutableView& target) {
    return compress(source, selection, target, {.axis = axis});
  };

  if (!out.is_none()) {
    return front_of(out, first, run_counted(call, write, call.writable_data({"out", out})));
  }
  const Shape length{room_for(call, source, selection, axis.has_value())};
  const Shape room = read({"mask", mask}, [&](nb::handle) {
    return axis ? replace_axes(source.shape(), first, selection.rank(), length) : length;
  });
  return collect(call, room, first, call.element(), write);
}

nb::object compress_if(Call& call, nb::handle x, nb::handle op, nb::handle scalar, nb::handle out) {
  const View source = call.data({"x", x});
  const auto relation = read({"op", op}, to_enum<Compare>);
  const Scalar value = call.scalar_threshold({"scalar", scalar});
  const auto write = [&](const MutableView& target) {
    return lanewise::compress_if(source, relation, value, target);
  };

  if (out.is_none()) return collect(call, {source.size()}, 0, call.element(), write);
  return front_of(out, 0, run_counted(call, write, call.writable_data({"out", out})));
}

nb::object nonzero(Call& call, nb::handle mask, nb::handle out) {
  const Mask selection = call.mask({"mask", mask});
  const auto write = [&](const MutableView& target) {
    return lanewise::nonzero(selection, target);
  };

  if (!out.is_none()) {
    return front_of(out, 0, run_counted(call, write, call.writable({"out", out})));
  }
  const bool can_reserve = fits(selection.size(), sizeof(std::int64_t), most_bytes_to_reserve);
  const Shape room{can_reserve ? selection.size() : count_set(call, selection)};
  return collect(call, room, 0, numpy::elements().i64, write);
}

}  // namespace

void bind_compress(nb::module_& module) {
  define_with_out(module, "compress", compress_any, "x"_a, "mask"_a, "axis"_a = nb::none(),
                  R"(Return what `mask` selects of `x`, in row-major order.

With no axis the mask broadcasts to `x` and the result is 1-D. With one, the mask has the
extents of the axes that it covers from there on, and they become one: [B, T, C] by [B, T] at
axis 0 gives [n, C]. `x` may be 1-D Bits, or values of variable length as a tuple
`(offsets, bytes)`. Given `out`, returns its first n along that axis.)");
  define_with_out(
      module, "compress_if", compress_if, "x"_a, "op"_a, "scalar"_a,
      R"(Return the elements of `x` for which `x op scalar` holds, with no mask in memory.

`op` is as for `compare`. Given `out`, returns `out[:n]`.)");
  define_with_out(module, "nonzero", nonzero, "mask"_a,
                  R"(Return the flat positions of the set entries of a mask, as int64.

Given `out`, which is int64 or uint32, returns `out[:n]`.)");
}

}  // namespace lanewise::python
