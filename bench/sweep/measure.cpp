#include "sweep/measure.hpp"

#include <unistd.h>

#include <algorithm>
#include <ostream>
#include <span>
#include <string>

#include "common/command_line.hpp"
#include "common/statistics.hpp"
#include "common/timer.hpp"

namespace lanewise::bench {
namespace {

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

void select_for(const Row& row) {
  if (row.of != nullptr) run_on(row.tier, row.threads);
}

void record(const Timer& timer, Measurement& measurement) {
  measurement.calls_per_repetition = timer.calls_per_sample();
  measurement.times = timer.times();
  measurement.cpu_times = timer.cpu_times();
  measurement.elements_per_second = measurement.elements / median(timer.times());
  measurement.bytes_per_second = measurement.bytes / median(timer.times());
  measurement.spread = spread(timer.times());
}

void compare_with_copies(std::span<Measurement> batch) {
  for (Measurement& measurement : batch) {
    const std::string name = measurement.row.copy().name();
    const auto copy = std::find_if(batch.begin(), batch.end(),
                                   [&](const Measurement& one) { return one.row.name() == name; });
    if (!copy->is_right) continue;
    measurement.share_of_copy = measurement.bytes_per_second / copy->bytes_per_second;
  }
}

void measure_together(std::span<Measurement> batch, const Machine& machine, const Method& method,
                      Progress& progress) {
  Inputs inputs(method.seed);
  std::vector<Timer> timers;
  for (Measurement& measurement : batch) {
    const Row& row = measurement.row;
    const Workload work = row.workload(inputs);
    measurement.elements = work.elements;
    measurement.bytes = work.bytes;
    select_for(row);
    measurement.is_right = work.verify();
    if (!measurement.is_right) continue;

    const auto select = [&] {
      progress.step(row);
      select_for(row);
    };
    // The untimed call also wakes the row's threads.
    const bool always_warm_up = machine.level_of(row.size) != "DRAM" || row.threads > 1;
    timers.emplace_back(Contender{select, work.run, always_warm_up}, method.seconds);
  }

  interleave(timers, {method.repetitions});
  auto timer = timers.begin();
  for (Measurement& measurement : batch) {
    if (measurement.is_right) record(*timer++, measurement);
  }
  compare_with_copies(batch);
}

}  // namespace

bool Measurement::is_noisy() const { return spread > noisy_spread; }

std::vector<Measurement> measure(const std::vector<Row>& rows, const Machine& machine,
                                 const Method& method, std::ostream& progress) {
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
