#pragma once

// Filter and take for Arrow arrays of any type, and so for tables: a record batch is an array of
// structs. A result has the schema of its input, and the caller releases it.
//
// What a call gets as an rvalue it takes over, even if it throws: it marks the caller's struct as
// released. Everything else is borrowed.

#include <cstddef>
#include <optional>

#include "lanewise/arrow_abi.h"
#include "lanewise/export.h"
#include "lanewise/mask.hpp"
#include "lanewise/runtime.hpp"
#include "lanewise/view.hpp"

namespace lanewise {

/// The host's memory, for the buffers of results and for scratch. Both functions may be called on
/// several threads at once, and `free` until the last result is released.
struct Allocator {
  /// Returns null if it cannot. Arrow recommends an alignment of 64 bytes.
  void* (*allocate)(void* context, std::size_t bytes) = nullptr;
  void (*free)(void* context, void* memory, std::size_t bytes) = nullptr;
  void* context = nullptr;
};

struct TableOptions {
  Allocator allocator{};
  Execution execution{};
};

namespace detail {
class MaskFeed;
}

/// The mask of a table, with an entry for each row: a 1-D `Mask`, or an Arrow array or stream of
/// booleans, in which a null drops its row. The batches of a stream may have any lengths.
class TableMask {
 public:
  TableMask(const Mask& mask) : mask_(mask) {}

  template <detail::ReadableRange Range>
  TableMask(const Range& bytes) : mask_(bytes) {}

  TableMask(const ArrowSchema& schema, const ArrowArray& array)
      : schema_(&schema), array_(&array) {}

  /// The call that gets this takes the stream over.
  TableMask(ArrowArrayStream&& stream) : stream_(&stream) {}

 private:
  friend detail::MaskFeed;

  std::optional<Mask> mask_;
  const ArrowSchema* schema_ = nullptr;
  const ArrowArray* array_ = nullptr;
  ArrowArrayStream* stream_ = nullptr;
};

/// The rows to take: 1-D indices, as for any other `take`.
struct TableIndices {
  TableIndices(const View& indices) : values(indices) {}

  template <detail::ReadableRange Range>
  TableIndices(const Range& indices) : values(indices) {}

  /// Where `valid` is clear the index is ignored, and the row is null. If the data is a struct that
  /// is not flagged as nullable, as a record batch is, each of its columns is null there.
  TableIndices(const View& indices, const Mask& valid) : values(indices), validity(valid) {}

  View values;
  std::optional<Mask> validity;
};

/// The rows that `mask` selects, in order. The result shares nothing with `array`, so it holds
/// whole copies of any dictionary and of the data of views.
[[nodiscard]] LANEWISE_API ArrowArray filter(const ArrowSchema& schema, const ArrowArray& array,
                                             const TableMask& mask,
                                             const TableOptions& options = {});

/// The same without those copies. Until it is released, the result holds each dictionary, each
/// array of views that has data buffers, and the items of each list view.
[[nodiscard]] LANEWISE_API ArrowArray filter(const ArrowSchema& schema, ArrowArray&& array,
                                             const TableMask& mask,
                                             const TableOptions& options = {});

/// A stream that filters each batch of `stream` when it is asked for it. A mask that is borrowed
/// has to last as long as the result. Faults that show only then, such as a mask of the wrong
/// length, come from `get_next` as `EINVAL`.
[[nodiscard]] LANEWISE_API ArrowArrayStream filter(ArrowArrayStream&& stream, const TableMask& mask,
                                                   const TableOptions& options = {});

/// The rows that `indices` name. The two forms differ as those of `filter` do.
[[nodiscard]] LANEWISE_API ArrowArray take(const ArrowSchema& schema, const ArrowArray& array,
                                           const TableIndices& indices,
                                           const TableOptions& options = {});
[[nodiscard]] LANEWISE_API ArrowArray take(const ArrowSchema& schema, ArrowArray&& array,
                                           const TableIndices& indices,
                                           const TableOptions& options = {});

/// The indices count rows from the start of the stream, so this reads and holds all of it.
/// The result is one array. If the stream fails, this throws a
/// `std::system_error` with its code and its message.
[[nodiscard]] LANEWISE_API ArrowArray take(ArrowArrayStream&& stream, const TableIndices& indices,
                                           const TableOptions& options = {});

}  // namespace lanewise
