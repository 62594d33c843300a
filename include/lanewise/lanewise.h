#ifndef LANEWISE_LANEWISE_H
#define LANEWISE_LANEWISE_H

/* The C interface, for C99 and for C++ without exceptions. Each call has the contract of its C++
 * namesake, which stands at that declaration.
 *
 * Zero is the default of every field, and a null `options` is all defaults. A struct that starts
 * with `struct_size` needs it set to its `sizeof`. Such structs gain fields at the end, so they
 * hold each other by pointer; the other structs never change. The library takes the struct of any
 * earlier release, and that of a later one if its extra fields are zero. New fields must leave no
 * padding at the end: a field added there later would not change the size. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "lanewise/export.h"
#include "lanewise/version.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ---- */

/** Enumerations cross the interface as `int32_t`, whose size no compiler flag changes. */
typedef int32_t lw_status;
enum {
  LW_OK,
  LW_BAD_VALUE, /**< A bad argument. Nothing was written. */
  LW_BAD_DTYPE, /**< The same, where an array has the wrong element type. */
  LW_FAILED     /**< No memory for a message, or an exception out of the host's pool. */
};

/** Why this thread's last failed call failed, or "". The text lasts until its next failure. */
LANEWISE_API const char* lw_last_error(void);

/* ---- Data ---- */

#define LW_MAX_RANK 8

typedef int32_t lw_dtype;
enum {
  LW_BOOL = 1,
  LW_I8,
  LW_I16,
  LW_I32,
  LW_I64,
  LW_U8,
  LW_U16,
  LW_U32,
  LW_U64,
  LW_F16,
  LW_BF16,
  LW_F32,
  LW_F64,
  LW_OPAQUE,         /**< Elements of `opaque_size` bytes. */
  LW_BIT,            /**< Only in an `lw_mask`: low bit first, with strides in bits. */
  LW_BIT_HIGH_FIRST, /**< The same with the high bit first. */
  LW_TIME64          /**< int64 ticks, of which the lowest is "not a time". */
};

/** Borrows an array. A call writes through the views that it names as outputs. */
typedef struct lw_view {
  const void* data; /**< The element whose indices are all 0. */
  lw_dtype dtype;
  int32_t rank;
  int64_t shape[LW_MAX_RANK];   /**< The first `rank` entries count. */
  int64_t strides[LW_MAX_RANK]; /**< In bytes. */
  bool strided;                 /**< If not, the array is row-major and `strides` stay 0. */
  int64_t opaque_size;          /**< Read only for `LW_OPAQUE`. */
} lw_view;

/** Borrows a mask. A set entry selects. */
typedef struct lw_mask {
  /** Bits, or `LW_BOOL` or `LW_U8`, where any non-zero byte is set. An input may also be of other
   * integers that are all 0 or 1. */
  lw_view view;
  int64_t bit_offset; /**< For bits: how far past `view.data` the first entry lies. */
  bool inverted;      /**< For inputs: read it the other way round. */
} lw_mask;

/** A number, an array or, when zeroed, the default. The four functions below make one. */
typedef struct lw_value {
  int64_t kind;
  union {
    int64_t i;
    uint64_t u;
    double f;
    const lw_view* array;
  } data;
} lw_value;
/* A bare number in an initialiser lands in `kind`. These are numbers that nobody means by that. */
enum {
  LW_VALUE_DEFAULT = 0,
  LW_VALUE_INT = 0x6c770001,
  LW_VALUE_UINT,
  LW_VALUE_FLOAT,
  LW_VALUE_ARRAY
};

static inline lw_value lw_int(int64_t number) {
  lw_value value = {LW_VALUE_INT, {number}};
  return value;
}

static inline lw_value lw_uint(uint64_t number) {
  lw_value value = {LW_VALUE_UINT, {0}};
  value.data.u = number;
  return value;
}

static inline lw_value lw_float(double number) {
  lw_value value = {LW_VALUE_FLOAT, {0}};
  value.data.f = number;
  return value;
}

static inline lw_value lw_array(const lw_view* array) {
  lw_value value = {LW_VALUE_ARRAY, {0}};
  value.data.array = array;
  return value;
}

