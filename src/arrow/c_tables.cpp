#include "arrow/owned.hpp"
#include "c/convert.hpp"
#include "lanewise/arrow.h"
#include "lanewise/arrow.hpp"

namespace lanewise::c {
namespace {

using detail::Owned;

/// Takes a struct over before anything can fail.
template <class Struct>
Owned<Struct> owned_if_any(Struct* given) {
  return given != nullptr ? Owned(*given) : Owned<Struct>();
}

Owned<ArrowArray> owned_if_asked(ArrowArray* array, const lw_table_options* options) {
  const bool asks = options != nullptr && options->struct_size >= first_size<lw_table_options> &&
                    options->takes_over;
  return owned_if_any(asks ? array : nullptr);
}

TableOptions to_table_options(const lw_table_options* options) {
  const auto given = current(options);
  const lw_allocator host = given.allocator != nullptr ? *given.allocator : lw_allocator{};
  return {{host.allocate, host.free, host.context}, to_execution(given.execution)};
}

TableIndices to_table_indices(const lw_view* indices, const lw_mask* validity) {
  const View values = to_view(indices, "indices");
  if (validity == nullptr) return values;
  return {values, to_mask(validity, "validity")};
}

class OwnedMask {
 public:
  explicit OwnedMask(const lw_table_mask* mask)
      : given_(mask), stream_(owned_if_any(mask != nullptr ? mask->stream : nullptr)) {}

  TableMask convert() {
    const lw_table_mask& mask = required(given_, "mask");
    const int forms = (mask.mask != nullptr) + (mask.array != nullptr) + (mask.stream != nullptr);
    if (forms != 1) refuse("mask", {"has ", forms, " of mask, array and stream"}, {"exactly one"});
    if (mask.mask != nullptr) return to_mask(mask.mask, "mask");
    if (mask.array != nullptr) return {required(mask.schema, "mask.schema"), *mask.array};
    return std::move(*stream_);  // NOLINT(performance-move-const-arg): it picks the overload
  }

 private:
  const lw_table_mask* given_;
  Owned<ArrowArrayStream> stream_;
};

}  // namespace
}  // namespace lanewise::c

namespace lw = lanewise;
using namespace lanewise::c;

// NOLINTBEGIN(performance-move-const-arg): an rvalue picks the overload that takes a struct over.

lw_status lw_filter_array(const ArrowSchema* schema, ArrowArray* array, const lw_table_mask* mask,
                          ArrowArray* out, const lw_table_options* options) {
  Owned owned = owned_if_asked(array, options);
  OwnedMask selects(mask);
  return guarded(__func__, out, "out", [&] {
    const ArrowSchema& type = required(schema, "schema");
    const lw::TableOptions converted = to_table_options(options);
    if (owned) return lw::filter(type, std::move(*owned), selects.convert(), converted);
    return lw::filter(type, required(array, "array"), selects.convert(), converted);
  });
}

lw_status lw_filter_stream(ArrowArrayStream* stream, const lw_table_mask* mask,
                           ArrowArrayStream* out, const lw_table_options* options) {
  Owned owned = owned_if_any(stream);
  OwnedMask selects(mask);
  return guarded(__func__, out, "out", [&] {
    required(stream, "stream");
    return lw::filter(std::move(*owned), selects.convert(), to_table_options(options));
  });
}

lw_status lw_take_array(const ArrowSchema* schema, ArrowArray* array, const lw_view* indices,
                        const lw_mask* validity, ArrowArray* out, const lw_table_options* options) {
  Owned owned = owned_if_asked(array, options);
  return guarded(__func__, out, "out", [&] {
    const ArrowSchema& type = required(schema, "schema");
    const lw::TableIndices rows = to_table_indices(indices, validity);
    const lw::TableOptions converted = to_table_options(options);
    if (owned) return lw::take(type, std::move(*owned), rows, converted);
    return lw::take(type, required(array, "array"), rows, converted);
  });
}

lw_status lw_take_stream(ArrowArrayStream* stream, const lw_view* indices, const lw_mask* validity,
                         ArrowArray* out, const lw_table_options* options) {
  Owned owned = owned_if_any(stream);
  return guarded(__func__, out, "out", [&] {
    required(stream, "stream");
    return lw::take(std::move(*owned), to_table_indices(indices, validity),
                    to_table_options(options));
  });
}

// NOLINTEND(performance-move-const-arg)
