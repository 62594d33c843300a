#include <limits>
#include <string>
#include <unordered_set>
#include <utility>

#include "nn/helpers.hpp"

namespace lanewise::test {
namespace {

constexpr double f = -std::numeric_limits<double>::infinity();

std::string shape_after(nn::Module&& module, const Shape& input) {
  return to_string(module.forward(Tensor::zeros(input)).shape());
}

/// The output's dot product with `weights`, of which backward gives the gradient.
double dot(const Tensor& output, const Tensor& weights) {
  double sum = 0;
  for (std::int64_t i = 0; i < output.size(); ++i) sum += at(output, i) * at(weights, i);
  return sum;
}

template <class Table>
void check_table_gradients(Table module, const std::vector<Tensor>& input, std::size_t floats) {
  INFO(module.name());
  Random random(1);
  const Tensor weights = uniform(module.forward(input).shape(), random);
  const std::vector<Tensor> grads = module.backward(input, weights);
  REQUIRE(grads.size() == input.size());
  for (std::size_t k = 0; k < floats; ++k) {
    check_differences(grads[k], input[k], [&] { return dot(module.forward(input), weights); });
  }
  if (floats < input.size()) CHECK(grads.back().size() == 0);
}

void check_module_gradient(nn::Module&& module, const Shape& shape) {
  INFO(module.name());
  Random random(2);
  const Tensor x = uniform(shape, random);
  const auto output = [&] { return module.forward(Tensor::copy_of(x)); };
  const Tensor weights = uniform(output().shape(), random);
  check_differences(module.backward(x, Tensor::copy_of(weights)), x,
                    [&] { return dot(output(), weights); });
}

TEST_CASE("Every module's backward matches finite differences", "[nn]") {
  Random random(3);
  const Tensor a = uniform({4, 2, 3}, random), b = uniform({24}, random);
  check_table_gradients(nn::CMinTable(), {a, b, uniform({6, 4}, random)}, 3);
  check_table_gradients(nn::CMaxTable(), {a, b, uniform({6, 4}, random)}, 3);
  check_table_gradients(nn::BooleanMask(), {a, u8({4}, {1, 0, 0, 1})}, 1);
  check_table_gradients(nn::MaskedSelect(), {a[0], u8({2, 3}, {1, 0, 0, 1, 1, 0})}, 1);

  check_module_gradient(nn::Squeeze(), {2, 1, 3});
  check_module_gradient(nn::Unsqueeze({.dim = 1}), {2, 3});
  check_module_gradient(nn::Reverse({.dim = 1}), {2, 3, 2});
  check_module_gradient(nn::Reverse({.dim = -1, .in_place = true}), {2, 3});

  using enum SequenceMode;
  for (const SequenceMode mode : {upper, upperdiag, lower, lowerdiag}) {
    check_module_gradient(nn::SequenceMask(mode, {.axis = 2, .batch = 0, .fill = 7}), {2, 3, 4});
  }
  const Tensor positions = i64({4}, {1, 0, 2, 5});
  check_table_gradients(nn::SequenceMask(window, {.radius = 1, .fill = 7}), {a, positions}, 1);
  check_table_gradients(nn::SequenceMask(sequence, {.repeat_from_axis = 2, .fill = 7}),
                        {a, positions}, 1);
}

TEST_CASE("CMinTable and CMaxTable route the gradient to the winners", "[nn]") {
  const std::vector input{f64({3}, {1, 5, 2}), f64({3, 1}, {3, 4, -1}), f64({1, 3}, {5, 7, -5})};
  nn::CMinTable cmin;
  check_tensor(cmin.forward(input), {3}, {1, 4, -5});
  const auto grads = cmin.backward(input, f64({3}, {.1, .2, .3}));
  check_tensor(grads.at(0), {3}, {.1, 0, 0});
  check_tensor(grads.at(1), {3, 1}, {0, .2, 0});
  check_tensor(grads.at(2), {1, 3}, {0, 0, .3});
  check_tensor(nn::CMaxTable().forward(input), {3}, {5, 7, 2});
  check_tensor(nn::CMaxTable().forward({input[1]}), {3, 1}, {3, 4, -1});
}

TEST_CASE("CMinTable's backward checks the dtype of every input", "[nn]") {
  const Tensor x = counting({3}), single = x.to(DType::f32);
  nn::CMinTable cmin;
  cmin.forward({x, x});
  check_refused(
      [&] {
        cmin.backward({x, single}, x);
      },
      {"CMinTable", "input[1]", "f32", "f64"}, {}, Error::Kind::dtype);
  CHECK(values(cmin.backward({x, x}, x).at(0)) == Doubles{1, 2, 3});
}

TEST_CASE("CMinTable gives a tie to the earliest input, and follows its NaN rule", "[nn]") {
  const std::vector tied{f64({1}, {2}), f64({1}, {2}), f64({1}, {5})};
  nn::CMinTable cmin;
  cmin.forward(tied);
  Doubles routed;
  for (const Tensor& grad : cmin.backward(tied, f64({1}, {6}))) routed.push_back(at(grad, 0));
  CHECK(routed == Doubles{6, 0, 0});

  const std::vector nans{f64({2}, {1, NAN}), f64({2}, {NAN, 1}), f64({2}, {0, 0})};
  const Tensor kept = cmin.forward(nans);
  CHECK(at(kept, 0) == 0);
  CHECK(std::isnan(at(kept, 1)));
  CHECK(values(nn::CMinTable({.nan = Nan::skip}).forward(nans)) == Doubles{0, 0});
  CHECK(std::isnan(at(nn::CMinTable({.nan = Nan::propagate}).forward(nans), 0)));
}

TEST_CASE("CMaxTable takes more inputs than a byte can number", "[nn]") {
  for (const int count : {256, 257}) {
    std::vector<Tensor> input(count, f64({1}, {0}));
    input.back() = f64({1}, {1});
    nn::CMaxTable cmax;
    CHECK(values(cmax.forward(input)) == Doubles{1});
    const auto grads = cmax.backward(input, f64({1}, {3}));
    CHECK(values(grads.front()) == Doubles{0});
    CHECK(values(grads.back()) == Doubles{3});
  }
}

TEST_CASE("CMinTable's backward needs a matching forward, and survives failed calls", "[nn]") {
  const Tensor a = f64({2}, {1, 5}), b = f64({2}, {3, 4}), dy = f64({2}, {7, 8});
  const Tensor wide = counting({3}), single = a.to(DType::f32);
  nn::CMinTable cmin;
  check_refused([&] { cmin.backward({a, b}, dy); }, {"CMinTable", "needs a forward"});
  cmin.forward({a, b});

  check_refused([&] { cmin.forward({}); }, {"CMinTable", "empty"});
  check_refused([&] { cmin.forward({a, wide}); }, {"input[1] has 3", "input[0] has 2"});
  check_refused([&] { cmin.forward({b, single}); }, {"f32", "f64"}, {}, Error::Kind::dtype);
  check_refused([&] { cmin.backward({a, b, b}, dy); }, {"3 inputs", "had 2"});
  check_refused([&] { cmin.backward({wide, wide}, wide); }, {"[3]", "[2]"});
  check_refused([&] { cmin.backward({single, single}, dy); }, {"f32", "f64"});
  check_refused([&] { cmin.backward({a, wide}, dy); }, {"input[1] has 3"});
  check_refused([&] { cmin.backward({a, b}, f64({1}, {1})); }, {"grad_output", "[1]", "[2]"});

  const auto clone = cmin.clone();
  clone->forward({b, a});
  clone->forward({b, a});
  CHECK(values(cmin.backward({a, b}, dy)[0]) == Doubles{7, 0});
  cmin.clear_state();
  check_refused([&] { cmin.backward({a, b}, dy); }, {"needs a forward"});
}

TEST_CASE("Squeeze drops axes of extent 1, but not the batch or the last one", "[nn]") {
  CHECK(shape_after(nn::Squeeze(), {1, 2, 1, 3}) == "[2, 3]");
  CHECK(shape_after(nn::Squeeze(), {1, 1, 1}) == "[1]");
  CHECK(shape_after(nn::Squeeze(), {}) == "[]");
  CHECK(shape_after(nn::Squeeze(), {1, 0}) == "[0]");
  CHECK(shape_after(nn::Squeeze({.dim = 0}), {1}) == "[1]");
  CHECK(shape_after(nn::Squeeze({.dim = -1}), {1, 2, 1}) == "[1, 2]");
  CHECK(shape_after(nn::Squeeze({.num_input_dims = 3}), {1, 1, 2, 2}) == "[1, 2, 2]");
  CHECK(shape_after(nn::Squeeze({.num_input_dims = 3}), {1, 2, 2}) == "[2, 2]");
  CHECK(shape_after(nn::Squeeze({.num_input_dims = 2}), {4, 1, 1}) == "[4, 1]");
  CHECK(shape_after(nn::Squeeze({.dim = 0, .num_input_dims = 1}), {4, 1}) == "[4, 1]");
  CHECK(shape_after(nn::Squeeze({.dim = 2, .num_input_dims = 3}), {2, 1, 3, 1}) == "[2, 1, 3]");
  CHECK(shape_after(nn::Squeeze({.dim = 1, .num_input_dims = 3}), {2, 1, 3, 1}) == "[2, 1, 3, 1]");
}

TEST_CASE("Squeeze and Unsqueeze do the same on every call, and on a batch of one", "[nn]") {
  const Tensor x = counting({1, 1, 5});
  for (nn::Squeeze squeeze : {nn::Squeeze(), nn::Squeeze({.dim = 0})}) {
    const nn::Squeeze before = squeeze.set_num_input_dims(2);
    for (int call = 0; call < 3; ++call) check_tensor(squeeze.forward(x), {1, 5}, values(x));
    CHECK(squeeze == before);
    CHECK(squeeze.forward(x).data() == x.data());
    CHECK(squeeze.backward(x, x[0]).data() == x.data());
  }
  nn::Unsqueeze unsqueeze;
  CHECK(unsqueeze.forward(x[0][0]).shape() == Shape{1, 5});
  CHECK(unsqueeze.forward(counting({2, 5})).shape() == Shape{1, 2, 5});
  CHECK(unsqueeze.set_num_input_dims(1).forward(counting({2, 5})).shape() == Shape{2, 1, 5});
  CHECK(unsqueeze.forward(x).data() == x.data());
  CHECK(shape_after(nn::Unsqueeze({.dim = -1}), {2, 3}) == "[2, 3, 1]");
  CHECK(shape_after(nn::Unsqueeze({.num_input_dims = 0}), {4}) == "[4, 1]");
}

TEST_CASE("Reverse copies, or overwrites and returns its argument", "[nn]") {
  const Tensor x = counting({2, 3}), dy = counting({2, 3});
  check_tensor(nn::Reverse().forward(x), {2, 3}, {4, 5, 6, 1, 2, 3});
  CHECK(values(x) == values(dy));

  nn::Reverse in_place({.dim = 1, .in_place = true});
  CHECK(in_place.forward(x).data() == x.data());
  CHECK(in_place.backward(x, dy).data() == dy.data());
  CHECK(values(x) == Doubles{3, 2, 1, 6, 5, 4});
  CHECK(values(dy) == values(x));
}

TEST_CASE("BooleanMask keeps rows, and scatters whole rows back", "[nn]") {
  nn::BooleanMask select({.indices = true});
  check_refused([&] { select.indices(); }, {"BooleanMask", "needs a forward"});
  check_tensor(select.forward({counting({6}), u8({6}, {1, 0, 0, 1, 1, 0})}), {3}, {1, 4, 5});
  CHECK(select.indices().dtype() == DType::i64);
  check_tensor(select.indices(), {3}, {0, 3, 4});

  const std::vector input{counting({3, 1, 2}), u8({3}, {128, 0, 255})};
  check_tensor(select.forward(input), {2, 1, 2}, {1, 2, 5, 6});
  check_tensor(select.backward(input, counting({2, 1, 2}))[0], {3, 1, 2}, {1, 2, 0, 0, 3, 4});
  CHECK(select.forward({Tensor::zeros({3}, opaque(12)), input[1]}).type() == opaque(12));

  check_refused([&] { select.forward({input[0]}); }, {"BooleanMask", "{data, mask}"});
  check_refused([&] { select.forward({input[0], u8({1}, {1})}); }, {"mask", "[1]", "[3]"});
  check_refused([&] { select.forward({input[0], u8({3, 1}, {1, 1, 1})}); }, {"[3, 1]", "[3]"});
  check_refused([&] { select.forward({counting({}), u8({1}, {1})}); }, {"rank 0"});
  check_refused(
      [&] {
        select.forward({input[0], counting({3})});
      },
      {"f64"}, {}, Error::Kind::dtype);
  check_refused([&] { select.backward(input, counting({3, 1, 2})); }, {"3", "2"});
  check_refused([&] { select.backward(input, counting({2, 2})); }, {"[2, 2]"});
  check_tensor(select.indices(), {2}, {0, 2});
  check_refused([] { nn::BooleanMask().indices(); }, {".indices = true"});
}

TEST_CASE("MaskedSelect keeps elements", "[nn]") {
  nn::MaskedSelect select({.indices = true});
  check_tensor(select.forward({counting({2, 2}), u8({2, 2}, {0, 1, 1, 0})}), {2}, {2, 3});
  check_tensor(select.indices(), {2}, {1, 2});
  check_tensor(select.forward({counting({}), u8({}, {1})}), {1}, {1});
  check_refused([&] { select.forward({counting({2, 2}), u8({2}, {1, 1})}); }, {"[2]", "[2, 2]"});
}

TEST_CASE("An empty selection is empty, whatever came before, with a zero gradient", "[nn]") {
  const Tensor x = counting({10, 8});
  const auto check = [&](nn::TableModule&& select, const Shape& mask, const Shape& nothing) {
    const Tensor none = Tensor::zeros(mask, DType::u8), all = nn::zero_mask_of(none, mask.size());
    select.backward({x, all}, select.forward({x, all}));
    const Tensor y = select.forward({x, none});
    check_tensor(y, nothing, {});
    check_tensor(select.backward({x, none}, y)[0], {10, 8}, Doubles(80));
  };
  check(nn::BooleanMask(), {10}, {0, 8});
  check(nn::MaskedSelect(), {10, 8}, {0});
}

TEST_CASE("SequenceMask fills forward, and zeroes backward", "[nn]") {
  using enum SequenceMode;
  const Tensor x = counting({3, 3}), lengths = i64({3}, {2, 0, 5});
  nn::SequenceMask by_length(sequence);
  CHECK(values(by_length.forward({x, lengths})) == Doubles{1, 2, f, f, f, f, 7, 8, 9});
  CHECK(values(by_length.backward({x, lengths}, x)[0]) == Doubles{1, 2, 0, 0, 0, 0, 7, 8, 9});
  CHECK(values(nn::SequenceMask(window, {.radius = 1}).forward({x, i64({3}, {0, 2, 4})})) ==
        Doubles{1, 2, f, f, 5, 6, f, f, f});
  CHECK(values(nn::SequenceMask(upper, {.fill = -1}).forward(x)) ==
        Doubles{1, -1, -1, 4, 5, -1, 7, 8, 9});
  CHECK(values(nn::SequenceMask(lower, {.fill = -1, .grad = true}).forward(x)) ==
        Doubles{1, 2, 3, 0, 5, 6, 0, 0, 9});

  const std::vector cube{counting({2, 2, 2}), i64({2}, {1, 2})};
  CHECK(values(nn::SequenceMask(sequence, {.axis = 2, .batch = 0}).forward(cube)) ==
        Doubles{1, f, 3, 4, 5, f, 7, 8});
  CHECK(values(nn::SequenceMask(sequence, {.repeat_from_axis = -1}).forward(cube)) ==
        Doubles{1, 2, f, f, 5, 6, 7, 8});
  // These axes are in order at rank 2 alone.
  CHECK(values(nn::SequenceMask(upper, {.batch = -2}).forward(counting({1, 2}))) == Doubles{1, f});

  check_refused([&] { by_length.forward(x); }, {"positions"});
  check_refused([&] { by_length.forward({x, lengths, x}); }, {"{data, positions}"});
  check_refused([&] { by_length.backward({x, lengths}, x[0]); }, {"grad_output", "[3, 3]"});
}

TEST_CASE("Modules refuse at construction what no input could satisfy", "[nn]") {
  using enum SequenceMode;
  check_refused([] { nn::CMinTable({.nan = Nan{3}}); },
                {"CMinTable: nan is 3, but needs to be from Nan::propagate to Nan::keep_first"});
  check_refused([] { nn::Squeeze({.dim = 8}); }, {"Squeeze", "dim is 8"});
  check_refused([] { nn::Squeeze({.num_input_dims = 0}); }, {"num_input_dims is 0"});
  check_refused([] { nn::Squeeze({.dim = -3, .num_input_dims = 2}); }, {"dim is -3", "-2 to 1"});
  check_refused([] { nn::Unsqueeze({.dim = 3, .num_input_dims = 2}); }, {"Unsqueeze", "dim is 3"});
  check_refused([] { nn::Unsqueeze({.num_input_dims = 8}); }, {"num_input_dims is 8"});
  check_refused([] { nn::Reverse({.dim = -9}); }, {"Reverse", "dim is -9"});
  check_refused([] { nn::SequenceMask(SequenceMode{6}); }, {"mode"});
  check_refused([] { nn::SequenceMask(upper, {.axis = 9}); }, {"axis", "9"});
  check_refused([] { nn::SequenceMask(upper, {.axis = 1, .batch = 1}); }, {"batch"});
  check_refused([] { nn::SequenceMask(upper, {.repeat_from_axis = 1}); }, {"repeat_from_axis"});
  check_refused([] { nn::SequenceMask(sequence, {.axis = 2, .repeat_from_axis = 1}); },
                {"repeat_from_axis"});
  check_refused([] { nn::SequenceMask(sequence, {.axis = 2, .batch = 0, .repeat_from_axis = 2}); },
                {"repeat_from_axis", "batch"});

  const Execution negative{.max_threads = -1};
  check_refused([&] { nn::CMaxTable({.execution = negative}); }, {"max_threads"});
  check_refused([&] { nn::Reverse({.execution = negative}); }, {"max_threads"});
  check_refused([&] { nn::BooleanMask({.execution = negative}); }, {"max_threads"});
  check_refused([&] { nn::SequenceMask(upper, {.execution = negative}); }, {"max_threads"});

  nn::Squeeze squeeze({.dim = 2});
  check_refused([&] { squeeze.set_num_input_dims(2); }, {"dim is 2"});
  CHECK(squeeze == nn::Squeeze({.dim = 2}));
}

TEST_CASE("Modules of one tensor refuse an axis or a gradient that does not fit", "[nn]") {
  const Tensor x = counting({2, 3}), dy = counting({3, 2});
  check_refused([&] { nn::Squeeze({.dim = 2}).forward(x); }, {"Squeeze", "dim is 2", "-2 to 1"});
  check_refused([&] { nn::Squeeze({.dim = 0}).forward(x[0][0]); }, {"no axes"});
  check_refused([&] { nn::Unsqueeze({.dim = 3}).forward(x); }, {"Unsqueeze", "dim is 3"});
  check_refused(
      [] {
        nn::Unsqueeze().forward(Tensor::zeros({1, 1, 1, 1, 1, 1, 1, 1}));
      },
      {"Unsqueeze", "rank 8"});
  check_refused([&] { nn::Reverse({.dim = 2, .in_place = true}).forward(x); }, {"2"}, {x});
  const auto check = [&](nn::Module&& module) {
    check_refused([&] { module.backward(x, dy); }, {"grad_output", "[3, 2]"}, {dy});
  };
  check(nn::Squeeze());
  check(nn::Unsqueeze());
  check(nn::Reverse({.in_place = true}));
  check(nn::SequenceMask(SequenceMode::upper));
}

TEST_CASE("Modules are equal, and hash alike, by class and configuration", "[nn]") {
  using enum SequenceMode;
  std::vector<std::unique_ptr<nn::AbstractModule>> modules, clones;
  const auto add = [&](const auto&... module) {
    (modules.push_back(std::make_unique<std::decay_t<decltype(module)>>(module)), ...);
    (clones.push_back(module.clone()), ...);
  };
  add(nn::CMinTable(), nn::CMaxTable(), nn::CMinTable({.nan = Nan::skip}));
  add(nn::Squeeze(), nn::Squeeze({.dim = 1}), nn::Squeeze({.num_input_dims = 1}));
  add(nn::Unsqueeze(), nn::Unsqueeze({.dim = 1}), nn::Unsqueeze({.num_input_dims = 1}));
  add(nn::Reverse(), nn::Reverse({.dim = 1}), nn::Reverse({.in_place = true}));
  add(nn::BooleanMask(), nn::MaskedSelect(), nn::BooleanMask({.indices = true}));
  add(nn::SequenceMask(upper));
  for (const auto& options :
       std::vector<nn::SequenceMaskModuleOptions>{{},
                                                  {.axis = 0},
                                                  {.batch = 0},
                                                  {.repeat_from_axis = 2},
                                                  {.radius = 1},
                                                  {.fill = 0.1},
                                                  {.fill = std::nextafter(0.1, 1)},
                                                  {.fill = NAN},
                                                  {.grad = true}}) {
    add(nn::SequenceMask(sequence, options));
  }

  std::unordered_set<std::size_t> hashes;
  for (std::size_t i = 0; i < modules.size(); ++i) {
    INFO(modules[i]->name());
    for (std::size_t j = 0; j < clones.size(); ++j) CHECK((*modules[i] == *clones[j]) == (i == j));
    CHECK(modules[i]->hash() == clones[i]->hash());
    hashes.insert(modules[i]->hash());
  }
  CHECK(hashes.size() == modules.size());

  nn::Reverse used({.dim = 1, .execution = {.max_threads = 1}});
  used.forward(counting({2, 2}));
  CHECK(used == used);
  CHECK(std::unordered_set{nn::Reverse({.dim = 1})}.contains(used));
  CHECK(used.name() == "Reverse(dim=1, in_place=false)");
  CHECK(nn::Squeeze().name() == "Squeeze()");
}

}  // namespace
}  // namespace lanewise::test
