// The ways in which the walk rearranges a call: panels, and rows that move as one element.

#include <algorithm>
#include <optional>

#include "lanewise/lanewise.hpp"
#include "reference/masks.hpp"
#include "reference/minmax.hpp"
#include "reference/select.hpp"
#include "support/catch.hpp"
#include "support/pages.hpp"
#include "support/settings.hpp"
#include "support/trial.hpp"

namespace lanewise::test {
namespace {

/// Runs `body` on up to `count` strided trials of each type, on each tier.
void for_trials(std::initializer_list<DType> dtypes, std::uint64_t count,
                const std::function<void(Trial&)>& body) {
  for_each_tier([&] {
    Random seeds(settings().seed);
    for (const DType dtype : dtypes) {
      for (std::uint64_t i = 0; i < count; i += settings().thin) {
        CAPTURE(dtype, i);
        Trial trial(seeds.bits(), dtype, Trial::Kind::strided, 1);
        body(trial);
        trial.finish();
      }
    }
  });
}

TEST_CASE("element-wise calls read wide arrays of any mix of layouts", "[walk]") {
  for_trials({DType::u8, DType::i16, DType::f32, DType::f64}, 12, [](Trial& trial) {
    Random& random = trial.random();
    const Shape shape{random.between(1, 2), random.pick({2, 3, 17, 33}), random.between(257, 400)};
    const auto place = [&](const Array& values, Packing packing = Packing::elements) -> Placed& {
      return trial.place(values,
                         {.pitched = random.chance(0.3),
                          .transposed = random.chance(0.7),
                          .reversed = random.chance(0.2)},
                         packing);
    };
    const Placed& a = place(trial.random_values(trial.type(), shape));
    const Placed& b = place(trial.random_values(trial.type(), shape));
    const Placed& mask =
        place(random_mask(shape, random), random.pick({Packing::elements, Packing::bits}));

    const Placed& chosen = trial.place(trial.random_values(trial.type(), shape), Layout{});
    where(mask.mask(), a.view(), b.view(), chosen.view(), {trial.execution()});
    trial.expect(chosen, reference::where(mask.values(), a.values(), b.values()));

    const Placed& less = trial.mask_output(shape);
    compare(a.view(), Compare::less, b.view(), less.mask(), {trial.execution()});
    Array expected = reference::compare(a.values(), Compare::less, b.values());
    expected.type = less.values().type;
    trial.expect(less, expected);

    const DType wins = random.pick({DType::u8, DType::i32});
    const Placed& least = place(trial.random_values(trial.type(), shape));
    const Placed& winner = place(trial.random_values(wins, shape));
    minimum({a.view(), b.view()}, least.view(),
            {.winner = winner.view(), .execution = trial.execution()});
    const auto extreme = reference::minimum({a.values(), b.values()}, Nan::propagate, wins);
    trial.expect(least, extreme.values);
    trial.expect(winner, extreme.winner);
  });
}

TEST_CASE("pixels follow a mask with one entry for each", "[walk]") {
  for_trials({DType::u8, DType::i16, DType::i32}, 30, [](Trial& trial) {
    Random& random = trial.random();
    const std::int64_t pixels = random.between(1, random.pick({70, 7000}));
    const Shape shape{pixels, random.between(2, 5)};
    const Placed& image = trial.place(trial.random_values(trial.type(), shape), Layout{});
    const Placed& colour = trial.place(trial.random_values(trial.type(), {shape[1]}), Layout{});
    const Placed& mask = trial.place(random_mask({pixels, 1}, random), Layout{},
                                     random.pick({Packing::elements, Packing::bits}));
    const Array selected = reference::broadcast(mask.values(), shape);
    const auto output = [&]() -> Placed& {
      return trial.place(trial.random_values(trial.type(), shape), Layout{});
    };

    const Placed& painted = output();
    where(mask.mask(), colour.view(), image.view(), painted.view(), {trial.execution()});
    trial.expect(painted, reference::where(selected, reference::broadcast(colour.values(), shape),
                                           image.values()));

    const Array sevens = reference::broadcast(reference::from_scalar(trial.type(), 7), shape);
    const Placed& filled = output();
    masked_fill(filled.view(), mask.mask(), 7, filled.view(), {trial.execution()});
    trial.expect(filled, reference::where(selected, sevens, filled.values()));

    const Array kept = reference::compress(image.values(), selected);
    const Placed& packed = trial.place(trial.random_values(trial.type(), kept.shape), Layout{});
    trial.expect_count(
        compress(image.view(), mask.mask(), packed.view(), {.execution = trial.execution()}),
        kept.size());
    trial.expect(packed, kept);

    const Placed& spread = output();
    expand(packed.view(), mask.mask(), spread.view(), {.fill = 7, .execution = trial.execution()});
    trial.expect(spread, reference::where(selected, image.values(), sevens));
  });
}

TEST_CASE("calls in place leave the memory under empty words of the mask alone", "[walk]") {
  const std::int64_t page = page_size();
  const std::int64_t n = 3 * page / 4;
  std::vector<std::uint8_t> mask(n);
  for (std::int64_t i = 0; i < n / 3; i += 3) mask[i] = mask[n - 1 - i] = 1;
  const std::int64_t selected = count(mask);
  const std::vector<std::int32_t> values(selected, 5);

  for_each_tier([&] {
    const GuardedBuffer buffer(3 * page, Edge::start);
    auto* const x = reinterpret_cast<std::int32_t*>(buffer.data());
    std::fill_n(x, n, 0);
    const MutableView view(x, {n});
    const auto without_middle_page = [&](const std::function<void()>& call) {
      set_accessible(buffer.bytes().subspan(page, page), false);
      call();
      set_accessible(buffer.bytes().subspan(page, page), true);
    };
    without_middle_page([&] { masked_fill(view, mask, 9, view); });
    CHECK(std::count(x, x + n, 9) == selected);
    without_middle_page([&] { masked_copy(values, mask, view); });
    CHECK(std::count(x, x + n, 5) == selected);
  });
}

}  // namespace
}  // namespace lanewise::test
