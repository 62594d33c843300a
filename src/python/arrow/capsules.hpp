#pragma once

// Arrow's PyCapsule interface, in both directions.

#include <vector>

#include "arrow/owned.hpp"
#include "python/convert.hpp"

namespace lanewise::python {

using detail::Owned;

/// Whether its class has `__arrow_c_array__` or `__arrow_c_stream__`.
bool offers_arrow(nb::handle object);

/// A schema, and arrays of it.
struct Batches {
  Owned<ArrowSchema> schema;
  std::vector<Owned<ArrowArray>> arrays;
};

/// What an object exports: one array if it can, and otherwise a stream.
struct Exported {
  explicit Exported(Argument argument);

  /// Takes the stream, or makes one of the array.
  Owned<ArrowArrayStream> into_stream();
  /// Takes the array, or reads the stream to its end.
  Batches into_batches();

  const char* name;
  /// It has the schema in both cases.
  Batches batches;
  Owned<ArrowArrayStream> stream;
};

// A stream's failure is refused in its own words, or is an `OSError` or a `MemoryError`.

Owned<ArrowSchema> schema_of(ArrowArrayStream& stream, const char* name);
/// Reads to the end, without the GIL.
std::vector<Owned<ArrowArray>> arrays_of(ArrowArrayStream& stream, const char* name);

Owned<ArrowArrayStream> stream_of(Batches batches);

// The plain objects that export results. The first two do so any number of times.
nb::object offer_array(Batches one);
nb::object offer_batches(Batches batches);
nb::object offer_stream(Owned<ArrowSchema> schema, Owned<ArrowArrayStream> stream);

void bind_capsules(nb::module_& module);

}  // namespace lanewise::python
