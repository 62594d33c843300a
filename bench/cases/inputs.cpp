#include "cases/inputs.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <random>
#include <vector>

#include "common/team.hpp"

namespace lanewise::bench {
namespace {

// Only the engine is used: the standard's distributions differ between libraries.
using Random = std::mt19937_64;

// Random data repeats after this many bytes, which makes large arrays quick to fill. It is far more
// than a branch predictor learns, and 8 times a prime, so no row or chunk lines up with it.
constexpr Index period = 8 * Index{32771};

double uniform(Random& random) { return static_cast<double>(random() >> 11) * 0x1p-53; }

std::uint64_t random_element(DType dtype, Random& random) {
  const auto fraction = [&] { return (1 + 62 * uniform(random)) / 64; };
  if (dtype == DType::f16) return float16::from(fraction()).bits;
  if (dtype == DType::bf16) return bfloat16::from(fraction()).bits;
  if (dtype == DType::f32) return std::bit_cast<std::uint32_t>(static_cast<float>(fraction()));
  if (dtype == DType::f64) return std::bit_cast<std::uint64_t>(fraction());
  return random();
}

void store(const Array& array, Index i, std::uint64_t element) {
  static_assert(std::endian::native == std::endian::little);
  if (array.dtype == bit) {
    array.data[i / 8] |= static_cast<std::byte>((element & 1) << (i % 8));
  } else {
    const Index width = bytes_of(array.dtype, 1);
    std::memcpy(array.data + i * width, &element, width);
  }
}

}  // namespace

template <class Generate>
Array Inputs::get(const std::string& key, DType dtype, Index size, Generate generate,
                  bool may_repeat) {
  const Index needed = bytes_of(dtype, size);
  for (auto [found, end] = buffers_.equal_range(key); found != end; ++found) {
    const Index spare = found->second.bytes - needed;
    // In the start of a much longer array, threads would work on each other's pages.
    const bool parts_line_up = threads_ == 1 || spare <= page + needed / threads_ / 8;
    if (spare >= 0 && parts_line_up) return {found->second.data.get(), dtype, size};
  }

  // Whole pages fix the arrays' places in the cache sets. The slack is for peers that need padding.
  const Index bytes = (needed / page + 2) * page;
  std::byte* const data =
      buffers_.emplace(key, Buffer{fresh_pages(bytes), bytes - page})->second.data.get();
  bytes_ += bytes;
  on_threads(threads_, [&](int part) {
    const Index pages = bytes / page;
    for (Index i = pages * part / threads_; i < pages * (part + 1) / threads_; ++i) {
      data[i * page] = {};
    }
  });

  std::vector<std::uint64_t> entropy(key.begin(), key.end());
  entropy.insert(entropy.end(), {seed_, seed_ >> 32});
  std::seed_seq seeds(entropy.begin(), entropy.end());
  Random random(seeds);

  const Index drawn = may_repeat ? std::min(bytes, period) : bytes;
  const Array head{data, dtype, drawn * 8 / bytes_of(dtype, 8)};
  for (Index i = 0; i < head.size; ++i) store(head, i, generate(random));
  for (Index at = drawn; at < bytes; at += drawn) {
    std::memcpy(data + at, data, std::min(drawn, bytes - at));
  }
  return {data, dtype, size};
}

Array Inputs::numbers(DType dtype, Index size, int slot) {
  return get("numbers " + name_of(dtype) + ' ' + std::to_string(slot), dtype, size,
             [&](Random& random) { return random_element(dtype, random); });
}

Array Inputs::indices(DType dtype, Index size, Index bound) {
  // Indices that repeated would name few enough elements to fit in a cache.
  const bool may_repeat = bound <= period / 8;
  return get(
      "indices " + name_of(dtype) + ' ' + std::to_string(bound), dtype, size,
      [&](Random& random) { return random() % bound; }, may_repeat);
}

Array Inputs::mask(DType dtype, Index size, const Density& density, int slot) {
  const std::string key =
      "mask " + name_of(dtype) + ' ' + std::string(density.name) + ' ' + std::to_string(slot);
  bool set = false;
  std::uint64_t left_in_run = 0;
  return get(key, dtype, size, [&](Random& random) {
    if (!density.in_runs) return uniform(random) < density.share;
    if (left_in_run-- == 0) {
      set = !set;
      left_in_run = random() % 2000;
    }
    return set;
  });
}

Array Inputs::scratch(DType dtype, Index size, int slot) {
  return get("scratch " + std::to_string(slot), dtype, size, [](Random&) { return 0; });
}

}  // namespace lanewise::bench
