#pragma once

// Pixels of three channels, for tiers without structure loads. Three is coprime to the number of
// lanes, so among three consecutive vectors each lane holds each channel once. Two blends therefore
// collect a channel, and one shuffle puts it in order.

#include "transpose_types.hpp"

namespace lanewise::LANEWISE_TIER {

/// `Shuffle` permutes each `Span` bytes of a vector, and each such span has pixels of its own.
template <Index Size, Index Span, Vec<u8> (*Shuffle)(Vec<u8>, Vec<u8>)>
class ThreeChannels {
 public:
  static void split(Vectors<3>& vectors) {
    const Vectors<3> pixels{vectors[0], vectors[1], vectors[2]};
    unroll<3>([&](auto k) { vectors[k] = plane<k>(pixels); });
  }

  static void merge(Vectors<3>& vectors) {
    const Vectors<3> spread{scattered<0>(vectors[0]), scattered<1>(vectors[1]),
                            scattered<2>(vectors[2])};
    unroll<3>([&](auto k) { vectors[k] = part<k>(spread); });
  }

 private:
  static constexpr Index span_lanes = Span / Size;

  static constexpr Index lane_of(Index byte) { return byte % Span / Size; }

  /// Which of the three vectors has this channel in this lane.
  static constexpr Index part_of(Index channel, Index lane) {
    Index part = 0;
    while ((part * span_lanes + lane) % 3 != channel) ++part;
    return part;
  }

  static Vec<u8> blend(const Vectors<3>& vectors, Vec<u8> choice) {
    return select(choice == u8{0}, vectors[0], select(choice == u8{1}, vectors[1], vectors[2]));
  }

  template <Index Channel>
  static Vec<u8> plane(const Vectors<3>& pixels) {
    const Vec<u8> parts = constant_bytes([](Index i) { return part_of(Channel, lane_of(i)); });
    return Shuffle(blend(pixels, parts), constant_bytes([](Index i) {
                     return (3 * lane_of(i) + Channel) % span_lanes * Size + i % Size;
                   }));
  }

  template <Index Channel>
  static Vec<u8> scattered(Vec<u8> plane) {
    return Shuffle(plane, constant_bytes([](Index i) {
                     const Index element = part_of(Channel, lane_of(i)) * span_lanes + lane_of(i);
                     return element / 3 * Size + i % Size;
                   }));
  }

  template <Index Part>
  static Vec<u8> part(const Vectors<3>& spread) {
    return blend(spread,
                 constant_bytes([](Index i) { return (Part * span_lanes + lane_of(i)) % 3; }));
  }
};

}  // namespace lanewise::LANEWISE_TIER
