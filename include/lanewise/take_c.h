/* ---- Take, bitmaps, and values of variable length ---- */

typedef struct lw_take_options {
  size_t struct_size;
  lw_value axis;
  const lw_execution* execution;
} lw_take_options;

LANEWISE_API lw_status lw_take(const lw_view* x, const lw_view* indices, const lw_view* out,
                               const lw_take_options* options);

/* For bitmaps: all but `mask` and `indices` are `LW_BIT`. */
LANEWISE_API lw_status lw_take_bits(const lw_mask* x, const lw_view* indices, const lw_mask* out,
                                    const lw_options* options);
LANEWISE_API lw_status lw_expand_bits(const lw_mask* values, const lw_mask* mask, bool fill,
                                      const lw_mask* out, const lw_options* options);
LANEWISE_API lw_status lw_where_bits(const lw_mask* mask, const lw_mask* a, const lw_mask* b,
                                     const lw_mask* out, const lw_options* options);

/** Borrows values of variable length, such as strings. */
typedef struct lw_ragged {
  lw_view offsets;
  lw_view bytes;
} lw_ragged;

typedef struct lw_ragged_size {
  int64_t count;
  int64_t bytes;
} lw_ragged_size;

/* With a null `out`, these two only give the size that it would need. */
LANEWISE_API lw_status lw_compress_ragged(const lw_ragged* x, const lw_mask* mask,
                                          const lw_ragged* out, lw_ragged_size* size,
                                          const lw_options* options);
LANEWISE_API lw_status lw_take_ragged(const lw_ragged* x, const lw_view* indices,
                                      const lw_ragged* out, lw_ragged_size* size,
                                      const lw_options* options);
