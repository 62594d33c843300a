#include "support/placed.hpp"

#include <algorithm>
#include <cstdlib>

namespace lanewise::test {
namespace {

/// `unit` is the size of an element, and `grain` what every stride is a multiple of.
Strides random_strides(const Shape& shape, std::int64_t unit, std::int64_t grain,
                       const Layout& layout, Random& random) {
  Strides strides = std::vector<int>(shape.size());
  auto inner_first = random.permutation(shape.size());
  if (!layout.transposed) std::sort(inner_first.rbegin(), inner_first.rend());

  std::int64_t stride = layout.stepped ? unit * random.between(2, 3) : unit;
  for (const auto wide_axis : inner_first) {
    const int axis = static_cast<int>(wide_axis);
    if (layout.broadcast && random.chance(0.5)) {
      strides[axis] = 0;
      continue;
    }
    strides[axis] = layout.reversed && random.chance(0.6) ? -stride : stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
    if (layout.pitched && random.chance(0.6)) stride += grain * random.between(1, 9);
  }
  return strides;
}

std::string show_element(const Array& array, std::int64_t i) {
  std::string text = "0x";
  for (std::int64_t byte = std::min<std::int64_t>(array.type.size(), 16) - 1; byte >= 0; --byte) {
    const int value = std::to_integer<int>(array.at(i)[byte]);
    text += {"0123456789abcdef"[value / 16], "0123456789abcdef"[value % 16]};
  }
  return text;
}

}  // namespace

Layout random_layout(Random& random) {
  return {.pitched = random.chance(0.35),
          .stepped = random.chance(0.15),
          .transposed = random.chance(0.2),
          .reversed = random.chance(0.2)};
}

Placed::Plan Placed::plan(const Array& values, const Layout& layout, Random& random,
                          Packing packing) {
  const bool packed = packing == Packing::bits;
  const std::int64_t unit = packed ? 1 : values.type.size();
  const std::int64_t grain = values.type.dtype() == DType::opaque || random.chance(0.2) ? 1 : unit;
  const Strides strides = random_strides(values.shape, unit, grain, layout, random);

  std::int64_t origin = packed ? random.between(0, 7) : 0;
  std::int64_t span = 0;
  if (values.size() > 0) {
    span = origin + unit;
    for (int axis = 0; axis < strides.size(); ++axis) {
      const std::int64_t reach = strides[axis] * (values.shape[axis] - 1);
      origin -= std::min<std::int64_t>(reach, 0);
      span += std::abs(reach);
    }
  }
  if (packed) span = (span + 7) / 8;

  constexpr std::int64_t margin = 128;
  const std::int64_t gap = random.chance(0.3) ? grain * random.between(1, 63 / grain) : 0;
  const Edge guarded = random.pick({Edge::start, Edge::end});
  const std::int64_t start = guarded == Edge::start ? gap : margin;
  const std::int64_t size = gap + span + margin;
  if (!packed) return {strides, start + origin, 0, size, guarded};
  const std::int64_t skipped = random.between(0, std::min<std::int64_t>(start, 9));
  return {strides, start - skipped, origin + 8 * skipped, size, guarded, random.chance(0.2)};
}

Placed::Placed(const Array& values, const Layout& layout, Random& random, Packing packing)
    : packing_(packing),
      plan_(plan(values, layout, random, packing)),
      buffer_(plan_.size, plan_.guarded),
      values_(values) {
  random.fill(buffer_.bytes());
  write(values, buffer_.data());
  if (layout.broadcast) values_ = read();
  initial_.assign(buffer_.bytes().begin(), buffer_.bytes().end());
}

MutableView Placed::view() const {
  return {buffer_.data() + plan_.data, values_.type, values_.shape, plan_.strides};
}

MutableBits Placed::bits() const {
  const MutableBits bits(buffer_.data() + plan_.data, values_.shape, plan_.first, plan_.strides);
  return plan_.high_bit_first ? bits.high_bit_first() : bits;
}

MutableMask Placed::mask() const {
  return packing_ == Packing::bits ? MutableMask(bits()) : MutableMask(view());
}

Array Placed::read() const {
  if (packing_ == Packing::elements) return reference::load(view());
  return reference::load_bits(buffer_.data() + plan_.data, values_.shape, plan_.first,
                              plan_.strides, plan_.high_bit_first);
}

void Placed::write(const Array& values, std::byte* buffer) const {
  std::byte* data = buffer + plan_.data;
  if (packing_ == Packing::bits) {
    reference::store_bits(values, data, plan_.first, plan_.strides, plan_.high_bit_first);
  } else {
    reference::store(values, {data, values.type, values.shape, plan_.strides});
  }
}

std::string Placed::difference(const Array& expected) const {
  if (expected.shape != values_.shape || expected.type.size() != values_.type.size()) {
    return test::difference(values_, expected);
  }
  std::vector<std::byte> wanted = initial_;
  if (&expected != &values_) write(expected, wanted.data());
  if (std::memcmp(wanted.data(), buffer_.data(), wanted.size()) == 0) return "";

  if (std::string inside = test::difference(read(), expected); !inside.empty()) return inside;
  const auto changed = std::mismatch(wanted.begin(), wanted.end(), buffer_.data()).second;
  return "memory outside the view changed, at byte " +
         std::to_string(changed - buffer_.data() - plan_.data) + " from its pointer";
}

std::string Placed::describe() const {
  const auto address = reinterpret_cast<std::uintptr_t>(buffer_.data() + plan_.data);
  return (packing_ == Packing::bits
              ? (plan_.high_bit_first ? "high-first bits from " : "bits from ") +
                    std::to_string(plan_.first)
              : to_string(values_.type)) +
         " " + to_string(values_.shape) + ", strides " + to_string(plan_.strides) + ", at " +
         std::to_string(address % 64) + " mod 64";
}

std::string difference(const Array& actual, const Array& expected) {
  if (actual.shape != expected.shape || actual.type.size() != expected.type.size()) {
    return "got " + to_string(actual.type) + " " + to_string(actual.shape) + ", expected " +
           to_string(expected.type) + " " + to_string(expected.shape);
  }
  if (actual.bytes == expected.bytes) return "";
  const auto byte = std::mismatch(actual.bytes.begin(), actual.bytes.end(), expected.bytes.begin());
  const std::int64_t i = (byte.first - actual.bytes.begin()) / actual.type.size();
  return "element " + std::to_string(i) + " is " + show_element(actual, i) + ", expected " +
         show_element(expected, i);
}

}  // namespace lanewise::test
