#ifndef LANEWISE_ARROW_H
#define LANEWISE_ARROW_H

/* Filter and take for Arrow arrays and streams, from C. The contracts are in arrow.hpp.
 *
 * A call takes over every stream that it gets, even if it fails. It writes `out` only if it
 * succeeds. `LW_FAILED` also stands for a lack of memory, and for a stream that failed. */

#include "lanewise/arrow_abi.h"
#include "lanewise/lanewise.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lw_allocator {
  void* (*allocate)(void* context, size_t bytes);
  void (*free)(void* context, void* memory, size_t bytes);
  void* context;
} lw_allocator;

typedef struct lw_table_options {
  size_t struct_size;
  /** Whether the call takes `array` over, even if it fails. That saves copies. */
  bool takes_over;
  const lw_allocator* allocator;
  const lw_execution* execution;
} lw_table_options;

/** Set `mask`, or `schema` and `array`, or `stream`. */
typedef struct lw_table_mask {
  const lw_mask* mask;
  const struct ArrowSchema* schema;
  const struct ArrowArray* array;
  struct ArrowArrayStream* stream;
} lw_table_mask;

LANEWISE_API lw_status lw_filter_array(const struct ArrowSchema* schema, struct ArrowArray* array,
                                       const lw_table_mask* mask, struct ArrowArray* out,
                                       const lw_table_options* options);
LANEWISE_API lw_status lw_filter_stream(struct ArrowArrayStream* stream, const lw_table_mask* mask,
                                        struct ArrowArrayStream* out,
                                        const lw_table_options* options);

/* `validity` may be null. Otherwise an index whose entry is clear gives a null row. */
LANEWISE_API lw_status lw_take_array(const struct ArrowSchema* schema, struct ArrowArray* array,
                                     const lw_view* indices, const lw_mask* validity,
                                     struct ArrowArray* out, const lw_table_options* options);
LANEWISE_API lw_status lw_take_stream(struct ArrowArrayStream* stream, const lw_view* indices,
                                      const lw_mask* validity, struct ArrowArray* out,
                                      const lw_table_options* options);

#ifdef __cplusplus
}
#endif

#endif
