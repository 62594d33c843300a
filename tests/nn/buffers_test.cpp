#include <atomic>
#include <cstdlib>
#include <new>
#include <thread>

#include "nn/helpers.hpp"
#include "support/execution.hpp"

namespace {

std::atomic<int> aligned_allocations;

// A DLL keeps its own `operator new`, so with one these tests are hidden.
#if defined(_WIN32) && !defined(LANEWISE_STATIC)
constexpr const char* counts_allocations = "[.]";
#else
constexpr const char* counts_allocations = "[nn]";
#endif

}  // namespace

// Tensor storage is all that the library allocates with an alignment.
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  ++aligned_allocations;
  const auto unit = static_cast<std::size_t>(alignment);
#ifdef _WIN32
  if (void* storage = _aligned_malloc(bytes + 1, unit)) return storage;
#else
  if (void* storage = std::aligned_alloc(unit, (bytes / unit + 1) * unit)) return storage;
#endif
  throw std::bad_alloc();
}

void operator delete(void* storage, std::align_val_t /*alignment*/) noexcept {
#ifdef _WIN32
  _aligned_free(storage);
#else
  std::free(storage);
#endif
}

namespace lanewise::test {
namespace {

using Results = std::vector<Tensor>;

/// Forward and backward on one object. Rounds 0 and 1 have different data, masks and results.
struct Loop {
  std::string name;
  std::function<Results(int round)> run;
};

std::vector<Loop> loops(const Execution& execution = {}) {
  Random random(1);
  const Shape shape{3, 4, 200};
  const std::vector x{uniform(shape, random), uniform(shape, random)};
  const std::vector rows{u8({3}, {1, 1, 0}), u8({3}, {0, 0, 1})};
  const Tensor elements = Tensor::zeros(shape, DType::u8), steps = Tensor::zeros({3, 4}, DType::u8);
  compare(x[0], Compare::less, 0.5, elements);
  compare(counting({3, 4}), Compare::greater, 6, steps);
  const std::vector paddings{steps, nn::zero_mask_of(steps, 2)};

  std::vector<Loop> all;
  const auto add_module = [&](auto module) {
    all.push_back({module.name(), [=](int round) mutable {
                     return Results{module.forward(x[round]), module.backward(x[0], x[round])};
                   }});
  };
  add_module(nn::Reverse({.execution = execution}));
  add_module(nn::SequenceMask(SequenceMode::upper, {.execution = execution}));

  const auto add_table = [&](auto module, const Results& second) {
    all.push_back({module.name(), [=](int round) mutable {
                     const Tensor y = module.forward({x[round], second[round]});
                     Results results = module.backward({x[round], second[round]}, y);
                     results.push_back(y);
                     if constexpr (requires { module.indices(); }) {
                       results.push_back(module.indices());
                     }
                     return results;
                   }});
  };
  add_table(nn::CMinTable({.execution = execution}), {x[1], x[1]});
  add_table(nn::BooleanMask({.indices = true, .execution = execution}), rows);
  add_table(nn::MaskedSelect({.indices = true, .execution = execution}),
            {elements, nn::zero_mask_of(elements, 3)});

  const auto add_criterion = [&](const char* name, auto criterion) {
    all.push_back({name, [=](int round) mutable {
                     criterion.set_zero_mask(paddings[round]);
                     criterion.forward(x[round], x[1 - round]);
                     return Results{criterion.backward(x[round], x[1 - round])};
                   }});
  };
  const nn::SmoothL1Criterion loss({.execution = execution});
  const nn::Reverse in_place({.in_place = true});
  const nn::MaskZeroCriterion gathering(loss, nn::MaskZeroCriterionOptions{.execution = execution});
  add_criterion("loss", loss);
  add_criterion("gathering", gathering);
  add_criterion("chained", nn::ModuleCriterion(loss, in_place, nn::Reverse()));
  add_criterion("sequencer", nn::SequencerCriterion(loss, {.size_average = true}));
  add_criterion("gathering steps", nn::SequencerCriterion(gathering));
  all.push_back({"list", [x, repeater = nn::RepeaterCriterion(loss)](int round) mutable {
                   return repeater.backward(x, x[round]);
                 }});
  return all;
}

std::vector<Doubles> contents(const Results& results) {
  std::vector<Doubles> all;
  for (const Tensor& result : results) all.push_back(values(result));
  return all;
}

TEST_CASE("A steady loop allocates no tensor storage", counts_allocations) {
  for (const Loop& loop : loops()) {
    INFO(loop.name);
    const int at_start = aligned_allocations;
    const Results held_for_good = loop.run(0);
    Results last;
    for (int round = 0; round < 6; ++round) last = loop.run(round / 3);
    const int warm = aligned_allocations;
    CHECK(warm > at_start);
    for (int round = 0; round < 6; ++round) last = loop.run(round / 3);
    CHECK(aligned_allocations == warm);
  }
}

TEST_CASE("A result that is held, even by a slice, is never overwritten", "[nn]") {
  for (const Loop& loop : loops()) {
    INFO(loop.name);
    Results held;
    for (int call = 0; call < 3; ++call) {
      for (const Tensor& result : loop.run(0)) held.push_back(result.slice(0, result.shape()[0]));
    }
    const auto before = contents(held);
    CHECK((contents(loop.run(1)) != contents(loop.run(0))));
    for (int call = 0; call < 3; ++call) loop.run(1);
    CHECK((contents(held) == before));
  }
}

TEST_CASE("Modules and criteria run on the host's pool", "[nn]") {
  const ForcedThreads threads(4);
  const std::vector<Loop> plain = loops({.max_threads = 1});
  for (std::size_t i = 0; i < plain.size(); ++i) {
    INFO(plain[i].name);
    ShuffledPool pool(i);
    CHECK((contents(loops(pool.execution())[i].run(0)) == contents(plain[i].run(0))));
    CHECK(pool.most_tasks() > 0);
  }
}

TEST_CASE("Buffers grow with the input, and clear_state frees them", counts_allocations) {
  nn::Reverse reverse;
  const Tensor small = counting({2}), large = counting({3});
  reverse.forward(small);
  const Tensor y = reverse.forward(large);
  CHECK(values(reverse.forward(y)) == values(large));

  const int before = aligned_allocations;
  reverse.forward(small);
  CHECK(aligned_allocations == before);
  reverse.clear_state();
  reverse.forward(small);
  CHECK(aligned_allocations == before + 1);
  CHECK(values(y) == Doubles{3, 2, 1});
}

TEST_CASE("A criterion's clear_state frees every buffer, and keeps the mask", counts_allocations) {
  const Tensor x = counting({2, 2, 3}), target = Tensor::zeros(x.shape(), DType::f64);
  const auto check = [&](nn::Criterion&& criterion) {
    criterion.set_zero_mask(u8({2, 2}, {0, 1, 1, 0}));
    const auto allocations_of_a_call = [&] {
      const int before = aligned_allocations;
      criterion.backward(x, target);
      return aligned_allocations - before;
    };
    const int cold = allocations_of_a_call();
    const Doubles grad = values(criterion.backward(x, target));
    CHECK(allocations_of_a_call() < cold);
    criterion.clear_state();
    CHECK(allocations_of_a_call() == cold);
    CHECK(values(criterion.backward(x, target)) == grad);
  };
  const nn::MSECriterion loss;
  check(nn::MSECriterion());
  check(nn::MaskZeroCriterion(loss));
  check(nn::ModuleCriterion(loss, nn::Reverse(), nn::Reverse()));
  check(
      nn::ModuleCriterion(loss, nn::Reverse({.in_place = true}), nn::Reverse({.in_place = true})));
  check(nn::SequencerCriterion(nn::MaskZeroCriterion(loss)));
}

TEST_CASE("Clones serve other threads", "[nn]") {
  const Tensor x = counting({2, 2}), zero = Tensor::zeros({2, 2}, DType::f64);
  nn::SequencerCriterion original{nn::MSECriterion()};
  original.set_zero_mask(u8({2, 2}, {0, 1, 1, 0}));
  original.backward(x, zero);

  const auto clone = original.clone();
  bool steady = true;
  std::thread other([&] {
    for (int call = 0; call < 200; ++call) {
      steady &= values(clone->backward(x, zero)) == Doubles{2, 0, 0, 8};
    }
  });
  for (int call = 0; call < 200; ++call) {
    original.set_zero_mask(u8({2, 2}, {1, 0, 0, 1}));
    original.backward(zero, x);
  }
  other.join();
  CHECK(steady);
}

}  // namespace
}  // namespace lanewise::test
