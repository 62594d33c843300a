#include <cstdio>
#include <cstdlib>

#include "fuzz/calls.hpp"

// Every call makes and frees many buffers, which the usual quarantine slows down.
extern "C" const char* __asan_default_options() {  // NOLINT(bugprone-reserved-identifier)
  return "quarantine_size_mb=4:malloc_context_size=0";
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lanewise::fuzz;
#define NAMED(call) std::pair<const char*, Call*>(#call, call)
  static constexpr std::array calls{NAMED(compare),
                                    NAMED(combine),
                                    NAMED(pack),
                                    NAMED(unpack),
                                    NAMED(count),
                                    NAMED(nonzero),
                                    NAMED(minimum),
                                    NAMED(maximum),
                                    NAMED(route),
                                    NAMED(compress),
                                    NAMED(compress_bits),
                                    NAMED(compress_if),
                                    NAMED(expand),
                                    NAMED(masked_copy),
                                    NAMED(masked_fill),
                                    NAMED(where),
                                    NAMED(copy),
                                    NAMED(reverse),
                                    NAMED(reverse_sequences),
                                    NAMED(squeeze),
                                    NAMED(squeeze_all),
                                    NAMED(unsqueeze),
                                    NAMED(from_dlpack),
                                    NAMED(sequence_mask),
                                    NAMED(band_mask),
                                    NAMED(mse),
                                    NAMED(l1),
                                    NAMED(smooth_l1),
                                    NAMED(bce),
                                    NAMED(nll),
                                    NAMED(cross_entropy)};
#undef NAMED

  Arguments arguments({data, size});
  const auto [name, call] = arguments.pick(calls);
  try {
    call(arguments);
  } catch (const Discard&) {
    return 0;
  } catch (const Finding& finding) {
    const char* tier = "";
    lw_isa(&tier);
    std::fprintf(stderr, "lw_%s on %s: %s\n", name, tier, finding.what.c_str());
    arguments.print();
    std::abort();
  }
  return 0;
}
