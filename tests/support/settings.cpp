#include "support/settings.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace lanewise::test {
namespace {

std::optional<std::string_view> text(const char* variable) {
  const char* value = std::getenv(variable);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::optional<std::uint64_t> number(const char* variable) {
  const auto digits = text(variable);
  if (!digits) return std::nullopt;
  std::uint64_t value = 0;
  const char* end = digits->data() + digits->size();
  const auto [stop, error] = std::from_chars(digits->data(), end, value);
  if (error != std::errc{} || stop != end) {
    throw std::invalid_argument(std::string(variable) + " needs a whole number");
  }
  return value;
}

}  // namespace

const Settings& settings() {
  static const Settings current{
      .isa = text("LANEWISE_TEST_ISA"),
      .thin = std::max<std::uint64_t>(number("LANEWISE_TEST_THIN").value_or(1), 1),
      .seed = number("LANEWISE_TEST_SEED").value_or(1),
      .only_case = number("LANEWISE_TEST_CASE")};
  return current;
}

}  // namespace lanewise::test