/** Views the memory of a DLPack tensor that the CPU can reach. `tensor` points at a `DLTensor`,
 * such as a managed tensor's `dl_tensor`. Types of whole bytes that have no dtype become opaque. */
LANEWISE_API lw_status lw_from_dlpack(const void* tensor, lw_view* out);

/* ---- Run time ---- */

/** The `LANEWISE_VERSION` of the library that is running. */
LANEWISE_API const char* lw_version(void);

/** The tier in use. It fails if `LANEWISE_ISA` names one that is not available. */
LANEWISE_API lw_status lw_isa(const char** name);

/** The available tiers, narrowest first, and null past the last. */
LANEWISE_API const char* lw_available_isa(size_t index);

LANEWISE_API lw_status lw_set_isa(const char* name);
LANEWISE_API lw_status lw_set_max_threads(int32_t count);

/** A host's thread pool. It runs `task(data, i)` once for each `i` in [0, n), in any order and on
 * any threads, and returns when all are done. Tasks never wait on each other. */
typedef void (*lw_parallel_for)(void* context, int64_t n, void (*task)(void* data, int64_t index),
                                void* data);

/** Where a call runs. One serves any number of calls. */
typedef struct lw_execution {
  size_t struct_size;
  int32_t max_threads;          /**< Lowers the limit of `lw_set_max_threads`. */
  lw_parallel_for parallel_for; /**< Used instead of lanewise's threads. */
  void* context;                /**< Handed to `parallel_for`. */
} lw_execution;

/** The options of every call that has none of its own. */
typedef struct lw_options {
  size_t struct_size;
  const lw_execution* execution;
} lw_options;

/* ---- Compare and masks ---- */

typedef int32_t lw_compare_op;
enum { LW_LESS, LW_LESS_EQUAL, LW_GREATER, LW_GREATER_EQUAL, LW_EQUAL, LW_NOT_EQUAL };

typedef int32_t lw_closed;
enum { LW_CLOSED_BOTH, LW_CLOSED_LEFT, LW_CLOSED_RIGHT, LW_CLOSED_NONE };

typedef struct lw_between_options {
  size_t struct_size;
  lw_closed closed;
  const lw_mask* within;
  const lw_execution* execution;
} lw_between_options;

typedef struct lw_is_in_options {
  size_t struct_size;
  const lw_mask* within;
  void* scratch;
  size_t scratch_bytes;
  const lw_execution* execution;
} lw_is_in_options;

typedef int32_t lw_combine_op;
enum { LW_AND, LW_OR, LW_XOR };

LANEWISE_API lw_status lw_compare(const lw_view* a, lw_compare_op op, lw_value b,
                                  const lw_mask* out, const lw_options* options);
/** `compare` with the option `within`, which may be null. */
LANEWISE_API lw_status lw_compare_within(const lw_view* a, lw_compare_op op, lw_value b,
                                         const lw_mask* within, const lw_mask* out,
                                         const lw_options* options);
LANEWISE_API lw_status lw_between(const lw_view* x, lw_value low, lw_value high, const lw_mask* out,
                                  const lw_between_options* options);
LANEWISE_API lw_status lw_is_in(const lw_view* x, const lw_view* values, const lw_mask* out,
                                const lw_is_in_options* options);
LANEWISE_API lw_status lw_is_in_scratch_bytes(const lw_view* values, int64_t* bytes);
LANEWISE_API lw_status lw_combine(const lw_mask* a, lw_combine_op op, const lw_mask* b,
                                  const lw_mask* out, const lw_options* options);
LANEWISE_API lw_status lw_pack(const lw_mask* mask, const lw_mask* out, const lw_options* options);
LANEWISE_API lw_status lw_unpack(const lw_mask* mask, const lw_view* out,
                                 const lw_options* options);
LANEWISE_API lw_status lw_count(const lw_mask* mask, int64_t* count, const lw_options* options);
LANEWISE_API lw_status lw_nonzero(const lw_mask* mask, const lw_view* out, int64_t* count,
                                  const lw_options* options);

