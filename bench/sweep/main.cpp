#include <cerrno>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <system_error>

#include "common/command_line.hpp"
#include "sweep/json.hpp"
#include "sweep/tables.hpp"

namespace lanewise::bench {
namespace {

constexpr char usage[] = R"(usage: lanewise-bench [options]

Checks lanewise's kernels and times them beside memcpy, from L1 to four times the last cache.

  --preset short|full  short (the default) takes under a minute, and full under 15
  --out FILE           write every row as Google Benchmark's JSON, for lanewise-report
  --filter REGEX       run only the preset's rows that match, and print each of them
  --list               print the rows' names and run nothing
  --max-size SIZE      the largest working set, such as 64MiB
  --repetitions N      of each row: 5 in the short preset and 9 in the full one
  --seed N             of the inputs

The exit status is 1 if a result was wrong, and 2 for any other error.
)";

Preset preset_named(const std::string& name) {
  if (name == "short") return Preset::short_run;
  if (name == "full") return Preset::full_run;
  throw std::invalid_argument("--preset is '" + name + "'; it needs short or full");
}

int run(const CommandLine& options) {
  const Machine machine = Machine::detect();
  const std::string preset_name = options.text("preset", "short");
  const Preset preset = preset_named(preset_name);
  const Index repetitions =
      options.number("repetitions", preset == Preset::short_run ? 5 : 9, 2, 1000);
  const Method method{
      .repetitions = static_cast<int>(repetitions), .seconds = 0.005, .seed = options.seed()};
  const Index largest = options.number("max-size", machine.largest_working_set(),
                                       smallest_working_set, 16 * kib * mib);

  const std::vector<Row> rows = plan(preset, machine, largest, options.filter());
  if (rows.empty()) {
    throw std::invalid_argument("no row of the " + preset_name + " preset matches '" +
                                options.text("filter") + "'; --preset full --list names them all");
  }
  if (options.has("list")) {
    for (const Row& row : rows) std::cout << row.name() << '\n';
    return 0;
  }

  std::ofstream json;
  const auto check_json = [&] {
    if (json) return;
    throw std::system_error(errno, std::generic_category(), "cannot write " + options.text("out"));
  };
  // Fail early if it cannot be written, but keep an earlier result until there is a new one.
  if (options.has("out")) json.open(options.text("out"), std::ios::app);
  check_json();

  print_machine(machine);
  const std::vector<Measurement> measurements = measure(rows, machine, method, std::cerr);
  (options.has("filter") ? print_rows : print_summary)(measurements, machine);
  if (options.has("out")) {
    json = std::ofstream(options.text("out"));
    write_json(json, measurements, machine, method, preset_name);
    json.close();
    check_json();
    std::cout << "All " << rows.size() << " rows are in " << options.text("out") << ".\n";
  }
  return verdict(measurements, std::cerr);
}

}  // namespace
}  // namespace lanewise::bench

int main(int argc, char** argv) {
  using namespace lanewise::bench;
  return Program{"lanewise-bench", usage, {}, {"preset", "out", "max-size", "repetitions"}, run}
      .main(argc, argv);
}
