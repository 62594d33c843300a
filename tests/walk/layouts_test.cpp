// Copies between layouts, at the sizes and strides where the kernel changes method.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <optional>
#include <vector>

#include "lanewise/copy.hpp"
#include "support/catch.hpp"
#include "support/execution.hpp"
#include "support/guarded_buffer.hpp"
#include "support/settings.hpp"

namespace lanewise::test {
namespace {

/// An array of any strides amid noise, near or against a guard page.
class StridedArray {
 public:
  StridedArray(const Shape& shape, const Strides& strides, std::int64_t size, Random& random)
      : margin_(random.pick<std::int64_t>({0, 0, 1, 16, 40})),
        edge_(random.pick({Edge::start, Edge::end})),
        buffer_(span(shape, strides) + size + margin_, edge_),
        first_(edge_ == Edge::start ? margin_ : 0) {
    for (int axis = 0; axis < shape.size(); ++axis) {
      first_ -= std::min<std::int64_t>(0, (shape[axis] - 1) * strides[axis]);
    }
    random.fill(bytes());
  }

  std::span<std::byte> bytes() const { return buffer_.bytes(); }
  std::int64_t first() const { return first_; }
  std::byte* data() const { return buffer_.data() + first_; }

 private:
  static std::int64_t span(const Shape& shape, const Strides& strides) {
    std::int64_t bytes = 0;
    for (int axis = 0; axis < shape.size(); ++axis)
      bytes += (shape[axis] - 1) * std::abs(strides[axis]);
    return bytes;
  }

  std::int64_t margin_;
  Edge edge_;
  GuardedBuffer buffer_;
  std::int64_t first_;
};

/// Copies a batch of matrices, and checks the bytes between and around the elements too.
void check_copy(std::int64_t size, const Shape& shape, const Strides& to, const Strides& from,
                Random& random, const Execution& execution = {}) {
  const std::int64_t batch = shape[0], rows = shape[1], columns = shape[2];
  CAPTURE(size, batch, rows, columns, to[0], to[1], to[2], from[0], from[1], from[2]);
  const StridedArray x(shape, from, size, random);
  const StridedArray out(shape, to, size, random);
  std::vector<std::byte> expected(out.bytes().begin(), out.bytes().end());
  for (std::int64_t b = 0; b < batch; ++b) {
    for (std::int64_t row = 0; row < rows; ++row) {
      std::byte* sink = &expected[out.first() + b * to[0] + row * to[1]];
      const std::byte* source = x.data() + b * from[0] + row * from[1];
      for (std::int64_t i = 0, to_step = to[2], from_step = from[2]; i < columns; ++i) {
        std::memcpy(sink + i * to_step, source + i * from_step, size);
      }
    }
  }
  copy(View(x.data(), opaque(size), shape, from), MutableView(out.data(), opaque(size), shape, to),
       {execution});
  REQUIRE(std::memcmp(out.bytes().data(), expected.data(), expected.size()) == 0);
}

/// Calls `body(size, random)` up to `count` times for each size of element, on each tier.
void for_each_size(std::uint64_t count, const std::function<void(std::int64_t, Random&)>& body) {
  for_each_tier([&] {
    Random random(settings().seed);
    for (const std::int64_t size : {1, 2, 3, 4, 5, 6, 8, 12, 16, 63}) {
      for (std::uint64_t i = 0; i < count; i += settings().thin) body(size, random);
    }
  });
}

std::int64_t either_way(std::int64_t stride, Random& random) {
  return random.chance(0.25) ? -stride : stride;
}

/// The stride of lines that are `bytes` long: end to end, padded, or competing for the cache's
/// sets.
std::int64_t random_pitch(std::int64_t bytes, Random& random) {
  const auto multiple = random.pick<std::int64_t>({1, 1, 1, 1, 7, 64, 1024, 4096});
  return (bytes + multiple - 1) / multiple * multiple;
}

void check_transpose(std::int64_t size, const Shape& shape, Random& random,
                     const Execution& execution = {}) {
  const std::int64_t to = random_pitch(shape[2] * size, random);
  const std::int64_t from = random_pitch(shape[1] * size, random);
  check_copy(size, shape, {shape[1] * to, either_way(to, random), either_way(size, random)},
             {shape[2] * from, either_way(size, random), either_way(from, random)}, random,
             execution);
}

/// Short of a square, of a step or of a tile, or beyond them all.
std::int64_t random_extent(std::int64_t size, Random& random) {
  return random.between(1, random.pick<std::int64_t>({5, 18, 70, 10 + 600 / size}));
}

TEST_CASE("matrices of any shape and pitch transpose and turn", "[layouts]") {
  for_each_size(120, [](std::int64_t size, Random& random) {
    check_transpose(size, {1, random_extent(size, random), random_extent(size, random)}, random);
  });
}

TEST_CASE("pixels of any width go to planes and back", "[layouts]") {
  for_each_size(40, [](std::int64_t size, Random& random) {
    const std::int64_t channels = random.between(2, random.pick<std::int64_t>({4, 4, 9}));
    const std::int64_t n = random.between(1, 1200 / size);
    const std::int64_t pixel = (channels + random.pick<std::int64_t>({0, 0, 1})) * size;
    const Strides planes{0, random_pitch(n * size, random), size};
    const Strides pixels{0, either_way(size, random), either_way(pixel, random)};
    check_copy(size, {1, channels, n}, planes, pixels, random);
    check_copy(size, {1, channels, n}, pixels, planes, random);
  });
}

TEST_CASE("transposes are shared among threads, and streamed", "[layouts]") {
  for_each_size(30, [](std::int64_t size, Random& random) {
    const ForcedThreads threads(static_cast<int>(random.between(1, 5)));
    ShuffledPool pool(random.between(0, 1000));
    std::optional<ForcedStreaming> streaming;
    if (random.chance(0.8)) streaming.emplace();
    Shape shape{random.between(1, 3), random.between(2, random.pick<std::int64_t>({4, 150})),
                random.between(2, 130 + 1300 / size)};
    if (random.chance(0.4)) std::swap(shape[1], shape[2]);
    check_transpose(size, shape, random, pool.execution());
  });
}

TEST_CASE("elements at small strides leave the bytes between them alone", "[layouts]") {
  for_each_size(100, [](std::int64_t size, Random& random) {
    const auto stride = [&] {
      return size + random.pick<std::int64_t>({0, 0, 1, size, 2 * size, random.between(0, 24)});
    };
    const std::int64_t to = stride(), from = stride(), n = random.between(1, 200);
    check_copy(size, {1, random.between(1, 3), n}, {0, n * to + 5, either_way(to, random)},
               {0, n * from, either_way(from, random)}, random);
  });
}

TEST_CASE("one pixel fills each row", "[layouts]") {
  for_each_size(60, [](std::int64_t size, Random& random) {
    const std::int64_t n = random.between(1, 5 + 450 / size);
    check_copy(size, {1, random.between(1, 3), n}, {0, random_pitch(n * size, random), size},
               {0, size, 0}, random);
  });
}

}  // namespace
}  // namespace lanewise::test
