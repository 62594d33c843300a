#include "arrow/result.hpp"

namespace lanewise::detail {

std::byte* ResultArray::add(Buffer buffer) {
  buffers_.reserve(3);
  pointers.push_back(buffer.data());
  return buffers_.emplace_back(std::move(buffer)).data();
}

Owned<ArrowArray> ResultArray::finish(std::unique_ptr<ResultArray> result) {
  result->child_pointers_.reserve(result->children.size());
  for (Owned<ArrowArray>& child : result->children) result->child_pointers_.push_back(&*child);
  const auto release = [](ArrowArray* array) {
    delete static_cast<ResultArray*>(array->private_data);
    array->release = nullptr;
  };
  ArrowArray array{.length = result->length,
                   .null_count = result->null_count,
                   .offset = 0,
                   .n_buffers = std::ssize(result->pointers),
                   .n_children = std::ssize(result->children),
                   .buffers = result->pointers.data(),
                   .children = result->child_pointers_.data(),
                   .dictionary = result->dictionary ? &*result->dictionary : nullptr,
                   .release = release,
                   .private_data = result.release()};
  return Owned(array);
}

}  // namespace lanewise::detail
