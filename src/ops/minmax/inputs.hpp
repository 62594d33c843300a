#pragma once

// What the calls that take a list of inputs share.

#include "walk/walk.hpp"

namespace lanewise::detail {

inline Index size_of(const Operands& inputs) {
  return Access::views(inputs).size() + Access::mixed(inputs).size();
}

/// One input of a list, checked against the output.
class ListedInput {
 public:
  ListedInput(const Check& check, const Operands& inputs, Index k, const Arg& out,
              Overflow overflow) {
    const bool is_view = Access::views(inputs).size() != 0;
    const Operand* const operand = is_view ? nullptr : &Access::mixed(inputs).at(k, made_);
    view = is_view ? &Access::views(inputs)[k] : Access::view(*operand);
    if (view == nullptr) {
      input = input_for(check, {"inputs", k}, *operand, out, overflow);
      return;
    }
    const Arg array({"inputs", k}, *view);
    check.same_type(array, out);
    is_output = check.feeds(array, out);
    input = Input(array.array);
  }
  ListedInput(const ListedInput&) = delete;

  void add_to(Traffic& traffic, const Arg& out) const {
    traffic.in_place |= is_output;
    traffic.bytes += std::min(input.bytes(), bytes_of(out.array));
  }

  Input input;
  /// Null for a scalar.
  const View* view;
  bool is_output = false;

 private:
  Room<Operand> made_;
};

/// `n`, rounded up.
constexpr Index whole_words(Index n) { return (n + 63) / 64 * 64; }

/// Room for an input of a kernel that takes whole words of lanes.
class StagedInput {
 public:
  /// So many elements of `size` bytes fit.
  static Index length(Index size) { return tile_bytes / size; }

  /// Whether whole words of an input or a mask are used where they lie.
  static bool lies_ready(const auto& input, const Geometry& domain) {
    return domain.contiguous && input.is_one_run(domain.size);
  }

  /// Calls `visit(first, count)` for blocks of up to `tile` elements. If no operand needs room, the
  /// whole words are one block.
  static void for_each_tile(Index n, Index tile, bool all_lie_ready, auto visit) {
    const Index whole = all_lie_ready ? n - n % 64 : 0;
    if (whole > 0) visit(0, whole);
    for_each_block(whole, n, tile, visit);
  }

  /// The `n` elements from `first` on, in the order of the domain's memory, and then any up to a
  /// whole word.
  Source read(const Input& input, Index size, const Geometry& domain, Index first, Index n) {
    if (n % 64 == 0 && lies_ready(input, domain)) {
      // NOLINTNEXTLINE(performance-move-const-arg): the parameter is usually a temporary
      return input.as_run(domain.size, first, 1, std::move(repeats_));
    }
    std::memset(tile() + n * size, 0, (whole_words(n) - n) * size);
    const auto gather = [&, done = Index{0}](Index count, Source run) mutable {
      kernels().copy({&tile_[done * size], size, 0},
                     {const_cast<std::byte*>(run.data), run.stride, 0}, {1, count, size});
      done += count;
    };
    walk_part(domain, first, n, {}, gather, input);
    return {tile_.data(), size};
  }

  std::byte* tile() { return tile_.data(); }

 private:
  Room<Repeats> repeats_;
  alignas(cache_line) std::array<std::byte, tile_bytes> tile_;
};

/// The bits of a tile from `first` on.
inline MaskSource bits_from(const void* tile, Index first) {
  return {static_cast<const std::byte*>(tile) + first / 8, MaskSource::Form::bits,
          static_cast<std::uint8_t>(first % 8), false};
}

/// Writes a bit for each of `n` winners: whether it is `k`.
inline void find_winners(Source winners, ElementType type, Index k, Index n, std::byte* bits) {
  // An index past what the dtype holds never wins.
  const Interval is_k = k > highest_of(type) ? Interval{0, UINT64_MAX, true}
                                             : Interval{static_cast<std::uint64_t>(k), 0, false};
  bits[n / 8] = std::byte{0};  // the kernel merges its last bits into this byte
  kernels().within[type.dtype()](winners, is_k, n, {bits, true});
}

inline Renumber* renumber_kernel(Index size) {
  const KernelTable& table = kernels();
  if (size <= 2) return size == 2 ? table.renumber_u16 : table.renumber_u8;
  return size == 4 ? table.renumber_u32 : table.renumber_u64;
}

/// Writes the low `size` bytes of `bits` to `n` consecutive places.
inline void fill_tile(std::byte* tile, std::uint64_t bits, Index size, Index n) {
  kernels().copy({tile, size, 0}, {reinterpret_cast<std::byte*>(&bits), 0, 0}, {1, n, size});
}

/// `minimum` or `maximum` with masks. The output and the winner are checked already.
void reduce_masked(const Check& check, MaskedExtremum* kernel, const Operands& inputs,
                   const Arg& out, const MinMaxOptions& options);

}  // namespace lanewise::detail
