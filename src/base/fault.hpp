#pragma once

// An error as data. Arguments, dtypes and enumerators stay typed until a front words the error, so
// that C can say `LW_F32` where C++ says `f32` and Python `float32`.

#include <concepts>
#include <initializer_list>
#include <string>
#include <variant>
#include <vector>

#include "base/enumerations.hpp"
#include "base/index.hpp"
#include "lanewise/error.hpp"

namespace lanewise::detail {

/// The name of an argument or an option, with its index if it is an item of a list.
struct Name {
  constexpr Name(const char* name) : text(name) {}
  Name(const char* list, std::integral auto item) : text(list), index(static_cast<Index>(item)) {}

  const char* text;
  Index index = -1;
};

inline constexpr Name unnamed = nullptr;

using Term = std::variant<std::string, Name, ElementType, Enumerator>;
using Phrase = std::vector<Term>;

/// Every `Error` that the library throws can also be caught as a `Fault`.
struct Fault {
  Error::Kind kind;
  const char* call;  // null if a front refused the argument itself
  Name argument;
  Phrase got;             // "has shape [2]"
  Phrase needed;          // "that of x, [3]", or empty
  Name source = unnamed;  // the front's argument, if `call` is a constructor such as `View`
  std::string advice{};
};

std::string to_string(const Scalar& scalar);

/// A borrowed value that becomes a `Term` only when the error is thrown. This keeps strings and
/// their destructors out of the functions that check arguments.
class Part {
 public:
  Part(const char* text)
      : value_(text),
        read_([](const void* p) -> Term { return std::string(static_cast<const char*>(p)); }) {}

  template <class T>
  Part(const T& value) : value_(&value), read_(read<T>) {}

  Term term() const { return read_(value_); }

 private:
  template <class T>
  static Term read(const void* pointer) {
    const T& value = *static_cast<const T*>(pointer);
    if constexpr (std::is_constructible_v<Term, T>) {
      return value;
    } else if constexpr (std::is_enum_v<T>) {
      return enumerator_of(value);
    } else {
      return to_string(value);
    }
  }

  const void* value_;
  Term (*read_)(const void*);
};

using Parts = std::initializer_list<Part>;

/// Throws an `Error`. Operators do so through a `Check`, which supplies `call`.
[[noreturn, gnu::cold]] void refuse(Name argument, Parts got, Parts needed = {},
                                    Error::Kind kind = Error::Kind::value,
                                    const char* call = nullptr);

/// Returns `convert()`, and blames any fault in it on this argument of a front.
template <class Convert>
[[gnu::always_inline]] inline auto converting(Name argument, Convert convert) try {
  return convert();
} catch (Fault& fault) {
  (fault.call != nullptr ? fault.source : fault.argument) = argument;
  throw;
}

/// Words faults with the names of C++. A front overrides the names that it spells otherwise.
class Wording {
 public:
  /// "out has shape [2], but needs that of x, [3]"
  std::string sentence(const Fault& fault) const;
  std::string text(const Phrase& phrase) const;

  virtual std::string argument(Name name) const;
  virtual std::string dtype(ElementType type) const { return to_string(type); }
  virtual std::string enumerator(Enumerator value) const;
};

}  // namespace lanewise::detail
