#pragma once

// What baseline code sees of the kernels. Each family's header declares its function pointers, and
// the source file beside it, compiled once for each tier, fills them in.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "lanewise/dtype.hpp"

namespace lanewise::detail {

using Index = std::int64_t;

inline constexpr Index cache_line = 64;

/// Whether a vector has lanes of this size. Elements of any other size are "blocks".
constexpr bool is_lane_size(Index size) { return size <= 8 && (size & (size - 1)) == 0; }

/// Kernels for lanes of 1, 2, 4 and 8 bytes, and then one for blocks.
template <class Kernel>
struct BySize {
  std::array<Kernel*, 5> kernels;

  Kernel* operator[](Index size) const {
    return kernels[is_lane_size(size) ? std::countr_zero(static_cast<unsigned>(size)) : 4];
  }
};

/// An entry for each dtype but opaque.
template <class Entry>
struct ByDType {
  std::array<Entry, static_cast<std::size_t>(DType::opaque)> entries;

  const Entry& operator[](DType dtype) const { return entries[static_cast<std::size_t>(dtype)]; }
};

/// How many copies of its element a repeated `Source` of lanes holds.
inline constexpr Index repeat_count = 64;

/// A run of elements to read. For lanes the stride is their size, or 0 for a repeated one. For
/// blocks it is anything, and a repeated block of over 64 zero bytes is a null pointer.
struct Source {
  const std::byte* data;
  Index stride;

  const std::byte* at(Index i) const { return data + i * stride; }
};

/// A run of elements to write. For lanes the stride is their size; for blocks it is anything.
struct Sink {
  std::byte* data;
  Index stride;

  std::byte* at(Index i) const { return data + i * stride; }
};

/// A run of mask entries to read.
struct MaskSource {
  enum class Form : std::uint8_t { bytes, bits, all_clear };

  const std::byte* data;
  Form form;
  std::uint8_t first_bit;  // 0 to 7
  bool inverted;
};

/// A run of mask entries to write. Bits start on a byte, and the last byte keeps its unused ones.
struct MaskSink {
  std::byte* data;
  bool packed;
};

struct KernelTable {
  const struct BandKernels& band;
  const struct CompareKernels& compare;
  const struct CompressKernels& compress;
  const struct CopyKernels& copy;
  const struct ExpandKernels& expand;
  const struct LossKernels& loss;
  const struct MaskKernels& mask;
  const struct MinMaxKernels& minmax;
  const struct WhereKernels& where;
};

}  // namespace lanewise::detail
