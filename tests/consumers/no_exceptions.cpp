#include <lanewise/lanewise.h>

#include <cstring>

#include "expect.h"

int main() {
  const bool flags[] = {true, false, true};
  lw_mask mask{};
  mask.view.data = flags;
  mask.view.dtype = LW_BOOL;
  mask.view.rank = 1;
  mask.view.shape[0] = 3;
  int64_t count = 0;
  EXPECT(lw_count(&mask, &count, nullptr) == LW_OK && count == 2);

  mask.view.shape[0] = -3;
  EXPECT(lw_count(&mask, &count, nullptr) == LW_BAD_VALUE);
  EXPECT(std::strstr(lw_last_error(), "lw_count: mask ") != nullptr);
}
