#include "base/fault.hpp"

#include <array>
#include <charconv>

namespace lanewise::detail {

// The data is a second base and no member of `Error`, which plugins that hold different versions of
// the library share, and whose layout must therefore stay as it is.
struct ErrorWithFault : Error, Fault {
  ErrorWithFault(const std::string& message, const Fault& fault)
      : Error(fault.kind, message), Fault(fault) {}
};

void refuse(Name argument, Parts got, Parts needed, Error::Kind kind, const char* call) {
  Fault fault{kind, call, argument, {}, {}};
  for (const Part& part : got) fault.got.push_back(part.term());
  for (const Part& part : needed) fault.needed.push_back(part.term());
  const std::string prefix = call != nullptr ? std::string(call) + ": " : "";
  throw ErrorWithFault(prefix + Wording().sentence(fault), fault);
}

std::string Wording::sentence(const Fault& fault) const {
  std::string result = fault.argument.text != nullptr ? argument(fault.argument) + " " : "";
  result += text(fault.got);
  if (!fault.needed.empty()) result += ", but needs " + text(fault.needed);
  return fault.advice.empty() ? result : result + "; " + fault.advice;
}

std::string Wording::text(const Phrase& phrase) const {
  std::string result;
  for (const Term& term : phrase) {
    if (const auto* words = std::get_if<std::string>(&term)) result += *words;
    if (const auto* name = std::get_if<Name>(&term)) result += argument(*name);
    if (const auto* type = std::get_if<ElementType>(&term)) result += dtype(*type);
    if (const auto* value = std::get_if<Enumerator>(&term)) result += enumerator(*value);
  }
  return result;
}

std::string Wording::argument(Name name) const {
  const std::string text = name.text;
  return name.index < 0 ? text : text + "[" + std::to_string(name.index) + "]";
}

std::string Wording::enumerator(Enumerator value) const {
  return std::string(value.type).append("::").append(value.name());
}

std::string to_string(const Scalar& scalar) {
  std::array<char, 32> digits{};
  const auto print = [&](auto value) {
    return std::to_chars(digits.data(), digits.data() + digits.size(), value);
  };
  return {digits.data(), std::visit(print, scalar.value()).ptr};
}

}  // namespace lanewise::detail
