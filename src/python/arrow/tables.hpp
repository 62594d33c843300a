#pragma once

// Filter and take for whatever exports Arrow data.

#include "arrow/memory.hpp"
#include "python/arrow/capsules.hpp"
#include "python/call.hpp"
#include "python/helpers.hpp"

namespace lanewise::python {

namespace helpers {
inline Helper tables, columns;
}

void load_tables(nb::module_& module);

/// Whether it is Arrow data that is best read as such. pandas exports any column, but it takes
/// pyarrow to do so, and turns NaN into null.
bool holds_arrow(Argument argument);

/// Whether `filter` takes it. A pandas Series exports nothing before pandas 3.
bool is_table(nb::handle object);

/// The library takes indices of 32 and 64 bits, so narrower ones are widened.
View read_indices(Call& call, nb::handle indices);

/// A copy of any 1-D mask that has so many entries, as a bitmap.
detail::Buffer bitmap_of(Call& call, Argument mask, std::int64_t entries);

nb::object filter_table(Call& call, nb::handle data, nb::handle mask);
nb::object take_table(nb::handle x, const TableIndices& indices);

}  // namespace lanewise::python
