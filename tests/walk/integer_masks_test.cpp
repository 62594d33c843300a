#include <functional>
#include <utility>
#include <vector>

#include "lanewise/lanewise.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/literals.hpp"
#include "support/sweep.hpp"

namespace lanewise::test {
namespace {

TEST_CASE("every call refuses a mask of integers that look like indices", "[masks][errors]") {
  const Longs indices{0, 1, 3, 1};
  const Floats x(4);
  const View rows(x.data(), {4, 1});
  const Bytes set(4, 1);
  Floats out(4, 9);
  Longs positions(4, 9);
  Bytes flags(4, 9);
  const MutableBits bits(flags.data(), {4});
  const std::vector<std::function<void()>> calls{
      [&] { count(indices); },
      [&] { nonzero(indices, positions); },
      [&] { pack(indices, bits); },
      [&] { unpack(indices, flags); },
      [&] { combine(indices, Combine::bit_or, set, flags); },
      [&] { combine(set, Combine::bit_or, ~Mask(indices), flags); },
      [&] { compress(x, indices, out); },
      [&] { compress(Bits(set.data(), {4}), indices, bits); },
      [&] { expand(Floats(3), indices, out); },
      [&] { masked_copy(x, indices, out); },
      [&] { masked_fill(x, indices, 0, out); },
      [&] { where(indices, x, 0, out); },
      [&] { mse(x, x, {.mask = indices, .grad = out}); },
      [&] { cross_entropy(rows, Ints(4), {.mask = indices}); },
  };
  for (const auto& call : calls) {
    check_refused(call, {"holds 3 at position 2", "not indices"}, {out, positions, flags});
  }
}

TEST_CASE("an entry that is neither 0 nor 1 is found anywhere", "[masks][errors]") {
  const auto body = [](Trial& trial) {
    Random& random = trial.random();
    Array entries = random_integers(trial.type().dtype(), trial.shape(), 0, 1, random);
    if (entries.size() == 0) return;
    // Only the highest byte is wrong, which a look at the lowest would miss.
    entries.at(random.between(0, entries.size() - 1))[trial.type().size() - 1] = std::byte{0x80};
    const View mask = trial.place(entries).view();
    check_refused([&] { count(mask, {trial.execution()}); }, {"not indices"});
  };
  sweep({DType::i8, DType::u16, DType::i32, DType::u64}, body, {.shrink = 3});
}

}  // namespace
}  // namespace lanewise::test
