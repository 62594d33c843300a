#include "sweep/json.hpp"

#include <benchmark/benchmark.h>

#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "build_info.hpp"
#include "common/command_line.hpp"
#include "common/statistics.hpp"
#include "lanewise/version.h"
#include "sweep/profiles.hpp"
#include "sweep/scores.hpp"
#include "sweep/tables.hpp"

namespace lanewise::bench {
namespace {

using Json = nlohmann::ordered_json;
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
                 double cpu_time, double hertz) {
  record.iterations = iterations;
  record.real_accumulated_time = time * iterations;
  record.cpu_accumulated_time = cpu_time * iterations;
  record.counters = {{"elements", one.elements},
                     {"bytes", one.bytes},
                     {"items_per_second", one.elements / time},
                     {"bytes_per_second", one.bytes / time},
                     {"share_of_copy", one.share_of_copy * median(one.times) / time},
                     {"spread", one.spread},
                     {"noisy", one.is_noisy() ? 1 : 0},
                     {"shared_core", one.on_shared_core()},
                     {"clock_hz", hertz},
                     {"cycles_per_element", time * hertz / one.elements}};
  if (one.seconds_at_ceiling > 0) {
    record.counters["share_of_ceiling"] = one.seconds_at_ceiling / time;
  }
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
    set_figures(records[i], one, one.calls_per_repetition, one.times[i], one.cpu_times[i],
                one.hertz[i]);
  }
  if (!one.is_right) return records;

  Record& summary = records.emplace_back(common);
  summary.run_type = Record::RT_Aggregate;
  summary.aggregate_name = "median";
  set_figures(summary, one, repetitions, median(one.times), median(one.cpu_times),
              median(one.hertz));
  return records;
}

/// Google Benchmark copies the name of the host in whatever encoding the system has.
std::string as_utf8(const std::string& text) {
  return Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
}

/// The context and the records, as Google Benchmark itself writes them.
Json standard_part(const Results& results, const Machine& machine, int repetitions) {
  std::stringstream text;
  benchmark::BenchmarkReporter::Context::executable_name = "lanewise-bench";
  benchmark::JSONReporter reporter;
  reporter.SetOutputStream(&text);
  reporter.ReportContext({});
  Index row_index = 0;
  for (const Measurement& one : results.rows) {
    reporter.ReportRuns(records_of(one, row_index++, machine, repetitions));
  }
  reporter.Finalize();
  return Json::parse(as_utf8(text.str()));
}

Json cache_list() {
  Json list = Json::array();
  for (const Cache& one : reported_caches()) {
    list.push_back(
        {{"type", one.type}, {"level", one.level}, {"size", one.bytes}, {"num_sharing", one.cpus}});
  }
  return list;
}

Json latency_list(const std::vector<Latency>& latencies) {
  Json list = Json::array();
  for (const Latency& one : latencies) {
    list.push_back({{"size", one.size}, {"ns", 1e9 * one.seconds}, {"cycles", one.cycles}});
  }
  return list;
}

/// What is not a row.
void add_findings(Json& file, const Results& results, const Machine& machine) {
  for (const char* list : {"scores", "ceilings", "instructions"}) file[list] = Json::array();
  for (const Score& one : scores_of(results.rows, machine)) {
    file["scores"].push_back({{"profile", one.profile},
                              {"place", one.place},
                              {"threads", one.threads},
                              {"value", one.value},
                              {"low", one.low},
                              {"high", one.high},
                              {"rows", one.rows}});
  }
  for (const Ceilings& one : results.ceilings) {
    if (!one.are_right) continue;
    Json entry{{"size", one.site.size}, {"isa", one.site.tier}, {"threads", one.site.threads}};
    for (std::size_t mix = 0; mix < mix_names.size(); ++mix) {
      if (one.rates[mix] > 0) entry["bytes_per_second"][mix_names[mix]] = one.rates[mix];
    }
    file["ceilings"].push_back(entry);
  }
  for (const Cost& one : results.costs) {
    if (!one.is_right) continue;
    Json entry{{"name", one.name}, {"latency", one.latency}};
    if (one.throughput > 0) entry["throughput"] = one.throughput;
    file["instructions"].push_back(entry);
  }
  file["latencies"] = latency_list(results.latencies);
  file["measured_caches"] = latency_list(caches_in(results.latencies));
  file["clocks_hz"] = Json::object();
  for (const std::string& tier : machine.tiers) {
    if (const double hertz = results.hertz_under(tier); hertz > 0) file["clocks_hz"][tier] = hertz;
  }
  file["warnings"] = results.warnings;
}

}  // namespace

void write_json(std::ostream& out, const Results& results, const Machine& machine,
                const Placement& placement, const Method& method, const std::string& preset) {
  const Conditions& here = placement.conditions;
  const auto count = [](int value) { return value > 0 ? std::to_string(value) : ""; };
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
      {"score_version", std::to_string(score_version)},
      {"cycles", results.are_cycles_counted ? "counted" : "estimated"},
      {"interrupted", results.signal != 0 ? "yes" : "no"},
      {"cpus", list_of(placement.cpus)},
      {"pinned", placement.is_pinned ? "yes" : "no"},
      {"cores", count(here.cores)},
      {"efficiency_cores", here.efficiency_cores ? std::to_string(*here.efficiency_cores) : ""},
      {"smt", here.smt},
      {"numa_nodes", count(here.numa_nodes)},
      {"huge_pages", here.huge_pages},
      {"governor", here.governor},
      {"hypervisor", here.hypervisor},
      {"cpu_quota", here.cpu_quota > 0 ? figure(here.cpu_quota, 2) : "none"},
      {"stolen_time", figure(100 * results.interference.stolen, 1) + '%'},
      {"shared_core", figure(100 * results.interference.shared_core, 1) + '%'},
      {"other_programs", figure(100 * results.interference.other_programs, 1) + '%'},
  };
  Json file = standard_part(results, machine, method.repetitions);
  file["context"]["caches"] = cache_list();
  for (const auto& [key, value] : context) {
    file["context"]["lanewise_" + key] = value.empty() ? "unknown" : value;
  }
  add_findings(file, results, machine);
  out << file.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

}  // namespace lanewise::bench
