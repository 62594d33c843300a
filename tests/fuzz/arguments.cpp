#include "fuzz/arguments.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <variant>

namespace lanewise::fuzz {
namespace {

/// A host's pool of one thread, so that a failure repeats. Each step is coprime to `n`.
void run_shuffled(void* random, std::int64_t n, void (*task)(void*, std::int64_t), void* data) {
  const std::int64_t start = static_cast<test::Random*>(random)->between(0, n);
  const std::int64_t step =
      static_cast<test::Random*>(random)->pick<std::int64_t>({1, n - 1, 7919});
  for (std::int64_t i = 0; i < n; ++i) task(data, (start + i * step) % n);
}

}  // namespace

const lw_view* Arguments::output(ElementType type, const Shape& shape) {
  return &place(values(type, shape), false).view;
}

const lw_view* Arguments::input(const Array& values, const lw_view* in_place) {
  const lw_view* view = whole_input(values, in_place);
  if (view != in_place) maybe_broadcast(slots_.back().view);
  return view;
}

const lw_view* Arguments::whole_input(const Array& values, const lw_view* in_place) {
  if (in_place != nullptr && !blundered() && type_of(*in_place) == values.type &&
      shape_of(*in_place) == values.shape && in_place->dtype != LW_BIT && one_in(3)) {
    store(values, slot_of(*in_place));
    return in_place;
  }
  return &place(values, false).view;
}

const lw_mask* Arguments::mask_output(lw_dtype dtype, const Shape& shape) {
  Array contents = flags(shape);
  if (dtype == LW_U8) {
    contents.type = DType::u8;
    test::vary_set_bytes(contents, random());
  } else if (dtype != LW_BOOL && dtype != LW_BIT) {
    contents = integers(static_cast<DType>(dtype - LW_BOOL), shape, 0, 1);
  }
  return &place(contents, dtype == LW_BIT);
}

const lw_mask* Arguments::mask(lw_dtype dtype, const Shape& shape, const lw_mask* in_place) {
  const bool reuse =
      in_place != nullptr && !blundered() && shape_of(in_place->view) == shape && one_in(3);
  Slot& slot = slots_.emplace_back(reuse ? *in_place : *mask_output(dtype, shape));
  if (!reuse) maybe_broadcast(slot.view);
  slot.inverted = one_in(3);
  return &slot;
}

const lw_mask* Arguments::front_of(const Slot& x, const Shape& shape) {
  if (blundered() || !is_contiguous(x.view)) return nullptr;
  if (reference::product(shape) > reference::product(shape_of(x.view))) return nullptr;
  Slot& front = slots_.emplace_back(x);
  front.inverted = front.view.strided = false;
  front.view.rank = shape.size();
  front.view.shape[0] = 0;
  std::copy(shape.begin(), shape.end(), front.view.shape);
  std::fill_n(front.view.strides, max_rank, 0);
  return &front;
}

lw_value Arguments::fill(ElementType type) {
  if (one_in(3)) return lw_array(input(type, one_in(2) ? Shape{} : Shape{1}));
  return number(slip() ? test::random_threshold(DType::f64, random())
                       : test::random_fill(type, random()));
}

lw_value Arguments::operand(ElementType type, const Shape& shape, const lw_view* in_place) {
  if (one_in(3)) return number(test::random_fill(type, random()));
  return lw_array(input(type, broadcastable(shape), in_place));
}

lw_value Arguments::number(const Scalar& scalar) {
  if (blunder()) return {pick<std::int64_t>({-1, LW_VALUE_ARRAY, LW_VALUE_ARRAY + 1}), {0}};
  if (const auto* value = std::get_if<std::int64_t>(&scalar.value())) return lw_int(*value);
  if (const auto* value = std::get_if<std::uint64_t>(&scalar.value())) return lw_uint(*value);
  return lw_float(std::get<double>(scalar.value()));
}

Slot& Arguments::place(Array contents, bool as_bits) {
  if (!as_bits && slip()) contents = values(any_type(), contents.shape);
  if (slip()) {
    Shape other = one_in(4) ? shape() : contents.shape;
    if (!other.empty()) {
      auto& extent = other[static_cast<int>(between(0, other.size() - 1))];
      extent = pick<std::int64_t>({0, 1, std::max<std::int64_t>(extent - 1, 0), extent + 1});
    }
    Array reshaped(contents.type, affordable(other));
    std::copy_n(contents.bytes.begin(), std::min(contents.bytes.size(), reshaped.bytes.size()),
                reshaped.bytes.begin());
    contents = reshaped;
  }

  Slot& slot = slots_.emplace_back();
  slot.view.dtype = as_bits ? LW_BIT : to_c(contents.type.dtype());
  slot.view.opaque_size = contents.type.size();
  slot.view.rank = contents.shape.size();
  std::copy(contents.shape.begin(), contents.shape.end(), slot.view.shape);
  choose_strides(slot.view);
  choose_address(slot);
  store(contents, slot);
  if (blunder()) spoil(slot);
  return slot;
}

void Arguments::choose_strides(lw_view& view) {
  view.strided = one_in(2);
  if (!view.strided) return;
  int inner_first[max_rank];
  std::iota(std::rend(inner_first) - view.rank, std::rend(inner_first), 0);
  const std::span order(inner_first, view.rank);
  if (!order.empty() && one_in(3)) std::swap(order[0], order[between(0, view.rank - 1)]);

  const std::int64_t size = type_of(view).size();
  const std::int64_t alignment = one_in(4) ? 1 : size;
  std::int64_t span = size;
  for (const int axis : order) {
    if (one_in(4)) span += between(1, 9) * alignment;
    view.strides[axis] = one_in(5) ? -span : span;
    span *= std::max<std::int64_t>(view.shape[axis], 1);
    if (slip()) {
      const bool unused = view.shape[axis] <= 1;
      view.strides[axis] = unused ? position(0) / size * size : between(-20, 20) * size;
    }
  }
}

void Arguments::maybe_broadcast(lw_view& view) {
  for (int axis = 0; !blundered() && view.strided && axis < view.rank; ++axis) {
    if (one_in(10)) view.strides[axis] = 0;
  }
}

void Arguments::choose_address(Slot& slot) {
  lw_view& view = slot.view;
  const auto [low, high] = range_of(view);
  if (low == high && one_in(2)) return;  // an empty array needs no address
  if (high - low > most_bytes) throw Discard{};
  const std::int64_t per_byte = view.dtype == LW_BIT ? 8 : 1;
  const std::int64_t alignment = one_in(4) ? 1 : type_of(view).size();

  // Within an earlier argument's buffer, or at the end of a new one. `lead` is in the strides'
  // unit.
  std::uint8_t* buffer = nullptr;
  std::int64_t lead = 0;
  for (auto& earlier : buffers_) {
    const std::int64_t room = std::ssize(earlier) * per_byte - (high - low);
    if (buffer == nullptr && !earlier.empty() && room >= 0 && (slip() || slip())) {
      buffer = earlier.data();
      lead = between(0, room / alignment) * alignment;
    }
  }
  if (buffer == nullptr) {
    lead = one_in(2) ? between(0, 70) * alignment : 0;
    buffer = allocate((lead + high - low + per_byte - 1) / per_byte);
  }
  const std::int64_t first = lead - low;
  const std::int64_t skipped = per_byte == 1 ? first : between(0, first / per_byte);
  view.data = buffer + skipped;
  slot.bit_offset = first - skipped * per_byte;
}

void Arguments::spoil(Slot& slot) {
  lw_view& view = slot.view;
  const std::int64_t how = between(0, 6);
  const bool filled = reference::product(shape_of(view)) > 0;
  if (how == 0 && filled) {
    view.data = nullptr;
  } else if (how <= 2 && view.rank > 0) {
    view.shape[between(0, view.rank - 1)] = pick<std::int64_t>({-1, INT64_MIN});
  } else if (how == 3) {
    view.rank = 2;
    view.shape[0] = view.shape[1] = pick<std::int64_t>({1LL << 32, INT64_MAX});
  } else if (how == 4) {
    view.rank = 1, view.strided = true, view.shape[0] = 5;
    view.strides[0] = pick<std::int64_t>({1LL << 62, INT64_MIN});
  } else if (how == 5) {
    view.dtype = pick<lw_dtype>({0, -1, LW_TIME64 + 1, LW_OPAQUE});
    view.opaque_size = pick<std::int64_t>({0, -1, INT64_MIN});
  } else {
    view.rank = pick({-1, max_rank + 1, INT32_MAX});
  }
}

std::uint8_t* Arguments::allocate(std::int64_t size) {
  auto& buffer = buffers_.emplace_back(size);
  random().fill(std::as_writable_bytes(std::span(buffer)));
  return buffer.data();
}

const lw_execution* Arguments::execution() {
  if (one_in(8)) return nullptr;
  has_pool_ = true;
  auto* host = result<lw_execution>();
  *host = {sizeof *host, static_cast<std::int32_t>(between(0, 9)), &run_shuffled, &random()};
  return host;
}

const void* Arguments::resized(const void* fields, std::size_t size, std::size_t too_short) {
  constexpr std::size_t word = sizeof size;
  std::size_t claimed = one_in(4) ? size + word * between(1, 3) : size;
  if (blunder()) claimed = word * between(1, static_cast<int>(too_short / word));

  auto& copy = buffers_.emplace_back(claimed);
  std::memcpy(copy.data(), fields, std::min(size, claimed));
  std::memcpy(copy.data(), &claimed, word);
  if (claimed > size && blunder()) copy.back() = 1;
  return copy.data();
}

void Arguments::restore(const Buffers& saved) {
  for (std::size_t i = 0; i < saved.size(); ++i) {
    std::copy(saved[i].begin(), saved[i].end(), buffers_[i].begin());
  }
}

void Arguments::print() const {
  for (const auto& [view, bit_offset, inverted] : slots_) {
    if (view.rank < 0 || view.rank > max_rank) continue;
    std::fprintf(stderr, "  %p + %lld bits, dtype %d of %lld bytes, shape %s, strides %s%s\n",
                 view.data, static_cast<long long>(bit_offset), view.dtype,
                 static_cast<long long>(view.opaque_size), to_string(shape_of(view)).c_str(),
                 view.strided ? to_string(strides_of(view)).c_str() : "row-major",
                 inverted ? ", inverted" : "");
  }
}

}  // namespace lanewise::fuzz
