// The public calls: each cuts its rows into pieces, and gathers them.

#include <cerrno>
#include <cstdio>
#include <numeric>
#include <system_error>

#include "arrow/layouts/gather.hpp"
#include "arrow/streams.hpp"
#include "lanewise/copy.hpp"
#include "lanewise/mask_ops.hpp"
#include "lanewise/where.hpp"
#include "runtime/threads.hpp"
#include "walk/checked_values.hpp"

namespace lanewise {

using namespace detail;

namespace {

Job job_for(const char* call, const TableOptions& options, bool owns_input) {
  const Check check(call, options.execution);
  const Allocator& host = options.allocator;
  if ((host.allocate == nullptr) != (host.free == nullptr)) {
    check.fail("allocator", {"has only one of its two functions"});
  }
  return {check, host.allocate != nullptr ? host : default_allocator(), options.execution,
          owns_input};
}

/// Settles the threads of a job that reads `rows` and writes `written` of them.
/// Returns how many pieces to cut the rows into.
int plan_job(Job& job, const Field& field, Index rows, Index written) {
  const Index row_bytes = field.row_bytes();
  const auto bytes_in = [&](Index count) { return std::min(count, Index{1} << 32) * row_bytes; };
  // Threads that share out rows meet after each column, so they need enough work in every one.
  const Index bytes = bytes_in(rows) + bytes_in(written);
  const Index columns = field.layout == ArrowLayout::structure ? std::ssize(field.children) : 1;
  const int for_rows = Chunks(job.execution, rows, bytes / std::max<Index>(columns, 1)).count();
  const int for_columns = Chunks(job.execution, columns, bytes).count();
  job.by_columns = for_columns > for_rows;
  job.threads = std::max(for_rows, for_columns);
  return job.by_columns ? 1 : for_rows;
}

/// Calls `visit(first, count)` for each of so many pieces. They start on a word of a bitmap.
void for_each_cut(Index n, int pieces, auto visit) {
  if (n == 0) return visit(0, 0);
  for_each_block(0, n, ((n - 1) / pieces / 64 + 1) * 64, visit);
}

Owned<ArrowArray> filter_batch(Job job, const Field& field, ArrowArray& array,
                               const Buffer& bitmap) {
  const Index n = array.length;
  const MaskSource mask{bitmap.data(), MaskSource::Form::bits, 0, false};
  PieceList list;
  const int pieces = plan_job(job, field, n, n > 0 ? kernels().count(mask, n) : 0);
  for_each_cut(n, pieces, [&](Index first, Index count) {
    list.add(array, first, job.allocator, bitmap.data() + first / 8, count);
  });
  return gather(job, field, list.pieces);
}

ArrowArray filter_array(const ArrowSchema& schema, ArrowArray& array, bool owns_input,
                        const TableMask& mask, const TableOptions& options) {
  MaskFeed feed(mask);
  const Job job = job_for("filter", options, owns_input);
  const Field field(schema, "filter", "array");
  check_array(job.check, field, array);
  feed.open(job.check, job.execution);
  const Buffer bitmap = feed.read(job.check, job.allocator, array.length);
  feed.check_end(job.check);
  return filter_batch(job, field, array, bitmap).hand_over();
}

/// The private data of a stream that filters another.
class FilteredStream {
 public:
  FilteredStream(Owned<ArrowArrayStream> stream, MaskFeed feed, const TableOptions& options)
      : feed_(std::move(feed)),
        job_(job_for("filter", options, true)),
        batches_(std::move(stream), "filter", "stream") {
    feed_.open(job_.check, job_.execution);
  }

  static ArrowArrayStream hand_over(FilteredStream* owned) {
    const auto get_schema = [](ArrowArrayStream* stream, ArrowSchema* out) {
      return of(stream).attempt([&] { *out = of(stream).batches_.schema().hand_over(); });
    };
    const auto get_next = [](ArrowArrayStream* stream, ArrowArray* out) {
      return of(stream).attempt([&] { *out = of(stream).next().hand_over(); });
    };
    const auto get_last_error = [](ArrowArrayStream* stream) -> const char* {
      return of(stream).message_.data();
    };
    const auto release = [](ArrowArrayStream* stream) {
      delete &of(stream);
      stream->release = nullptr;
    };
    return {get_schema, get_next, get_last_error, release, owned};
  }

 private:
  static FilteredStream& of(ArrowArrayStream* stream) {
    return *static_cast<FilteredStream*>(stream->private_data);
  }

