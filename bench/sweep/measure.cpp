#include "sweep/measure.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <ostream>
#include <span>
#include <string>

#include "common/command_line.hpp"
#include "common/statistics.hpp"

namespace lanewise::bench {
namespace {

using Run = benchmark::BenchmarkReporter::Run;

/// Rewrites one line on a terminal, and elsewhere adds a mark to it at every tenth.
class Progress {
 public:
  Progress(std::ostream& out, const std::vector<Row>& rows, int steps_per_row) : out_(out) {
    for (const Row& row : rows) total_ += steps_per_row * weight(row);
  }

  void step(const Row& row) {
    done_ += weight(row);
    const Index percent = 100 * done_ / total_;
    if (on_terminal_ && percent != shown_) {
      out_ << "\r\033[K" << percent << "%  working sets of " << size_name(row.size) << std::flush;
    } else if (!on_terminal_ && percent / 10 != shown_ / 10) {
      out_ << percent << "% " << std::flush;
    }
    shown_ = percent;
  }

  void finish() { out_ << (on_terminal_ ? "\r\033[K" : "\n") << std::flush; }

 private:
  // Small rows all take one repetition's time. Large ones take longer with their size.
  static Index weight(const Row& row) { return 1 + row.size / (16 * mib); }

  std::ostream& out_;
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  Index total_ = 0;
  Index done_ = 0;
  Index shown_ = 0;
};

/// Keeps the repetitions and their median, under the plain name of their row.
struct Collector : benchmark::BenchmarkReporter {
  std::map<std::string, std::vector<Run>> runs;

  bool ReportContext(const Context&) override { return true; }

  void ReportRuns(const std::vector<Run>& reported) override {
    for (Run run : reported) {
      if (run.run_type == Run::RT_Aggregate && run.aggregate_name != "median") continue;
      run.run_name.min_time = run.run_name.repetitions = run.run_name.time_type = "";
      runs[run.run_name.function_name].push_back(run);
    }
  }
};

void select_for(const Row& row) {
  if (row.of != nullptr) run_on(row.tier, row.threads);
}

void time_repetition(benchmark::State& state, const Row& row, const Workload& work,
                     const std::string& level) {
  select_for(row);
  // Another row ran last: bring this one's arrays into the cache, and wake its threads.
  if (level != "DRAM" || row.threads > 1) work.run(1);
  while (state.KeepRunningBatch(state.max_iterations)) work.run(state.max_iterations);
  state.SetItemsProcessed(state.iterations() * work.elements);
  state.SetBytesProcessed(state.iterations() * work.bytes);
  state.counters["elements"] = static_cast<double>(work.elements);
  state.counters["bytes"] = static_cast<double>(work.bytes);
  state.SetLabel(level);
}

void summarise(Measurement& measurement) {
  std::vector<double> times;
  for (const Run& run : measurement.runs) {
    if (run.run_type == Run::RT_Iteration) times.push_back(run.GetAdjustedRealTime());
  }
  measurement.spread = spread(times);
  measurement.elements_per_second = measurement.runs.back().counters.at("items_per_second");
  measurement.bytes_per_second = measurement.runs.back().counters.at("bytes_per_second");
}

void hold_against(Measurement& measurement, const Measurement& copy) {
  measurement.share_of_copy = measurement.bytes_per_second / copy.bytes_per_second;
  for (Run& run : measurement.runs) {
    run.counters["share_of_copy"] = run.counters.at("bytes_per_second") / copy.bytes_per_second;
    run.counters["spread"] = measurement.spread;
    run.counters["noisy"] = measurement.is_noisy() ? 1 : 0;
  }
}

void measure_together(std::span<Measurement> batch, const Machine& machine, const Method& method,
                      Progress& progress) {
  Inputs inputs(method.seed);
  for (Measurement& measurement : batch) {
    const Row& row = measurement.row;
    const Workload work = row.workload(inputs);
    select_for(row);
    measurement.is_right = work.verify();
    progress.step(row);
    // Google Benchmark also calls this while it settles on a number of iterations.
    auto repetition = [&, work, steps_left = method.repetitions](benchmark::State& state) mutable {
      if (steps_left-- > 0) progress.step(measurement.row);
      if (!measurement.is_right) return state.SkipWithError("wrong result");
      time_repetition(state, measurement.row, work, machine.level_of(measurement.row.size));
    };
    benchmark::RegisterBenchmark(row.name().c_str(), std::move(repetition))
        ->Repetitions(method.repetitions)
        ->MinTime(method.seconds)
        ->UseRealTime();
  }

  Collector collector;
  benchmark::RunSpecifiedBenchmarks(&collector, "all");
  benchmark::ClearRegisteredBenchmarks();

  std::map<std::string, const Measurement*> by_name;
  for (Measurement& measurement : batch) {
    by_name[measurement.row.name()] = &measurement;
    measurement.runs = collector.runs.at(measurement.row.name());
    if (measurement.is_right) summarise(measurement);
  }
  for (Measurement& measurement : batch) {
    const Measurement& copy = *by_name.at(measurement.row.copy().name());
    if (measurement.is_right && copy.is_right) hold_against(measurement, copy);
  }
}

// Google Benchmark takes this setting only as a flag, and keeps the program's name.
void interleave_repetitions() {
  static std::string program = "lanewise-bench";
  static std::string flag = "--benchmark_enable_random_interleaving=true";
  std::array<char*, 3> argv{program.data(), flag.data(), nullptr};
  int argc = 2;
  benchmark::Initialize(&argc, argv.data());
}

}  // namespace

bool Measurement::is_noisy() const { return spread > noisy_spread; }

std::vector<Measurement> measure(const std::vector<Row>& rows, const Machine& machine,
                                 const Method& method, std::ostream& progress) {
  interleave_repetitions();
  std::vector<Measurement> measurements;
  measurements.reserve(rows.size());
  for (const Row& row : rows) measurements.push_back({row});

  Progress meter(progress, rows, 1 + method.repetitions);
  for (auto first = measurements.begin(); first != measurements.end();) {
    const auto last = std::find_if(first, measurements.end(), [&](const Measurement& other) {
      return other.row.size != first->row.size || other.row.dtype != first->row.dtype;
    });
    measure_together({first, last}, machine, method, meter);
    first = last;
  }
  meter.finish();
  return measurements;
}

int verdict(const std::vector<Measurement>& measurements, std::ostream& errors) {
  int status = 0;
  for (const Measurement& measurement : measurements) {
    if (measurement.is_right) continue;
    errors << "wrong result: " << measurement.row.name() << '\n';
    status = 1;
  }
  return status;
}

}  // namespace lanewise::bench
