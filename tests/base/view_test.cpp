#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <type_traits>

#include "lanewise/mask.hpp"
#include "lanewise/view.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/literals.hpp"

namespace lanewise::test {
namespace {

constexpr std::int64_t huge = std::int64_t{1} << 62;

// Results written to a temporary or a constant container would be lost.
static_assert(std::is_convertible_v<Floats&, MutableView>);
static_assert(std::is_convertible_v<std::span<float>, MutableView>);
static_assert(!std::is_convertible_v<Floats, MutableView>);
static_assert(!std::is_convertible_v<const Floats&, MutableView>);
static_assert(!std::is_convertible_v<std::span<const float>, MutableView>);
static_assert(!std::is_convertible_v<View, MutableView>);
static_assert(!std::is_convertible_v<Bits, MutableMask>);

// `View(floats, 3, 4)` would be 3 elements at a stride of 4.
template <class V>
constexpr bool takes_two_bare_integers =
    std::is_constructible_v<V, float*, int, std::size_t> ||
    std::is_constructible_v<V, float*, DType, int, std::size_t>;
static_assert(!takes_two_bare_integers<View> && !takes_two_bare_integers<MutableView>);
static_assert(std::is_constructible_v<MutableView, float*, int>);

TEST_CASE("containers convert to 1-D views", "[view]") {
  const std::array<std::int16_t, 3> array{};
  const View view = array;
  CHECK(view.data() == array.data());
  CHECK(view.dtype() == DType::i16);
  CHECK(view.shape() == Shape{3});
  CHECK(view.strides() == Strides{2});
  CHECK(View(std::span(array).first(2)).size() == 2);
  CHECK(View(std::string("text")).dtype() == DType::u8);
  CHECK(View(Floats{}).size() == 0);
}

TEST_CASE("a view measures its layout", "[view]") {
  const Floats data(24);
  const View box(data.data(), {2, 3, 4});
  CHECK(box.rank() == 3);
  CHECK(box.size() == 24);
  CHECK(box.strides() == Strides{48, 16, 4});
  CHECK(lanewise::to_string(box.shape()) == "[2, 3, 4]");
  CHECK(lanewise::to_string(box.strides()) == "[48, 16, 4]");
  CHECK(box.is_contiguous());
  CHECK(View(data.data(), {}).size() == 1);
  CHECK(View(data.data(), {1, 4}, {400, 4}).is_contiguous());
  CHECK_FALSE(View(data.data(), {2, 4}, {20, 4}).is_contiguous());
  CHECK_FALSE(View(data.data(), {2, 4}, {4, 8}).is_contiguous());
  CHECK_FALSE(View(&data[3], {4}, {-4}).is_contiguous());
  CHECK_FALSE(View(data.data(), {4}, {0}).is_contiguous());
}

TEST_CASE("empty views may be null, and elements misaligned", "[view]") {
  const Floats data(4);
  CHECK(View(nullptr, DType::f64, {3, 0}).size() == 0);
  CHECK(Bits(nullptr, {0}).size() == 0);
  CHECK(View(reinterpret_cast<const char*>(data.data()) + 1, DType::f32, {2}, {5}).size() == 2);
}

TEST_CASE("a view refuses a layout that cannot be", "[view][errors]") {
  const Floats storage(4);
  const float* data = storage.data();
  constexpr auto lowest = std::numeric_limits<std::int64_t>::min();

  check_refused([&] { return View(data, {2, -1}); }, {"View: shape", "-1"});
  check_refused([&] { return View(data, {1, 1, 1, 1, 1, 1, 1, 1, 1}); }, {"9", "8"});
  check_refused([&] { return View(data, Ints(11, 1)); }, {"11", "8"});
  check_refused([&] { return View(data, {~std::uint64_t{0}}); }, {"18446744073709551615"});
  check_refused([&] { return View(data, {2, 2}, {4}); }, {"View: strides"});
  check_refused([&] { return View(nullptr, DType::f32, {1}); }, {"View: data", "null"});
  check_refused([&] { return View(data, {2, 2}, {2, 1}); }, {"View: strides", "count bytes"});
  check_refused([&] { return View(data, opaque(0), {1}); }, {"View:", "0"});
  check_refused([&] { return View(data, opaque(-4), {1}); }, {"View:", "-4"});

  check_refused([&] { return View(data, {huge}); }, {"View:", "overflow"});
  check_refused([&] { return View(data, {huge, 4}, {0, 0}); }, {"View:", "overflow"});
  check_refused([&] { return View(data, {3}, {huge}); }, {"View:", "overflow"});
  check_refused([&] { return View(data, {2, 2}, {huge, -huge}); }, {"View:", "overflow"});
  check_refused([&] { return View(data, {2}, {lowest}); }, {"View:", "overflow"});
}

TEST_CASE("a mask refuses a layout that cannot be", "[view][errors]") {
  const Bytes data(4);
  constexpr auto highest = std::numeric_limits<std::int64_t>::max();
  check_refused([&] { return Mask(Floats(1)); }, {"f32", "mask != 0", "mask == 0"}, {},
                Error::Kind::dtype);
  check_refused([&] { return Bits(data.data(), {-1}); }, {"Bits: shape", "-1"});
  check_refused([&] { return Bits(data.data(), {8}, -1); }, {"Bits: offset", "-1"});
  check_refused([&] { return Bits(data.data(), {8}, highest); }, {"Bits:"});
  check_refused([&] { return Bits(data.data(), {2, 4}, 0, {4}); }, {"Bits: strides"});
  check_refused([&] { return Bits(data.data(), {huge, 4}); }, {"Bits:", "overflow"});
  check_refused([&] { return Bits(nullptr, {1}); }, {"Bits: data", "null"});
}

}  // namespace
}  // namespace lanewise::test
