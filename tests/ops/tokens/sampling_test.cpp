#include "lanewise/sampling.hpp"

#include <atomic>
#include <thread>

#include "lanewise/softmax.hpp"
#include "platform/compiler.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/scores.hpp"

namespace lanewise::test {
namespace {

using reference::RankedTokens;
using reference::TokenFilters;

/// At times too short or too long for the logits, and at times one row for all.
Array random_bitmask(Trial& trial, const Shape& logits) {
  Random& random = trial.random();
  Shape shape = trial.broadcastable(reference::rows_of(logits));
  const std::int64_t words = (logits[logits.size() - 1] + 31) / 32;
  shape.push_back(random.pick({words, words, words + 1, (words + 1) / 2}));
  Array bitmask(random.pick({DType::i32, DType::u32}), shape);
  const Array flags = random_mask({32 * bitmask.size()}, random);
  reference::store_bits(flags, bitmask.bytes.data(), 0, {1});
  return bitmask;
}

Array with_banned(Array logits, const Array& allowed) {
  for (std::int64_t i = 0, n = logits.size(); i < n; ++i) {
    if (!allowed.is_set(i)) logits.set_number(i, -infinity);
  }
  return logits;
}

TEST_CASE("apply_token_mask matches the reference", "[sampling]") {
  sweep(score_types(), [](Trial& trial) {
    const Shape shape = trial.shape(1);
    const Placed& logits = trial.output(trial.type(), shape);
    const Placed& bitmask = trial.place(random_bitmask(trial, shape));
    TokenMaskOptions options{.execution = trial.execution()};
    Array allowed =
        reference::within_bitmask(reference::invert({DType::boolean, shape}), bitmask.values());
    if (shape.size() == 2 && shape[0] > 0 && trial.random().chance(0.5)) {
      const DType dtype = random_integer_dtype(0, shape[0], trial.random());
      const Array rows =
          random_integers(dtype, {trial.random().between(0, 4)}, 0, shape[0] - 1, trial.random());
      options.rows = trial.place(rows).view();
      std::vector<bool> is_listed(shape[0]);
      for (std::int64_t i = 0; i < rows.size(); ++i)
        is_listed[static_cast<std::size_t>(rows.number(i))] = true;
      for (std::int64_t i = 0, n = allowed.size(); i < n; ++i) {
        if (!is_listed[i / shape[1]]) allowed.set_flag(i, true);
      }
    }
    apply_token_mask(logits.view(), bitmask.view(), options);
    trial.expect(logits, with_banned(logits.values(), allowed));
  });
}

/// One of `choices` for all the rows, or for each.
struct PerRowChoice {
  PerRowChoice(Trial& trial, const Shape& rows, DType dtype, std::initializer_list<double> choices)
      : values(dtype, rows) {
    const bool is_one = trial.random().chance(0.6);
    const double one = trial.random().pick(choices);
    for (std::int64_t i = 0, n = values.size(); i < n; ++i) {
      values.set_number(i, is_one ? one : trial.random().pick(choices));
    }
    argument = is_one ? Operand(static_cast<double>(reference::round_to(dtype, one)))
                      : Operand(trial.place(values).view());
  }

  double operator[](std::int64_t row) const { return static_cast<double>(values.number(row)); }

