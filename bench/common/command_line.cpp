#include "common/command_line.hpp"

#include <getopt.h>

#include <array>
#include <charconv>
#include <iostream>
#include <regex>
#include <sstream>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "cases/inputs.hpp"

namespace lanewise::bench {
namespace {

constexpr std::array<std::pair<std::string_view, Index>, 4> units{
    {{"GiB", 1024 * mib}, {"MiB", mib}, {"KiB", kib}, {"", 1}}};

}  // namespace

CommandLine::CommandLine(int argc, char** argv, const std::vector<const char*>& switches,
                         const std::vector<const char*>& with_values, const char* with_operands) {
  std::vector<option> options;
  options.reserve(switches.size() + with_values.size() + 1);
  for (const char* name : switches) options.push_back({name, no_argument, nullptr, 0});
  for (const char* name : with_values) options.push_back({name, required_argument, nullptr, 0});
  options.push_back({});

  // getopt_long names the option that it refuses.
  for (int found = 0, status;
       (status = getopt_long(argc, argv, "", options.data(), &found)) >= 0;) {
    if (status != 0) throw std::invalid_argument("--help lists the options");
    values_[options[found].name] = optarg == nullptr ? "" : optarg;
  }
  operands_.assign(argv + optind, argv + argc);
  if (!operands_.empty() && (with_operands == nullptr || !has(with_operands))) {
    throw std::invalid_argument("'" + operands_[0] + "' is not an option; --help lists them");
  }
}

std::string CommandLine::text(const std::string& name, const std::string& fallback) const {
  return has(name) ? values_.at(name) : fallback;
}

Index CommandLine::number(const std::string& name, Index fallback, Index least, Index most) const {
  if (!has(name)) return fallback;
  const std::string& given = values_.at(name);
  Index value = 0;
  const auto [rest, error] = std::from_chars(given.data(), given.data() + given.size(), value);
  for (const auto& [suffix, unit] : units) {
    const bool fits = error == std::errc{} && value >= 0 && value <= most / unit;
    if (fits && suffix == rest && value * unit >= least) return value * unit;
  }
  throw std::invalid_argument("--" + name + " is '" + given + "'; it needs a whole number from " +
                              size_name(least) + " to " + size_name(most));
}

std::uint64_t CommandLine::seed() const { return number("seed", default_seed, 0, 999'999'999); }

std::function<bool(const std::string&)> CommandLine::filter() const {
  try {
    return [pattern = std::regex(text("filter"))](const std::string& name) {
      return std::regex_search(name, pattern);
    };
  } catch (const std::regex_error& error) {
    throw std::invalid_argument("--filter is '" + text("filter") +
                                "', which is not a regular expression: " + error.what());
  }
}

int Program::main(int argc, char** argv) && try {
  switches.insert(switches.end(), {"help", "list"});
  // First, because an abbreviation stands for the first option that it fits: --f is --filter.
  with_values.insert(with_values.begin(), {"filter", "seed"});
  const CommandLine options(argc, argv, switches, with_values, with_operands);
  if (!options.has("help")) return run(options);
  std::cout << usage;
  return 0;
} catch (const std::exception& error) {
  std::cerr << name << ": " << error.what() << '\n';
  return 2;
}

std::string joined(const std::vector<std::string>& words, const std::string& between) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : between) + word;
  return text;
}

std::vector<int> cpus_in(const std::string& list) {
  std::vector<int> cpus;
  static const std::regex range(R"((\d{1,4})(?:-(\d{1,4}))?)");
  std::istringstream ranges(list + ',');
  for (std::string text; std::getline(ranges, text, ',');) {
    std::smatch ends;
    if (!std::regex_match(text, ends, range)) return {};
    const int first = std::stoi(ends[1]), last = ends[2].matched ? std::stoi(ends[2]) : first;
    if (last < first) return {};
    for (int cpu = first; cpu <= last; ++cpu) cpus.push_back(cpu);
  }
  return cpus;
}

std::string list_of(const std::vector<int>& cpus) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < cpus.size(); first = ++last) {
    while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) ++last;
    ranges.push_back(std::to_string(cpus[first]));
    if (last > first) ranges.back() += '-' + std::to_string(cpus[last]);
  }
  return joined(ranges, ",");
}

std::string size_name(Index bytes) {
  for (const auto& [suffix, unit] : units) {
    if (bytes >= unit && bytes % unit == 0) return std::to_string(bytes / unit).append(suffix);
  }
  return "0";
}

}  // namespace lanewise::bench
