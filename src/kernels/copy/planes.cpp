// Transposes with one short side, as between interleaved pixels and a plane for each channel.

#include "kernels/copy/patches.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

/// Moves `n` pixels that lie end to end, to or from planes that are `pitch` bytes apart.
using MovePixels = void(std::byte* pixels, std::byte* planes, Index pitch, Index n);

template <Index Size, Index Channels>
struct Split {
  [[gnu::flatten]] static void run(std::byte* pixels, std::byte* planes, Index pitch, Index n) {
    for_each_overlapping<vector_bytes / Size>(n, misalignment<Size>(planes), [&](Index i) {
      Vectors<Channels> channels;
      load_interleaved<Size>(pixels + i * Channels * Size, channels);
      unroll<Channels>([&](auto k) { store(planes + k * pitch + i * Size, channels[k]); });
    });
  }
};

template <Index Size, Index Channels>
struct Merge {
  [[gnu::flatten]] static void run(std::byte* pixels, std::byte* planes, Index pitch, Index n) {
    for_each_overlapping<vector_bytes / Size>(n, phase(pixels), [&](Index i) {
      Vectors<Channels> channels;
      unroll<Channels>([&](auto k) { channels[k] = load<u8>(planes + k * pitch + i * Size); });
      store_interleaved<Size>(pixels + i * Channels * Size, channels);
    });
  }

  /// How many pixels before the first one a pixel would start on a vector boundary.
  static Index phase(const std::byte* pixels) {
    // 43 is the inverse of 3, modulo any number of lanes.
    if (Channels == 3) return misalignment<Size>(pixels) * 43 % (vector_bytes / Size);
    return misalignment<Size * Channels>(pixels);
  }
};

template <template <Index, Index> class Direction>
MovePixels* pixel_mover(Index size, Index channels) {
  constexpr auto of_size = []<Index Size>() {
    return std::array{&Direction<Size, 2>::run, &Direction<Size, 3>::run, &Direction<Size, 4>::run};
  };
  static constexpr std::array movers{
      of_size.template operator()<1>(), of_size.template operator()<2>(),
      of_size.template operator()<4>(), of_size.template operator()<8>()};
  return movers[std::countr_zero(static_cast<u64>(size))][channels - 2];
}

/// For pixels that have gaps or too many channels. Calls `move(channel, pixel, piece, tile)` for
/// pieces of up to four channels, each of which fits in the tile as pixels that lie end to end.
void for_each_piece(PatchShape planes, auto move) {
  constexpr Index plane_bytes = 512;
  alignas(cache_line) std::array<std::byte, max_channels * plane_bytes> tile;
  const auto [channels, n, size] = planes;
  for (Index i = 0; i < n; i += plane_bytes / size) {
    // A last piece that would be too small overlaps the one before it.
    const Index pixel = std::min(i, n - vector_bytes / size);
    for (Index k = 0; k < channels; k += max_channels) {
      const Index channel = std::min(k, channels - 2);
      move(channel, pixel,
           PatchShape{std::min(max_channels, channels - channel),
                      std::min(plane_bytes / size, n - pixel), size},
           tile.data());
    }
  }
}

}  // namespace

[[gnu::noinline]] void copy_to_planes(const Patch& to, const Patch& from, const PatchShape& shape) {
  if (shape.rows <= max_channels && from.stride == shape.rows * shape.size) {
    return pixel_mover<Split>(shape.size, shape.rows)(from.data, to.data, to.row_stride,
                                                      shape.columns);
  }
  for_each_piece(shape, [&](Index channel, Index pixel, PatchShape piece, std::byte* tile) {
    const auto [channels, n, size] = piece;
    tuned.copy({tile, channels * size, 0}, from_element(from, channel, pixel),
               {1, n, channels * size});
    pixel_mover<Split>(size, channels)(tile, to.at(channel, pixel), to.row_stride, n);
  });
}

[[gnu::noinline]] void copy_from_planes(const Patch& to, const Patch& from,
                                        const PatchShape& shape) {
  if (shape.columns <= max_channels && to.row_stride == shape.columns * shape.size) {
    return pixel_mover<Merge>(shape.size, shape.columns)(to.data, from.data, from.stride,
                                                         shape.rows);
  }
  for_each_piece(
      transposed(shape), [&](Index channel, Index pixel, PatchShape piece, std::byte* tile) {
        const auto [channels, n, size] = piece;
        pixel_mover<Merge>(size, channels)(tile, from.at(pixel, channel), from.stride, n);
        tuned.copy({to.at(pixel, channel), to.row_stride, 0}, {tile, channels * size, 0},
                   {1, n, channels * size});
      });
}

}  // namespace lanewise::LANEWISE_TIER
