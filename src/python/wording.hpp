#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "python/convert.hpp"

namespace lanewise::python {

/// Words the faults of one call with the names that Python gives to things.
struct PythonWording final : detail::Wording {
  std::string argument(detail::Name name) const override {
    for (const auto [library, python] : aliases) {
      if (library != nullptr && name.text == std::string_view(library)) name.text = python;
    }
    if (!has_out && name.text == std::string_view("out")) return "the result";
    return Wording::argument(name);
  }

  std::string dtype(ElementType type) const override {
    constexpr const char* names[] = {"bool",     "int8",    "int16",  "int32",  "int64",
                                     "uint8",    "uint16",  "uint32", "uint64", "float16",
                                     "bfloat16", "float32", "float64"};
    if (type.dtype() <= DType::f64) return names[static_cast<int>(type.dtype())];
    const auto known = std::ranges::find(elements, type, &Element::type);
    return known != elements.end() ? to_string(*known) : to_string(type);
  }

  /// Whether the dtype that the fault complains of is one of `elements`.
  bool is_about_data(const detail::Fault& fault) const {
    return std::ranges::any_of(fault.got, [&](const detail::Term& term) {
      const auto* const type = std::get_if<ElementType>(&term);
      return type != nullptr && std::ranges::count(elements, *type, &Element::type) > 0;
    });
  }

  std::string enumerator(detail::Enumerator value) const override {
    return std::string("'").append(choices_of(value)[value.value]).append("'");
  }

  std::string reason(detail::Fault fault) const {
    if (fault.call == nullptr && fault.argument.text != nullptr) {  // the binding's own refusal
      const std::string got = Wording::argument(fault.argument) + ": " + text(fault.got);
      return fault.needed.empty() ? got : got + ", needs " + text(fault.needed);
    }
    if (fault.source.text == nullptr) return sentence(fault);
    // The argument of `Mask` is the source itself, which needs no second name.
    if (fault.call == std::string_view("Mask")) fault.argument = unnamed;
    return Wording::argument(fault.source) + ": " + sentence(fault);
  }

  /// An argument that has one name in the library and another in Python.
  struct Alias {
    const char* library;
    const char* python;
  };

  std::array<Alias, 2> aliases{};
  bool has_out = false;
  // The dtypes of the data, of which the library may know only the size.
  std::vector<Element> elements;
};

}  // namespace lanewise::python
