#include <lanewise/lanewise.h>
#include <string.h>

#include "expect.h"

static void filter(void) {
  const float numbers[] = {3, 1, 4, 1, 5};
  float kept[5];
  const lw_view x = {.data = numbers, .dtype = LW_F32, .rank = 1, .shape = {5}};
  lw_view out = {.data = kept, .dtype = LW_F32, .rank = 1, .shape = {5}};
  int64_t count = 0;
  EXPECT(lw_compress_if(&x, LW_GREATER, lw_float(2), &out, &count, NULL) == LW_OK);
  EXPECT(count == 3 && kept[0] == 3 && kept[1] == 4 && kept[2] == 5);

  out.shape[0] = 2;
  EXPECT(lw_compress_if(&x, LW_GREATER, lw_float(2), &out, &count, NULL) == LW_BAD_VALUE);
  EXPECT(strstr(lw_last_error(), "lw_compress_if: ") == lw_last_error());
}

static void backwards(void* tasks_run, int64_t n, void (*task)(void*, int64_t), void* data) {
  *(int64_t*)tasks_run += n;
  while (n > 0) task(data, --n);
}

/* Large enough for threads: OpenMP's without an execution, and the host's with one. */
static void reverse_large(const lw_execution* execution) {
  enum { size = 1 << 22 };
  static int32_t numbers[size], reversed[size];
  for (int32_t i = 0; i < size; ++i) numbers[i] = i, reversed[i] = -1;
  const lw_view x = {.data = numbers, .dtype = LW_I32, .rank = 1, .shape = {size}};
  const lw_view out = {.data = reversed, .dtype = LW_I32, .rank = 1, .shape = {size}};
  const lw_options options = {.struct_size = sizeof options, .execution = execution};
  EXPECT(lw_reverse(&x, (int64_t[]){0}, 1, &out, &options) == LW_OK);
  for (int32_t i = 0; i < size; ++i) EXPECT(reversed[i] == size - 1 - i);
}

int main(void) {
  EXPECT(strcmp(lw_version(), LANEWISE_VERSION) == 0);
  filter();

  int64_t tasks_run = 0;
  const lw_execution pool = {
      .struct_size = sizeof pool, .parallel_for = backwards, .context = &tasks_run};
  EXPECT(lw_set_max_threads(4) == LW_OK);
  reverse_large(NULL);
  reverse_large(&pool);
  EXPECT(tasks_run > 1);
  return 0;
}