  Owned<ArrowArray> next() {
    Owned<ArrowArray> batch = batches_.next();
    if (!batch) {
      feed_.check_end(job_.check);
      return batch;
    }
    const Buffer bitmap = feed_.read(job_.check, job_.allocator, batch->length);
    return filter_batch(job_, batches_.field(), *batch, bitmap);
  }

  /// After a failure the mask is out of step with the rows, so every later call fails too.
  int attempt(auto body) noexcept {
    const auto record = [&](int code, const char* message) {
      code_ = code;
      std::snprintf(message_.data(), message_.size(), "%s", message);
    };
    try {
      if (code_ == 0) body();
    } catch (const std::system_error& error) {
      record(error.code().value(), error.what());
    } catch (const std::bad_alloc&) {
      record(ENOMEM, "filter: out of memory");
    } catch (const std::exception& error) {
      record(EINVAL, error.what());
    } catch (...) {
      record(EIO, "filter: an exception of unknown type");
    }
    return code_;
  }

  MaskFeed feed_;
  Job job_;
  BatchReader batches_;
  int code_ = 0;
  std::array<char, 1024> message_{};
};

/// Indices of the right type, end to end. A null one is 0.
class RowIndices {
 public:
  RowIndices(const Job& job, const TableIndices& given) : view_(given.values) {
    check_index_type(job.check, {"indices", view_});
    job.check.rank_1({"indices", view_});
    if (given.validity) read_validity(job, *given.validity);
    if (view_.is_contiguous() && !has_nulls()) return;
    copy_ = job.allocate(count(), view_.type().size());
    const MutableView copied(copy_.data(), view_.type(), view_.shape());
    if (has_nulls()) {
      where(Bits(validity_.data(), view_.shape()), view_, 0, copied, {job.execution});
    } else {
      copy(view_, copied, {job.execution});
    }
    view_ = copied;
  }

  Index count() const { return view_.size(); }
  bool has_nulls() const { return nulls_ > 0; }
  bool is_null(Index k) const { return !is_valid_row(validity_.data(), k); }

  /// Refuses any index that is not below `rows`.
  IndexSource below(const Job& job, Index rows) const {
    if (nulls_ < count()) check_indices(job.check, {"indices", view_}, rows, job.execution);
    const Index size = view_.type().size();
    return {{static_cast<const std::byte*>(view_.data()), size}, size, rows};
  }

 private:
  void read_validity(const Job& job, const Mask& given) {
    const Arg validity("validity", given);
    job.check.same_shape(validity, {"indices", view_});
    check_entries(job.check, validity, job.execution);
    validity_ = job.allocate(count() / 8 + 1);
    validity_.data()[count() / 8] = std::byte{0};
    const MutableBits bits(validity_.data(), view_.shape());
    pack(given, bits, {job.execution});
    nulls_ = count() - lanewise::count(bits, {job.execution});
  }

  View view_;
  Buffer copy_;
  Buffer validity_;
  Index nulls_ = 0;
};

Owned<ArrowArray> take_rows(Job job, const Field& field, ArrowArray& array, IndexSource indices,
                            Index n) {
  PieceList list;
  for_each_cut(n, plan_job(job, field, n, n),
               [&](Index first, Index count) { list.add(array, 0, indices.from(first), count); });
  return gather(job, field, list.pieces);
}

/// Finds the batch that holds a row. A table of buckets starts each search close to its end.
class BatchFinder {
 public:
  /// `starts` has the first row of each batch, and then the number of rows.
  explicit BatchFinder(const std::vector<Index>& starts)
      : starts_(starts),
        shift_(std::bit_width(static_cast<std::uint64_t>(starts.back()) / starts.size() / 8)) {
    for (Index row = 0, batch = 0; row < starts.back(); row += Index{1} << shift_) {
      while (starts[batch + 1] <= row) ++batch;
      buckets_.push_back(batch);
    }
    buckets_.push_back(std::ssize(starts) - 2);
  }

  Index operator()(Index row) const {
    const Index* const bucket = &buckets_[row >> shift_];
    const Index* const ends = &starts_[1];
    return std::upper_bound(ends + bucket[0], ends + bucket[1], row) - ends;
  }

