// The row that a null index takes.

#include "arrow/layouts/gather.hpp"

namespace lanewise::detail {
namespace {

/// Zeros mean a null row with no items in nearly every layout.
std::byte* add_zeros(const Job& job, Index count, Index size, ResultArray& out) {
  std::byte* const data = out.add(job.allocate(count, size));
  std::memset(data, 0, count * size);
  return data;
}

Owned<ArrowArray> null_rows(const Job& job, const Field& field, Index n) {
  auto out = std::make_unique<ResultArray>(n);
  const auto add_children = [&](Index rows) {
    for (const Field& child : field.children) out->children.push_back(null_rows(job, child, rows));
  };
  if (field.has_validity()) add_zeros(job, n / 8 + 1, 1, *out);
  if (field.has_validity() || field.layout == ArrowLayout::null) out->null_count = n;
  switch (field.layout) {
    using enum ArrowLayout;
    case null:
      break;
    case boolean:
      add_zeros(job, n / 8 + 1, 1, *out);
      break;
    case fixed:
    case list:
      add_zeros(job, n + 1, field.width, *out);
      add_children(0);
      break;
    case binary:
    case view:
    case list_view:
      add_zeros(job, n + 1, field.width, *out);
      add_zeros(job, n, field.width, *out);
      add_children(0);
      break;
    case dictionary:
      add_zeros(job, n, field.width, *out);
      out->dictionary = null_rows(job, field.children[0], 0);
      break;
    case fixed_list:
      add_children(std::min(n, (Index{1} << 58) / std::max<Index>(field.width, 1)) * field.width);
      break;
    case structure:
      add_children(n);
      break;
    case sparse_union:
    case dense_union: {
      // A union is null where its member is.
      if (n > 0 && field.children.empty()) field.fail_format("which has no member to be null");
      std::byte* const ids = add_zeros(job, n, 1, *out);
      if (n > 0) std::memset(ids, field.type_ids[0], n);
      if (field.layout == dense_union) add_zeros(job, n, sizeof(std::int32_t), *out);
      add_children(n);
      break;
    }
    case run_ends: {
      auto ends = std::make_unique<ResultArray>(n > 0);
      ends->pointers.push_back(nullptr);
      const Index size = field.children[0].width;
      write_integer(add_zeros(job, 1, size, *ends), size, n);
      out->children.push_back(ResultArray::finish(std::move(ends)));
      out->children.push_back(null_rows(job, field.children[1], n > 0));
    }
  }
  return ResultArray::finish(std::move(out));
}

bool is_nullable(const Field& field) { return (field.schema->flags & ARROW_FLAG_NULLABLE) != 0; }

}  // namespace

Owned<ArrowArray> null_row(const Job& job, const Field& field) {
  Owned<ArrowArray> row = null_rows(job, field, 1);
  if (field.layout != ArrowLayout::structure || is_nullable(field)) return row;
  // It is a record batch, which has nulls only in its columns.
  for (const Field& column : field.children) {
    if (!is_nullable(column))
      job.check.fail({"an index is null, but ", column, " is not nullable"});
  }
  row->null_count = 0;
  return row;
}

}  // namespace lanewise::detail
