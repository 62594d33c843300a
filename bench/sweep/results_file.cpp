#include "sweep/results_file.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <stdexcept>
#include <system_error>

#include "build_info.hpp"
#include "sweep/json.hpp"
#include "sweep/profiles.hpp"
#include "system/system.hpp"

namespace lanewise::bench {
namespace {

using Parsed = nlohmann::ordered_json;

/// Control characters would reach the terminal as commands.
std::string printable(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return text;
}

/// Without the library's code for the exception.
std::string reason_of(const Parsed::exception& error) {
  const std::string text = error.what();
  return printable(text.substr(text.find("] ") + 2));
}

double positive(const Parsed& record, const char* field) {
  const Parsed& value = record.at(field);
  if (value.is_number() && value.get<double>() > 0) return value.get<double>();
  throw std::range_error(field + (" is " + value.dump()) + ", not a positive number");
}

std::vector<SavedRow> rows_in(const Parsed& records) {
  std::vector<SavedRow> rows;
  for (const Parsed& record : records) {
    const std::string name = printable(record.at("run_name"));
    if (record.value("error_occurred", false)) {
      if (rows.empty() || rows.back().name != name) rows.push_back({name});
    } else if (record.value("aggregate_name", "") == "median") {
      rows.push_back({name, true, positive(record, "items_per_second"),
                      positive(record, "bytes_per_second"), record.value("cycles_per_element", 0.0),
                      record.value("share_of_ceiling", 0.0), record.at("spread").get<double>(),
                      static_cast<int>(std::clamp(positive(record, "repetitions"), 2.0, 1e6)),
                      record.value("shared_core", 0.0)});
    }
  }
  return rows;
}

SavedRun summary_of(const std::string& name, const Parsed& context, const Parsed& scores) {
  SavedRun run{name, printable(context.at("lanewise_cpu")), printable(context.at("lanewise_isa")),
               printable(context.at("lanewise_threads")),
               context.value("lanewise_interrupted", "no") == "yes"};
  run.are_cycles_estimated = context.value("lanewise_cycles", "") == "estimated";
  if (context.value("lanewise_score_version", "") != std::to_string(score_version)) return run;
  for (const Parsed& score : scores) {
    run.scores.push_back({printable(score.at("profile")),
                          printable(score.at("place")),
                          printable(score.at("threads")),
                          positive(score, "value"),
                          positive(score, "low"),
                          positive(score, "high"),
                          {}});
  }
  return run;
}

}  // namespace

SavedRun parse_run(const std::string& name, const std::string& text) {
  const auto fault = [&](const std::string& cause) { return std::runtime_error(name + cause); };
  const std::string hint = "; lanewise-bench --out FILE writes one";
  if (text.empty()) throw fault(" is empty");
  try {
    const Parsed file = Parsed::parse(text);
    if (!file.contains("context") || !file["context"].contains("lanewise_format")) {
      throw fault(" is not a result file of lanewise-bench" + hint);
    }
    const std::string format = printable(file["context"]["lanewise_format"]);
    if (format != std::to_string(format_version)) {
      throw fault(" is in format " + format + ", and this program reads format " +
                  std::to_string(format_version));
    }
    SavedRun run = summary_of(name, file["context"], file.value("scores", Parsed::array()));
    run.rows = rows_in(file.at("benchmarks"));
    for (const Parsed& warning : file.value("warnings", Parsed::array())) {
      run.warnings.push_back(printable(warning));
    }
    return run;
  } catch (const Parsed::parse_error& error) {
    if (error.byte > text.size()) throw fault(" is cut short: its JSON ends before it is complete");
    throw fault(" is not a JSON file (" + reason_of(error) + ")" + hint);
  } catch (const Parsed::exception& error) {
    throw fault(" is damaged: " + reason_of(error));
  } catch (const std::range_error& error) {
    throw fault(" is damaged: " + std::string(error.what()));
  }
}

SavedRun read_run(const std::string& path) {
  if (std::filesystem::is_directory(path_of(path))) throw std::runtime_error(path + " is a folder");
  const std::ifstream file(path_of(path), std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  std::ostringstream text;
  text << file.rdbuf();
  return parse_run(path, text.str());
}

std::vector<SavedRun> reference_runs() {
  std::vector<SavedRun> runs;
  for (const char* const text : reference_summaries) {
    const Parsed file = Parsed::parse(text);
    runs.push_back(summary_of(file.at("name"), file.at("context"), file.at("scores")));
  }
  return runs;
}

}  // namespace lanewise::bench