  Array values;
  Operand argument = 0;
};

TEST_CASE("truncate and sample match the reference", "[sampling]") {
  sweep(score_types(), [](Trial& trial) {
    Random& random = trial.random();
    const Shape shape = trial.shape(1);
    const Shape rows = reference::rows_of(shape);
    OptionalMask mask(trial, shape);
    std::optional<View> bitmask;
    if (trial.sometimes("bitmask")) {
      const Placed& words = trial.place(random_bitmask(trial, shape));
      bitmask = words.view();
      mask.counted = reference::within_bitmask(mask.counted, words.values());
    }
    Array scores = random_scores(trial.type(), shape, random);
    if (scores.size() > 0) scores.set_number(random.between(0, scores.size() - 1), -infinity);
    spoil_hidden(scores, mask.counted, random);
    const PerRowChoice temperature(trial, rows, DType::f32, {1, 1, 0.7, 0.05, 30, 0});
    const PerRowChoice top_k(trial, rows, DType::i32, {0, 0, 0, 1, 5, 50, 3000, 15'000});
    const PerRowChoice top_p(trial, rows, DType::f64, {1, 1, 0.9, 0.9, 0.37, 0.99, 0});
    const PerRowChoice min_p(trial, rows, DType::f32, {0, 0, 0, 0.02, 0.6, 1});
    const PerRowChoice uniform(trial, rows, DType::f64,
                               {0, random.unit(), random.unit(), 1 - 0x1p-53});

    const Placed& x = trial.place(scores);
    const Placed& tokens = trial.output(DType::i64, rows);
    const Placed& log_prob =
        trial.output(trial.type() == DType::f64 ? DType::f64 : DType::f32, rows);
    const Placed& out = trial.sometimes("in place") ? x : trial.output(trial.type(), shape);
    const auto draw = [&] {
      sample(x.view(), uniform.argument, tokens.view(),
             {temperature.argument, top_k.argument, top_p.argument, min_p.argument, mask.argument,
              bitmask, log_prob.view(), trial.execution()});
    };
    const auto cut = [&] {
      truncate(x.view(), out.view(),
               {temperature.argument, top_k.argument, top_p.argument, min_p.argument, mask.argument,
                bitmask, trial.execution()});
    };

    std::vector<RankedTokens> ranked;
    for (std::int64_t row = 0; row < reference::product(rows); ++row) {
      if (ranked.emplace_back(scores, mask.counted, row).is_legal()) continue;
      check_refused(draw, {"no allowed token"});
      return check_refused(cut, {"no allowed token"});
    }
    draw();
    cut();
    const Array drawn = tokens.read(), logs = log_prob.read(), kept = out.read();
    std::string fault;
    for (std::int64_t row = 0; row < std::ssize(ranked) && fault.empty(); ++row) {
      const FilteredRow filtered(ranked[row],
                                 {temperature[row], top_k[row], top_p[row], min_p[row]},
                                 trial.type().dtype());
      const Number log = logs.number(row);
      fault = filtered.truncation_fault(kept, row) +
              filtered.draw_fault(uniform[row], static_cast<std::int64_t>(drawn.number(row)), &log);
    }
    for (const Placed* result : {&out, &tokens, &log_prob}) expect_no_fault(trial, *result, fault);
  });
}

void check_long_row(const Array& x, std::initializer_list<TokenFilters> all_filters) {
  const RankedTokens ranked(x, reference::invert({DType::boolean, x.shape}), 0);
  for (const TokenFilters& filters : all_filters) {
    INFO("top_k " << filters.top_k << ", top_p " << filters.top_p);
    const FilteredRow row(ranked, filters, x.type.dtype());
    for_each_tier([&] {
      Array out = x;
      truncate(x.view(), out.mutable_view(),
               {filters.temperature, filters.top_k, filters.top_p, filters.min_p});
      std::int64_t token = -1;
      sample(x.view(), 0.62, MutableView(&token, {}),
             {filters.temperature, filters.top_k, filters.top_p, filters.min_p});
      const std::string fault = row.truncation_fault(out, 0) + row.draw_fault(0.62, token, nullptr);
      if (!fault.empty()) FAIL(fault);
    });
  }
}

// Each of these overflows the candidates or misleads the sample, which takes every 49th logit.
TEST_CASE("truncate and sample are right for flat, equal and deceptive logits", "[sampling]") {
  Random random(5);
  const std::vector<std::function<double(std::int64_t)>> shapes{
      [](std::int64_t) { return 3; },
      [](std::int64_t i) { return i % 2 == 0 ? 0.0 : -0.0; },
      [&](std::int64_t) { return 1e-4 * random.unit(); },
      [&](std::int64_t) { return random.between(0, 1); },
      [](std::int64_t i) { return 1e-4 * static_cast<double>(i); },
      [&](std::int64_t i) { return random.unit() + (i % 49 == 0 ? 2 : 0); },
      [&](std::int64_t i) { return random.unit() - (i % 49 == 0 ? 2 : 0); },
      [&](std::int64_t i) { return i % 49 == 0  ? -infinity
                                   : i % 2 == 0 ? 0
                                                : random.unit(); },
  };
  for (std::size_t kind = 0; kind < shapes.size(); ++kind) {
    INFO("shape " << kind);
    Array x(kind % 2 == 0 ? DType::f32 : DType::f64, {20'011});
    for (std::int64_t i = 0; i < x.shape[0]; ++i) x.set_number(i, shapes[kind](i));
    check_long_row(x,
                   {{.top_p = 0.73}, {.top_k = 50, .top_p = 0.9}, {.top_k = 12'000, .top_p = 0.2}});
  }
}

TEST_CASE("truncate and sample are right for a row of more blocks than pieces", "[sampling]") {
  Random random(6);
  Array x(DType::f64, {270'000});
  for (std::int64_t i = 0; i < x.shape[0]; ++i) x.set_number(i, random.between(0, 999) / 200.0);
  check_long_row(x, {{.top_p = 0.8}});
}

TEST_CASE("the filters keep ties with the k-th, and at least one token", "[sampling]") {
  const auto kept = [](const Floats& logits, const TruncateOptions& options) {
    Floats out(logits.size());
    truncate(logits, out, options);
    return out;
  };
  constexpr float no = -infinity;
  CHECK(kept({1, 3, 2, 2}, {.temperature = 0.5, .top_k = 2}) == Floats{no, 6, 4, 4});
  CHECK(kept({1, 1, 1, 1}, {.top_p = 0.5}) == Floats{1, 1, no, no});
  CHECK(kept({1, 1, 1, 1}, {.top_p = 0.51}) == Floats{1, 1, 1, no});
  CHECK(kept({1, 3, 3}, {.top_p = 0}) == Floats{no, 3, no});
  CHECK(kept({1, 3, 3}, {.min_p = 1}) == Floats{no, 3, 3});
  CHECK(kept({1, 3, 3}, {.temperature = 0}) == Floats{no, 3, no});
  // Top-p takes its share of what top-k has left: 0.73 of that, but only 0.53 of the whole.
  CHECK(kept({2, 1, 0.5, 0.5}, {.top_k = 2, .top_p = 0.7}) == Floats{2, no, no, no});
}

TEST_CASE("evenly spread numbers draw each token as often as it is likely", "[sampling]") {
  constexpr std::int64_t draws = 2000, length = 300;
  Random random(7);
  Floats logits(length), shares(length);
  for (float& logit : logits) logit = static_cast<float>(8 * random.unit());
  std::vector<double> uniform(draws);
  for (std::int64_t i = 0; i < draws; ++i) uniform[i] = (static_cast<double>(i) + 0.5) / draws;
  truncate(logits, shares, {.temperature = 0.8, .top_k = 60, .top_p = 0.9});
  softmax(shares, shares);

  Longs tokens(draws);
  sample(View(logits.data(), {draws, length}, {0, 4}), uniform, tokens,
         {.temperature = 0.8, .top_k = 60, .top_p = 0.9});
  CHECK(std::is_sorted(tokens.begin(), tokens.end()));
  Longs counts(length);
  for (const std::int64_t token : tokens) ++counts.at(token);
  for (std::int64_t token = 0; token < length; ++token) {
    CHECK(std::abs(static_cast<float>(counts[token]) - shares[token] * draws) <=
          (shares[token] > 0 ? 1 : 0));
  }
}

TEST_CASE("the thread count changes no bit of softmax or sampling", "[sampling]") {
  Random random(8);
  Array x(DType::f32, {7, 5000});
  for (std::int64_t i = 0, n = x.size(); i < n; ++i) x.set_number(i, 6 * random.unit());
  const auto results = [&](int threads) {
    const ForcedThreads forced(threads);
    ShuffledPool pool(1);
    std::vector<Array> all{x, x, x, {DType::i64, {7}}, {DType::f64, {7}}};
    softmax(x.view(), all[0].mutable_view(), {.execution = pool.execution()});
    softmax_grad(all[0].view(), x.view(), all[1].mutable_view(), {.execution = pool.execution()});
    truncate(x.view(), all[2].mutable_view(), {.top_p = 0.9, .execution = pool.execution()});
    sample(x.view(), 0.4, all[3].mutable_view(),
           {.top_p = 0.9, .log_prob = all[4].mutable_view(), .execution = pool.execution()});
    CHECK((threads == 1 || pool.most_tasks() == threads));
    return all;
  };
  for_each_tier([&] { CHECK(results(1) == results(3)); });
}

TEST_CASE("sampling ends, inside its row, while another thread changes the mask", "[sampling]") {
  constexpr std::int64_t length = 12'000;
  Random random(9);
  Floats logits(length);
  for (float& logit : logits) logit = static_cast<float>(3 * random.unit());
  Bytes mask(length, 1);
  // What the mask lets in after the survey is greater than the peak, or no number.
  for (std::int64_t i = 0; i < length; i += 100)
    logits[i] = random.pick({infinity, quiet_nan, 90.F});
  std::atomic<bool> is_done = false;
  std::thread writer([&] {
    while (!is_done) {
      for (std::int64_t i = 0; i < length; i += 100) detail::flip_shared(mask[i], 1);
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
  });
  for (int i = 0; i < 200; ++i) {
    try {
      std::int64_t token = -1;
      sample(logits, 0.5, MutableView(&token, {}),
             {.top_k = i % 2 * 50, .top_p = 0.9, .mask = mask});
      CHECK((token >= 0 && token < length));
    } catch (const Error& error) {
      CHECK(std::string_view(error.what()).starts_with("sample: logits has "));
    }
  }
  is_done = true;
  writer.join();
}

TEST_CASE("sampling names the row that is wrong, and writes nothing", "[sampling]") {
  // More rows than are decided at once.
  constexpr std::int64_t rows = 300;
  Floats data(rows * 2, 1), numbers(rows, 0.5);
  Longs tokens(rows, 7);
  const MutableView logits(data.data(), {rows, 2});
  const auto refused = [&](const SampleOptions& options, std::string_view message) {
    check_refused([&] { sample(logits, 0.5, tokens, options); }, {message}, {tokens});
  };
  refused({.temperature = -1}, "sample: temperature is -1, but needs to be finite");
  refused({.temperature = infinity}, "temperature is inf");
  refused({.top_k = -1}, "top_k is -1");
  refused({.top_k = 2.5}, "to be an integer");
  refused({.min_p = quiet_nan}, "min_p is nan");
  refused({.top_p = Floats(2)}, "top_p has shape [2]");
  refused({.bitmask = View(Ints(3).data(), {3, 1})}, "bitmask has shape [3, 1]");
  numbers[280] = 1.5;
  refused({.top_p = numbers}, "top_p is 1.5 in row 280");
  check_refused([&] { sample(logits, numbers, tokens); }, {"uniform is 1.5 in row 280"}, {tokens});
  check_refused([&] { sample(logits, 1, tokens); }, {"uniform is 1,"}, {tokens});
  check_refused([&] { sample(logits, 0, tokens, {.top_k = numbers}); }, {"top_k has dtype f32"},
                {tokens}, Error::Kind::dtype);

  data[2 * 290] = 1e30F;
  check_refused([&] { truncate(logits, logits, {.temperature = 1e-10}); },
                {"temperature", "row 290"}, {data});
  data[2 * 290] = quiet_nan;
  refused({}, "logits has NaN in row 290");
  check_refused([&] { truncate(logits, logits, {.top_k = 1, .min_p = 1}); }, {"NaN in row 290"},
                {data});
  data[2 * 200] = infinity;
  refused({.temperature = 0}, "logits has +inf in row 200");
  data[2 * 150] = data[2 * 150 + 1] = -infinity;
  refused({}, "no allowed token above -inf in row 150");
  const MutableView nested(data.data(), {3, 100, 2});
  check_refused([&] { truncate(nested, nested); }, {"in row [1, 50]"}, {data});
}

TEST_CASE("apply_token_mask takes listed rows from a bitmask of another height", "[sampling]") {
  Floats data(6, 1);
  const Ints words{0b01, 0b10};
  const MutableView logits(data.data(), {3, 2});
  const View bitmask(words.data(), {2, 1});
  check_refused([&] { apply_token_mask(logits, bitmask); }, {"bitmask has shape [2, 1]"}, {data});
  check_refused(
      [&] {
        apply_token_mask(logits, bitmask, {.rows = Ints{0, 2}});
      },
      {"rows[1] is 2", "a row of bitmask"}, {data});
  check_refused([&] { apply_token_mask(logits, bitmask, {.rows = Ints{-1}}); }, {"rows[0] is -1"},
                {data});
  check_refused([&] { apply_token_mask(logits, Bytes(1)); }, {"bitmask has dtype u8"}, {data},
                Error::Kind::dtype);
  apply_token_mask(logits, bitmask, {.rows = Ints{1}});
  CHECK(data == Floats{1, 1, -infinity, 1, 1, 1});
  apply_token_mask(MutableView(data.data(), {2}), View(words.data(), {1, 1}));
  CHECK(data == Floats{1, -infinity, -infinity, 1, 1, 1});
}

}  // namespace
}  // namespace lanewise::test
