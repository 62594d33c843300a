#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "cases/array.hpp"

namespace lanewise::bench {

/// Long options: `--name`, `--name value` or `--name=value`. Bad ones throw `invalid_argument`.
/// An abbreviation stands for the first name that it fits, unless it fits one in each list.
class CommandLine {
 public:
  CommandLine(int argc, char** argv, const std::vector<const char*>& switches,
              const std::vector<const char*>& with_values, const char* with_operands = nullptr);

  /// The words that are not options. Only the switch `with_operands` allows any.
  const std::vector<std::string>& operands() const { return operands_; }

  bool has(const std::string& name) const { return values_.contains(name); }
  std::string text(const std::string& name, const std::string& fallback = "") const;
  /// A whole number in [`least`, `most`], which may end in KiB, MiB or GiB.
  Index number(const std::string& name, Index fallback, Index least, Index most) const;
  /// The value of `--seed`.
  std::uint64_t seed() const;
  /// Tells whether a row's name contains a match of `--filter`.
  std::function<bool(const std::string&)> filter() const;

 private:
  std::map<std::string, std::string> values_;
  std::vector<std::string> operands_;
};

/// A benchmark program. Each has `--help`, `--list`, `--filter` and `--seed` beside its own
/// options.
struct Program {
  const char* name;
  const char* usage;
  std::vector<const char*> switches;
  std::vector<const char*> with_values;
  /// Returns the exit status.
  int (*run)(const CommandLine& options);
  const char* with_operands = nullptr;

  /// Prints the usage or calls `run`. An exception becomes a message and the status 2.
  int main(int argc, char** argv) &&;
};

std::string joined(const std::vector<std::string>& words, const std::string& between);

/// The numbers in a list such as "0,4-7", in its order. Empty if it is no such list.
std::vector<int> cpus_in(const std::string& list);
std::string list_of(const std::vector<int>& cpus);

/// "16KiB", "128MiB": the largest unit that divides `bytes`.
std::string size_name(Index bytes);

}  // namespace lanewise::bench