 private:
  const std::vector<Index>& starts_;
  int shift_;
  std::vector<Index> buckets_;
};

/// Gathers batch by batch, and then puts the rows in the order of the indices, unless they are.
/// A null index takes the last row.
Owned<ArrowArray> take_across(Job job, const Field& field, std::vector<Owned<ArrowArray>>& batches,
                              const std::vector<Index>& starts, const RowIndices& indices,
                              IndexSource checked) {
  const Index n = indices.count();
  constexpr Index size = sizeof(Index);
  const BatchFinder batch_of(starts);
  // `order` first holds a copy of the indices, which no other thread can change between the passes.
  const Buffer order = job.allocate(n, size);
  std::vector<Index> places(batches.size() + 1);
  bool is_ordered = true;
  for (Index k = 0, before = 0; k < n; ++k) {
    const Index row = indices.is_null(k) ? starts.back() - 1 : index_at(checked, k);
    const Index batch = batch_of(row);
    write_integer(order.data() + k * size, size, row);
    ++places[batch + 1];
    is_ordered &= std::exchange(before, batch) <= batch;
  }
  std::partial_sum(places.begin(), places.end(), places.begin());

  const Buffer rows = job.allocate(n, size);
  PieceList list;
  for (std::size_t batch = 0; batch < batches.size(); ++batch) {
    const Index count = places[batch + 1] - places[batch];
    const IndexSource own{{rows.data() + places[batch] * size, size}, size, batches[batch]->length};
    // A batch that gives no row still gives its dictionaries.
    list.add(*batches[batch], 0, own, count);
  }
  for (Index k = 0; k < n; ++k) {
    const Index row = read_integer(order.data() + k * size, size);
    const Index batch = batch_of(row);
    write_integer(rows.data() + places[batch] * size, size, row - starts[batch]);
    write_integer(order.data() + k * size, size, places[batch]++);
  }

  plan_job(job, field, n, n);
  Owned<ArrowArray> grouped = gather(job, field, list.pieces);
  if (is_ordered) return grouped;
  batches.clear();
  job.owns_input = true;
  return take_rows(job, field, *grouped, {{order.data(), size}, size, n}, n);
}

Owned<ArrowArray> take_from_batches(const Job& job, const Field& field,
                                    std::vector<Owned<ArrowArray>> batches,
                                    const RowIndices& indices) {
  std::vector<Index> starts{0};
  for (Owned<ArrowArray>& batch : batches) {
    starts.push_back(starts.back() + batch->length);
    job.check.in_range("the number of rows", starts.back(), 0, Index{1} << 58);
  }
  const IndexSource checked = indices.below(job, starts.back());
  if (indices.has_nulls()) {
    batches.push_back(null_row(job, field));
    starts.push_back(starts.back() + 1);
  } else if (batches.size() == 1) {
    return take_rows(job, field, *batches[0], checked, indices.count());
  }
  return take_across(job, field, batches, starts, indices, checked);
}

ArrowArray take_array(const ArrowSchema& schema, Owned<ArrowArray> array, bool owns_input,
                      const TableIndices& indices, const TableOptions& options) {
  const Job job = job_for("take", options, owns_input);
  const Field field(schema, "take", "array");
  check_array(job.check, field, *array);
  std::vector<Owned<ArrowArray>> one;
  one.push_back(std::move(array));
  return take_from_batches(job, field, std::move(one), {job, indices}).hand_over();
}

}  // namespace

ArrowArray filter(const ArrowSchema& schema, const ArrowArray& array, const TableMask& mask,
                  const TableOptions& options) {
  ArrowArray borrowed = array;
  return filter_array(schema, borrowed, false, mask, options);
}

ArrowArray filter(const ArrowSchema& schema, ArrowArray&& array, const TableMask& mask,
                  const TableOptions& options) {
  return filter_array(schema, *Owned(array), true, mask, options);
}

ArrowArrayStream filter(ArrowArrayStream&& stream, const TableMask& mask,
                        const TableOptions& options) {
  Owned owned(stream);
  MaskFeed feed(mask);
  return FilteredStream::hand_over(new FilteredStream(std::move(owned), std::move(feed), options));
}

ArrowArray take(const ArrowSchema& schema, const ArrowArray& array, const TableIndices& indices,
                const TableOptions& options) {
  ArrowArray borrowed = array;
  if (array.release != nullptr) borrowed.release = [](ArrowArray*) {};
  return take_array(schema, Owned(borrowed), false, indices, options);
}

ArrowArray take(const ArrowSchema& schema, ArrowArray&& array, const TableIndices& indices,
                const TableOptions& options) {
  return take_array(schema, Owned(array), true, indices, options);
}

ArrowArray take(ArrowArrayStream&& stream, const TableIndices& indices,
                const TableOptions& options) {
  Owned owned(stream);
  const Job job = job_for("take", options, true);
  BatchReader reader(std::move(owned), "take", "stream");
  const RowIndices rows(job, indices);
  std::vector<Owned<ArrowArray>> batches;
  while (Owned<ArrowArray> batch = reader.next()) batches.push_back(std::move(batch));
  return take_from_batches(job, reader.field(), std::move(batches), rows).hand_over();
}

}  // namespace lanewise
