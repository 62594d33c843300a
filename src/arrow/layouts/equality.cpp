// Whether two arrays are the same memory, and whether two values are equal.

#include "arrow/layouts/binary_view.hpp"
#include "arrow/layouts/gather.hpp"

namespace lanewise::detail {
namespace {

/// Reads one array's values, and checks whatever leads it to another place.
struct KeyWriter {
  void add_row(Index row) const {
    const Index i = array.offset + row;
    if (field.has_validity()) {
      const bool is_valid = is_valid_row(validity_of(array), i);
      key += static_cast<char>(is_valid);
      if (!is_valid) return;
    }
    switch (field.layout) {
      using enum ArrowLayout;
      case null:
        return;
      case boolean:
        return key.push_back(static_cast<char>(is_valid_row(buffer_of(array, 1), i)));
      case fixed:
        return add_bytes(buffer_of(array, 1), i * field.width, field.width);
      case binary:
        return add_binary(i);
      case view:
        return add_view(i);
      case list:
        return add_items(integer(1, i), length_between_offsets(i, array.children[0]->length));
      case list_view:
        return add_items(integer(1, i), integer(2, i));
      case fixed_list:
        return add_items(i * field.width, field.width);
      case structure:
        for (Index k = 0; k < std::ssize(field.children); ++k) child(k).add_row(i);
        return;
      case sparse_union:
      case dense_union:
        return add_member(i);
      case run_ends:
        return child(1).add_row(run_holding(job, field, array, i));
      case dictionary:
        return KeyWriter{job, field.children[0], *array.dictionary, key}.add_row(
            dictionary_index(job, field, buffer_of(array, 1), i, array.dictionary->length));
    }
  }

  KeyWriter child(Index k) const { return {job, field.children[k], *array.children[k], key}; }

  Index integer(Index buffer, Index i) const {
    return read_integer(buffer_of(array, buffer) + i * field.width, field.width);
  }

  Index length_between_offsets(Index i, Index size) const {
    const RaggedSource x{buffer_of(array, 1), field.width, nullptr, size};
    if (!is_valid_value(x, i)) fail_offsets(job.check, field, x, i);
    return x.offset(i + 1) - x.offset(i);
  }

  void add_number(Index number) const {
    key.append(reinterpret_cast<const char*>(&number), sizeof number);
  }

  void add_bytes(const std::byte* bytes, Index first, Index size) const {
    if (field.layout != ArrowLayout::fixed) add_number(size);
    if (size > 0) key.append(reinterpret_cast<const char*>(bytes + first), size);
  }

  void add_binary(Index i) const {
    const std::byte* const bytes = buffer_of(array, 2);
    const Index size = bytes != nullptr ? integer(1, array.offset + array.length) : 0;
    add_bytes(bytes, integer(1, i), length_between_offsets(i, size));
  }

  void add_view(Index i) const {
    const std::byte* const views = buffer_of(array, 1);
    const BinaryView view = view_at(views, i);
    if (view.length >= 0 && view.length <= BinaryView::most_inlined)
      return add_bytes(views + i * sizeof view, sizeof view.length, view.length);
    if (view.buffer >= data_count(array) || buffer_of(array, 2 + view.buffer) == nullptr)
      job.check.fail({field, " has a view that lies outside its buffers"});
    check_range(job, field, view.offset, view.length, data_size(array, view.buffer));
    add_bytes(buffer_of(array, 2 + view.buffer), view.offset, view.length);
  }

  void add_items(Index first, Index count) const {
    if (count != 0) check_range(job, field, first, count, array.children[0]->length);
    add_number(count);
    for (Index k = 0; k < count; ++k) child(0).add_row(first + k);
  }

  void add_member(Index i) const {
    const Index member = UnionMembers(job, field).of(buffer_of(array, 0)[i]);
    const Index row =
        field.layout == ArrowLayout::dense_union ? read_integer(buffer_of(array, 1) + 4 * i, 4) : i;
    check_range(job, field, row, 1, array.children[member]->length);
    add_number(member);
    child(member).add_row(row);
  }

  const Job& job;
  const Field& field;
  const ArrowArray& array;
  std::string& key;
};

}  // namespace

void append_key(const Job& job, const Field& field, const ArrowArray& array, Index row,
                std::string& key) {
  KeyWriter{job, field, array, key}.add_row(row);
}

bool is_same_array(const Field& field, const ArrowArray& a, const ArrowArray& b) {
  if (a.length != b.length || a.offset != b.offset) return false;
  if (field.layout == ArrowLayout::null) return true;
  // Each export of views has a buffer of sizes of its own.
  const bool has_views = field.layout == ArrowLayout::view;
  if (has_views && !have_same_data(a, b)) return false;
  const Index buffers = has_views ? 2 : a.buffers != nullptr ? a.n_buffers : 0;
  if (!std::equal(a.buffers, a.buffers + buffers, b.buffers)) return false;
  if (field.layout == ArrowLayout::dictionary)
    return is_same_array(field.children[0], *a.dictionary, *b.dictionary);
  for (std::size_t i = 0; i < field.children.size(); ++i) {
    if (!is_same_array(field.children[i], *a.children[i], *b.children[i])) return false;
  }
  return true;
}

}  // namespace lanewise::detail
