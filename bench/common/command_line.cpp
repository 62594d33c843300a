#include "common/command_line.hpp"

#include <algorithm>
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

[[noreturn]] void refuse_option(const std::string& option, const std::string& why) {
  throw std::invalid_argument("'" + option + "' " + why + "; --help lists the options");
}

/// The name that equals `start`, or else the first that begins with it, or else an empty one.
std::string completed(std::string_view start, const std::vector<const char*>& names) {
  if (std::ranges::find(names, start) != names.end()) return std::string(start);
  const auto found = std::ranges::find_if(
      names, [&](std::string_view name) { return !start.empty() && name.starts_with(start); });
  return found == names.end() ? "" : *found;
}

struct Option {
  std::string name;
  bool takes_value;
};

Option option_spelled(const std::string& spelling, const std::vector<const char*>& switches,
                      const std::vector<const char*>& with_values) {
  const std::string start = spelling.starts_with("--") ? spelling.substr(2) : "";
  const std::string plain = completed(start, switches), valued = completed(start, with_values);
  if (plain.empty() && valued.empty()) refuse_option(spelling, "is unknown");
  if (valued.empty() || plain == start) return {plain, false};
  if (plain.empty() || valued == start) return {valued, true};
  refuse_option(spelling, "may be --" + plain + " or --" + valued);
}

}  // namespace

// Windows has no `getopt_long`, and the C libraries that have one differ on abbreviations.
CommandLine::CommandLine(int argc, char** argv, const std::vector<const char*>& switches,
                         const std::vector<const char*>& with_values, const char* with_operands) {
  bool options_have_ended = false;
  for (int next = 1; next < argc;) {
    const std::string word = argv[next++];
    if (options_have_ended || word.size() < 2 || word[0] != '-') {
      operands_.push_back(word);
    } else if (word == "--") {
      options_have_ended = true;
    } else {
      const std::size_t equals = word.find('=');
      const Option option = option_spelled(word.substr(0, equals), switches, with_values);
      std::string& value = values_[option.name];
      if (equals != std::string::npos) {
        if (!option.takes_value) refuse_option("--" + option.name, "takes no value");
        value = word.substr(equals + 1);
      } else if (option.takes_value) {
        if (next == argc) refuse_option("--" + option.name, "needs a value");
        value = argv[next++];
      }
    }
  }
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
