#pragma once

#include <array>
#include <memory>
#include <vector>

#include "arrow/memory.hpp"
#include "arrow/owned.hpp"

namespace lanewise::detail {

/// An array that is being built, and then the private data of its `ArrowArray`. Each child has its
/// own, so that a consumer can keep one column and release the others.
struct ResultArray {
  explicit ResultArray(Index rows) : length(rows) { pointers.reserve(3); }

  /// Adds the next buffer, and returns its memory.
  std::byte* add(Buffer buffer);

  static Owned<ArrowArray> finish(std::unique_ptr<ResultArray> result);

  Index length;
  Index null_count = 0;
  std::vector<const void*> pointers;
  std::vector<Owned<ArrowArray>> children;
  Owned<ArrowArray> dictionary;
  /// The arrays of the input that `pointers` lead into.
  std::vector<Owned<ArrowArray>> shared;

 private:
  std::vector<Buffer> buffers_;
  std::vector<ArrowArray*> child_pointers_;
};

}  // namespace lanewise::detail
