#include <cerrno>
#include <exception>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <system_error>

#include "common/command_line.hpp"
#include "sweep/comparison.hpp"
#include "sweep/json.hpp"
#include "sweep/progress.hpp"
#include "sweep/tables.hpp"
#include "system/system.hpp"

namespace lanewise::bench {
namespace {

constexpr char usage[] = R"(usage: lanewise-bench [options]
       lanewise-bench --compare A.json B.json [--filter REGEX] [--fail-slower PERCENT]

Checks lanewise's kernels and times them from L1 to four times the last cache, beside the
machine's own ceilings, latencies and instructions. Then it scores the processor.

  --preset short|full    short (the default) takes under a minute, and full under 15
  --out FILE             write everything as Google Benchmark's JSON, for lanewise-report
  --filter REGEX         run only the preset's rows that match, and print each of them
  --list                 print the rows' names and run nothing
  --cpus LIST            pin one thread to each of these CPUs, such as 0,4-7 (not on macOS)
  --max-size SIZE        the largest working set, such as 64MiB
  --repetitions N        of each row: 5 in the short preset and 9 in the full one
  --seed N               of the inputs
  --compare A B          print what differs beyond noise between two files, and run nothing
  --fail-slower PERCENT  with --compare: fail if a row of B has lost more of its speed than this

Ctrl-C ends a run early, and keeps the rows that it has. The exit status is then 130. It is 1 for
a wrong result or a regression, and 2 for any other error.
)";

Preset preset_named(const std::string& name) {
  if (name == "short") return Preset::short_run;
  if (name == "full") return Preset::full_run;
  throw std::invalid_argument("--preset is '" + name + "'; it needs short or full");
}

int compare_files(const CommandLine& options) {
  const std::vector<std::string>& files = options.operands();
  if (files.size() != 2) throw std::invalid_argument("--compare needs two files");
  for (const std::string name :
       {"preset", "out", "list", "cpus", "max-size", "repetitions", "seed"}) {
    if (options.has(name)) throw std::invalid_argument("--compare takes no --" + name);
  }
  std::optional<double> most_loss;
  if (options.has("fail-slower")) most_loss = 0.01 * options.number("fail-slower", 0, 0, 99);
  const SavedRun before = read_run(files[0]), after = read_run(files[1]);
  return compare_runs(before, after, options.filter(), most_loss, std::cout);
}

/// Keeps what the file holds unless `mode` says otherwise.
void write_file(const std::string& path, std::ios::openmode mode,
                const std::function<void(std::ostream&)>& write) {
  std::ofstream file(path_of(path), mode | std::ios::binary);
  if (file) write(file);
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot write " + path);
}

int run(const CommandLine& options) {
  if (options.has("compare")) return compare_files(options);
  if (options.has("fail-slower")) throw std::invalid_argument("--fail-slower needs --compare");

  Machine machine = Machine::detect();
  const Placement placement = Placement::choose(
      options.has("cpus") ? std::optional(options.text("cpus")) : std::nullopt, machine);
  const std::string preset_name = options.text("preset", "short");
  const Preset preset = preset_named(preset_name);
  const Index repetitions =
      options.number("repetitions", preset == Preset::short_run ? 5 : 9, 2, 1000);
  const Method method{
      .repetitions = static_cast<int>(repetitions), .seconds = 0.002, .seed = options.seed()};
  const Index largest = options.number("max-size", machine.largest_working_set(),
                                       smallest_working_set, 16 * kib * mib);

  const Plan chosen = plan(preset, machine, largest, options.filter());
  const std::vector<std::string> names = chosen.names();
  if (names.empty()) {
    throw std::invalid_argument("no row of the " + preset_name + " preset matches '" +
                                options.text("filter") + "'; --preset full --list names them all");
  }
  if (options.has("list")) {
    for (const std::string& name : names) std::cout << name << '\n';
    return 0;
  }

  // Fail early if it cannot be written, but keep an earlier result until there is a new one.
  const std::string path = options.text("out");
  if (options.has("out")) {
    const bool is_new = !std::filesystem::exists(std::filesystem::symlink_status(path_of(path)));
    write_file(path, std::ios::app, [](std::ostream&) {});
    if (is_new) std::filesystem::remove(path_of(path));
  }

  stop_gently_on_signals();
  print_machine(machine, placement, std::cout);
  const Results results = measure(chosen, machine, placement, method, std::cerr);
  // First the file: after Ctrl-C, the other end of a pipe may be gone.
  const bool saves = options.has("out") && (results.signal == 0 || !results.rows.empty());
  std::exception_ptr failure_to_save;
  try {
    if (saves) {
      write_file(path, std::ios::trunc, [&](std::ostream& file) {
        write_json(file, results, machine, placement, method, preset_name);
      });
    }
  } catch (const std::system_error&) {
    // With a full disk, the tables are all that is left of the run.
    failure_to_save = std::current_exception();
  }

  (options.has("filter") ? print_rows : print_summary)(results, machine, std::cout);
  print_conclusions(results, machine, std::cout);
  if (failure_to_save) std::rethrow_exception(failure_to_save);
  if (results.signal != 0) {
    std::cout << "\nInterrupted after " << results.rows.size() << " of " << chosen.rows.size()
              << " rows" << (saves ? ", which are in " + path : "") << ".\n";
  } else if (saves) {
    std::cout << "\nAll " << results.rows.size() << " rows are in " << path << ".\n";
  }
  const int status = verdict(results, std::cerr);
  return status == 0 && results.signal != 0 ? 128 + results.signal : status;
}

}  // namespace
}  // namespace lanewise::bench

int main(int argc, char** argv) {
  using namespace lanewise::bench;
  return Program{.name = "lanewise-bench",
                 .usage = usage,
                 .switches = {"compare"},
                 .with_values = {"preset", "out", "max-size", "repetitions", "cpus", "fail-slower"},
                 .run = run,
                 .with_operands = "compare"}
      .main(argc, argv);
}
