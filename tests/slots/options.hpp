#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lanewise::slots {

struct Options {
  enum class Mode { check, time, list, help };

  /// Throws `std::invalid_argument` for a bad command line.
  static Options parse(std::span<char* const> arguments);

  bool selects(const std::string& entry) const;

  Mode mode = Mode::check;
  std::vector<std::string> patterns;
  std::vector<std::string_view> tiers;
  std::uint64_t seed = 0;
  std::int64_t effort = 1;
  std::optional<double> density;
  /// The choices that are the same in every case, by name.
  std::map<std::string_view, std::string_view> pinned;
};

extern const std::string_view usage;

/// Throws `std::invalid_argument`, which names `what`, for anything but a number from 0 up.
std::int64_t parse_count(std::string_view what, std::string_view text);

}  // namespace lanewise::slots
