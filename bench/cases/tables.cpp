// The elements are the rows of an Arrow record batch: a column of numbers, another with nulls, and
// one of short strings.

#include <array>
#include <memory>
#include <string_view>

#include "cases/cases.hpp"
#include "lanewise/arrow.hpp"

namespace lanewise::bench {
namespace {

/// It points into itself, so it stays where it is built.
class RecordBatch {
 public:
  explicit RecordBatch(Workload& work)
      : rows_(work.elements),
        keys_(work.add_input()),
        values_(work.add_input()),
        validity_(work.in.emplace_back(work.memory->mask(bit, rows_, {"90", 0.9}, 1))),
        offsets_(work.in.emplace_back(work.memory->scratch(DType::i32, rows_ + 1, offsets_slot))) {
    const Array lengths = work.memory->indices(DType::u8, rows_, longest + 1);
    auto* const ends = offsets_.as<std::int32_t>();
    for (Index i = 0; i < rows_; ++i) ends[i + 1] = ends[i] + lengths.as<std::uint8_t>()[i];
    text_ = work.in.emplace_back(work.memory->numbers(DType::u8, ends[rows_], 0));

    buffers_ = {{{nullptr, keys_.data},
                 {validity_.data, values_.data},
                 {nullptr, offsets_.data, text_.data},
                 {nullptr}}};
    for (int c = 0; c < columns; ++c) {
      fields_[c] = schema_of(c == 2 ? "z" : "l");
      arrays_[c] = array_of(c == 2 ? 3 : 2, buffers_[c].data());
      field_list_[c] = &fields_[c];
      array_list_[c] = &arrays_[c];
    }
    arrays_[1].null_count = -1;
    schema = schema_of("+s");
    array = array_of(1, buffers_[columns].data());
    schema.n_children = array.n_children = columns;
    schema.children = field_list_.data();
    array.children = array_list_.data();
  }

  RecordBatch(const RecordBatch&) = delete;
  ~RecordBatch() { keep({}); }

  /// Adds the bytes of the batch, and those of a result of `count` rows.
  void account_for(Workload& work, Index count) const {
    for (const Array& column : {keys_, values_, validity_, offsets_, text_}) {
      const Index size = column.size * count / rows_;
      const int slot = 1 + static_cast<int>(work.allocated.size());
      work.allocated.push_back(work.memory->scratch(column.dtype, size, slot));
      work.bytes += column.bytes() + work.allocated.back().bytes();
    }
  }

  /// Releases the result of the call before.
  void keep(const ArrowArray& result) {
    if (result_.release != nullptr) result_.release(&result_);
    result_ = result;
  }

  /// Whether the last result has `count` rows, which `next()` names in order.
  bool gave(Index count, auto next) const {
    if (result_.release == nullptr || result_.length != count) return false;
    for (Index k = 0; k < count; ++k) {
      if (row_of(result_, k) != row_of(array, static_cast<Index>(next()))) return false;
    }
    return true;
  }

  ArrowSchema schema{};
  ArrowArray array{};

 private:
  static constexpr int columns = 3;
  static constexpr Index longest = 15;
  /// No output uses it, so the offsets stay as they are written here.
  static constexpr int offsets_slot = 17;

  struct Record {
    std::int64_t key;
    std::optional<std::int64_t> value;
    std::string_view text;

    bool operator==(const Record&) const = default;
  };

  static Record row_of(const ArrowArray& batch, Index row) {
    const auto buffer = [&]<class T>(int column, int index, T) {
      return static_cast<const T*>(batch.children[column]->buffers[index]);
    };
    const std::uint8_t* const validity = buffer(1, 0, std::uint8_t{});
    const bool is_valid = validity == nullptr || (validity[row / 8] >> row % 8 & 1) != 0;
    const std::int32_t* const ends = buffer(2, 1, std::int32_t{}) + row;
    const char* const text = buffer(2, 2, char{});
    return {buffer(0, 1, std::int64_t{})[row],
            is_valid ? std::optional(buffer(1, 1, std::int64_t{})[row]) : std::nullopt,
            {text + ends[0], text + ends[1]}};
  }

  static ArrowSchema schema_of(const char* format) {
    ArrowSchema field{};
    field.format = format;
    field.release = [](ArrowSchema* released) { released->release = nullptr; };
    return field;
  }

  ArrowArray array_of(Index buffer_count, const void** buffers) const {
    ArrowArray column{};
    column.length = rows_;
    column.n_buffers = buffer_count;
    column.buffers = buffers;
    column.release = [](ArrowArray* released) { released->release = nullptr; };
    return column;
  }

  Index rows_;
  Array keys_, values_, validity_, offsets_, text_{};
  std::array<std::array<const void*, 3>, columns + 1> buffers_{};
  std::array<ArrowSchema, columns> fields_{};
  std::array<ArrowArray, columns> arrays_{};
  std::array<ArrowSchema*, columns> field_list_{};
  std::array<ArrowArray*, columns> array_list_{};
  ArrowArray result_{};
};

void build_filter_table(Workload& work) {
  const auto batch = std::make_shared<RecordBatch>(work);
  const Masks masks = work.add_masks();
  double* rows = work.add_result();
  work.bytes = 2 * masks.bytes();
  batch->account_for(work, masks.mean_count());
  work.run = in_turns(masks.turns(), [batch, rows, views = masks.views()](int turn) {
    batch->keep({});
    const ArrowArray result = filter(batch->schema, batch->array, views[turn]);
    *rows = result.length;
    batch->keep(result);
  });
  work.is_right = [=](int turn) {
    SetEntries set{masks.arrays[turn]};
    return *rows == masks.counts[turn] &&
           batch->gave(masks.counts[turn], [&] { return set.next(); });
  };
}

void build_take_table(Workload& work) {
  const auto batch = std::make_shared<RecordBatch>(work);
  const Array indices = work.add_indices(DType::i32, work.elements, work.elements);
  double* rows = work.add_result();
  work.bytes = 2 * indices.bytes();
  batch->account_for(work, indices.size);
  work.run = repeating([batch, rows, at = indices.view()] {
    batch->keep({});
    const ArrowArray result = take(batch->schema, batch->array, at);
    *rows = result.length;
    batch->keep(result);
  });
  work.is_right = [=](int) {
    Index k = 0;
    return *rows == indices.size && batch->gave(indices.size, [&] { return indices[k++]; });
  };
}

}  // namespace

std::vector<Case> table_cases() {
  return {
      {"filter_table", build_filter_table, {DType::i64}, bit},
      {"take_table", build_take_table, {DType::i64}},
  };
}

}  // namespace lanewise::bench
