// The default allocator. Faulting in fresh pages takes several times as long as filtering into
// them, and malloc gives large blocks back to the system at once. So this keeps freed blocks for
// the next result: for a while, and never more bytes than were once in use together.

#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <mutex>
#include <new>
#include <utility>

#include "arrow/memory.hpp"
#include "platform/system.hpp"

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
  if (bytes < 4 * huge_page) return allocate_aligned(cache_line, bytes);
  void* const memory = allocate_aligned(huge_page, bytes);
  if (memory != nullptr) prefer_huge_pages(memory, bytes);
  return memory;
}

/// A lock that nobody waits for. Unlike `std::mutex`, it is a constant at the start on every
/// system.
class TryLock {
 public:
  bool try_lock() { return !is_held_.exchange(true, std::memory_order_acquire); }
  void unlock() { is_held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> is_held_ = false;
};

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
    if (!lock) return free_aligned(memory);
    most_in_use_ = std::max(most_in_use_, in_use);
    const Clock::time_point now = Clock::now();
    if (now - swept_ > lifetime / 2) drop_freed_by((swept_ = now) - lifetime);
    for (auto age = lifetime; kept_ + size.bytes > most_in_use_; age /= 2) drop_freed_by(now - age);
    // The system may take the pages back if it runs short. The first ones hold the list.
    if (size.bytes >= 4 * huge_page)
      allow_discarding(static_cast<std::byte*>(memory) + huge_page, size.bytes - huge_page);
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
        free_aligned(std::exchange(*link, (*link)->older));
      }
    }
  }

  std::atomic<std::size_t> in_use_ = 0;
  TryLock mutex_;
  std::size_t most_in_use_ = 0;
  std::size_t kept_ = 0;
  Clock::time_point swept_{};
  std::array<Block*, 4 * 64> newest_{};
};

// It has no destructor, as a result may be released after the library's statics are gone.
constinit BlockCache block_cache;

const struct ClearsBlockCache {
  ~ClearsBlockCache() { block_cache.clear(); }
} at_unload;

}  // namespace

Allocator default_allocator() {
  const auto allocate = [](void* /*context*/, std::size_t bytes) {
    if (bytes < smallest_kept) return allocate_aligned(cache_line, bytes);
    return block_cache.allocate(SizeClass(bytes));
  };
  const auto free = [](void* /*context*/, void* memory, std::size_t bytes) {
    bytes < smallest_kept ? free_aligned(memory) : block_cache.free(memory, SizeClass(bytes));
  };
  return {allocate, free};
}

}  // namespace lanewise::detail
