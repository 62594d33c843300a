#define CATCH_CONFIG_RUNNER

#include <algorithm>
#include <exception>
#include <iostream>

#include "lanewise/runtime.hpp"
#include "support/catch.hpp"
#include "support/settings.hpp"

int main(int argc, char** argv) try {
  if (const auto isa = lanewise::test::settings().isa) {
    const auto available = lanewise::available_isas();
    if (std::find(available.begin(), available.end(), *isa) == available.end()) {
      std::cout << "Skipped: this CPU or this build lacks the tier " << *isa << '\n';
      return LANEWISE_SKIP_CODE;
    }
    lanewise::set_isa(*isa);
  }
  // Catch2 2 returns the number of failures, which must not pass for a skip.
  return Catch::Session().run(argc, argv) == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
