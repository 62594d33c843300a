// between, is_in, and the option `within` that they share with compare.

#include <array>
#include <optional>
#include <vector>

#include "lanewise/compare.hpp"
#include "reference/masks.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/guarded_buffer.hpp"
#include "support/literals.hpp"
#include "support/sweep.hpp"

namespace lanewise::test {
namespace {

/// The output of a test, and at times a mask that narrows it.
class Narrowed {
 public:
  Narrowed(Trial& trial, const Shape& shape) : out(trial.mask_output(shape)), trial_(trial) {
    if (trial.sometimes("no within")) return;
    const Given<Mask> given = trial.sometimes("within is out")
                                  ? Given<Mask>{out.mask(), out.values()}
                                  : trial.mask(trial.broadcastable(shape));
    within = given.argument;
    selected_ = reference::broadcast(given.values, shape);
  }

  void expect(const Array& passed) const {
    trial_.expect(out,
                  selected_ ? reference::combine(passed, Combine::bit_and, *selected_) : passed);
  }

  const Placed& out;
  std::optional<Mask> within;

 private:
  Trial& trial_;
  std::optional<Array> selected_;
};

TEST_CASE("compare within a mask matches the reference", "[compare]") {
  sweep({DType::boolean, DType::i8, DType::f16, DType::f32, DType::time64}, [](Trial& trial) {
    const Shape shape = trial.shape();
    const Compare op = trial.choose("op", reference::comparisons);
    const Placed& a = trial.input(trial.type(), trial.broadcastable(shape));
    const Given<Operand> b = trial.operand(trial.type(), shape);
    const Narrowed result(trial, shape);
    compare(a.view(), op, b.argument, result.out.mask(), {trial.execution(), result.within});
    result.expect(reference::compare(reference::broadcast(a.values(), shape), op, b.values));
  });
}

TEST_CASE("between matches the reference", "[compare]") {
  const auto body = [](Trial& trial) {
    using enum Closed;
    const Shape shape = trial.shape();
    const Placed& x = trial.input(trial.type(), trial.broadcastable(shape));
    const Scalar low = random_threshold(trial.type().dtype(), trial.random());
    const Scalar high = random_threshold(trial.type().dtype(), trial.random());
    const Closed closed = trial.choose("closed", std::array{both, left, right, none});
    const Narrowed result(trial, shape);
    between(x.view(), low, high, result.out.mask(), {closed, result.within, trial.execution()});
    result.expect(reference::between(reference::broadcast(x.values(), shape), low, high, closed));
  };
  sweep(ordered_types(), body, {.shrink = 3});
}

TEST_CASE("is_in matches the reference", "[compare]") {
  const auto body = [](Trial& trial) {
    Random& random = trial.random();
    const Shape shape = trial.shape();
    const Placed& x = trial.input(trial.type(), trial.broadcastable(shape));
    const std::int64_t most = random.chance(0.03) ? 5000 : random.pick({1, 5, 40, 300});
    Array wanted =
        trial.random_values(trial.type(), random_shape(random.pick({0, 1, 1, 2}), most, random));
    for (std::int64_t i = 0; i < wanted.size() && x.values().size() > 0; i += 2) {
      wanted.copy(i, x.values(), random.between(0, x.values().size() - 1));
    }
    const View values = trial.place(wanted).view();
    GuardedBuffer scratch(is_in_scratch_bytes(values), Edge::end);
    const Narrowed result(trial, shape);
    is_in(x.view(), values, result.out.mask(), {result.within, scratch.bytes(), trial.execution()});
    result.expect(reference::is_in(reference::broadcast(x.values(), shape), wanted));
  };
  sweep(ordered_types(), body, {.shrink = 3});
}

TEST_CASE("is_in finds both zeros and no NaN", "[compare]") {
  for_each_tier([] {
    Bytes out(4);
    for (const std::size_t copies : {1, 100}) {
      is_in(Floats{0.0F, -0.0F, quiet_nan, 1}, repeated(Floats{-0.0F, quiet_nan}, copies), out);
      CHECK(out == Bytes{1, 1, 0, 0});
      is_in(Floats{0.0F, -0.0F, quiet_nan, 1}, Floats(copies, quiet_nan), out);
      CHECK(out == Bytes{0, 0, 0, 0});
    }
  });
}

TEST_CASE("data under the empty words of within is not read", "[compare]") {
  // Only the first two words of the array exist.
  GuardedBuffer memory(128 * sizeof(float), Edge::end);
  std::ranges::fill(memory.bytes(), std::byte{0});
  const View x(memory.data(), DType::f32, {1024});
  Bytes within(1024);
  within[5] = within[127] = 1;
  for_each_tier([&] {
    std::array outs{Bytes(1024, 9), Bytes(1024, 9), Bytes(1024, 9)};
    compare(x, Compare::equal, x, outs[0], {.within = within});
    between(x, -1, 1, outs[1], {.within = within});
    is_in(x, Floats{0}, outs[2], {.within = within});
    for (const Bytes& out : outs) CHECK(out == within);
  });
}

TEST_CASE("between and is_in refuse bad arguments", "[compare][errors]") {
  const Longs x(4);
  Bytes out(4, 9);
  check_refused([&] { between(x, 0, 1, out, {.closed = Closed{4}}); }, {"between: closed is 4"},
                {out});
  check_refused([&] { between(x, 0, 1, out, {.within = Bytes(3)}); }, {"between: within", "[3]"},
                {out});
  check_refused(
      [&] {
        between(x, 0, 1, out, {.within = Ints{0, 1, 2, 3}});
      },
      {"not indices"}, {out});
  check_refused([&] { is_in(x, Ints{1}, out); }, {"is_in: values", "i32", "i64"}, {out},
                Error::Kind::dtype);

  CHECK(is_in_scratch_bytes(Longs(1000)) == 0);
  Longs many(2000);
  const std::string needed = std::to_string(is_in_scratch_bytes(many));
  check_refused([&] { is_in(x, many, out); }, {"is_in: scratch has 0 bytes", needed}, {out});
  many.resize(10000);
  const View front(many.data(), {2000});
  check_refused([&] { is_in(x, front, out, {.scratch = std::as_writable_bytes(std::span(many))}); },
                {"scratch overlaps values"}, {out, many});
}

}  // namespace
}  // namespace lanewise::test
