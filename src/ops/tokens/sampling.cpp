#include "lanewise/sampling.hpp"

#include "ops/tokens/row_filter.hpp"
#include "ops/tokens/row_numbers.hpp"

namespace lanewise {

using namespace detail;

namespace {

/// What `truncate` and `sample` share: the filters, and errors that come before any write.
class SamplingCall {
 public:
  SamplingCall(const Check& check, const Arg& x, const auto& options,
               std::initializer_list<const Arg*> outputs)
      : logits(check, x, options.mask, options.bitmask, outputs, options.execution),
        check_(check),
        execution_(options.execution),
        temperature_(option("temperature", options.temperature, outputs, 0,
                            std::numeric_limits<double>::max(), "finite, and 0 or more")),
        top_k_(option("top_k", options.top_k, outputs, 0, std::numeric_limits<double>::max(),
                      "positive, or 0 for no limit", RowNumbers::Kind::integers)),
        top_p_(option("top_p", options.top_p, outputs, 0, 1, "from 0 to 1")),
        min_p_(option("min_p", options.min_p, outputs, 0, 1, "from 0 to 1")) {}

  /// Checks that it is from `low` to `high` for each row.
  RowNumbers option(Name name, const Operand& given, std::initializer_list<const Arg*> outputs,
                    double low, double high, const char* range,
                    RowNumbers::Kind kind = RowNumbers::Kind::reals) const {
    const RowNumbers numbers(check_, name, given, logits.rows.shape, kind, outputs);
    for (Index row = 0; row < (numbers.is_scalar() ? 1 : logits.rows.count); ++row) {
      const double number = numbers[row];
      if (number >= low && number <= high) continue;
      if (numbers.is_scalar()) check_.fail_value(name, number, {"to be ", range});
      fail_in_row(name, "is ", number, row, {"to be ", range});
    }
    return numbers;
  }

  [[noreturn]] void fail_in_row(Name name, const char* verb, Part got, Index row,
                                Parts needed) const {
    if (logits.rows.shape.size() <= 1) check_.fail(name, {verb, got, " in row ", row}, needed);
    check_.fail(name, {verb, got, " in row ", index_of(row, logits.rows.shape)}, needed);
  }

  double temperature(Index row) const { return temperature_[row]; }

  /// Calls `decide(filter, row)` for each row, and `write(row, decision)`. `check_peak(row, peak)`
  /// may throw, and sees all the rows before any is written. `write_bytes` is the traffic of
  /// one write, which decides how many threads the writes get.
  template <class Decision>
  void run(auto check_peak, auto decide, auto write, Index write_bytes) const {
    // The decisions for a batch wait on the stack. More rows than that are first surveyed alone.
    constexpr Index batch = 128;
    std::array<double, batch> peaks;
    std::array<Decision, batch> decisions;
    const auto run_batch = [&](Index first, Index rows, bool decides) {
      Chunks(execution_, rows, rows * work_per_row()).run([&](Index begin, Index end) {
        RowFilter filter(logits);
        for (Index i = begin; i < end; ++i) {
          peaks[i] = filter.survey(first + i, decides ? filters_of(first + i) : Filters{});
          if (decides && std::isfinite(peaks[i])) decisions[i] = decide(filter, first + i);
        }
      });
      for (Index i = 0; i < rows; ++i) {
        check_finite(first + i, peaks[i]);
        check_peak(first + i, peaks[i]);
      }
      if (!decides) return;
      Chunks(execution_, rows, rows * write_bytes).run([&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) write(first + i, decisions[i]);
      });
    };
    for (const bool decides : {false, true}) {
      if (!decides && logits.rows.count <= batch) continue;
      for_each_block(0, logits.rows.count, batch,
                     [&](Index first, Index rows) { run_batch(first, rows, decides); });
    }
  }

  Logits logits;

 private:
  /// The passes over a logit take about as long as 16 bytes of traffic.
  Index work_per_row() const { return 16 * logits.tokens; }

  Filters filters_of(Index row) const {
    return {temperature_[row], top_k_[row], top_p_[row], min_p_[row]};
  }

  void check_finite(Index row, double peak) const {
    if (peak == minus_infinity) {
      fail_in_row("logits", "has ", "no allowed token above -inf", row, {"one in each row"});
    }
    if (std::isfinite(peak)) return;
    fail_in_row("logits", "has ", std::isnan(peak) ? "NaN" : "+inf", row,
                {"a finite number or -inf for each allowed token"});
  }

