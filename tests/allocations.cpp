// A program of its own, because it replaces the allocator. `operator new` ends up here too.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>
#include <vector>

#include "lanewise/arrow.hpp"
#include "lanewise/lanewise.hpp"
#include "support/catch.hpp"
#include "support/execution.hpp"
#include "support/workloads.hpp"

namespace {

std::atomic<std::int64_t> allocations;
/// Makes the next allocation fail.
std::atomic<bool> is_exhausted;

/// Never reuses memory, so every block is zeroed. Each one's size lies just before it.
void* allocate(std::size_t size, std::size_t alignment = alignof(std::max_align_t)) {
  static std::byte arena[std::size_t{64} << 20];
  static std::atomic<std::size_t> used;

  if (is_exhausted.exchange(false)) return nullptr;
  ++allocations;
  const std::size_t room = sizeof size + alignment + size;
  const std::size_t start = used.fetch_add(room);
  if (start + room > sizeof arena) std::abort();
  std::byte* block = arena + start + sizeof size;
  block += -reinterpret_cast<std::uintptr_t>(block) % alignment;
  std::memcpy(block - sizeof size, &size, sizeof size);
  return block;
}

/// glibc declares its allocator so, and musl does not.
constexpr bool is_noexcept = noexcept(std::free(nullptr));

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved
extern "C" {

void* malloc(std::size_t size) noexcept(is_noexcept) { return allocate(size); }
void* calloc(std::size_t count, std::size_t size) noexcept(is_noexcept) {
  return allocate(count * size);
}
void* memalign(std::size_t alignment, std::size_t size) noexcept(is_noexcept) {
  return allocate(size, alignment);
}
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept(is_noexcept) {
  return allocate(size, alignment);
}
void free(void*) noexcept(is_noexcept) {}

int posix_memalign(void** block, std::size_t alignment, std::size_t size) noexcept(is_noexcept) {
  *block = allocate(size, alignment);
  return 0;
}

void* realloc(void* old, std::size_t size) noexcept(is_noexcept) {
  void* block = allocate(size);
  if (old == nullptr) return block;
  std::size_t old_size = 0;
  std::memcpy(&old_size, static_cast<std::byte*>(old) - sizeof old_size, sizeof old_size);
  return std::memcpy(block, old, std::min(size, old_size));
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace lanewise::test {
namespace {

template <class Call>
std::int64_t allocations_in(Call call) {
  const std::int64_t before = allocations;
  call();
  return allocations - before;
}

void run_in_order(void*, std::int64_t n, void (*task)(void*, std::int64_t), void* data) {
  for (std::int64_t i = 0; i < n; ++i) task(data, i);
}

void check_workloads(const Execution& execution) {
  static const Arrays initial;
  Arrays arrays = initial;
  for (const Workload& workload : workloads()) {
    INFO(workload.name);
    arrays = initial;
    CHECK(allocations_in([&] { workload.run(arrays, execution); }) == 0);
  }
}

TEST_CASE("filter takes both its streams over, even if it cannot allocate") {
  int released = 0;
  ArrowArrayStream data{};
  data.private_data = &released;
  data.release = [](ArrowArrayStream* self) {
    ++*static_cast<int*>(self->private_data);
    self->release = nullptr;
  };
  ArrowArrayStream mask = data;
  const auto attempt = [&] {
    is_exhausted = true;
    return filter(std::move(data), std::move(mask));  // NOLINT(performance-move-const-arg)
  };
  CHECK_THROWS_AS(attempt(), std::bad_alloc);
  CHECK(released == 2);
}

TEST_CASE("the counter sees allocations") {
  CHECK(allocations_in([] { return std::vector<int>(3); }) == 1);
  CHECK(allocations_in([] { return Arrays(); }) > 1);
}

TEST_CASE("no function allocates, from the first call on") {
  check_workloads({.max_threads = 1});
  check_workloads({.parallel_for = run_in_order});
  for_each_tier([] {
    check_workloads({.max_threads = 1});
    const ForcedThreads threads(64);
    const ForcedStreaming streaming;
    check_workloads({.parallel_for = run_in_order});
  });
}

TEST_CASE("long lists of arguments take no allocation either") {
  Arrays arrays;
  const std::vector<View> inputs(300, arrays.x.view());
  std::vector<MutableView> outs;
  outs.reserve(300);
  for (int k = 0; k < 300; ++k) outs.emplace_back(arrays.out.at(16 * k), DType::f32, Shape{16});
  const View winner(arrays.lengths.at(0), DType::i32, {16});
  const View grad(arrays.x.at(0), DType::f32, {16});
  const Execution alone{.max_threads = 1};

  CHECK(allocations_in([&] { minimum(inputs, arrays.out.mutable_view(), {.execution = alone}); }) ==
        0);
  CHECK(allocations_in([&] { route(winner, grad, outs, {alone}); }) == 0);
}

}  // namespace
}  // namespace lanewise::test
