// Runs the snippets of the README and the docs, from the top of the checkout.

#include <fstream>
#include <iostream>
#include <sstream>
#include <string>

#include "snippets/expect.h"

namespace {

int failures = 0;

std::ostream& fail(const char* page, int line) {
  ++failures;
  return std::cerr << page << ':' << line << ": ";
}

std::string without_indentation(std::istream&& in) {
  std::string text = "\n";
  for (std::string line; std::getline(in >> std::ws, line);) text += line + '\n';
  return text;
}

}  // namespace

void expect_number(const char* page, int line, double got, double expected) {
  if (got != expected) fail(page, line) << "got " << got << ", not " << expected << '\n';
}

void expect_text(const char* page, int line, const char* got, const char* expected) {
  if (std::string(got) != expected)
    fail(page, line) << "got " << got << ", not " << expected << '\n';
}

void expect_excerpt(const char* page, int line, const char* path, const char* excerpt) {
  const std::string file = without_indentation(std::ifstream(path));
  if (file.find(without_indentation(std::istringstream(excerpt))) != std::string::npos) return;
  fail(page, line) << path << " does not hold these lines\n";
}

int main() {
  run_c_snippets();
  run_cpp_snippets();
  return failures == 0 ? 0 : 1;
}