/* ---- Minimum and maximum ---- */

typedef int32_t lw_nan;
enum { LW_NAN_PROPAGATE, LW_NAN_SKIP, LW_NAN_KEEP_FIRST };

typedef struct lw_minmax_options {
  size_t struct_size;
  lw_nan nan;
  const lw_view* winner; /**< An output. */
  const lw_execution* execution;
  const lw_mask* masks; /**< One for each input. */
  lw_value fill;
} lw_minmax_options;

LANEWISE_API lw_status lw_minimum(const lw_value* inputs, size_t input_count, const lw_view* out,
                                  const lw_minmax_options* options);
LANEWISE_API lw_status lw_maximum(const lw_value* inputs, size_t input_count, const lw_view* out,
                                  const lw_minmax_options* options);
LANEWISE_API lw_status lw_choose(const lw_view* winner, const lw_value* inputs, size_t input_count,
                                 const lw_view* out, const lw_options* options);
LANEWISE_API lw_status lw_route(const lw_view* winner, const lw_view* grad, const lw_view* outs,
                                size_t out_count, const lw_options* options);

/* ---- Select and copy ---- */

typedef struct lw_compress_options {
  size_t struct_size;
  lw_value axis;
  const lw_execution* execution;
} lw_compress_options;

typedef struct lw_expand_options {
  size_t struct_size;
  lw_value axis;
  lw_value fill; /**< 0 by default. */
  const lw_execution* execution;
} lw_expand_options;

LANEWISE_API lw_status lw_compress(const lw_view* x, const lw_mask* mask, const lw_view* out,
                                   int64_t* count, const lw_compress_options* options);
/** `compress` of a bitmap: `x` and `out` are `LW_BIT`. */
LANEWISE_API lw_status lw_compress_bits(const lw_mask* x, const lw_mask* mask, const lw_mask* out,
                                        int64_t* count, const lw_options* options);
LANEWISE_API lw_status lw_compress_if(const lw_view* x, lw_compare_op op, lw_value value,
                                      const lw_view* out, int64_t* count,
                                      const lw_options* options);
LANEWISE_API lw_status lw_expand(const lw_view* values, const lw_mask* mask, const lw_view* out,
                                 const lw_expand_options* options);
LANEWISE_API lw_status lw_masked_copy(const lw_view* values, const lw_mask* mask,
                                      const lw_view* dst, const lw_options* options);
LANEWISE_API lw_status lw_masked_fill(const lw_view* x, const lw_mask* mask, lw_value value,
                                      const lw_view* out, const lw_options* options);
LANEWISE_API lw_status lw_where(const lw_mask* mask, lw_value a, lw_value b, const lw_view* out,
                                const lw_options* options);

/* ---- Reverse and shape ---- */

typedef struct lw_reverse_sequences_options {
  size_t struct_size;
  lw_value time_axis;  /**< 0 by default. */
  lw_value batch_axis; /**< 1 by default. */
  const lw_execution* execution;
} lw_reverse_sequences_options;

LANEWISE_API lw_status lw_copy(const lw_view* x, const lw_view* out, const lw_options* options);
LANEWISE_API lw_status lw_reverse(const lw_view* x, const int64_t* axes, size_t axis_count,
                                  const lw_view* out, const lw_options* options);
LANEWISE_API lw_status lw_reverse_sequences(const lw_view* x, const lw_view* lengths,
                                            const lw_view* out,
                                            const lw_reverse_sequences_options* options);

/* These three set `*out`, which may be `*x`, to another view of the same memory. */
LANEWISE_API lw_status lw_squeeze(const lw_view* x, const int64_t* axes, size_t axis_count,
                                  lw_view* out);
LANEWISE_API lw_status lw_squeeze_all(const lw_view* x, lw_view* out);
LANEWISE_API lw_status lw_unsqueeze(const lw_view* x, const int64_t* axes, size_t axis_count,
                                    lw_view* out);

/* ---- Sequence masks ---- */

typedef int32_t lw_sequence_mode;
enum { LW_SEQUENCE, LW_WINDOW, LW_UPPER, LW_UPPERDIAG, LW_LOWER, LW_LOWERDIAG };

