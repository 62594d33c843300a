#include "python/arrow/tables.hpp"

#include <system_error>

#include "arrow/result.hpp"
#include "arrow/streams.hpp"
#include "ops/take/indices.hpp"
#include "python/hosts/numpy.hpp"

// NOLINTBEGIN(performance-move-const-arg): the library takes over a struct that is an rvalue.

namespace lanewise::python {
namespace {

/// How a result goes back to Python. `_tables.py` has the same numbers.
enum class Family { other, pyarrow, pyarrow_reader, polars, pandas };

Family family_of(Argument data) {
  const auto ask = [](nb::handle object) { return helpers::tables("family", object); };
  return static_cast<Family>(nb::cast<int>(read(data, ask)));
}

/// Runs `work` without the GIL whatever its size, since a producer's threads may need that.
auto unlocked(auto work) try {
  const WithoutGil without_gil;
  return work();
} catch (const std::system_error& error) {
  if (error.code().value() == EINVAL) refuse(unnamed, {error.what()});
  PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code().value(), error.what()).ptr());
  throw nb::python_error();
}

/// A mask of Arrow booleans, or any other.
class GivenMask {
 public:
  GivenMask(Call& call, Argument mask) {
    if (holds_arrow(mask)) {
      const char* const format = arrow_.emplace(mask).batches.schema->format;
      if (format != nullptr && std::string_view(format) == "b") return;
    }
    plain_ = call.mask(mask);
  }

  /// For one call, which this outlasts.
  TableMask borrowed() {
    if (plain_) return *plain_;
    if (arrow_->stream) return std::move(*arrow_->stream);
    return {*arrow_->batches.schema, *arrow_->batches.arrays[0]};
  }

  /// A stream that refers to no Python array, which could be resized before it is read.
  Owned<ArrowArrayStream> into_stream() {
    if (!plain_) return arrow_->into_stream();
    auto array = std::make_unique<detail::ResultArray>(plain_->size());
    array->pointers.push_back(nullptr);
    array->add(to_bitmap(plain_->size()));
    ArrowSchema schema{};
    schema.format = "b";
    schema.release = [](ArrowSchema* self) { self->release = nullptr; };
    Batches booleans{Owned(schema), {}};
    booleans.arrays.push_back(detail::ResultArray::finish(std::move(array)));
    return stream_of(std::move(booleans));
  }

  detail::Buffer to_bitmap(std::int64_t entries) {
    return unlocked([&] {
      const detail::Check check("filter");
      detail::MaskFeed feed(borrowed());
      feed.open(check, {});
      detail::Buffer bitmap = feed.read(check, detail::default_allocator(), entries);
      feed.check_end(check);
      return bitmap;
    });
  }

 private:
  std::optional<Exported> arrow_;
  std::optional<Mask> plain_;
};

/// `result` as the class of `data`.
nb::object as_class_of(Argument data, Family family, Batches result, bool is_array) {
  if (family == Family::pyarrow) {
    // pyarrow moves each array out of its address, and reuses the schema that `data` has.
    nb::list addresses;
    for (Owned<ArrowArray>& array : result.arrays)
      addresses.append(reinterpret_cast<std::uintptr_t>(&*array));
    return helpers::tables("to_pyarrow", data.object, addresses);
  }
  nb::object plain = is_array ? offer_array(std::move(result)) : offer_batches(std::move(result));
  return family == Family::other ? plain : helpers::tables("to_class_of", data.object, plain);
}

/// Through Arrow, a frame would lose its labels, its objects and some of its dtypes.
nb::object filter_pandas(Call& call, nb::handle data, nb::handle mask) {
  read({"mask", mask}, [&](nb::handle) { return helpers::tables("check_labels", data, mask); });
  const auto rows = static_cast<std::int64_t>(nb::len(data));
  const detail::Buffer bitmap = bitmap_of(call, {"mask", mask}, rows);
  const Bits kept(bitmap.data(), {rows});
  const nb::object positions =
      numpy::empty(numpy::elements().i64.numpy_dtype, {lanewise::count(kept)});
  const MutableView target = numpy::borrow(positions).view;
  unlocked([&] { return lanewise::nonzero(kept, target); });
  return helpers::tables("pandas_rows", data, positions);
}

