#include "common/lines.hpp"
#include "common/pages.hpp"
#include "targets/rivals/rivals.hpp"

namespace lanewise::bench::LANEWISE_BUILD {
namespace {

/// The `n` f32 fill whole groups of pages.
template <Walk walk>
void stream_copy(const std::byte* x, std::byte* out, Index n) {
  for (Index offset = 0; offset < bytes_of(DType::f32, n); offset += cache_line) {
    if (walk == Walk::prefetch_pages) prefetch_next_group(x, offset);
    const Index at = walk == Walk::pages_in_turn ? across_pages(offset) : offset;
    const auto* from = reinterpret_cast<const Vector*>(x + at);
    auto* to = reinterpret_cast<Vector*>(out + at);
    for (Index v = 0; v < vectors_per_line; ++v) stream(to + v, from[v]);
  }
  finish_stream_stores();
}

}  // namespace

std::vector<Spelling> stream_copies() {
  return {{"copy", DType::f32, "one_stream", stream_copy<Walk::straight>},
          {"copy", DType::f32, "pages_in_turn", stream_copy<Walk::pages_in_turn>},
          {"copy", DType::f32, "prefetch_pages", stream_copy<Walk::prefetch_pages>}};
}

}  // namespace lanewise::bench::LANEWISE_BUILD
