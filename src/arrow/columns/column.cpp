#include "arrow/columns/column.hpp"

#include "arrow/field.hpp"

namespace lanewise::detail {
namespace {

constexpr std::string_view number_formats = "csilCSILefg";

std::int64_t nanoseconds_in(char unit) {
  if (unit == 'D') return 86'400'000'000'000;
  return unit == 's' ? 1'000'000'000 : unit == 'm' ? 1'000'000 : unit == 'u' ? 1'000 : 1;
}

}  // namespace

bool is_column(const ArrowSchema& schema) {
  if (schema.format == nullptr || schema.dictionary != nullptr) return false;
  const std::string_view format = schema.format;
  if (format.size() == 1) return number_formats.find(format) != std::string_view::npos;
  return format.starts_with("d:") || (format.starts_with('t') && !format.starts_with("ti"));
}

ArrowColumn read_column(const char* call, const char* argument, const ArrowSchema& schema,
                        const ArrowArray& array) {
  using enum DType;
  using enum ArrowColumn::Kind;
  const Check check(call);
  const Field field(schema, call, argument);
  const std::string_view format = schema.format;
  if (!is_column(schema)) {
    field.fail_format("but needs to be plain numbers, decimals, dates or times");
  }
  check_array(check, field, array);

  const auto column = [&](ArrowColumn::Kind kind, ElementType type) {
    const std::byte* const first =
        array.length > 0 ? buffer_of(array, 1) + array.offset * field.width : nullptr;
    ArrowColumn result{kind, View(first, type, {array.length}, {field.width}), field.width, {}};
    if (validity_of(array) != nullptr)
      result.validity = Bits(validity_of(array), {array.length}, array.offset);
    return result;
  };
  if (format.size() == 1) {
    constexpr std::array dtypes{i8, i16, i32, i64, u8, u16, u32, u64, f16, f32, f64};
    return column(number, dtypes.at(number_formats.find(format[0])));
  }
  const DType integer = field.width == 4 ? i32 : i64;
  if (format[0] == 'd') {
    // The low 8 bytes of a wider integer hold all of a value that fits them.
    const std::vector<int> numbers = format_parameters(format);
    const bool fits = field.width <= 8 || numbers[0] <= 18;
    ArrowColumn result = column(decimal, fits ? integer : lanewise::opaque(field.width));
    result.scale = numbers[1];
    return result;
  }
  constexpr std::array kinds{date, time, timestamp, duration};
  ArrowColumn result = column(kinds.at(std::string_view("dtsD").find(format[1])), integer);
  result.nanoseconds_per_tick = nanoseconds_in(format[2]);
  if (result.kind == timestamp) result.time_zone = format.substr(4);
  return result;
}

}  // namespace lanewise::detail
