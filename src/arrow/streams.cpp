#include "arrow/streams.hpp"

#include <system_error>

#include "walk/checked_values.hpp"
#include "walk/walk.hpp"

namespace lanewise::detail {
namespace {

void check_boolean(const Field& mask) {
  if (mask.layout != ArrowLayout::boolean) mask.fail_format("but needs that of booleans, \"b\"");
}

}  // namespace

BatchReader::BatchReader(Owned<ArrowArrayStream> stream, const char* call, const char* argument)
    : check_(call), argument_(argument), stream_(std::move(stream)) {
  if (!stream_) check_.fail(argument, {"was released"});
  schema_ = schema();
  field_.emplace(*schema_, call, argument);
}

Owned<ArrowSchema> BatchReader::schema() {
  ArrowSchema result{};
  check_code(stream_->get_schema(&*stream_, &result));
  return Owned(result);
}

Owned<ArrowArray> BatchReader::next() {
  ArrowArray result{};
  if (!has_ended_) check_code(stream_->get_next(&*stream_, &result));
  Owned batch(result);
  has_ended_ = !batch;
  if (batch) check_array(check_, field(), *batch);
  return batch;
}

void BatchReader::check_code(int code) {
  if (code == 0) return;
  const char* const reason = stream_->get_last_error(&*stream_);
  std::string message = std::string(argument_) + " failed";
  if (reason != nullptr) message.append(": ").append(reason);
  throw std::system_error(code, std::generic_category(), message);
}

MaskFeed::MaskFeed(const TableMask& mask) noexcept : given_(mask), values_(mask.mask_) {
  if (mask.stream_ != nullptr) stream_ = Owned(*mask.stream_);
}

void MaskFeed::open(const Check& check, const Execution& execution) {
  if (values_) {
    check.rank_1({"mask", *values_});
    check_entries(check, {"mask", *values_}, execution);
  } else if (given_.stream_ != nullptr) {
    batches_ = std::make_unique<BatchReader>(std::move(stream_), "filter", "mask");
    check_boolean(batches_->field());
  } else {
    const Field field(*given_.schema_, "filter", "mask");
    check_boolean(field);
    check_array(check, field, *given_.array_);
    start(*given_.array_);
  }
}

void MaskFeed::start(const ArrowArray& batch) {
  position_ = 0;
  values_ = Bits(buffer_of(batch, 1), {batch.length}, batch.offset);
  validity_.reset();
  if (validity_of(batch) != nullptr)
    validity_ = Bits(validity_of(batch), {batch.length}, batch.offset);
}

bool MaskFeed::has_more() {
  while (!values_ || position_ == values_->size()) {
    if (!batches_) return false;
    batch_ = batches_->next();
    if (!batch_) return false;
    start(*batch_);
  }
  return true;
}

Buffer MaskFeed::read(const Check& check, const Allocator& allocator, Index n) {
  const auto fail_short = [&](Index entries) {
    check.fail("mask", {"has ", entries, " entries"},
               {"one for each row, and there are at least ", served_ + n});
  };
  if (!batches_ && values_->size() - position_ < n) fail_short(values_->size());
  Buffer bitmap(allocator, n / 8 + 1);
  std::memset(bitmap.data(), 0, n / 8 + 1);
  FoldedArray bits(bitmap.data(), 1, n, 1);
  bits.packed = true;
  for (Index done = 0; done < n;) {
    if (!has_more()) fail_short(served_ + done);
    const Index count = std::min(n - done, values_->size() - position_);
    const FoldedArray values(Access::geometry(*values_));
    MaskWriter out(bits, done, Streaming::none);
    if (validity_) {
      const FoldedArray validity(Access::geometry(*validity_));
      const auto step = [](Index length, MaskSource a, MaskSource b, MaskSink to) {
        kernels().mask_and(a, b, length, to);
      };
      traverse(count, step, MaskReader(values, position_), MaskReader(validity, position_), out);
    } else {
      const auto step = [](Index length, MaskSource from, MaskSink to) {
        kernels().convert_mask(from, length, to);
      };
      traverse(count, step, MaskReader(values, position_), out);
    }
    position_ += count;
    done += count;
  }
  served_ += n;
  return bitmap;
}

void MaskFeed::check_end(const Check& check) {
  if (!has_more()) return;
  check.fail(
      "mask",
      {"has ", batches_ ? "at least " : "", served_ + values_->size() - position_, " entries"},
      {"one for each of the ", served_, " rows"});
}

}  // namespace lanewise::detail
