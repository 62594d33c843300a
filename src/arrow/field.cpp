#include "arrow/field.hpp"

#include <charconv>
#include <optional>

namespace lanewise::detail {
namespace {

constexpr int max_nesting = 64;
constexpr Index max_rows = Index{1} << 58;

struct Format {
  ArrowLayout layout;
  Index width = 0;
};

bool is_one_of(std::string_view format, std::string_view prefix, std::string_view letters) {
  return format.size() == prefix.size() + 1 && format.starts_with(prefix) &&
         letters.find(format.back()) != std::string_view::npos;
}

/// The bytes of a value that has a fixed size, or -1.
Index fixed_width(std::string_view format) {
  if (is_one_of(format, "", "cC")) return 1;
  if (is_one_of(format, "", "sSe")) return 2;
  if (is_one_of(format, "", "iIf") || is_one_of(format, "tt", "sm")) return 4;
  if (is_one_of(format, "", "lLg") || is_one_of(format, "tt", "un")) return 8;
  if (format == "tdD" || format == "tiM") return 4;
  if (format == "tdm" || format == "tiD" || is_one_of(format, "tD", "smun")) return 8;
  if (format == "tin") return 16;
  if (format.size() >= 4 && format[3] == ':' && is_one_of(format.substr(0, 3), "ts", "smun"))
    return 8;
  if (!format.starts_with("w:") && !format.starts_with("d:")) return -1;
  const std::vector<int> numbers = format_parameters(format);
  if (format[0] == 'w') return numbers.size() == 1 ? numbers[0] : -1;
  const int bits = numbers.size() == 2 ? 128 : numbers.size() == 3 ? numbers[2] : 0;
  return bits == 32 || bits == 64 || bits == 128 || bits == 256 ? bits / 8 : -1;
}

std::optional<Format> parse_format(std::string_view format) {
  using enum ArrowLayout;
  if (const Index width = fixed_width(format); width >= 0) return Format{fixed, width};
  if (format == "n") return Format{null};
  if (format == "b") return Format{boolean};
  if (is_one_of(format, "", "zu")) return Format{binary, 4};
  if (is_one_of(format, "", "ZU")) return Format{binary, 8};
  if (is_one_of(format, "v", "zu")) return Format{view, 16};
  if (is_one_of(format, "+", "lm")) return Format{list, 4};
  if (format == "+L") return Format{list, 8};
  if (format == "+vl") return Format{list_view, 4};
  if (format == "+vL") return Format{list_view, 8};
  if (format == "+s") return Format{structure};
  if (format == "+r") return Format{run_ends};
  const std::vector<int> numbers = format_parameters(format);
  if (format.starts_with("+w:") && numbers.size() == 1 && numbers[0] >= 0)
    return Format{fixed_list, numbers[0]};
  if (numbers.empty() && format.size() != 4) return {};
  if (format.starts_with("+us:")) return Format{sparse_union};
  if (format.starts_with("+ud:")) return Format{dense_union};
  return {};
}

Index children_needed(const Field& field) {
  using enum ArrowLayout;
  const ArrowLayout layout = field.layout;
  if (layout == structure) return std::max<Index>(field.schema->n_children, 0);
  if (layout == sparse_union || layout == dense_union) return std::ssize(field.type_ids);
  if (layout == run_ends) return 2;
  return layout == list || layout == list_view || layout == fixed_list ? 1 : 0;
}

void parse_type_ids(const Check& check, Field& field) {
  field.type_ids = format_parameters(field.schema->format);
  for (const int id : field.type_ids) {
    if (id >= 0 && id <= INT8_MAX && std::ranges::count(field.type_ids, id) == 1) continue;
    check.fail({field, " has the format \"", field.schema->format,
                "\", but needs distinct type ids from 0 to 127"});
  }
}

void parse_field(const Check& check, Field& field, const ArrowSchema* schema, int depth) {
  using enum ArrowLayout;
  if (schema == nullptr || schema->release == nullptr || schema->format == nullptr) {
    check.fail({"the schema of ", field, " is null or was released"});
  }
  field.schema = schema;
  if (depth > max_nesting) {
    check.fail(field.argument,
               {"has types nested over ", max_nesting, " deep, which is the limit"});
  }
  const std::optional<Format> format = parse_format(schema->format);
  if (!format) field.fail_format("which is no type of Arrow's");
  field.layout = format->layout;
  field.width = format->width;
  if (field.layout == sparse_union || field.layout == dense_union) parse_type_ids(check, field);
  const Index count = schema->children != nullptr ? schema->n_children : 0;
  if (count != children_needed(field)) {
    check.fail(
        {"the schema of ", field, " has ", count, " children, but needs ", children_needed(field)});
  }
  if (schema->dictionary != nullptr) {
    if (!is_one_of(schema->format, "", "cCsSiIlL"))
      field.fail_format("but the indices of a dictionary need to be integers");
    field.layout = dictionary;
  }

  field.children = std::vector<Field>(field.layout == dictionary ? 1 : count);
  for (Index i = 0; i < std::ssize(field.children); ++i) {
    Field& child = field.children[i];
    child.parent = &field;
    child.call = field.call;
    child.argument = field.argument;
    parse_field(check, child, field.layout == dictionary ? schema->dictionary : schema->children[i],
                depth + 1);
  }
  if (field.layout != run_ends) return;
  const Field& ends = field.children[0];
  if (ends.layout != fixed || !is_one_of(ends.schema->format, "", "sil"))
    ends.fail_format("but run ends need to be signed integers of 16, 32 or 64 bits");
}

/// A view has at least this many.
Index buffers_needed(ArrowLayout layout) {
  using enum ArrowLayout;
  if (layout == null || layout == run_ends) return 0;
  if (layout == structure || layout == fixed_list || layout == sparse_union) return 1;
  return layout == binary || layout == view || layout == list_view ? 3 : 2;
}

void check_buffers(const Check& check, const Field& field, const ArrowArray& array) {
  using enum ArrowLayout;
  // Some producers give the null type a validity buffer, which says nothing.
  if (field.layout == null) return;
  const Index needed = buffers_needed(field.layout);
  const Index count = array.buffers != nullptr ? array.n_buffers : 0;
  if (count < needed || (count > needed && field.layout != view)) {
    check.fail({field, " has ", count, " buffers, but needs ", needed});
  }
  const auto require = [&](Index i) {
    if (array.buffers[i] == nullptr) check.fail({"buffer ", i, " of ", field, " is null"});
  };
  if (field.layout == view && count > needed) require(count - 1);
  if (array.length == 0) return;
  if (field.has_validity() && array.null_count > 0) require(0);
  if (field.layout == fixed && field.width == 0) return;
  // Whether there have to be bytes shows only in the offsets or in the views.
  const Index end = field.layout == binary || field.layout == view ? 2 : needed;
  for (Index i = field.has_validity() ? 1 : 0; i < end; ++i) require(i);
}

/// How long each child has to be, as far as the lengths tell.
Index child_rows_needed(const Field& field, const ArrowArray& array) {
  using enum ArrowLayout;
  if (field.layout == run_ends) return array.children[0]->length;
  const Index rows = array.length > 0 ? array.offset + array.length : 0;
  if (field.layout == fixed_list) return rows * field.width;
  return field.layout == structure || field.layout == sparse_union ? rows : 0;
}

/// A field with no name goes by its number.
std::string path_of(const Field& field) {
  std::string path = field.parent->parent != nullptr ? path_of(*field.parent).append(".") : "";
  const char* const name = field.schema != nullptr ? field.schema->name : nullptr;
  if (name != nullptr && *name != '\0') return path.append(name);
  return path.append(std::to_string(&field - field.parent->children.data()));
}

}  // namespace

Field::Field(const ArrowSchema& root, const char* call_name, const char* argument_name)
    : call(call_name), argument(argument_name) {
  parse_field(Check(call), *this, &root, 0);
}

void Field::fail_format(const char* problem) const {
  const char* const what = layout == ArrowLayout::dictionary ? " is a dictionary with" : " has";
  refuse(unnamed, {*this, what, " the format \"", schema->format, "\", ", problem}, {},
         Error::Kind::dtype, call);
}

bool Field::has_validity() const {
  using enum ArrowLayout;
  return layout != null && layout != sparse_union && layout != dense_union && layout != run_ends;
}

Index Field::most_dictionary_values() const {
  const bool is_signed = schema->format[0] >= 'a';
  return width == 8 ? INT64_MAX : Index{1} << (8 * width - is_signed);
}

Index Field::row_bytes() const {
  using enum ArrowLayout;
  if (layout == dictionary || layout == list_view) return width;
  Index bytes = layout == binary ? width + 12 : 0;
  for (const Field& child : children) bytes += child.row_bytes();
  return clamped(layout == fixed_list ? bytes * width : bytes + width, 1, 1 << 24);
}

std::string to_string(const Field& field) {
  if (field.parent == nullptr) return field.argument;
  return std::string("field \"").append(path_of(field)).append("\" of ").append(field.argument);
}

std::vector<int> format_parameters(std::string_view format) {
  std::vector<int> numbers;
  const char* const end = format.data() + format.size();
  for (const char* at = std::find(format.data(), end, ':'); at != end;) {
    const auto [next, error] = std::from_chars(at + 1, end, numbers.emplace_back());
    if (error != std::errc() || (next != end && *next != ',')) return {};
    at = next;
  }
  return numbers;
}

void check_array(const Check& check, const Field& field, const ArrowArray& array) {
  if (array.release == nullptr) check.fail({field, " was released"});
  const Index limit = max_rows / std::max<Index>(field.width, 1);
  if (array.length < 0 || array.offset < 0 || array.length > limit - array.offset) {
    check.fail({field, " has length ", array.length, " and offset ", array.offset,
                ", but needs neither to be negative, nor their sum to pass ", limit});
  }
  check_buffers(check, field, array);

  if (field.layout == ArrowLayout::dictionary) {
    if (array.dictionary == nullptr) check.fail({field, " has no dictionary"});
    return check_array(check, field.children[0], *array.dictionary);
  }
  const Index count = array.children != nullptr ? array.n_children : 0;
  if (count != std::ssize(field.children)) {
    check.fail({field, " has ", count, " children, but its schema has ", field.children.size()});
  }
  for (Index i = 0; i < count; ++i) {
    const Field& child = field.children[i];
    if (array.children[i] == nullptr) check.fail({child, " is null"});
    check_array(check, child, *array.children[i]);
    const Index needed = child_rows_needed(field, array);
    if (array.children[i]->length >= needed) continue;
    check.fail({child, " has length ", array.children[i]->length, ", but needs ", needed});
  }
}

}  // namespace lanewise::detail
