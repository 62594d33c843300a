#pragma once

// Reading a stream, and reading any mask, a batch at a time.

#include <memory>
#include <optional>

#include "arrow/field.hpp"
#include "arrow/memory.hpp"
#include "arrow/owned.hpp"

namespace lanewise::detail {

/// A failure of the stream itself becomes a `std::system_error`.
class BatchReader {
 public:
  BatchReader(Owned<ArrowArrayStream> stream, const char* call, const char* argument);

  const Field& field() const { return *field_; }
  Owned<ArrowSchema> schema();
  /// Checked against the schema. It is empty at the end.
  Owned<ArrowArray> next();

 private:
  void check_code(int code);

  Check check_;
  const char* argument_;
  Owned<ArrowArrayStream> stream_;
  Owned<ArrowSchema> schema_;
  std::optional<Field> field_;
  bool has_ended_ = false;
};

/// Serves the entries of a `TableMask` in order, whatever its own batches are.
class MaskFeed {
 public:
  /// Takes over a stream before anything can throw.
  explicit MaskFeed(const TableMask& mask) noexcept;

  /// Checks the mask, and has to come first.
  void open(const Check& check, const Execution& execution);
  /// The next `n` entries as a bitmap, which no other thread can change.
  Buffer read(const Check& check, const Allocator& allocator, Index n);
  /// Refuses any entries that are left.
  void check_end(const Check& check);

 private:
  void start(const ArrowArray& batch);
  /// Moves on to a batch that has entries left, if there is one.
  bool has_more();

  TableMask given_;
  Owned<ArrowArrayStream> stream_;
  std::unique_ptr<BatchReader> batches_;
  Owned<ArrowArray> batch_;
  std::optional<Mask> values_;
  std::optional<Mask> validity_;
  Index position_ = 0;  // in `values_`
  Index served_ = 0;
};

}  // namespace lanewise::detail
