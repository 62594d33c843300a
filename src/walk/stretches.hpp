#pragma once

// Short rows under one mask entry, such as the channels of a pixel, move fastest as one element.

#include <initializer_list>

#include "walk/ports.hpp"

namespace lanewise::detail {

/// Where the mask repeats over short stretches that all the arrays hold contiguously, makes each
/// stretch one element of them and of the mask. Returns its length. Null arrays are passed over.
Index group_stretches(FoldedArray& mask, std::initializer_list<FoldedArray*> arrays);

using StretchTile = std::array<std::byte, max_tiled_size>;

/// Does the same to one repeated element. The stretch of its copies goes to `tile`.
void group_repeated(FoldedArray& repeated, Index length, StretchTile& tile);

}  // namespace lanewise::detail
