#include <cstdint>

#include "lanewise/sequence_mask.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/literals.hpp"

namespace lanewise::test {
namespace {

using enum SequenceMode;
using Fragments = std::initializer_list<std::string_view>;

constexpr auto dtype = Error::Kind::dtype;

struct Arguments {
  Ints data = Ints(25, 1);
  Ints storage = Ints(25, 9);
  View x{data.data(), {2, 3, 4}};
  MutableView out{storage.data(), {2, 3, 4}};
  /// Two integers that lie within `out`.
  View inside{storage.data() + 5, {2}};
};

TEST_CASE_METHOD(Arguments, "sequence_mask refuses bad options", "[sequence_mask][errors]") {
  const auto refuses = [&](SequenceMode mode, const SequenceMaskOptions& options, Fragments message,
                           Error::Kind kind = Error::Kind::value) {
    check_refused([&] { sequence_mask(x, mode, out, options); }, message, {out}, kind);
  };
  const Ints lengths{1, 2};
  refuses(static_cast<SequenceMode>(6), {}, {"sequence_mask: mode", "6"});
  refuses(upper, {.axis = 3}, {"sequence_mask: axis is 3"});
  refuses(upper, {.axis = -4}, {"sequence_mask: axis is -4"});
  refuses(upper, {.batch = 3}, {"sequence_mask: batch is 3"});
  refuses(upper, {.batch = 1}, {"sequence_mask: batch", "before axis"});
  refuses(upper, {.batch = -1}, {"sequence_mask: batch", "before axis"});
  refuses(upper, {.repeat_from_axis = 2}, {"sequence_mask: repeat_from_axis", "sequence"});
  refuses(window, {.positions = lengths, .repeat_from_axis = 2}, {"repeat_from_axis", "mode"});
  refuses(sequence, {.positions = lengths, .repeat_from_axis = 0}, {"repeat_from_axis", "after"});
  refuses(sequence, {.positions = lengths, .repeat_from_axis = 3}, {"repeat_from_axis is 3"});
  refuses(sequence, {.positions = Ints{1}, .batch = 0, .repeat_from_axis = 2},
          {"repeat_from_axis", "batch"});
  refuses(sequence, {}, {"sequence_mask: positions", "length"});
  refuses(window, {}, {"sequence_mask: positions", "centre"});
  refuses(sequence, {.positions = Ints(3)}, {"sequence_mask: positions", "[3]", "2 entries"});
  refuses(window, {.positions = Ints(6), .axis = 2, .batch = 0}, {"positions", "[6]", "3 entries"});
  refuses(sequence, {.positions = Floats(2)}, {"sequence_mask: positions", "f32"}, dtype);
  refuses(sequence, {.positions = inside}, {"sequence_mask: out overlaps positions"});
  refuses(upper, {.fill = 0.5}, {"sequence_mask: fill", "0.5"});
  refuses(upper, {.fill = lengths}, {"sequence_mask: fill", "[2]"});
  refuses(upper, {.fill = Floats(1)}, {"sequence_mask: fill", "f32"}, dtype);
  refuses(upper, {.fill = View(storage.data(), {1})}, {"sequence_mask: out overlaps fill"});
  refuses(upper, {.execution = {.max_threads = -1}}, {"sequence_mask: max_threads"});
}

TEST_CASE_METHOD(Arguments, "band_mask refuses bad options", "[sequence_mask][errors]") {
  const auto refuses = [&](const BandMaskOptions& options, Fragments message,
                           Error::Kind kind = Error::Kind::value) {
    check_refused([&] { band_mask(x, out, options); }, message, {out}, kind);
  };
  refuses({.left = -1}, {"band_mask: left is -1"});
  refuses({.right = -2}, {"band_mask: right is -2"});
  refuses({.offset = 1.5}, {"band_mask: offset is 1.5", "integer"});
  refuses({.starts = quiet_nan}, {"band_mask: starts", "integer"});
  refuses({.lengths = UINT64_MAX}, {"band_mask: lengths is 18446744073709551615"});
  refuses({.offset = Ints(3)}, {"band_mask: offset", "[3]", "[2, 3]", "axis 0"});
  refuses({.starts = View(data.data(), {2, 2})}, {"band_mask: starts", "[2, 2]", "[2, 3]"});
  refuses({.lengths = x}, {"band_mask: lengths", "[2, 3, 4]"});
  refuses({.lengths = Floats(2)}, {"band_mask: lengths", "f32"}, dtype);
  refuses({.offset = inside}, {"band_mask: out overlaps offset"});
  refuses({.starts = inside}, {"band_mask: out overlaps starts"});
  refuses({.lengths = inside}, {"band_mask: out overlaps lengths"});
  refuses({.fill = 1e10}, {"band_mask: fill"});

  const MutableView halves(storage.data(), DType::f16, {2, 2});
  check_refused([&] { band_mask(halves, halves, {.right = 0, .fill = -1e9}); },
                {"band_mask: fill", "f16"}, {out});
}

TEST_CASE_METHOD(Arguments, "the sequence masks refuse bad arrays", "[sequence_mask][errors]") {
  const auto both_refuse = [&](const View& from, const MutableView& to, Fragments message,
                               Error::Kind kind = Error::Kind::value) {
    check_refused([&] { sequence_mask(from, upper, to); }, message, {storage}, kind);
    check_refused([&] { band_mask(from, to, {.right = 0}); }, message, {storage}, kind);
  };
  both_refuse(x, MutableView(storage.data(), DType::f32, x.shape()), {"out", "f32", "i32"}, dtype);
  both_refuse(x, MutableView(storage.data(), {2, 4, 3}), {"[2, 3, 4]", "[2, 4, 3]"});
  both_refuse(out, MutableView(storage.data() + 1, x.shape()), {"out overlaps x"});
  both_refuse(x, MutableView(storage.data(), x.shape(), {0, 16, 4}), {"out overlaps itself"});
  both_refuse(data, storage, {"rank"});
}

}  // namespace
}  // namespace lanewise::test
