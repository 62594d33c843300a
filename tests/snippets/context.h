#ifndef LANEWISE_SNIPPETS_CONTEXT_H
#define LANEWISE_SNIPPETS_CONTEXT_H

/* What the C snippets use without declaring it. */

#include <lanewise/lanewise.h>
#include <math.h>

#include "snippets/expect.h"

#define inf INFINITY

/* Two queries and five keys. */
static float score_data[10] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
static const lw_view scores = {.data = score_data, .dtype = LW_F32, .rank = 2, .shape = {2, 5}};

/* The start of DLPack's DLManagedTensor: a 2 x 5 array of f32 on the CPU. */
static const struct {
  struct {
    void* data;
    int32_t device_type, device_id, ndim;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
  } dl_tensor;
} managed[] = {{{score_data, 1, 0, 2, 2, 32, 1, (int64_t[]){2, 5}, NULL, 0}}};

static uint8_t pixels[] = {1, 2, 3, 4, 5, 6};
static const lw_view image = {.data = pixels, .dtype = LW_U8, .rank = 3, .shape = {1, 2, 3}};

/* Stands in for the C++ function of this name on the same page. */
static void on_tbb(void* context, int64_t n, void (*task)(void*, int64_t), void* data) {
  (void)context;
  for (int64_t i = 0; i < n; ++i) task(data, i);
}
static void* const arena = NULL;

#endif
