#include "fuzz/model.hpp"

#include <sanitizer/allocator_interface.h>

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "lanewise/runtime.hpp"
#include "reference/masks.hpp"
#include "runtime/dispatch.hpp"

namespace lanewise::fuzz {
namespace {

void promise(bool kept, const std::string& otherwise) {
  if (!kept) throw Finding{otherwise};
}

bool is_mask(const lw_view& view) {
  return view.dtype == LW_BIT || view.dtype == LW_BOOL || view.dtype == LW_U8;
}

thread_local std::int64_t allocations = 0;
const int counting_allocations = __sanitizer_install_malloc_and_free_hooks(
    [](const volatile void*, std::size_t) { ++allocations; }, [](const volatile void*) {});

/// Lowers the thresholds, so that small arrays take the paths of large ones.
void choose_tuning(Arguments& choices) {
  const detail::Thresholds usual;
  const auto per_thread = choices.pick<std::int64_t>({usual.bytes_per_thread, 1, 24, 300, 4096});
  const auto memory_path = choices.pick<std::int64_t>({usual.memory_path_bytes, 0});
  for (const std::string_view tier : available_isas()) {
    detail::table_of(tier).thresholds.bytes_per_thread = per_thread;
    detail::table_of(tier).thresholds.memory_path_bytes = memory_path;
  }
  const int threads = choices.has_pool() ? choices.pick({2, 3, 7, 64}) : 1;
  promise(lw_set_max_threads(threads) == LW_OK, "the thread limit cannot be set");
}

void use_tier(const char* name) {
  const char* active = "";
  promise(lw_set_isa(name) == LW_OK && lw_isa(&active) == LW_OK && std::string_view(name) == active,
          "a tier that is available cannot be chosen");
}

}  // namespace

void require(bool legal, const char* rule) {
  if (!legal) throw Finding{std::string("accepted against the rule: ") + rule};
}

bool holds_integers(const lw_view& view) { return view.dtype >= LW_I8 && view.dtype <= LW_U64; }

Scalar scalar_of(const lw_value& value) {
  if (value.kind == LW_VALUE_INT) return value.data.i;
  if (value.kind == LW_VALUE_UINT) return value.data.u;
  return value.data.f;
}

std::int64_t integer_or(const lw_value& value, std::int64_t fallback) {
  return value.kind == LW_VALUE_DEFAULT ? fallback : value.data.i;
}

int resolve(std::int64_t axis, int rank) {
  require(axis >= -rank && axis < rank, "an axis is within the rank");
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Array spread(const Array& x, const Shape& shape) {
  const int missing = shape.size() - x.shape.size();
  require(missing >= 0, "an input has no more axes than it broadcasts to");
  for (int axis = 0; axis < x.shape.size(); ++axis) {
    require(x.shape[axis] == 1 || x.shape[axis] == shape[missing + axis], "inputs broadcast");
  }
  return reference::broadcast(x, affordable(shape));
}

Array spread_leading(Array x, const Shape& shape) {
  while (x.shape.size() < shape.size()) x.shape.push_back(1);
  return spread(x, shape);
}

Array Model::read(const lw_view* view) {
  require(view != nullptr, "an array that is needed is given");
  return load(inputs_.emplace_back(slot_of(*view)));
}

Array Model::read(const lw_mask* mask) {
  require(is_mask(mask->view) || holds_integers(mask->view), "a mask is bools, integers or bits");
  const Array values = load(inputs_.emplace_back(*mask));
  for (std::int64_t i = 0; !is_mask(mask->view) && i < values.size(); ++i) {
    require(values.number(i) == 0 || values.number(i) == 1, "a mask holds no indices");
  }
  return mask->inverted ? reference::invert(values) : reference::normalize(values);
}

Array Model::read(const lw_value& operand, const lw_view* like) {
  const ElementType type = type_of(*like);
  const Array values =
      operand.kind == LW_VALUE_ARRAY ? read(operand.data.array) : read_fill(operand, type);
  require(values.type == type, "arrays share one dtype");
  return spread(values, shape_of(*like));
}

Array Model::read_fill(const lw_value& fill, ElementType type) {
  if (fill.kind == LW_VALUE_ARRAY) {
    Array element = read(fill.data.array);
    require(element.type == type && element.size() == 1, "a fill is one element of the dtype");
    element.shape = {};
    return element;
  }
  require(reference::fits(type.dtype(), reference::to_number(scalar_of(fill))), "a scalar fits");
  return reference::from_scalar(type, scalar_of(fill));
}

Array Model::read_indices(const lw_view* view) {
  Array indices = read(view);
  require(holds_integers(*view), "indices are integers");
  return indices;
}

void Model::expect(const Slot& out, Accept accept) {
  require(!overlaps_itself(out.view), "an output does not overlap itself");
  for (const Slot& input : inputs_) {
    require(!ranges_overlap(out, input) || same_place(out, input), "no partial overlap");
  }
  for (const Output& other : outputs_)
    require(!ranges_overlap(out, other.slot), "distinct outputs");
  outputs_.push_back({out, load(out), std::move(accept)});
}

void Model::expect(const lw_view* out, const Array& expected) {
  require(type_of(*out) == expected.type, "the output has the result's dtype");
  require(shape_of(*out) == expected.shape, "the output has the result's shape");
  expect(slot_of(*out), [=](const Array& actual) { return actual == expected; });
}

void Model::expect(const lw_mask* out, const Array& expected) {
  require(is_mask(out->view), "a mask is bool, u8 or bits");
  expect(*out, [=](const Array& actual) { return actual.bytes == expected.bytes; });
}

void Model::expect_front(const lw_view* out, const Array& expected, int axis,
                         const std::int64_t* count) {
  const std::int64_t length = expected.shape[axis];
  require(type_of(*out) == expected.type, "the output has the result's dtype");
  require(out->rank > axis && out->shape[axis] >= length, "the output is long enough");
  require(merged(shape_of(*out), axis, axis + 1, length) == expected.shape, "other extents match");
  expect(slot_of(*out),
         [=](const Array& actual) { return reference::front(actual, axis, length) == expected; });
  expect_count(count, length);
}

void Model::expect_count(const std::int64_t* count, std::int64_t expected) {
  expect_result(count, [=](std::int64_t actual) { return actual == expected; });
}

void Model::allow_packing(const Slot& x, const Slot& out) {
  if (!is_contiguous(x.view) || !is_contiguous(out.view)) return;
  Slot first_of_x = x, first_of_out = out;
  first_of_x.view.rank = first_of_out.view.rank = 0;
  if (!same_place(first_of_x, first_of_out)) return;
  inputs_.erase(std::find_if(inputs_.begin(), inputs_.end(),
                             [&](const Slot& input) { return same_place(input, x); }));
}

void Model::verify_and_undo() const {
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const auto& [slot, before, accept] = outputs_[i];
    promise(accept(load(slot)), "output " + std::to_string(i) + " differs from the reference");
    store(before, slot);
  }
}

void check(Arguments& arguments, const std::function<lw_status()>& call,
           const std::function<void(Model&)>& describe) {
  choose_tuning(arguments);
  const Arguments::Buffers before = arguments.buffers();
  std::optional<Model> model;
  for (std::size_t tier = 0; lw_available_isa(tier) != nullptr; ++tier) {
    use_tier(lw_available_isa(tier));
    allocations = 0;
    const lw_status status = call();
    const bool allocated = allocations > 0;
    promise(tier == 0 || (status == LW_OK) == model.has_value(), "tiers disagree on refusing");
    if (status == LW_OK) {
      promise(!arguments.blundered(), "an invalid argument was accepted");
      promise(counting_allocations != 0 && !allocated, "the call allocated");
      if (!model) {
        const Arguments::Buffers after = arguments.buffers();
        arguments.restore(before);
        describe(model.emplace());
        arguments.restore(after);
      }
      model->verify_and_undo();
    } else {
      const std::string message = lw_last_error();
      promise(status != LW_FAILED && message.starts_with("lw_"), "no clear error: " + message);
      promise(arguments.slipped() || arguments.blundered(), "a legal call was refused: " + message);
    }
    promise(arguments.buffers() == before,
            status == LW_OK ? "wrote outside the outputs" : "wrote, and then refused");
  }
}

}  // namespace lanewise::fuzz
