#include "kernels/simd/vector.hpp"

namespace lanewise::LANEWISE_TIER {

// The compiler vectorises this as well as we could.
template <class Winner>
static void renumber(const std::byte* __restrict of_group, int base, Index n,
                     std::byte* __restrict winner) {
  for (Index i = 0; i < n; ++i) {
    const auto local = std::to_integer<Winner>(of_group[i]);
    const Winner earlier = base == 0 ? 0 : load_scalar<Winner>(winner + i * sizeof(Winner));
    store_scalar(winner + i * sizeof(Winner),
                 local == 0 ? earlier : static_cast<Winner>(base + local));
  }
}

constinit const slot::renumber_u8 generic::renumber_u8 = renumber<u8>;
constinit const slot::renumber_u16 generic::renumber_u16 = renumber<u16>;
constinit const slot::renumber_u32 generic::renumber_u32 = renumber<u32>;
constinit const slot::renumber_u64 generic::renumber_u64 = renumber<u64>;

}  // namespace lanewise::LANEWISE_TIER
