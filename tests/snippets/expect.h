#ifndef LANEWISE_SNIPPETS_EXPECT_H
#define LANEWISE_SNIPPETS_EXPECT_H

/* The checks that extract.awk writes into the snippets. Each reports a failure and goes on. */

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

void run_c_snippets(void);
void run_cpp_snippets(void);

void expect_number(const char* page, int line, double got, double expected);
void expect_text(const char* page, int line, const char* got, const char* expected);
void expect_excerpt(const char* page, int line, const char* path, const char* excerpt);

#ifdef __cplusplus
}
#endif

#define EXPECT_NUMBER(got, expected) expect_number(__FILE__, __LINE__, got, expected)
#define EXPECT_EXCERPT(path, excerpt) expect_excerpt(__FILE__, __LINE__, path, excerpt)

/* For C, where an array need not know its length: compares as many elements as are given. */
#define EXPECT_NUMBERS(got, ...)                                           \
  do {                                                                     \
    const double expected_[] = {__VA_ARGS__};                              \
    for (size_t i_ = 0; i_ < sizeof expected_ / sizeof *expected_; ++i_) { \
      EXPECT_NUMBER((got)[i_], expected_[i_]);                             \
    }                                                                      \
  } while (0)

#ifdef __cplusplus

#include <lanewise/nn.hpp>
#include <sstream>
#include <string>
#include <type_traits>

#define EXPECT_VALUES(got, expected) expect_text(__FILE__, __LINE__, text_of(got).c_str(), expected)

/// As the pages write values: to six digits, with a space between them.
template <class T>
std::string text_of(const T& value) {
  if constexpr (std::is_convertible_v<T, std::string_view>) {
    return std::string(value);
  } else if constexpr (std::is_arithmetic_v<T>) {
    return (std::ostringstream() << +value).str();
  } else if constexpr (std::is_same_v<T, lanewise::Tensor>) {
    return text_of(value.template to_vector<double>());
  } else {
    std::string text;
    for (const auto& item : value) text += (text.empty() ? "" : " ") + text_of(item);
    return text;
  }
}

#endif
#endif
