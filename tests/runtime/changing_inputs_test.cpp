// A call stays inside its buffers and returns, whatever happens meanwhile to the masks, labels,
// lengths, positions or winners that steer it. Every array here lies against a guard page.

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "lanewise/lanewise.hpp"
#include "support/catch.hpp"
#include "support/execution.hpp"
#include "support/guarded_buffer.hpp"

namespace lanewise::test {
namespace {

/// Some calls, and the arrays that they work on.
class SteeredCalls {
 public:
  using E = const Execution&;

  struct Call {
    std::string name;
    /// Returns whether the result is one that some contents of the inputs could give.
    std::function<bool(E)> run;

    /// An error is a fair answer too.
    bool is_sound(E execution) const {
      try {
        return run(execution);
      } catch (const Error&) {
        return true;
      }
    }
  };

  /// Bytes that fill a mask with none and all, and an index with 0, -1 and far too much.
  static constexpr std::array<int, 3> disturbances{0x00, 0xFF, 0x7F};

  explicit SteeredCalls(Edge edge) : edge_(edge) {
    const Mask bytes = steering(DType::u8, {n}, quarter_set);
    const auto every_fourth_bit = [](std::int64_t /*i*/) { return 0x11; };
    const Bits bits(steering(DType::u8, {n / 8 + 1}, every_fourth_bit).data(), {n}, 3);
    for (const std::int64_t size : {1, 4, 3, 20}) {
      add_selections("bytes, size " + std::to_string(size), bytes, opaque(size));
      add_selections("bits, size " + std::to_string(size), bits, opaque(size));
    }
    add_mask_calls("bytes", bytes);
    add_mask_calls("bits", bits);
    const Mask integers = steering(DType::i32, {n}, quarter_set);
    add_selections("integers", integers, opaque(4));
    add_mask_calls("integers", integers);
    add_slices();
    add_indexed_calls();
  }

  const std::vector<Call>& calls() const { return calls_; }

  void disturb(int byte) const {
    for (const auto& [data, usual] : steering_) std::memset(data, byte, usual.bytes.size());
  }

  void restore() const {
    for (const auto& [data, usual] : steering_) std::ranges::copy(usual.bytes, data);
  }

 private:
  static constexpr std::int64_t rows = 72;
  static constexpr std::int64_t columns = 40;
  static constexpr std::int64_t n = rows * columns;
  /// Every byte of the data. It makes a small positive float.
  static constexpr std::byte datum{0x3C};

  static int quarter_set(std::int64_t i) { return i % 4 == 0 ? 1 : 0; }

  MutableView array(ElementType type, const Shape& shape) {
    const GuardedBuffer& buffer =
        buffers_.emplace_back(reference::product(shape) * type.size(), edge_);
    std::ranges::fill(buffer.bytes(), datum);
    return {buffer.data(), type, shape};
  }

  /// A 1-D array with a gap after each element but the last.
  MutableView spaced_array(ElementType type, std::int64_t length) {
    return {array(type, {2 * length - 1}).data(), type, {length}, {2 * type.size()}};
  }

  /// An array that changes.
  View steering(DType dtype, const Shape& shape, int (*value_at)(std::int64_t)) {
    Array usual(dtype, shape);
    for (std::int64_t i = 0; i < usual.size(); ++i) usual.set_number(i, value_at(i));
    const MutableView view = array(dtype, shape);
    reference::store(usual, view);
    steering_.emplace_back(static_cast<std::byte*>(view.data()), std::move(usual));
    return view;
  }

  /// For a call that only has to stay in its buffers.
  void add(const std::string& name, const std::function<void(E)>& call) {
    calls_.push_back({name, [=](E e) { return call(e), true; }});
  }

  /// For a call that returns how much of the 1-D `out` it filled. None of that may be stale.
  void add_compacting(const std::string& name, const MutableView& out,
                      const std::function<std::int64_t(E)>& call) {
    const auto run = [=](E e) {
      constexpr std::uint8_t stale = 0xEE;  // as a last byte, in no datum and no position
      const auto last_byte = [&](std::int64_t i) -> std::uint8_t& {
        return static_cast<std::uint8_t*>(out.data())[i * out.strides()[0] + out.type().size() - 1];
      };
      for (std::int64_t i = 0; i < out.size(); ++i) last_byte(i) = stale;
      const std::int64_t kept = call(e);
      bool is_sound = kept >= 0 && kept <= out.size();
      for (std::int64_t i = 0; is_sound && i < kept; ++i) is_sound = last_byte(i) != stale;
      return is_sound;
    };
    calls_.push_back({name, run});
  }

