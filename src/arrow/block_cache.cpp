// The default allocator. Faulting in fresh pages takes several times as long as filtering into
// them, and malloc gives large blocks back to the system at once. So this keeps freed blocks for
// the next result: for a while, and never more bytes than were once in use together.

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <new>
#include <utility>

#include "arrow/memory.hpp"

namespace lanewise::detail {
namespace {

constexpr std::size_t smallest_kept = 4096;
constexpr std::size_t huge_page = 2 << 20;

/// Sizes are rounded up to one of four for each power of two.
struct SizeClass {
  explicit SizeClass(std::size_t wanted) {
    const auto shift = static_cast<std::size_t>(std::bit_width(wanted - 1)) - 3;
    const std::size_t steps = ((wanted - 1) >> shift) + 1;
    bytes = steps << shift;
    index = 4 * shift + steps - 5;
  }

  std::size_t bytes;
  std::size_t index;
};

void* allocate_fresh(std::size_t bytes) {
  if (bytes < 4 * huge_page) return std::aligned_alloc(cache_line, bytes);
  void* const memory = std::aligned_alloc(huge_page, bytes);
#ifdef MADV_HUGEPAGE
  if (memory != nullptr) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return memory;
}

/// A thread that finds it locked goes to malloc and does not wait, so a fork cannot hang it.
class BlockCache {
 public:
  void* allocate(SizeClass size) {
    void* memory = reuse(size);
    if (memory == nullptr) memory = allocate_fresh(size.bytes);
    if (memory != nullptr) in_use_ += size.bytes;
    return memory;
  }

  void free(void* memory, SizeClass size) {
    const std::size_t in_use = in_use_.fetch_sub(size.bytes);
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return std::free(memory);
    most_in_use_ = std::max(most_in_use_, in_use);
    const Clock::time_point now = Clock::now();
    if (now - swept_ > lifetime / 2) drop_freed_by((swept_ = now) - lifetime);
    for (auto age = lifetime; kept_ + size.bytes > most_in_use_; age /= 2) drop_freed_by(now - age);
    // The system may take the pages back if it runs short. The first ones hold the list.
    if (size.bytes >= 4 * huge_page)
      madvise(static_cast<std::byte*>(memory) + huge_page, size.bytes - huge_page, MADV_FREE);
    newest_[size.index] = new (memory) Block{newest_[size.index], size.bytes, now};
    kept_ += size.bytes;
  }

  void clear() {
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) drop_freed_by(Clock::now());
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr Clock::duration lifetime = std::chrono::seconds(10);

  struct Block {
    Block* older;
    std::size_t bytes;
    Clock::time_point freed;
  };

  void* reuse(SizeClass size) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || newest_[size.index] == nullptr) return nullptr;
    kept_ -= size.bytes;
    return std::exchange(newest_[size.index], newest_[size.index]->older);
  }

  void drop_freed_by(Clock::time_point time) {
    for (Block*& newest : newest_) {
      Block** link = &newest;
      while (*link != nullptr && (*link)->freed > time) link = &(*link)->older;
      while (*link != nullptr) {
        kept_ -= (*link)->bytes;
        std::free(std::exchange(*link, (*link)->older));
      }
    }
  }

  std::atomic<std::size_t> in_use_ = 0;
  std::mutex mutex_;
  std::size_t most_in_use_ = 0;
  std::size_t kept_ = 0;
  Clock::time_point swept_{};
  std::array<Block*, 4 * 64> newest_{};
};

// It has no destructor, as a result may be released after the library's statics are gone.
constinit BlockCache block_cache;

[[gnu::destructor]] void clear_block_cache() { block_cache.clear(); }

}  // namespace

Allocator default_allocator() {
  const auto allocate = [](void* /*context*/, std::size_t bytes) {
    if (bytes < smallest_kept) return std::aligned_alloc(cache_line, bytes);
    return block_cache.allocate(SizeClass(bytes));
  };
  const auto free = [](void* /*context*/, void* memory, std::size_t bytes) {
    bytes < smallest_kept ? std::free(memory) : block_cache.free(memory, SizeClass(bytes));
  };
  return {allocate, free};
}

}  // namespace lanewise::detail
