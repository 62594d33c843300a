#include "sweep/json.hpp"

#include <benchmark/benchmark.h>

#include <map>

#include "build_info.hpp"
#include "common/command_line.hpp"
#include "common/statistics.hpp"
#include "lanewise/version.h"

namespace lanewise::bench {
namespace {

// Raised only when a name or a field changes its meaning. New cases and fields do not raise it.
constexpr int format_version = 1;

using Record = benchmark::BenchmarkReporter::Run;

// Google Benchmark renamed these fields in 1.8.
template <class AnyVersion>
void mark_as_wrong(AnyVersion& record) {
  if constexpr (requires { record.error_occurred; }) {
    record.error_occurred = true;
    record.error_message = "wrong result";
  } else {
    record.skipped = decltype(record.skipped)::SkippedWithError;
    record.skip_message = "wrong result";
  }
}

/// Both times are in seconds a call.
void set_figures(Record& record, const Measurement& one, Index iterations, double time,
                 double cpu_time) {
  record.iterations = iterations;
  record.real_accumulated_time = time * iterations;
  record.cpu_accumulated_time = cpu_time * iterations;
  record.counters = {{"elements", one.elements},
                     {"bytes", one.bytes},
                     {"items_per_second", one.elements / time},
                     {"bytes_per_second", one.bytes / time},
                     {"share_of_copy", one.share_of_copy * median(one.times) / time},
                     {"spread", one.spread},
                     {"noisy", one.is_noisy() ? 1 : 0}};
}

/// One for each repetition, then one for their median unless the result was wrong.
std::vector<Record> records_of(const Measurement& one, Index row_index, const Machine& machine,
                               int repetitions) {
  Record common{};
  common.run_name.function_name = one.row.name();
  common.family_index = row_index;  // compare.py sorts by it
  common.per_family_instance_index = 0;
  common.repetitions = repetitions;
  common.report_label = machine.level_of(one.row.size);
  if (!one.is_right) mark_as_wrong(common);

  std::vector<Record> records(repetitions, common);
  for (int i = 0; i < repetitions; ++i) {
    records[i].repetition_index = i;
    if (!one.is_right) continue;
    set_figures(records[i], one, one.calls_per_repetition, one.times[i], one.cpu_times[i]);
  }
  if (!one.is_right) return records;

  Record& summary = records.emplace_back(common);
  summary.run_type = Record::RT_Aggregate;
  summary.aggregate_name = "median";
  set_figures(summary, one, repetitions, median(one.times), median(one.cpu_times));
  return records;
}

}  // namespace

void write_json(std::ostream& out, const std::vector<Measurement>& measurements,
                const Machine& machine, const Method& method, const std::string& preset) {
  const std::map<std::string, std::string> context{
      {"format", std::to_string(format_version)},
      {"version", LANEWISE_VERSION},
      {"cpu", machine.cpu},
      {"isa", machine.tier},
      {"isas", joined(machine.tiers, " ")},
      {"threads", std::to_string(machine.threads)},
      {"compiler", build_compiler},
      {"flags", build_flags},
      {"preset", preset},
      {"seed", std::to_string(method.seed)},
  };
  for (const auto& [key, value] : context) benchmark::AddCustomContext("lanewise_" + key, value);

  benchmark::BenchmarkReporter::Context::executable_name = "lanewise-bench";
  benchmark::JSONReporter reporter;
  reporter.SetOutputStream(&out);
  reporter.ReportContext({});
  Index row_index = 0;
  for (const Measurement& one : measurements) {
    reporter.ReportRuns(records_of(one, row_index++, machine, method.repetitions));
  }
  reporter.Finalize();
}

}  // namespace lanewise::bench
