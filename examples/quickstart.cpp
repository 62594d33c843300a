#include <cstdio>
#include <lanewise/lanewise.hpp>
#include <vector>

namespace lw = lanewise;

int main() {
  std::vector<float> x{3, 1, 4, 1, 5}, kept(x.size());
  kept.resize(lw::compress_if(x, lw::Compare::greater, 2.0f, kept));  // kept: 3 4 5
  lw::minimum({kept, 4.5f}, kept);                                    // kept: 3 4 4.5
  lw::reverse(kept, {0}, kept);                                       // kept: 4.5 4 3
  for (float value : kept) std::printf("%g\n", value);
}