  const Check& check_;
  const Execution& execution_;
  RowNumbers temperature_;
  RowNumbers top_k_;
  RowNumbers top_p_;
  RowNumbers min_p_;
};

/// Whether `logit / divisor` is finite as `truncate` computes and stores it.
bool is_finite_quotient(double logit, double divisor, DType dtype) {
  if (dtype == DType::f64) return std::isfinite(logit / divisor);
  const float quotient = static_cast<float>(logit) / static_cast<float>(divisor);
  if (dtype == DType::f32) return std::isfinite(quotient);
  return std::isfinite(dtype == DType::f16 ? float(float16::from(quotient))
                                           : float(bfloat16::from(quotient)));
}

}  // namespace

void truncate(const View& logits, const MutableView& out, const TruncateOptions& options) {
  const Check check("truncate", options.execution);
  const Arg input("logits", logits);
  const Arg result("out", out);
  check.floating(input);
  check.same_shape(result, input);
  check.output_for(result, input);
  const SamplingCall call(check, input, options, {&result});

  const auto divisor_of = [&](Index row) {
    const double temperature = call.temperature(row);
    return temperature == 0 ? 1 : temperature;
  };
  const auto check_peak = [&](Index row, double peak) {
    if (is_finite_quotient(peak, divisor_of(row), out.dtype())) return;
    call.fail_in_row("temperature", "is ", divisor_of(row), row,
                     {"to be large enough that the logit ", peak, " over it fits ", out.type()});
  };

  const DType real = call.logits.real;
  const Index columns = call.logits.rows.columns;
  const Index tokens = call.logits.tokens;
  const Scores scores(real);
  const RowOutput results(result.array, real);
  const RepeatedFloat removed(minus_infinity, out.dtype());
  const auto write = [&](Index row, const Cut& cut) {
    const Index start = row * columns;
    const double divisor = divisor_of(row);
    Tile<> tile;
    Tile<> quotients;
    call.logits.for_each_run(
        row, 0, tokens, cut, tile, [&](Index first, ScoreRun run, Index floor) {
          std::byte* const block = results.open(start + first, run.n, quotients.data());
          kernels().divide_kept[real](run.data, run.n, scores.value_of(floor), divisor, block);
          results.close(start + first, run.n, block);
        });
    results.fill(start + tokens, columns - tokens, removed);
  };
  const auto decide = [](RowFilter& filter, Index /*row*/) { return filter.cut(); };
  call.run<Cut>(check_peak, decide, write, 2 * columns * scores.size());
}

void sample(const View& logits, const Operand& uniform, const MutableView& tokens,
            const SampleOptions& options) {
  const Check check("sample", options.execution);
  const Arg input("logits", logits);
  const Arg result("tokens", tokens);
  check.floating(input);
  const RowLayout rows(check, input);
  check_positions_dtype(check, result);
  rows.check_one_each(check, result);
  check.apart(result, input);
  std::optional<Arg> log_prob;
  if (options.log_prob) {
    const Arg& given = log_prob.emplace("log_prob", *options.log_prob);
    check.either_type(given, DType::f32, DType::f64);
    rows.check_one_each(check, given);
    check.apart(given, input);
    check.apart(given, result);
  }
  const std::initializer_list<const Arg*> outputs{&result, log_prob ? &*log_prob : nullptr};
  const SamplingCall call(check, input, options, outputs);
  const RowNumbers uniforms =
      call.option("uniform", uniform, outputs, 0, 1 - 0x1p-53, "0 or more, and below 1");

  const RandomAccessArray drawn(result.array, DType::i64);
  const OptionalArray log_probs(log_prob ? &log_prob->array : nullptr, DType::f64);
  const auto decide = [&](RowFilter& filter, Index row) {
    return filter.draw(filter.cut(), uniforms[row]);
  };
  const auto write = [&](Index row, const Draw& draw) {
    write_position(drawn.element(row), draw.token);
    if (log_probs) log_probs->write(row, 1, reinterpret_cast<const std::byte*>(&draw.log_prob));
  };
  call.run<Draw>([](Index /*row*/, double /*peak*/) {}, decide, write, 0);
}

}  // namespace lanewise