typedef struct lw_sequence_mask_options {
  size_t struct_size;
  const lw_view* positions;
  lw_value axis; /**< 1 by default. */
  lw_value batch;
  lw_value repeat_from_axis;
  lw_value radius; /**< 10 by default. */
  lw_value fill;   /**< By default -inf, an integer's lowest value, or zero bytes. */
  const lw_execution* execution;
} lw_sequence_mask_options;

typedef struct lw_band_mask_options {
  size_t struct_size;
  lw_value left;
  lw_value right;
  lw_value offset; /**< 0 by default. */
  lw_value starts;
  lw_value lengths;
  lw_value fill; /**< As above. */
  const lw_execution* execution;
} lw_band_mask_options;

LANEWISE_API lw_status lw_sequence_mask(const lw_view* x, lw_sequence_mode mode, const lw_view* out,
                                        const lw_sequence_mask_options* options);
LANEWISE_API lw_status lw_band_mask(const lw_view* x, const lw_view* out,
                                    const lw_band_mask_options* options);

/* ---- Losses ---- */

typedef int32_t lw_reduction;
enum { LW_MEAN, LW_SUM };

typedef struct lw_loss {
  double value;
  double sum;
  double weight;
} lw_loss;

/* `grad`, `each` and `lse` are outputs. By default `grad_scale` and `beta` are 1, `ignore_index` is
 * -100, `class_axis` is -1, `label_smoothing` and `z_loss` are 0, and there is no `softcap`. */

typedef struct lw_loss_options {
  size_t struct_size;
  const lw_mask* mask;
  lw_reduction reduction;
  const lw_view* grad;
  lw_value grad_scale;
  const lw_view* each;
  const lw_execution* execution;
  const lw_view* sample_weights;
} lw_loss_options;

typedef struct lw_smooth_l1_options {
  size_t struct_size;
  lw_value beta;
  const lw_mask* mask;
  lw_reduction reduction;
  const lw_view* grad;
  lw_value grad_scale;
  const lw_view* each;
  const lw_execution* execution;
  const lw_view* sample_weights;
} lw_smooth_l1_options;

typedef struct lw_bce_with_logits_options {
  size_t struct_size;
  const lw_view* pos_weight;
  const lw_mask* mask;
  lw_reduction reduction;
  const lw_view* grad;
  lw_value grad_scale;
  const lw_view* each;
  const lw_execution* execution;
  const lw_view* sample_weights;
} lw_bce_with_logits_options;

typedef struct lw_kl_div_options {
  size_t struct_size;
  bool log_target;
  const lw_mask* mask;
  lw_reduction reduction;
  const lw_view* grad;
  lw_value grad_scale;
  const lw_view* each;
  const lw_execution* execution;
  const lw_view* sample_weights;
} lw_kl_div_options;

typedef struct lw_nll_options {
  size_t struct_size;
  const lw_view* weights;
  lw_value ignore_index;
  const lw_mask* mask;
  lw_reduction reduction;
  const lw_view* grad;
  lw_value grad_scale;
  const lw_view* each;
  const lw_execution* execution;
  const lw_view* sample_weights;
  bool shift;
  lw_value class_axis;
} lw_nll_options;

typedef struct lw_cross_entropy_options {
  size_t struct_size;
  const lw_view* weights;
  lw_value ignore_index;
  lw_value label_smoothing;
  const lw_mask* mask;
  lw_reduction reduction;
  const lw_view* grad;
  lw_value grad_scale;
  const lw_view* each;
  const lw_execution* execution;
  const lw_view* sample_weights;
  bool shift;
  lw_value class_axis;
  lw_value softcap;
  lw_value z_loss;
  const lw_view* lse;
} lw_cross_entropy_options;

LANEWISE_API lw_status lw_mse(const lw_view* x, const lw_view* target, lw_loss* loss,
                              const lw_loss_options* options);
LANEWISE_API lw_status lw_l1(const lw_view* x, const lw_view* target, lw_loss* loss,
                             const lw_loss_options* options);
