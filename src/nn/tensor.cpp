#include "lanewise/tensor.hpp"

#include <cstddef>
#include <cstring>
#include <new>
#include <span>
#include <utility>

#include "lanewise/copy.hpp"
#include "nn/shared.hpp"
#include "ops/copy/elements.hpp"

namespace lanewise {
namespace {

using detail::Check;

constexpr std::align_val_t storage_alignment{64};

/// Measured by a view, which refuses negative extents and sizes that overflow.
std::int64_t bytes_of(const Shape& shape, ElementType type) {
  static constexpr std::max_align_t anywhere{};
  return View(&anywhere, type, shape).size() * type.size();
}

std::shared_ptr<void> allocate(std::int64_t bytes) {
  return {operator new(static_cast<std::size_t>(bytes), storage_alignment),
          [](void* storage) { operator delete(storage, storage_alignment); }};
}

bool is_unshared(const std::shared_ptr<void>& storage) {
  if (storage.use_count() != 1) return false;
  // `use_count` orders nothing. Dropping a copy puts our writes after the last reads of a thread
  // that has just let go of the result.
  std::shared_ptr<void>(storage).reset();
  return true;
}

}  // namespace

Tensor::Tensor() : Tensor(nullptr, nullptr, DType::f32, {0}) {}

Tensor::Tensor(std::shared_ptr<void> storage, void* data, ElementType type, const Shape& shape)
    : MutableView(data, type, shape), storage_(std::move(storage)) {}

Tensor Tensor::uninitialized(const Shape& shape, ElementType type) {
  return detail::Buffers().take(shape, type);
}

Tensor Tensor::zeros(const Shape& shape, ElementType type) {
  Tensor result = uninitialized(shape, type);
  std::memset(result.data(), 0, static_cast<std::size_t>(result.size() * type.size()));
  return result;
}

Tensor Tensor::copy_of(const View& view) {
  Tensor result = uninitialized(view.shape(), view.type());
  copy(view, result, {detail::calling_thread});
  return result;
}

Tensor Tensor::reshape(const Shape& shape) const {
  if (shape == this->shape()) return *this;
  const auto require_size = [&](std::int64_t needed) {
    if (needed == size()) return;
    Check("Tensor").fail({"shape ", shape, " needs ", needed, " elements, but there are ", size()});
  };
  // Checked first here, or the constructor below would complain of the null pointer instead.
  if (data() == nullptr) require_size(bytes_of(shape, DType::u8));
  Tensor result(storage_, data(), type(), shape);
  require_size(result.size());
  return result;
}

Tensor Tensor::slice(std::int64_t begin, std::int64_t end) const {
  if (rank() == 0 || begin < 0 || begin > end || end > shape()[0]) {
    Check("Tensor").fail({"shape ", shape(), " has no rows [", begin, ", ", end, ")"});
  }
  auto* first = static_cast<std::byte*>(data()) + (size() == 0 ? 0 : begin * strides()[0]);
  return {storage_, first, type(), detail::with_rows(end - begin, shape(), 1)};
}

Tensor Tensor::operator[](std::int64_t index) const {
  if (rank() == 0 || index < 0 || index >= shape()[0]) {
    Check("Tensor").fail({"shape ", shape(), " has no row ", index});
  }
  const Shape row(std::span(shape().begin() + 1, shape().end()));
  return {storage_, slice(index, index + 1).data(), type(), row};
}

Tensor Tensor::to(ElementType type) const {
  if (type == this->type()) return *this;
  Tensor result = uninitialized(shape(), type);
  detail::convert("Tensor::to", *this, 1, result);
  return result;
}

Tensor detail::Buffers::take(const Shape& shape, ElementType type) {
  const std::int64_t bytes = bytes_of(shape, type);
  auto& [recent, older] = slots_;
  const auto fits = [&](const Slot& slot) {
    return slot.bytes >= bytes && is_unshared(slot.storage);
  };
  // If the caller holds both buffers, replace the older: it is the less likely to come back.
  if (!fits(recent) && (fits(older) || !is_unshared(recent.storage))) std::swap(recent, older);
  if (!fits(recent)) recent = {allocate(bytes), bytes};
  return {recent.storage, recent.storage.get(), type, shape};
}

}  // namespace lanewise