  void add_selections(const std::string& form, const Mask& mask, ElementType type) {
    const View x = array(type, {n});
    const MutableView spread = array(type, {n});
    for (const MutableView& packed : {array(type, {n / 4}), spaced_array(type, n / 4)}) {
      add_compacting("compress, " + form, packed,
                     [=](E e) { return compress(x, mask, packed, {.execution = e}); });
      add("expand, " + form, [=](E e) { expand(packed, mask, spread, {.execution = e}); });
      add("masked_copy, " + form, [=](E e) { masked_copy(packed, mask, spread, {e}); });
    }
    const MutableView roomy = array(type, {n});
    add_compacting("compress with room for all, " + form, roomy,
                   [=](E e) { return compress(x, mask, roomy, {.execution = e}); });
    add("where, " + form, [=](E e) { where(mask, x, 0, spread, {e}); });
    add("masked_fill, " + form, [=](E e) { masked_fill(spread, mask, 0, spread, {e}); });
  }

  void add_mask_calls(const std::string& form, const Mask& mask) {
    for (const DType dtype : {DType::u32, DType::i64}) {
      const MutableView positions = array(dtype, {n / 4});
      add_compacting("nonzero, " + form, positions,
                     [=](E e) { return nonzero(mask, positions, {e}); });
    }
    const Bits x(array(DType::u8, {n / 8}).data(), {n});
    for (const std::int64_t stride : {1, 2}) {
      const MutableBits out(array(DType::u8, {stride * n / 32}).data(), {n / 4}, 0, {stride});
      calls_.push_back({"compress of bits, " + form,
                        [=](E e) { return compress(x, mask, out, {e}) <= out.size(); }});
    }
    const MutableBits bits(array(DType::u8, {n / 8}).data(), {n});
    const MutableView floats = array(DType::f32, {n});
    const MutableView grad = array(DType::f32, {n});
    add("count, " + form, [=](E e) { count(mask, {e}); });
    add("pack, " + form, [=](E e) { pack(mask, bits, {e}); });
    add("combine, " + form, [=](E e) { combine(mask, Combine::bit_or, x, bits, {e}); });
    add("compare within, " + form, [=](E e) {
      compare(floats, Compare::less, 1, bits, {e, mask});
    });
    add("masked minimum, " + form, [=](E e) {
      const std::array<Mask, 2> masks{mask, x};
      minimum({floats, 1}, grad, {.execution = e, .masks = masks});
    });
    add("mse, " + form,
        [=](E e) { mse(floats, floats, {.mask = mask, .grad = grad, .execution = e}); });
    add("bce, " + form,
        [=](E e) { bce(floats, floats, {.mask = mask, .grad = grad, .execution = e}); });
  }

  void add_slices() {
    const MutableView spread = array(DType::f32, {rows, columns});
    for (const int axis : {0, 1}) {
      const View mask = steering(DType::u8, {spread.shape()[axis]}, quarter_set);
      Shape shape = spread.shape();
      shape[axis] /= 4;
      const MutableView packed = array(DType::f32, shape);
      add("compress of slices", [=](E e) { compress(spread, mask, packed, {axis, e}); });
      add("expand of slices",
          [=](E e) { expand(packed, mask, spread, {.axis = axis, .execution = e}); });
    }
  }