LANEWISE_API lw_status lw_smooth_l1(const lw_view* x, const lw_view* target, lw_loss* loss,
                                    const lw_smooth_l1_options* options);
LANEWISE_API lw_status lw_bce(const lw_view* x, const lw_view* target, lw_loss* loss,
                              const lw_loss_options* options);
LANEWISE_API lw_status lw_bce_with_logits(const lw_view* x, const lw_view* target, lw_loss* loss,
                                          const lw_bce_with_logits_options* options);
LANEWISE_API lw_status lw_kl_div(const lw_view* x, const lw_view* target, lw_loss* loss,
                                 const lw_kl_div_options* options);
LANEWISE_API lw_status lw_nll(const lw_view* x, const lw_view* labels, lw_loss* loss,
                              const lw_nll_options* options);
LANEWISE_API lw_status lw_cross_entropy(const lw_view* x, const lw_view* labels, lw_loss* loss,
                                        const lw_cross_entropy_options* options);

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
/* ---- From scores to a token ---- */

typedef struct lw_softmax_options {
  size_t struct_size;
  const lw_mask* mask;
  lw_value scale; /**< 1 by default. */
  lw_value left;
  lw_value right;
  lw_value offset; /**< 0 by default. */
  lw_value starts;
  lw_value lengths;
  const lw_execution* execution;
} lw_softmax_options;

typedef struct lw_argmax_options {
  size_t struct_size;
  const lw_mask* mask;
  lw_nan nan;
  const lw_execution* execution;
} lw_argmax_options;

typedef struct lw_top_k_options {
  size_t struct_size;
  const lw_mask* mask;
  bool smallest; /**< The opposite of `largest`. */
  const lw_execution* execution;
} lw_top_k_options;

typedef struct lw_token_mask_options {
  size_t struct_size;
  const lw_view* rows;
  const lw_execution* execution;
} lw_token_mask_options;

/* By default `temperature` and `top_p` are 1, and `top_k` and `min_p` are 0. */

typedef struct lw_truncate_options {
  size_t struct_size;
  lw_value temperature;
  lw_value top_k;
  lw_value top_p;
  lw_value min_p;
  const lw_mask* mask;
  const lw_view* bitmask;
  const lw_execution* execution;
} lw_truncate_options;

typedef struct lw_sample_options {
  size_t struct_size;
  lw_value temperature;
  lw_value top_k;
  lw_value top_p;
  lw_value min_p;
  const lw_mask* mask;
  const lw_view* bitmask;
  const lw_view* log_prob; /**< An output. */
  const lw_execution* execution;
} lw_sample_options;

LANEWISE_API lw_status lw_softmax(const lw_view* x, const lw_view* out,
                                  const lw_softmax_options* options);
LANEWISE_API lw_status lw_log_softmax(const lw_view* x, const lw_view* out,
                                      const lw_softmax_options* options);
LANEWISE_API lw_status lw_softmax_grad(const lw_view* y, const lw_view* grad, const lw_view* out,
                                       const lw_softmax_options* options);
LANEWISE_API lw_status lw_log_softmax_grad(const lw_view* y, const lw_view* grad,
                                           const lw_view* out, const lw_softmax_options* options);
LANEWISE_API lw_status lw_argmax(const lw_view* x, const lw_view* out,
                                 const lw_argmax_options* options);
LANEWISE_API lw_status lw_argmin(const lw_view* x, const lw_view* out,
                                 const lw_argmax_options* options);
LANEWISE_API lw_status lw_top_k(const lw_view* x, int64_t k, const lw_view* values,
                                const lw_view* indices, const lw_top_k_options* options);
LANEWISE_API lw_status lw_apply_token_mask(const lw_view* logits, const lw_view* bitmask,
                                           const lw_token_mask_options* options);
LANEWISE_API lw_status lw_truncate(const lw_view* logits, const lw_view* out,
                                   const lw_truncate_options* options);
LANEWISE_API lw_status lw_sample(const lw_view* logits, lw_value uniform, const lw_view* tokens,
                                 const lw_sample_options* options);

#ifdef __cplusplus
}
#endif

#endif
