#include "slots/options.hpp"

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "support/settings.hpp"

namespace lanewise::slots {

const std::string_view usage = R"(usage: lanewise-slots [OPTION...] [PATTERN...]

Checks each kernel of each tier against a plain reference, between guard pages. A pattern is a
slot or an entry, and may have * for any text: where, compress/4, 'm*imum/f32'.

  --list            print the entries
  --tier NAME       only this tier; may be repeated
  --seed N          draw other cases
  --effort N        run N times as many cases
  --time            check one plain case of each entry, then time it, in ns per element
  --elements N      the length of every case; 16384 when timing
  --density P       the share of set mask entries; 0.5 when timing
  --with NAME=VALUE pin a choice, such as mask=bits. Timings and failures show a case's choices,
                    and the value ? shows what one can be

It also reads LANEWISE_TEST_ISA, LANEWISE_TEST_SEED, LANEWISE_TEST_THIN and LANEWISE_TEST_CASE.
)";

namespace {

template <class Number>
Number parse_up_to(Number most, std::string_view what, std::string_view text) {
  Number value = 0;
  std::istringstream digits{std::string(text)};
  if (digits >> value && digits.eof() && value >= 0 && value <= most) return value;
  throw std::invalid_argument(std::string(what) + " cannot be \"" + std::string(text) + '"');
}

/// Whether the pattern matches all of the entry, or all of it before a slash.
bool begins(std::string_view pattern, std::string_view entry) {
  if (pattern.empty()) return entry.empty() || entry[0] == '/';
  if (pattern[0] == '*')
    return begins(pattern.substr(1), entry) || (!entry.empty() && begins(pattern, entry.substr(1)));
  return entry.starts_with(pattern[0]) && begins(pattern.substr(1), entry.substr(1));
}

}  // namespace

std::int64_t parse_count(std::string_view what, std::string_view text) {
  return parse_up_to(INT64_MAX, what, text);
}

Options Options::parse(std::span<char* const> arguments) {
  Options options;
  options.seed = test::settings().seed;
  for (auto next = arguments.begin(); next != arguments.end();) {
    const std::string word = *next++;
    const auto value = [&]() -> std::string_view {
      if (next == arguments.end()) throw std::invalid_argument(word + " needs a value");
      return *next++;
    };
    if (word == "--help") {
      options.mode = Mode::help;
    } else if (word == "--list") {
      options.mode = Mode::list;
    } else if (word == "--time") {
      options.mode = Mode::time;
    } else if (word == "--tier") {
      options.tiers.push_back(value());
    } else if (word == "--seed") {
      options.seed = parse_count(word, value());
    } else if (word == "--effort") {
      options.effort = parse_count(word, value());
    } else if (word == "--elements") {
      options.pinned["elements"] = value();
    } else if (word == "--density") {
      options.density = parse_up_to(1.0, word, value());
    } else if (word == "--with") {
      const std::string_view pin = value();
      const std::size_t equals = pin.find('=');
      if (equals == pin.npos) throw std::invalid_argument("--with needs NAME=VALUE");
      options.pinned[pin.substr(0, equals)] = pin.substr(equals + 1);
    } else if (word.starts_with('-')) {
      throw std::invalid_argument("there is no option " + word + "; try --help");
    } else {
      options.patterns.push_back(word);
    }
  }
  if (const auto isa = test::settings().isa; isa && options.tiers.empty()) options.tiers = {*isa};
  return options;
}

bool Options::selects(const std::string& entry) const {
  const auto matches = [&](const std::string& pattern) { return begins(pattern, entry); };
  return patterns.empty() || std::any_of(patterns.begin(), patterns.end(), matches);
}

}  // namespace lanewise::slots
