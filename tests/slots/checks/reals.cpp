#include "slots/checks/reals.hpp"

#include "support/verdict.hpp"

namespace lanewise::slots {

RealResults::RealResults(Trial& trial)
    : trial_(trial),
      real_(trial.type() == DType::f32 || trial.type().size() == 2 ? DType::f32 : DType::f64) {}

Number RealResults::tolerance(Number exact, Number leeway) const {
  return test::Verdict(real_).tolerance(exact, leeway);
}

std::byte* RealResults::draw_output(std::string_view name, Index n, std::optional<DType> dtype) {
  if (trial_.choose(name, {"no", "yes"}) == "no") return nullptr;
  return trial_.memory().allocate(name, n * ElementType(dtype.value_or(real_)).size());
}

void RealResults::expect(const char* name, const std::byte* out, Index i, Number exact,
                         Number slack, std::optional<DType> dtype) {
  if (out == nullptr) return;
  const Index size = ElementType(dtype.value_or(real_)).size();
  trial_.memory().allow(out + i * size, size);
  expected_.push_back({name, out + i * size, i, exact, slack, dtype.value_or(real_)});
}

void RealResults::add(Number exact, Number slack) {
  sum_ += exact;
  sum_slack_ += slack;
}

void RealResults::run(Index elements, const std::function<double()>& call) {
  double sum = 0;
  const auto keep_sum = [&] { sum = call(); };
  trial_.run(elements, keep_sum, [&] {
    test::Verdict verdict(real_);
    for (const auto& [name, at, position, exact, slack, dtype] : expected_) {
      verdict.check(name, position, reference::decode(dtype, at), exact, slack, dtype);
    }
    verdict.check("the result", 0, sum, sum_, sum_slack_);
    if (!verdict.text.empty()) trial_.fail(verdict.text);
  });
}

void spoil_uncounted(Trial& trial, Array& values, const Array& counted, Index width) {
  if (trial.is_timed()) return;  // where other masks take turns
  const Array spoilt =
      test::random_array(values.type, values.shape, test::Values::special, trial.random());
  for (Index i = 0, n = values.size(); i < n; ++i) {
    if (!counted.is_set(i / width)) values.copy(i, spoilt, i);
  }
}

}  // namespace lanewise::slots
