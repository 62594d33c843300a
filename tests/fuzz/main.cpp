#include <cstdio>
#include <cstdlib>
#include <vector>

#include "fuzz/calls.hpp"

// Every call makes and frees many buffers, which the usual quarantine slows down.
extern "C" const char* __asan_default_options() {  // NOLINT(bugprone-reserved-identifier)
  return "quarantine_size_mb=4:malloc_context_size=0";
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lanewise::fuzz;
  static const std::vector listed(calls.begin(), calls.end());

  Arguments arguments({data, size});
  const auto [name, call] = arguments.pick(listed);
  try {
    call(arguments);
  } catch (const Discard&) {
    return 0;
  } catch (const Finding& finding) {
    const char* tier = "";
    lw_isa(&tier);
    std::fprintf(stderr, "lw_%s on %s: %s\n", name.c_str(), tier, finding.what.c_str());
    arguments.print();
    std::abort();
  }
  return 0;
}
