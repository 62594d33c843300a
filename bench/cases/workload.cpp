#include "cases/workload.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "common/team.hpp"
#include "lanewise/runtime.hpp"

namespace lanewise::bench {
namespace {

Index count_set(const Array& mask) {
  const Index per_word = mask.dtype == bit ? 64 : 8;
  const Array words{mask.data, DType::u64, mask.size / per_word};
  Index count = 0;
  for (Index i = 0; i < words.size; ++i) count += std::popcount(words[i]);
  for (Index i = words.size * per_word; i < mask.size; ++i) count += static_cast<Index>(mask[i]);
  return count;
}

// Through a pointer that the compiler cannot follow, every copy is a real call of the C library.
void* (*volatile const library_memcpy)(void*, const void*, std::size_t) = std::memcpy;

void copy_in_parts(std::byte* to, const std::byte* from, Index bytes, int threads) {
  on_threads(threads, [=](int part) {
    const Index begin = bytes * part / threads / cache_line * cache_line;
    const Index end =
        part + 1 == threads ? bytes : bytes * (part + 1) / threads / cache_line * cache_line;
    library_memcpy(to + begin, from + begin, end - begin);
  });
}

}  // namespace

Index Masks::mean_count() const {
  return std::accumulate(counts.begin(), counts.end(), Index{0}) / turns();
}

std::vector<Mask> Masks::views() const {
  std::vector<Mask> views;
  views.reserve(arrays.size());
  for (const Array& array : arrays) views.push_back(array.mask());
  return views;
}

Array Workload::add_input() {
  return in.emplace_back(memory->numbers(dtype, elements, static_cast<int>(in.size())));
}

Array Workload::add_indices(DType type, Index size, Index bound) {
  return in.emplace_back(memory->indices(type, size, bound));
}

Array Workload::add_output(DType type, Index size) {
  return out.emplace_back(memory->scratch(type, size, static_cast<int>(out.size())));
}

double* Workload::add_result() { return result = add_output(DType::f64, 1).as<double>(); }

// The masks are windows on one pool. Small ones lie side by side. Large ones overlap, since more
// would only add to the working set.
const Masks& Workload::add_masks(Index size, const Density& fill) {
  // Code that skips words branches once in 64 entries, so a predictor can learn a longer pool,
  // unless the branch always goes one way.
  const bool mixes_words =
      fill.in_runs || (fill.share != 0 && fill.share != 0.5 && fill.share != 1);
  const Index pool_bytes = mixes_words ? 512 * kib : 128 * kib;
  constexpr Index most_turns = 64;
  const Index lines = (bytes_of(mask_dtype, size) + cache_line - 1) / cache_line;
  const Index step = std::min(lines * cache_line, 64 * kib);
  const Index turns = std::min(pool_bytes / step, most_turns);
  const Index entries_per_byte = mask_dtype == bit ? 8 : 1;
  const Array pool =
      memory->mask(mask_dtype, size + (turns - 1) * step * entries_per_byte, fill, 0);
  for (Index turn = 0; turn < turns; ++turn) {
    masks.arrays.push_back({pool.data + turn * step, mask_dtype, size});
    masks.counts.push_back(count_set(masks.arrays.back()));
  }
  return masks;
}

Index Workload::cut_into_rows() {
  row = std::min(row, elements);
  const Index rows = (elements + row / 2) / row;
  elements = rows * row;
  return rows;
}

Index Workload::moves_only(const Array& array, Index count) {
  return partly_moved[array.data] = bytes_of(array.dtype, count);
}

std::vector<Array> Workload::arguments(int turn) const {
  std::vector<Array> arrays = in;
  if (masks.turns() > 0) arrays.push_back(masks.arrays[turn]);
  for (const Array& array : out) {
    if (array.as<double>() != result) arrays.push_back(array);
  }
  return arrays;
}

std::vector<Stream> Workload::streams(int turn) const {
  const std::size_t inputs = in.size() + (masks.turns() > 0 ? 1 : 0);
  std::vector<Stream> all;
  for (const Array& array : arguments(turn)) {
    const bool is_output = all.size() >= inputs;
    const auto part = partly_moved.find(array.data);
    all.push_back({array.data, part == partly_moved.end() ? array.bytes() : part->second,
                   !is_output || updates_output, is_output});
  }
  for (const Array& array : allocated) all.push_back({array.data, array.bytes(), false, true});
  return all;
}

bool Workload::verify() const {
  for (const Array& array : out) std::memset(array.data, poison, array.bytes());
  return is_right(run(1));
}

void run_on(std::string_view tier, int threads) {
  set_isa(tier);
  set_max_threads(threads);
}

Workload copy_workload(Inputs& inputs, DType dtype, Index elements, int threads) {
  Workload work{&inputs, dtype, elements};
  const std::byte* from = work.add_input().data;
  std::byte* to = work.add_output().data;
  const Index bytes = bytes_of(dtype, elements);
  work.bytes = 2 * bytes;
  work.run = threads <= 1 ? repeating([=] { library_memcpy(to, from, bytes); })
                          : repeating([=] { copy_in_parts(to, from, bytes, threads); });
  work.is_right = [=](int) { return std::memcmp(to, from, bytes) == 0; };
  return work;
}

}  // namespace lanewise::bench
