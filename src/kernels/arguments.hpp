#pragma once

// The arguments of the kernels, which slots.inc lists. A run is a sequence of elements at one
// stride.

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/index.hpp"
#include "base/interval.hpp"
#include "lanewise/dtype.hpp"

namespace lanewise::detail {

/// Whether a vector has lanes of this size. Elements of any other size are called wide.
constexpr bool is_lane_size(Index size) { return size <= 8 && (size & (size - 1)) == 0; }

/// The sizes with kernels of their own: those of lanes, and those of the commonest pixels.
inline constexpr std::array<Index, 8> kernel_sizes{1, 2, 4, 8, 3, 6, 12, 16};

/// A kernel for each of `kernel_sizes`, and then one for elements of any size.
template <class Kernel>
struct BySize {
  std::array<Kernel*, kernel_sizes.size() + 1> kernels;

  constexpr Kernel* operator[](Index size) const { return kernels[position(size)]; }
  constexpr Kernel*& operator[](Index size) { return kernels[position(size)]; }

 private:
  static constexpr auto positions = [] {
    std::array<std::uint8_t, kernel_sizes.back() + 1> table{};
    table.fill(kernel_sizes.size());
    for (std::size_t i = 0; i < kernel_sizes.size(); ++i) table[kernel_sizes[i]] = i;
    return table;
  }();

  static constexpr std::size_t position(Index size) {
    return size <= kernel_sizes.back() ? positions[size] : kernel_sizes.size();
  }
};

/// An entry for each dtype. That of opaque is empty.
template <class Entry>
struct ByDType {
  std::array<Entry, static_cast<std::size_t>(DType::time64) + 1> entries;

  const Entry& operator[](DType dtype) const { return entries[static_cast<std::size_t>(dtype)]; }
  Entry& operator[](DType dtype) { return entries[static_cast<std::size_t>(dtype)]; }
};

/// How many copies of its element a repeated `Source` of lanes holds.
inline constexpr Index repeat_count = 64;

/// A run of elements to read. For lanes the stride is their size, or 0 for a repeated one. For
/// wide elements it is anything, and null data repeats an all-zero element of over 64 bytes.
struct Source {
  const std::byte* data;
  Index stride;

  const std::byte* at(Index i) const { return data + i * stride; }
};

/// A run of elements to write. For lanes the stride is their size; for wide elements it is
/// anything.
struct Sink {
  std::byte* data;
  Index stride;
  /// Allows stream stores, which the caller fences. Only if `data` starts a cache line.
  bool streamed = false;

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

/// The entries from `first` on, which is a multiple of 8.
inline MaskSource from_entry(MaskSource mask, Index first) {
  if (mask.form == MaskSource::Form::bytes) mask.data += first;
  if (mask.form == MaskSource::Form::bits) mask.data += first / 8;
  return mask;
}

/// A run of mask entries to write. Bits start on a byte, and the spare bits of the last are left
/// unchanged.
struct MaskSink {
  std::byte* data;
  bool packed;
};

/// Rows of elements at any strides. A negative stride is how a reversal is asked for.
struct Patch {
  std::byte* data;
  Index stride;
  Index row_stride;

  std::byte* at(Index row, Index column) const { return data + row * row_stride + column * stride; }
};

struct PatchShape {
  Index rows;
  Index columns;
  Index size;  // of an element
};

/// Rows of bits at any strides, all counted in bits from `data`.
struct BitPatch {
  std::byte* data;
  Index first;
  Index stride;
  Index row_stride;

  Index at(Index row, Index column) const { return first + row * row_stride + column * stride; }
};

/// The columns of a row that are kept, with `0 <= begin <= end <= columns`.
struct KeptColumns {
  Index begin;
  Index end;
};

/// The kept columns of each row are copied, and the others get `fill`. In place, where `to` is
/// `from`, only the filled cells are touched.
struct BandPatch {
  Patch to;
  Patch from;
  PatchShape shape;
  const KeptColumns* kept;
  const std::byte* fill;  // one element, which may be null as a `Source` may
  /// Allows stream stores, which the caller fences. Only if the elements are lanes, and the rows of
  /// both sides are contiguous and lie end to end.
  bool streamed = false;
};

/// The bit patterns that `is_in` looks for, as a plain list of `size` keys, or as a hash table of
/// `size` buckets. A bucket is a cache line, whose free places repeat the key `filler`. A key whose
/// own bucket is full lies in the next one that was not.
struct Keys {
  const std::byte* data;
  Index size;
  std::uint64_t filler;

  /// For up to 2^32 buckets.
  Index bucket_of(std::uint64_t key) const {
    const std::uint64_t mixed = (key ^ key >> 29) * 0x9e3779b97f4a7c15;
    const std::uint64_t hash = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93 >> 32;
    return static_cast<Index>(hash * static_cast<std::uint64_t>(size) >> 32);
  }

  Index next(Index bucket) const { return bucket + 1 < size ? bucket + 1 : 0; }
};

/// Writes a bit for each element: whether it is a key. It writes whole words.
using FindKeys = void(Source x, Keys keys, Index n, std::byte* out);
using CompareArrays = void(Source a, Source b, bool inverted, Index n, MaskSink out);
using CombineMasks = void(MaskSource a, MaskSource b, Index n, MaskSink out);
using Positions = Index(MaskSource mask, Index first, Index n, std::byte* out, Index room);

inline constexpr int max_extremum_inputs = 8;

/// `winner`, unless it is null, gets the index of each winning input as a byte. Either output may
/// be an input.
using Extremum = void(const Source* inputs, int count, Index n, std::byte* out, std::byte* winner);
/// The same for whole words, where input k counts only under `masks[k]`. Input 0 is the best so
/// far. It counts under the bits of `started`, which get the OR of all, and it wins where none
/// counts. Without `started` the group is all there is: input 0 never counts, and the winners
/// number the others from 0 and then it.
using MaskedExtremum = void(const Source* inputs, const MaskSource* masks, int count, Index n,
                            std::uint64_t* started, std::byte* out, std::byte* winner);

/// Indexed by `Nan`.
template <class Kernel>
using ByNan = std::array<Kernel*, 3>;

/// For whole words of lanes. Writes `inputs[k]` where the byte of `winners` is `base + k`, and
/// input 0 wherever it names no other.
using Choose = void(const Source* inputs, int count, int base, Source winners, Index n,
                    std::byte* out);

/// Turns the winners of one group of inputs into indices among all, by adding `base`. In a later
/// group, input 0 is the best of the earlier groups, so there a 0 keeps the earlier winner.
using Renumber = void(const std::byte* of_group, int base, Index n, std::byte* winner);

}  // namespace lanewise::detail
