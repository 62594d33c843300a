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