nb::object take_pandas(nb::handle data, const TableIndices& given) {
  const View& indices = given.values;
  if (given.validity && lanewise::count(*given.validity) < indices.size())
    refuse("indices", {"has missing entries, and pandas has no label for their rows"});
  const detail::Check check("take");
  detail::check_index_type(check, {"indices", indices});
  check.rank_1({"indices", indices});
  detail::check_indices(check, {"indices", indices}, static_cast<std::int64_t>(nb::len(data)), {});
  const Element& element =
      indices.type().size() == 4 ? numpy::elements().i32 : numpy::elements().i64;
  const nb::object positions = numpy::empty(element.numpy_dtype, indices.shape());
  lanewise::copy(indices, MutableView(numpy::data_of(positions), indices.type(), indices.shape()));
  return helpers::tables("pandas_rows", data, positions);
}

}  // namespace

void load_tables(nb::module_& module) {
  helpers::tables.load("lanewise._tables");
  helpers::columns.load("lanewise._columns");
  bind_capsules(module);
}

bool holds_arrow(Argument argument) {
  if (!offers_arrow(argument.object)) return false;
  return helpers::tables("holds_arrow", argument.object).is(Py_True);
}

bool is_table(nb::handle object) {
  if (is_array(object)) return false;
  return holds_arrow({nullptr, object}) || helpers::tables("is_pandas", object).is(Py_True);
}

View read_indices(Call& call, nb::handle indices) {
  const View given = call.integers({"indices", indices});
  if (given.dtype() == DType::boolean) {
    refuse("indices", {"has dtype bool"}, {"integers; compress and filter take masks"},
           Error::Kind::dtype);
  }
  if (given.dtype() > DType::u64 || given.type().size() >= 4) return given;
  const auto widen = [](nb::handle object) { return helpers::tables("widened", object); };
  return numpy::borrow(call.keep(read({"indices", indices}, widen))).view;
}

detail::Buffer bitmap_of(Call& call, Argument mask, std::int64_t entries) {
  return GivenMask(call, mask).to_bitmap(entries);
}

nb::object filter_table(Call& call, nb::handle data, nb::handle mask) {
  const Argument argument{"data", data};
  if (!is_table(data)) {
    refuse_type("data", data,
                {"an object with __arrow_c_array__ or __arrow_c_stream__; compress takes arrays"});
  }
  const Family family = family_of(argument);
  if (family == Family::pandas) return filter_pandas(call, data, mask);
  GivenMask selection(call, {"mask", mask});
  Exported source(argument);
  Batches& batches = source.batches;
  if (!source.stream) {
    ArrowArray kept = unlocked([&] {
      return filter(*batches.schema, std::move(*batches.arrays[0]), selection.borrowed());
    });
    batches.arrays[0] = Owned(kept);
    return as_class_of(argument, family, std::move(batches), true);
  }

  const bool is_lazy = family == Family::other || family == Family::pyarrow_reader;
  Owned<ArrowArrayStream> own_mask = is_lazy ? selection.into_stream() : Owned<ArrowArrayStream>();
  ArrowArrayStream filtered = unlocked([&] {
    return filter(std::move(*source.stream), is_lazy ? std::move(*own_mask) : selection.borrowed());
  });
  Owned kept(filtered);
  if (is_lazy) {
    nb::object plain = offer_stream(std::move(batches.schema), std::move(kept));
    return family == Family::other ? plain : helpers::tables("to_class_of", data, plain);
  }
  batches.arrays = arrays_of(*kept, nullptr);
  return as_class_of(argument, family, std::move(batches), false);
}

nb::object take_table(nb::handle x, const TableIndices& indices) {
  const Argument argument{"x", x};
  const Family family = family_of(argument);
  if (family == Family::pandas) return take_pandas(x, indices);
  Exported source(argument);
  Batches& batches = source.batches;
  ArrowArray taken = unlocked([&] {
    if (source.stream) return take(std::move(*source.stream), indices);
    return take(*batches.schema, std::move(*batches.arrays[0]), indices);
  });
  Owned result(taken);
  batches.arrays.clear();
  batches.arrays.push_back(std::move(result));
  return as_class_of(argument, family, std::move(batches), true);
}

}  // namespace lanewise::python

// NOLINTEND(performance-move-const-arg)
