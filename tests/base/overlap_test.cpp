#include <algorithm>
#include <array>
#include <functional>
#include <string>
#include <vector>

#include "lanewise/lanewise.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/execution.hpp"
#include "support/literals.hpp"

namespace lanewise::test {
namespace {

constexpr int length = 100;

/// A call that reads `in` and writes `out`, both `length` bytes of u8. Its other arguments lie
/// apart.
struct Call {
  std::string name;
  std::function<void(const View& in, const MutableView& out)> run;
};

const std::vector<Call>& calls() {
  static const Bytes ones(length, 1);
  static const Bytes zeros(length, 0);
  static Bytes spare(length);
  using In = const View&;
  using Out = const MutableView&;
  static const std::vector<Call> all{
      {"compare", [](In in, Out out) { compare(in, Compare::less, ones, out); }},
      {"compare", [](In in, Out out) { compare(ones, Compare::less, in, out); }},
      {"combine", [](In in, Out out) { combine(in, Combine::bit_or, ones, out); }},
      {"combine", [](In in, Out out) { combine(ones, Combine::bit_or, in, out); }},
      {"unpack", [](In in, Out out) { unpack(in, out); }},
      {"minimum",
       [](In in, Out out) {
         minimum({ones, in}, out);
       }},
      {"maximum",
       [](In in, Out out) {
         maximum({in, ones}, spare, {.winner = out});
       }},
      {"route",
       [](In in, Out out) {
         route(zeros, in, {spare, out});
       }},
      {"route",
       [](In in, Out out) {
         route(in, ones, {spare, out});
       }},
      {"compress", [](In in, Out out) { compress(in, ones, out); }},
      {"compress", [](In in, Out out) { compress(ones, in, out); }},
      {"compress_if", [](In in, Out out) { compress_if(in, Compare::less, 9, out); }},
      {"expand", [](In in, Out out) { expand(in, ones, out); }},
      {"expand", [](In in, Out out) { expand(ones, in, out); }},
      {"masked_copy", [](In in, Out out) { masked_copy(in, ones, out); }},
      {"masked_copy", [](In in, Out out) { masked_copy(ones, in, out); }},
      {"masked_fill", [](In in, Out out) { masked_fill(in, ones, 0, out); }},
      {"masked_fill", [](In in, Out out) { masked_fill(ones, in, 0, out); }},
      {"where", [](In in, Out out) { where(in, 1, 0, out); }},
      {"where", [](In in, Out out) { where(ones, in, 0, out); }},
      {"where", [](In in, Out out) { where(ones, 0, in, out); }},
      {"copy", [](In in, Out out) { copy(in, out); }},
      {"reverse", [](In in, Out out) { reverse(in, {0}, out); }},
      {"reverse_sequences",
       [](In in, Out out) { reverse_sequences(unsqueeze(in, {1}), Ints{3}, unsqueeze(out, {1})); }},
  };
  return all;
}

void check_overlap_refused(const std::string& name, const std::function<void()>& call,
                           const View& memory) {
  check_refused(call, {name + ":", "overlap"}, {memory});
}

TEST_CASE("every call refuses an output that overlaps an input", "[overlap][errors]") {
  for_each_tier([] {
    // Ones are legal as a winner and as a full mask, so only the overlap is wrong.
    Bytes memory(3 * length, 1);
    const auto at = [&](int start, int stride = 1) {
      return MutableView(&memory[start], {length}, {stride});
    };
    for (const Call& call : calls()) {
      const auto refuses = [&](const View& in, const MutableView& out) {
        check_overlap_refused(
            call.name, [&] { call.run(in, out); }, memory);
      };
      refuses(at(0), at(1));
      refuses(at(1), at(0));
      refuses(at(0), at(length - 1));
      refuses(at(0, 2), at(1, 2));
      refuses(at(0, 2), at(0));
      refuses(at(length - 1, -1), at(0));
      refuses(at(5, 0), at(0));
    }
  });
}

TEST_CASE("every call accepts ranges that only touch", "[overlap]") {
  for (const Call& call : calls()) {
    INFO(call.name);
    Bytes apart(length, 1);
    call.run(Bytes(length, 1), apart);
    for (const int start : {0, length}) {
      Bytes memory(2 * length, 1);
      const MutableView out(&memory[length - start], {length});
      call.run(View(&memory[start], {length}), out);
      CHECK(same_bits(out, apart));
    }
  }
}

TEST_CASE("every call refuses an output that broadcasts", "[overlap][errors]") {
  Bytes memory(1, 9);
  for (const Call& call : calls()) {
    const MutableView out(memory.data(), {length}, {0});
    check_overlap_refused(
        call.name, [&] { call.run(Bytes(length, 1), out); }, memory);
  }
}

TEST_CASE("an output may not overlap itself", "[overlap][errors]") {
  Bytes memory(64, 9);
  const auto fill = [&](ElementType type, const Shape& shape, const Strides& strides) {
    return
        [=, &memory] { where(Bytes{1}, 0, 0, MutableView(memory.data(), type, shape, strides)); };
  };
  check_overlap_refused("where", fill(DType::u8, {3, 4}, {3, 1}), memory);
  check_overlap_refused("where", fill(DType::u8, {3, 3}, {2, 2}), memory);
  check_overlap_refused("where", fill(opaque(3), {4}, {2}), memory);
  // No two elements meet here, but the rule goes by spans.
  check_overlap_refused("where", fill(DType::u8, {2, 3}, {3, 2}), memory);
  check_overlap_refused(
      "pack",
      [&] {
        pack(Bytes{1}, MutableBits(memory.data(), {2, 9}, 0, {8, 1}));
      },
      memory);

  fill(DType::u8, {1, 64}, {0, 1})();
  CHECK(memory == Bytes(64, 0));
}

TEST_CASE("outputs may not overlap each other", "[overlap][errors]") {
  const Bytes zeros(4);
  Bytes memory(7, 9);
  const MutableView first(memory.data(), {4});
  const MutableView second(&memory[3], {4});
  for (const MutableView& other : {first, second}) {
    check_overlap_refused(
        "minimum", [&] { minimum({zeros}, first, {.winner = other}); }, memory);
    check_overlap_refused(
        "route",
        [&] {
          route(zeros, zeros, {first, other});
        },
        memory);
  }
}

TEST_CASE("route holds each output against every other, in any order", "[overlap][errors]") {
  const Bytes winner{0, 1, 2, 3};
  const Bytes grad{5, 6, 7, 8};
  std::array starts{0, 4, 8, 12};
  do {
    Bytes memory(17, 9);
    std::vector<MutableView> outs;
    outs.reserve(starts.size());
    for (const int start : starts) outs.emplace_back(&memory[start], Shape{4});
    route(winner, grad, outs);
    for (int k = 0; k < 4; ++k) CHECK(memory[starts[k] + k] == grad[k]);

    // One byte further on, any but the last in memory runs into its neighbour.
    for (int k = 0; k < 4; ++k) {
      if (starts[k] == 12) continue;
      auto moved = outs;
      moved[k] = MutableView(&memory[starts[k] + 1], {4});
      check_overlap_refused(
          "route", [&] { route(winner, grad, moved); }, memory);
    }
  } while (std::next_permutation(starts.begin(), starts.end()));
}

TEST_CASE("the same memory is not enough to be in place", "[overlap][errors]") {
  Ints memory(16, 1);
  const MutableView square(memory.data(), {4, 4});
  const MutableView transposed(memory.data(), {4, 4}, {4, 16});
  const MutableView stepped(memory.data(), {8}, {8});
  const MutableView bytes(memory.data(), DType::u8, {16});
  const Bytes all(16, 1);

  check_overlap_refused(
      "copy", [&] { copy(transposed, square); }, memory);
  check_overlap_refused(
      "reverse", [&] { reverse(transposed, {0}, square); }, memory);
  check_overlap_refused(
      "minimum", [&] { minimum({View(memory.data(), {4})}, square); }, memory);
  check_overlap_refused(
      "compare", [&] { compare(memory, Compare::less, 0, bytes); }, memory);
  check_overlap_refused(
      "pack", [&] { pack(bytes, MutableBits(memory.data(), {16})); }, memory);
  check_overlap_refused(
      "unpack", [&] { unpack(Bits(memory.data(), {16}), bytes); }, memory);
  check_overlap_refused(
      "compress", [&] { compress(stepped, Bytes{1}, stepped); }, memory);
  check_overlap_refused(
      "expand", [&] { expand(memory, all, memory); }, memory);
  check_overlap_refused(
      "masked_copy", [&] { masked_copy(memory, all, memory); }, memory);
  check_overlap_refused(
      "masked_fill", [&] { masked_fill(memory, all, View(&memory[3], {}), memory); }, memory);
  check_overlap_refused(
      "expand", [&] { expand(Ints{}, Bytes{0}, memory, {.fill = View(&memory[3], {})}); }, memory);
  check_overlap_refused(
      "reverse_sequences", [&] { reverse_sequences(square, View(memory.data(), {4}), square); },
      memory);
  check_overlap_refused(
      "nonzero", [&] { nonzero(bytes, MutableView(memory.data(), DType::u32, {16})); }, memory);
}

TEST_CASE("bit ranges are judged to the bit", "[overlap]") {
  for_each_tier([] {
    Bytes memory{0b1010'0110, 0b1111'1100, 0xFF};
    const Bits first(memory.data(), {10});
    check_overlap_refused(
        "pack", [&] { pack(first, MutableBits(memory.data(), {10}, 9)); }, memory);
    check_overlap_refused(
        "compress", [&] { compress(first, Bytes{1}, MutableBits(memory.data(), {10}, 1)); },
        memory);
    pack(first, MutableBits(memory.data(), {10}, 10));
    CHECK(memory == Bytes{0b1010'0110, 0b1001'1000, 0b1111'0010});
  });
}

}  // namespace
}  // namespace lanewise::test
