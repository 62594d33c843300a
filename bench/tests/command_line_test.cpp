#include "common/command_line.hpp"

#include <stdexcept>

#include "support/catch.hpp"

namespace lanewise::bench {
namespace {

CommandLine parsed(std::vector<std::string> words) {
  std::vector<char*> argv{nullptr};
  for (std::string& word : words) argv.push_back(word.data());
  return {static_cast<int>(argv.size()),
          argv.data(),
          {"compare", "list"},
          {"filter", "fail-slower", "fail", "cpus"},
          "compare"};
}

std::string refusal_of(const std::vector<std::string>& words) {
  try {
    parsed(words);
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "";
}

TEST_CASE("a value follows its option or an equals sign, and the last one counts") {
  CHECK(parsed({"--filter", "a"}).text("filter") == "a");
  CHECK(parsed({"--filter=a=b"}).text("filter") == "a=b");
  CHECK(parsed({"--filter=", "--list"}).text("filter", "absent").empty());
  CHECK(parsed({"--filter", "--list"}).text("filter") == "--list");
  CHECK(parsed({"--filter", "a", "--filter", "b"}).text("filter") == "b");
}

TEST_CASE("an abbreviation stands for the first option that it fits") {
  CHECK(parsed({"--l"}).has("list"));
  CHECK(parsed({"--f=a"}).text("filter") == "a");
  CHECK(parsed({"--fa", "5"}).has("fail-slower"));
  CHECK(parsed({"--fail", "5"}).has("fail"));
}

TEST_CASE("operands stand anywhere, and two dashes end the options") {
  CHECK(parsed({"a", "--compare", "-", "--", "--list"}).operands() ==
        std::vector<std::string>{"a", "-", "--list"});
}

TEST_CASE("a bad option is named, with what is wrong") {
  CHECK(refusal_of({"--fast"}).starts_with("'--fast' is unknown"));
  CHECK(refusal_of({"-l"}).starts_with("'-l' is unknown"));
  CHECK(refusal_of({"--=a"}).starts_with("'--' is unknown"));
  CHECK(refusal_of({"--c"}).starts_with("'--c' may be --compare or --cpus"));
  CHECK(refusal_of({"--list=1"}).starts_with("'--list' takes no value"));
  CHECK(refusal_of({"--fil"}).starts_with("'--filter' needs a value"));
  CHECK(refusal_of({"a"}).starts_with("'a' is not an option"));
}

}  // namespace
}  // namespace lanewise::bench
