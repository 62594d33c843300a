#include "support/selection.hpp"

namespace lanewise::test {

Selection Selection::of_elements(Trial& trial) {
  const Shape whole = trial.shape();
  const auto mask = trial.mask(trial.broadcastable(whole));
  return {whole, {mask.argument, reference::broadcast(mask.values, whole)}};
}

Selection Selection::of_slices(Trial& trial) {
  Random& random = trial.random();
  Shape whole = trial.shape(trial.is_flat() && random.chance(0.3) ? 2 : 1);
  int axis = whole.size() - 1;
  int end = whole.size();
  if (trial.is_flat()) {
    // The swept length goes to the mask, over slices that make a lane or a small block.
    whole.push_back(random.between(1, 4));
  } else {
    axis = static_cast<int>(random.between(0, axis));
    end = static_cast<int>(random.between(axis + 1, end));
  }
  Shape covered;
  for (int i = axis; i < end; ++i) covered.push_back(whole[i]);
  trial.note("axis", axis);
  return {whole, trial.mask(covered), axis, trial.either_sign(axis, whole.size())};
}

Shape Selection::compressed(std::int64_t length) const {
  Shape shape;
  for (int i = 0; i < axis; ++i) shape.push_back(whole[i]);
  shape.push_back(length);
  for (int i = axis + mask.values.shape.size(); i < whole.size(); ++i) shape.push_back(whole[i]);
  return shape;
}

}  // namespace lanewise::test
