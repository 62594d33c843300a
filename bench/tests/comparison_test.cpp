#include "sweep/comparison.hpp"

#include <fstream>
#include <sstream>

#include "support/catch.hpp"

namespace lanewise::bench {
namespace {

struct Outcome {
  int status;
  std::string text;

  bool says(const char* words) const { return text.find(words) != std::string::npos; }
};

Outcome compared(const SavedRun& before, const SavedRun& after, std::optional<double> most_loss) {
  std::ostringstream out;
  const int status = compare_runs(
      before, after, [](auto&) { return true; }, most_loss, out);
  return {status, out.str()};
}

SavedRun run_at(double speed, double spread = 0.01, const char* row = "reverse/f32") {
  return {"file", "cpu", "avx2", "2", false, {{row, true, speed, 8 * speed, 0, 0, spread, 5}}};
}

TEST_CASE("only a loss beyond both the noise and the limit is a regression") {
  const SavedRun before = run_at(100);
  CHECK(compared(before, run_at(97), 0).says("0 are slower"));
  CHECK(compared(before, run_at(80, 0.3), 0).status == 0);
  CHECK(compared(before, run_at(150), 0).says("0 are slower in B and 1 faster"));
  CHECK(compared(before, run_at(150), 0).status == 0);
  CHECK(compared(before, run_at(80), {}).says("1 are slower"));
  CHECK(compared(before, run_at(80), {}).status == 0);
  CHECK(compared(before, run_at(80), 0.25).status == 0);
  CHECK(compared(before, run_at(80), 0.1).status == 1);
  CHECK(compared(before, run_at(80), 0.1).says("regression: reverse/f32 -20.0%"));
  CHECK(compared(run_at(100, 0, "memcpy/f32"), run_at(50, 0, "memcpy/f32"), 0).status == 0);

  SavedRun disturbed = run_at(50);
  disturbed.rows[0].on_shared_core = 0.6;
  CHECK(compared(before, disturbed, 0).status == 0);
  CHECK(compared(before, disturbed, 0).says("1 more differ, but"));
  disturbed.rows[0].elements_per_second = 10;
  CHECK(compared(before, disturbed, 0).status == 1);
}

TEST_CASE("processors with no row in common compare by their scores") {
  SavedRun x86 = run_at(100), arm = run_at(100, 0, "where/f32");
  x86.scores = {{"images", "cache", "one", 40, 39, 41, {}}};
  arm.scores = {{"images", "cache", "one", 20, 19, 21, {}}};
  arm.tier = "neon";
  arm.are_cycles_estimated = true;
  const Outcome outcome = compared(x86, arm, {});
  CHECK(outcome.status == 0);
  CHECK(outcome.says("-50.0%"));
  CHECK(outcome.says("Only scores set avx2 against neon"));
  CHECK(outcome.says("neon, 2 thread(s), estimated cycles"));
  CHECK_THROWS(compared(x86, arm, 0.1));
}

TEST_CASE("a run that is wrong, unrelated or interrupted cannot pass") {
  SavedRun after = run_at(100);
  CHECK_THROWS(compared(run_at(100, 0, "where/f32"), after, {}));
  after.was_interrupted = true;
  CHECK(compared(run_at(100), after, {}).status == 0);
  CHECK_THROWS(compared(run_at(100), after, 0.1));
  after.rows[0].is_right = false;
  CHECK(compared(run_at(100), after, {}).status == 1);
}

TEST_CASE("a file of release 0.1.0 loads, with the new figures empty") {
  const SavedRun run = read_run(LANEWISE_RELEASE "/bench.json");
  CHECK(run.cpu == "AMD EPYC (family 25, model 1)");
  CHECK(run.scores.empty());
  REQUIRE(run.rows.size() == 13);
  CHECK(run.rows[0].bytes_per_second == Catch::Approx(161e9).epsilon(0.01));
  CHECK(run.rows[0].cycles_per_element == 0);
}

TEST_CASE("a bad file gets a message that names the cause") {
  std::ostringstream released;
  released << std::ifstream(LANEWISE_RELEASE "/bench.json").rdbuf();
  const std::string whole = released.str();
  const auto with = [&](const std::string& part, const std::string& instead) {
    return std::string(whole).replace(whole.rfind(part), part.size(), instead);
  };
  const auto refusal = [](const std::string& text) -> std::string {
    try {
      parse_run("x", text);
    } catch (const std::runtime_error& error) {
      return error.what();
    }
    return "";
  };
  CHECK(refusal("") == "x is empty");
  for (std::size_t length = 1; length < whole.size() - 1; length += 997) {
    CHECK(refusal(whole.substr(0, length)).starts_with("x is cut short"));
  }
  CHECK(refusal("<html>").starts_with("x is not a JSON file"));
  CHECK(refusal("[1]").starts_with("x is not a result file"));
  CHECK(refusal(R"({"context": {}, "benchmarks": []})").starts_with("x is not a result file"));
  CHECK(refusal(with(R"(format": "1)", R"(format": "2)")).starts_with("x is in format 2"));
  CHECK(refusal(with("spread", "other")) == "x is damaged: key 'spread' not found");
  CHECK(refusal(with(R"(items_per_second": )", R"(items_per_second": -)"))
            .starts_with("x is damaged: items_per_second is -"));
  CHECK(refusal(with(R"(items_per_second": )", R"(items_per_second": "5", "other": )")) ==
        R"(x is damaged: items_per_second is "5", not a positive number)");
  CHECK(parse_run("x", with("AMD", R"(\u001b[2J)")).cpu.starts_with("?[2J"));
}

TEST_CASE("each reference has every score of today's version") {
  const std::vector<SavedRun> references = reference_runs();
  CHECK_FALSE(references.empty());
  for (const SavedRun& run : references) CHECK(run.scores.size() == 16);
}

}  // namespace
}  // namespace lanewise::bench
