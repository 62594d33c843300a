#pragma once

#include <mutex>
#include <vector>

#include "arrow/memory.hpp"
#include "ops/take/indices.hpp"

namespace lanewise::detail {

/// The rows from `begin` to below `end`.
struct RowRun {
  Index begin;
  Index end;
};

/// Adds a run, or lengthens the last one.
inline void append_run(std::vector<RowRun>& runs, Index begin, Index end) {
  if (begin == end) return;
  if (!runs.empty() && runs.back().end == begin) {
    runs.back().end = end;
  } else {
    runs.push_back({begin, end});
  }
}

/// A choice among `span` rows, analysed once for all the columns that it serves.
class Rows {
 public:
  /// The quickest way to move these rows of a column.
  enum class Method { runs, shuffles, indices };

  /// Borrows a bitmap that starts on a byte, and that nothing else can change.
  Rows(const Allocator& allocator, const std::byte* bitmap, Index span);
  /// Borrows contiguous indices.
  Rows(IndexSource indices, Index count);
  Rows(std::vector<Index> indices, Index span);
  Rows(const Allocator& allocator, std::vector<RowRun> runs, Index span);

  Index span() const { return span_; }
  Index count() const { return count_; }
  Method method() const { return method_; }

  bool has_mask() const { return bitmap_ != nullptr; }
  MaskSource mask() const { return {bitmap_, MaskSource::Form::bits, 0, false}; }
  /// Only for `Method::runs`.
  const std::vector<RowRun>& runs() const { return runs_; }
  /// Listed by the first thread that asks.
  IndexSource indices() const;

  /// To be called before these rows are gathered from the `bytes` of a buffer.
  void warm_cache(const std::byte* buffer, Index bytes) const;

  /// Calls `visit(begin, end)` for runs that together are the rows, in order.
  void for_each_run(auto visit) const {
    if (method_ == Method::runs) {
      for (const RowRun& run : runs_) visit(run.begin, run.end);
      return;
    }
    const IndexSource listed = indices();
    for (Index k = 0; k < count_; ++k) {
      const Index row = index_at(listed, k);
      visit(row, row + 1);
    }
  }

 private:
  void find_long_runs();

  Allocator allocator_;
  Index span_;
  Index count_ = 0;
  Method method_ = Method::indices;
  const std::byte* bitmap_ = nullptr;
  std::vector<RowRun> runs_;
  std::vector<Index> own_indices_;
  mutable std::mutex listing_;
  mutable Buffer listed_;
  mutable IndexSource indices_{};
};

}  // namespace lanewise::detail
