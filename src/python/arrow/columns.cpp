#include "python/arrow/columns.hpp"

#include <cstring>

#include "base/scalar.hpp"
#include "python/hosts/numpy.hpp"

namespace lanewise::python {

using detail::ArrowColumn;
using detail::RowTest;

std::optional<Column> Column::of(Argument argument) {
  if (!holds_arrow(argument)) return std::nullopt;
  Exported source(argument);
  if (!detail::is_column(*source.batches.schema)) return std::nullopt;
  return Column(argument.name, source.into_batches());
}

Column::Column(const char* name, Batches batches)
    : name_(name), format_(batches.schema->format), batches_(std::move(batches)) {
  const auto add = [&](const ArrowArray& array) {
    chunks_.push_back(detail::read_column("compare", name, *batches_.schema, array));
    rows_ += array.length;
  };
  chunks_.reserve(batches_.arrays.size());
  for (Owned<ArrowArray>& array : batches_.arrays) add(*array);
  if (!chunks_.empty()) return;
  std::array<const void*, 2> buffers{};
  ArrowArray empty{};
  empty.n_buffers = buffers.size();
  empty.buffers = buffers.data();
  empty.release = [](ArrowArray*) {};
  add(empty);
}

const char* Column::storage() const {
  if (is_float()) return "f";
  return type().dtype() >= DType::u8 && type().dtype() <= DType::u64 ? "u" : "i";
}

nb::tuple Column::description() const {
  constexpr const char* kinds[] = {"number", "decimal", "date", "time", "timestamp", "duration"};
  const ArrowColumn& first = chunks_[0];
  return nb::make_tuple(kinds[static_cast<int>(first.kind)], storage(), type().size(), first.scale,
                        first.nanoseconds_per_tick, !first.time_zone.empty());
}

nb::bytes Column::valid_values() const {
  const std::int64_t size = type().size();
  std::string bytes(rows_ * size, '\0');
  std::int64_t count = 0;
  for (const ArrowColumn& chunk : chunks_) {
    const MutableView rest(bytes.data() + count * size, type(), chunk.values.shape());
    if (chunk.validity) {
      count += lanewise::compress(chunk.values, *chunk.validity, rest);
    } else {
      lanewise::copy(chunk.values, rest);
      count += chunk.values.size();
    }
  }
  return nb::bytes(bytes.data(), count * size);
}

Scalar Column::real(Argument scalar) const {
  return read(scalar,
              [](nb::handle value) { return to_scalar(helpers::columns("real", value)).value(); });
}

RowTest Column::in_range(nb::handle low, nb::handle high, bool inverted) const {
  const nb::object ends = helpers::columns("clamped", description(), low, high);
  if (type().dtype() == DType::opaque) {
    const auto* const bytes = reinterpret_cast<const std::byte*>(PyBytes_AsString(ends.ptr()));
    return detail::test_long_interval(type(), bytes, bytes + type().size(), inverted);
  }
  detail::Interval interval = detail::interval_between(
      to_scalar(ends[0]).value(), to_scalar(ends[1]).value(), Closed::both, type());
  interval.inverted ^= inverted;
  return detail::test_interval(type(), interval);
}

RowTest Column::compared(Compare op, const Column& other) const {
  if (!description().equal(other.description()) || chunks_[0].width != other.chunks_[0].width) {
    refuse(other.name_, {"has the Arrow format \"", other.format_, "\""},
           {"that of ", name_, ", \"", format_, "\"; cast one of them"}, Error::Kind::dtype);
  }
  if (other.rows_ != rows_)
    refuse(other.name_, {"has ", other.rows_, " rows"}, {"the ", rows_, " of ", name_});
  return detail::test_relation(type(), op);
}

RowTest Column::compared(Compare op, Argument scalar) const {
  if (is_float())
    return detail::test_interval(type(), detail::interval_of(op, real(scalar), type()));
  const nb::object ends = read(scalar, [&](nb::handle value) {
    return helpers::columns("satisfying", description(), compare_ops[static_cast<int>(op)].data(),
                            value);
  });
  return in_range(ends[0], ends[1], op == Compare::not_equal);
}

RowTest Column::between(nb::handle low, nb::handle high, Closed closed) const {
  if (is_float()) {
    const Scalar lowest = real({"low", low});
    return detail::test_interval(
        type(), detail::interval_between(lowest, real({"high", high}), closed, type()));
  }
  const auto satisfying = [&](const char* op, Argument end) {
    return read(end, [&](nb::handle value) {
      return helpers::columns("satisfying", description(), op, value);
    });
  };
  const bool has_both = closed == Closed::both;
  const nb::object above =
      satisfying(has_both || closed == Closed::left ? ">=" : ">", {"low", low});
  const nb::object below =
      satisfying(has_both || closed == Closed::right ? "<=" : "<", {"high", high});
  return in_range(above[0], below[1], false);
}

RowTest Column::among(nb::handle values) const {
  const std::optional<Column> other = of({"values", values});
  const nb::object stored = other ? other->valid_values() : nb::object();
  const nb::object bytes = read({"values", values}, [&](nb::handle object) {
    if (!other) return helpers::columns("members", description(), object);
    return helpers::columns("members_of_column", description(), other->description(), stored);
  });
  const View wanted(PyBytes_AsString(bytes.ptr()), type(),
                    {PyBytes_Size(bytes.ptr()) / type().size()});
  return detail::test_membership(wanted);
}

nb::object Column::select(Call& call, const RowTest& test, Destination destination,
                          const Column* other) const {
  const auto [packed, within, out] = destination;
  call.rename("mask", "within");
  detail::Buffer bitmap;
  if (within.is_none()) {
    bitmap = detail::Buffer(detail::default_allocator(), rows_ / 8 + 1);
    std::memset(bitmap.data(), 0xFF, rows_ / 8 + 1);
  } else {
    bitmap = bitmap_of(call, {"within", within}, rows_);
  }
  const auto result = call.mask_output({"out", out}, {rows_}, read({"packed", packed}, to_flag));
  if (result.target.shape() != Shape{rows_})
    refuse("out", {"has shape ", result.target.shape()}, {"that of ", name_, ", ", Shape{rows_}});
  {
    const WithoutGil unlocked;
    detail::keep_passing_rows(test, chunks_,
                              other != nullptr ? other->chunks_ : detail::ColumnChunks(), rows_,
                              bitmap.data());
  }
  return call.run(result, [&] {
    const Bits kept(bitmap.data(), {rows_});
    combine(kept, Combine::bit_and, kept, result.target);
  });
}

TableIndices Column::as_indices(Call& call) const {
  const ArrowColumn& first = chunks_[0];
  if (first.kind != ArrowColumn::Kind::number || is_float())
    refuse(name_, {"has the Arrow format \"", format_, "\""}, {"integers"}, Error::Kind::dtype);
  const std::int64_t size = type().size();
  if (chunks_.size() == 1 && size >= 4)
    return first.validity ? TableIndices(first.values, *first.validity) : first.values;

  const Element element = numpy::element_named((storage() + std::to_string(size)).c_str());
  const nb::handle joined = call.keep(numpy::empty(element.numpy_dtype, {rows_}));
  const nb::handle flags = call.keep(numpy::empty(numpy::elements().u8.numpy_dtype, {rows_}));
  auto* values = static_cast<std::byte*>(numpy::data_of(joined));
  auto* valid = static_cast<std::uint8_t*>(numpy::data_of(flags));
  std::fill_n(valid, rows_, 1);
  for (const ArrowColumn& chunk : chunks_) {
    const Shape& shape = chunk.values.shape();
    lanewise::copy(chunk.values, MutableView(values, type(), shape));
    if (chunk.validity) lanewise::unpack(*chunk.validity, MutableView(valid, shape));
    values += shape[0] * size;
    valid += shape[0];
  }
  return {read_indices(call, joined), Mask(numpy::borrow(flags).view)};
}

}  // namespace lanewise::python
