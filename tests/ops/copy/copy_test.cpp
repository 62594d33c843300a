#include <algorithm>
#include <cstdint>
#include <iterator>
#include <vector>

#include "lanewise/copy.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/literals.hpp"
#include "support/sweep.hpp"

namespace lanewise::test {
namespace {

/// Copies a view of the array `stored`, whose element at index 0 lies `offset` bytes into it.
void try_copy(const Array& stored, std::int64_t offset, const Shape& shape, const Strides& strides,
              Random& random) {
  const Placed memory(stored, {}, random);
  const ElementType type = memory.view().type();
  const View x(static_cast<const std::byte*>(memory.view().data()) + offset, type, shape, strides);
  const Placed out(random_array(type, shape, Values::numbers, random), {}, random);
  copy(x, out.view());
  REQUIRE(out.difference(reference::load(x)).empty());
}

TEST_CASE("copy keeps every element, between any two layouts", "[copy]") {
  sweep(movable_types(), [](Trial& trial) {
    const Shape shape = trial.shape();
    const Placed& out = trial.output(trial.type(), shape);
    const bool in_place = trial.choose("in place", std::array{false, true});
    const Placed& x = in_place ? out : trial.input(trial.type(), shape);
    copy(x.view(), out.view(), {trial.execution()});
    trial.expect(out, x.values());
  });
}

// The extents lie on both sides of the blocks that fit in registers.
TEST_CASE("copy transposes and turns matrices within their memory", "[copy]") {
  Random random(1);
  const std::array<ElementType, 6> types{DType::u8,  DType::f16, opaque(3),
                                         DType::f32, DType::f64, opaque(12)};
  for_each_tier([&] {
    for (const ElementType type : types) {
      for (const Shape& shape : {Shape{8, 8}, {7, 17}, {16, 33}, {35, 15}, {67, 64}}) {
        const std::int64_t size = type.size(), rows = shape[0], columns = shape[1];
        const std::int64_t pitch = columns * size;
        CAPTURE(size, rows, columns);
        const Array stored = random_array(type, shape, Values::numbers, random);
        try_copy(stored, 0, {columns, rows}, {size, pitch}, random);
        try_copy(stored, (rows - 1) * pitch, {columns, rows}, {size, -pitch}, random);
        try_copy(stored, pitch - size, {columns, rows}, {-size, pitch}, random);
      }
    }
  });
}

TEST_CASE("copy splits pixels into planes, and interleaves planes", "[copy]") {
  Random random(1);
  for_each_tier([&] {
    for (const ElementType type : {DType::u8, DType::f16, DType::f32}) {
      for (const std::int64_t channels : {2, 3, 4}) {
        for (const std::int64_t pixels : {15, 64, 131}) {
          const std::int64_t size = type.size();
          CAPTURE(size, channels, pixels);
          const Array stored = random_array(type, {channels * pixels}, Values::numbers, random);
          try_copy(stored, 0, {channels, pixels}, {size, channels * size}, random);
          try_copy(stored, 0, {pixels, channels}, {size, pixels * size}, random);
        }
      }
    }
  });
}

TEST_CASE("an unqualified copy of iterators is still the standard one", "[copy]") {
  const Ints from{1, 2, 3};
  Ints to;
  copy(from.begin(), from.end(), std::back_inserter(to));
  CHECK(to == from);

  // These iterators bring both namespaces into the lookup.
  const std::vector<View> views{from};
  std::vector<View> others{to};
  copy(views.begin(), views.end(), others.begin());
  CHECK(others[0].data() == from.data());
}

TEST_CASE("copy refuses bad arguments", "[copy][errors]") {
  const Floats data(12);
  const View x(data.data(), {3, 4});
  Floats storage(12, 9);
  const MutableView ints(storage.data(), DType::i32, {3, 4});

  check_refused([&] { copy(x, storage); }, {"copy: out", "[12]", "[3, 4]"}, {storage});
  check_refused([&] { copy(x, ints); }, {"copy: out", "i32", "f32"}, {storage}, Error::Kind::dtype);
  check_refused([&] { copy(data, storage, {{.max_threads = -1}}); }, {"copy:", "max_threads"},
                {storage});
}

}  // namespace
}  // namespace lanewise::test
