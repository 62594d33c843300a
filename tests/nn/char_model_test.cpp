#include <string>

#include "../../examples/char_model.hpp"
#include "nn/helpers.hpp"

namespace lanewise::test {
namespace {

const std::vector<std::string> lines{"the cat sat on the mat", "a", "the hat", "caf\xc3\xa9"};

TEST_CASE("The character model's loss starts at chance, and falls", "[nn]") {
  const std::vector batches{char_model::Batch(lines)};
  CHECK(batches[0].characters == 23 + 2 + 8 + 6);
  char_model::Model model;
  double last = char_model::train_epoch(model, batches);
  CHECK(last == Catch::Approx(std::log(256)));
  for (int epoch = 0; epoch < 5; ++epoch) {
    const double loss = char_model::train_epoch(model, batches);
    CHECK(loss < last);
    last = loss;
  }
  CHECK(last < 3);
}

TEST_CASE("The padding's contents change neither loss nor gradient", "[nn]") {
  const char_model::Batch clean(lines), dirty(lines);
  masked_fill(dirty.previous, dirty.padding, 't', dirty.previous);
  masked_fill(dirty.next, dirty.padding, 1'000'000, dirty.next);
  REQUIRE(values(dirty.previous) != values(clean.previous));

  char_model::Model one, other;
  for (int step = 0; step < 3; ++step) CHECK(one.train(clean) == other.train(dirty));
  CHECK((one.weights() == other.weights()));

  // Nor do NaN logits there, which this model cannot produce.
  Random random(1);
  const Shape& steps = clean.padding.shape();
  const Tensor logits = uniform({steps[0], steps[1], char_model::classes}, random);
  const Tensor poisoned = Tensor::copy_of(logits);
  masked_fill(logits, unsqueeze(clean.padding, {2}), NAN, poisoned);
  nn::SequencerCriterion criterion{nn::CrossEntropyCriterion()};
  criterion.set_zero_mask(clean.padding);
  CHECK(criterion.forward(logits, clean.next) == criterion.forward(poisoned, dirty.next));
  CHECK((values(criterion.backward(logits, clean.next)) ==
         values(criterion.backward(poisoned, dirty.next))));
}

}  // namespace
}  // namespace lanewise::test