  void add_indexed_calls() {
    const View numbers = steering(DType::i32, {n}, quarter_set);
    const MutableView kept = array(DType::i32, {n / 4});
    add_compacting("compress_if", kept,
                   [=](E e) { return compress_if(numbers, Compare::not_equal, 0, kept, {e}); });

    const View x = array(DType::f32, {rows, columns});
    const MutableView out = array(DType::f32, x.shape());
    const MutableView other_out = array(DType::f32, x.shape());
    const View winner = steering(DType::i32, x.shape(), quarter_set);
    add("route", [=](E e) { route(winner, x, {out, other_out}, {e}); });
    add("choose", [=](E e) { choose(winner, {x, other_out}, out, {e}); });

    const auto below_columns = [](std::int64_t i) { return static_cast<int>(i % columns); };
    const View weights = array(DType::f32, {columns});
    const View counted = steering(DType::u8, {rows}, quarter_set);
    for (const DType dtype : {DType::i32, DType::i64}) {
      const View indices = steering(dtype, {rows}, below_columns);
      for (const View& from : {x, View(out)}) {
        add("reverse_sequences", [=](E e) { reverse_sequences(from, indices, out, {1, 0, e}); });
        for (const SequenceMode mode : {SequenceMode::sequence, SequenceMode::window}) {
          add("sequence_mask",
              [=](E e) { sequence_mask(from, mode, out, {.positions = indices, .execution = e}); });
        }
        add("band_mask", [=](E e) {
          band_mask(from, out,
                    {.right = 0,
                     .offset = indices,
                     .starts = indices,
                     .lengths = indices,
                     .execution = e});
        });
      }
      add("nll", [=](E e) { nll(x, indices, {.weights = weights, .grad = out, .execution = e}); });
      add("nll, shifted",
          [=](E e) { nll(x, indices, {.grad = out, .execution = e, .shift = true}); });
      add("cross_entropy", [=](E e) {
        cross_entropy(x, indices,
                      {.weights = weights, .mask = counted, .grad = out, .execution = e});
      });
    }
  }

  Edge edge_;
  std::deque<GuardedBuffer> buffers_;
  std::vector<std::pair<std::byte*, Array>> steering_;
  std::vector<Call> calls_;
};

/// A host's pool that disturbs the inputs after some of a call's passes.
struct MeddlingPool {
  static void run(void* context, std::int64_t n, void (*task)(void*, std::int64_t), void* data) {
    auto& pool = *static_cast<MeddlingPool*>(context);
    for (std::int64_t i = 0; i < n; ++i) task(data, i);
    if (--pool.passes == 0) pool.inputs.disturb(pool.byte);
  }

  const SteeredCalls& inputs;
  int passes;
  int byte;
};

/// Runs `body(calls)` on each tier, with guards at either end, within the cache and beyond it.
void for_each_setting(auto body) {
  for (const Edge edge : {Edge::end, Edge::start}) {
    const SteeredCalls steered(edge);
    for_each_tier([&] {
      body(steered);
      const ForcedStreaming streaming;
      body(steered);
    });
  }
}

TEST_CASE("inputs may change between the passes of a call", "[pool]") {
  const ForcedThreads forced(3);
  for_each_setting([](const SteeredCalls& steered) {
    for (const auto& call : steered.calls()) {
      INFO(call.name);
      steered.restore();
      CHECK(call.run({.max_threads = 1}));
      for (const int passes : {1, 2}) {
        for (const int byte : SteeredCalls::disturbances) {
          CAPTURE(passes, byte);
          steered.restore();
          MeddlingPool pool{steered, passes, byte};
          CHECK(call.is_sound({.parallel_for = MeddlingPool::run, .context = &pool}));
        }
      }
    }
  });
}

// This is a data race on purpose, so ThreadSanitizer must not run it.
TEST_CASE("another thread may write the inputs during a call", "[threads]") {
  for_each_setting([](const SteeredCalls& steered) {
    std::atomic<bool> has_started = false;
    // The writer stops when `lease` ends, which even an exception brings about.
    std::future<void> writer;
    const auto lease = std::make_shared<int>();
    writer = std::async(std::launch::async, [&, watched = std::weak_ptr(lease)] {
      while (!watched.expired()) {
        for (const int byte : SteeredCalls::disturbances) {
          steered.disturb(byte);
          steered.restore();
        }
        has_started = true;
      }
    });
    while (!has_started) std::this_thread::yield();

    ShuffledPool pool(1);
    for (const int threads : {1, 3}) {
      std::optional<ForcedThreads> forced;
      if (threads > 1) forced.emplace(threads);
      for (const auto& call : steered.calls()) {
        CAPTURE(call.name, threads);
        bool is_sound = true;
        for (int round = 0; round < 20; ++round) is_sound &= call.is_sound(pool.execution());
        CHECK(is_sound);
      }
    }
  });
}

}  // namespace
}  // namespace lanewise::test
