#pragma once

// Values of variable length, which Python holds as a tuple `(offsets, bytes)`.

#include "python/call.hpp"

namespace lanewise::python {

bool is_ragged(nb::handle object);

nb::object compress_ragged(Call& call, nb::handle x, nb::handle mask, std::optional<int> axis,
                           nb::handle out);
nb::object take_ragged(Call& call, nb::handle x, const View& indices, std::optional<int> axis,
                       nb::handle out);

}  // namespace lanewise::python
