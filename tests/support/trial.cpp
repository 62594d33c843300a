#include "support/trial.hpp"

#include <algorithm>
#include <stdexcept>

#include "reference/masks.hpp"

namespace lanewise::test {

Trial::Trial(std::uint64_t seed, ElementType type, Kind kind, std::int64_t size)
    : random_(seed),
      type_(type),
      kind_(kind),
      size_(size),
      values_(random_.pick({Values::numbers, Values::special, Values::mixed, Values::mixed})),
      pool_(random_.bits()) {
  if (random_.chance(0.35)) {
    const auto threads = static_cast<int>(random_.between(2, 9));
    threads_.emplace(threads, random_.pick({1, 1, 200}));
    note("threads", threads);
    // Waking real threads is slow on a busy machine, so few cases do.
    if (size < 1000 || random_.chance(0.9)) execution_ = pool_.execution();
  }
  if (sometimes("streaming")) streaming_.emplace(size % 2 == 0);
}

Shape Trial::shape(int min_rank) {
  if (!is_flat()) {
    const std::int64_t rank = random_.chance(0.6) ? random_.between(1, 3) : random_.between(0, 8);
    return random_shape(std::max(min_rank, static_cast<int>(rank)), size_, random_);
  }
  Shape shape;
  while (shape.size() + 1 < min_rank) shape.push_back(random_.between(1, 3));
  shape.push_back(size_);
  return shape;
}

Shape Trial::broadcastable(const Shape& shape) {
  if (is_flat() || random_.chance(0.65)) return shape;
  Shape smaller;
  const std::int64_t dropped = random_.chance(0.5) ? 0 : random_.between(0, shape.size());
  for (auto axis = static_cast<int>(dropped); axis < shape.size(); ++axis) {
    smaller.push_back(random_.chance(0.4) ? 1 : shape[axis]);
  }
  return smaller;
}

int Trial::either_sign(int axis, int rank) { return random_.chance(0.5) ? axis : axis - rank; }

Array Trial::random_values(ElementType type, const Shape& shape) {
  Array values = random_array(type, shape, values_, random_);
  if (type == DType::boolean) vary_set_bytes(values, random_);
  return values;
}

Layout Trial::input_layout() {
  if (is_flat()) return {};
  Layout layout = random_layout(random_);
  layout.broadcast = random_.chance(0.1);
  return layout;
}

Placed& Trial::place(const Array& values, Packing packing) {
  return place(values, is_flat() ? Layout{} : random_layout(random_), packing);
}

Placed& Trial::place(const Array& values, const Layout& layout, Packing packing) {
  return arguments_.emplace_back(values, layout, random_, packing);
}

Placed& Trial::input(ElementType type, const Shape& shape) {
  const Layout layout = input_layout();
  return place(random_values(type, shape), layout);
}

Placed& Trial::output(ElementType type, const Shape& shape) {
  return place(random_values(type, shape));
}

Placed& Trial::mask_output(const Shape& shape) {
  if (random_.chance(0.5)) return place(random_mask(shape, random_), Packing::bits);
  return output(random_.pick({DType::boolean, DType::u8}), shape);
}

Given<Mask> Trial::mask(const Shape& shape) {
  Array stored = random_mask(shape, random_);
  const Packing packing = random_.pick({Packing::elements, Packing::bits});
  if (packing == Packing::elements && random_.chance(0.3)) {
    Array integers(random_.pick(reference::integer_dtypes), shape);
    for (std::int64_t i = 0, n = stored.size(); i < n; ++i) integers.set_flag(i, stored.is_set(i));
    stored = integers;
  } else if (packing == Packing::elements && random_.chance(0.7)) {
    stored.type = random_.pick({DType::boolean, DType::u8});
    vary_set_bytes(stored, random_);
  }
  const Placed& placed = place(stored, input_layout(), packing);
  const Mask mask = packing == Packing::bits ? Mask(placed.bits()) : Mask(placed.view());
  if (random_.chance(0.7)) return {mask, reference::normalize(placed.values())};
  note("inverted argument", std::ssize(arguments_) - 1);
  return {~mask, reference::invert(placed.values())};
}

Given<Operand> Trial::operand(ElementType type, const Shape& shape) {
  if (random_.chance(0.25)) {
    const Scalar scalar = random_fill(type, random_);
    return {scalar, reference::broadcast(reference::from_scalar(type, scalar), shape)};
  }
  const Placed& placed = input(type, broadcastable(shape));
  return {placed.view(), reference::broadcast(placed.values(), shape)};
}

Given<Operand> Trial::fill(ElementType type) {
  if (random_.chance(0.5)) {
    const Scalar scalar = random_fill(type, random_);
    return {scalar, reference::from_scalar(type, scalar)};
  }
  const Placed& placed = input(type, random_.pick({Shape{}, Shape{1}}));
  Array element = placed.values();
  element.shape = {};
  return {placed.view(), element};
}

std::int64_t Trial::room_for(std::int64_t count, std::int64_t most) {
  return random_.pick({count, count, random_.between(count, most), most, most, most + 3});
}

bool Trial::sometimes(const std::string& route) {
  const bool taken = random_.chance(0.25);
  if (taken) notes_ += route + "\n";
  return taken;
}

void Trial::note(const std::string& name, std::int64_t value) {
  notes_ += name + " = " + std::to_string(value) + "\n";
}

void Trial::expect(const Placed& out, const Array& expected) {
  checked_.push_back(&out);
  const std::string problem = out.difference(expected);
  if (!problem.empty()) fail(problem + "\nin " + out.describe());
}

void Trial::expect_front(const Placed& out, const Array& expected, int axis) {
  const Array actual = out.read();
  const auto problem = difference(reference::front(actual, axis, expected.shape[axis]), expected);
  if (!problem.empty()) fail(problem + "\nin the front of " + out.describe());
  expect(out, actual);
}

void Trial::expect_count(std::int64_t actual, std::int64_t expected) {
  if (actual == expected) return;
  fail("the count is " + std::to_string(actual) + ", expected " + std::to_string(expected));
}

void Trial::fail(const std::string& problem) const { throw std::runtime_error(problem); }

void Trial::finish() {
  for (const Placed& argument : arguments_) {
    if (std::find(checked_.begin(), checked_.end(), &argument) != checked_.end()) continue;
    const std::string problem = argument.difference(argument.values());
    if (!problem.empty()) fail("an input changed: " + problem + "\nin " + argument.describe());
  }
}

std::string Trial::describe() const {
  std::string text = notes_;
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    text += "argument " + std::to_string(i) + ": " + arguments_[i].describe() + "\n";
  }
  return text;
}

}  // namespace lanewise::test
