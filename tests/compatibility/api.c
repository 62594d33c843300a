/* Uses every name of release 0.1.0's C interface. */

#include <lanewise/lanewise.h>
#include <math.h>
#include <string.h>

#include "../consumers/expect.h"

#define OK(call) EXPECT((call) == LW_OK)
#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* A view of a C array, with the extents given, or with one axis. */
#define SHAPED(array, type, ...) \
  (&(lw_view){(array), (type), LENGTH(((int[]){__VA_ARGS__})), {__VA_ARGS__}, {0}, false, 0})
#define VIEW(array, type) SHAPED(array, type, LENGTH(array))
#define BYTES(array) (&(lw_mask){.view = *VIEW(array, LW_U8)})
#define BITS(byte, count) (&(lw_mask){.view = *SHAPED(&(byte), LW_BIT, count)})

/* The array starts with these values. */
#define HOLDS(array, ...)                                                                 \
  do {                                                                                    \
    const double wanted[] = {__VA_ARGS__};                                                \
    for (size_t at = 0; at < LENGTH(wanted); ++at) EXPECT(near((array)[at], wanted[at])); \
  } while (0)

static bool near(double a, double b) { return a == b || fabs(a - b) < 1e-5; }

static void in_turn(void* calls, int64_t n, void (*task)(void*, int64_t), void* data) {
  ++*(int*)calls;
  for (int64_t i = 0; i < n; ++i) task(data, i);
}

static int pool_calls;
static const lw_execution pool = {
    .struct_size = sizeof pool, .max_threads = 2, .parallel_for = in_turn, .context = &pool_calls};
static const lw_options plain = {.struct_size = sizeof plain, .execution = &pool};

static const float x[] = {1, 2, 3, 4};
static const uint8_t odd[] = {1, 0, 1, 0};

static void runtime(void) {
  int major, minor, patch;
  EXPECT(sscanf(LANEWISE_VERSION, "%d.%d.%d", &major, &minor, &patch) == 3);
  EXPECT(minor == LANEWISE_VERSION_MINOR && patch == LANEWISE_VERSION_PATCH);
  EXPECT(major == LANEWISE_VERSION_MAJOR && major == atoi(lw_version()));

  const char *chosen, *forced;
  OK(lw_isa(&chosen));
  OK(lw_set_isa(lw_available_isa(0)));
  OK(lw_isa(&forced));
  EXPECT(strcmp(forced, "scalar") == 0 && lw_available_isa(100) == NULL);
  OK(lw_set_isa(chosen));

  static uint8_t large[1 << 24];
  int64_t count;
  large[12345] = 1;
  OK(lw_set_max_threads(2));
  const lw_parallel_for callback = in_turn;
  const lw_execution own = {
      .struct_size = sizeof own, .parallel_for = callback, .context = &pool_calls};
  OK(lw_count(BYTES(large), &count, &(lw_options){.struct_size = sizeof plain, .execution = &own}));
  EXPECT(count == 1 && pool_calls > 0);
}

static void errors(void) {
  int32_t integers[4];
  float few[3];
  const lw_status status = lw_reverse(VIEW(x, LW_F32), NULL, 0, VIEW(few, LW_F32), NULL);
  EXPECT(status == LW_BAD_VALUE && lw_last_error()[0] != '\0');
  EXPECT(lw_reverse(VIEW(x, LW_F32), NULL, 0, VIEW(integers, LW_I32), NULL) == LW_BAD_DTYPE);
  /* No call from C can bring this one about. */
  EXPECT(LW_FAILED == 3);
}

static void dtypes(void) {
  /* What a fill of 1, or of -1 where it fits, leaves in a little-endian word. */
  const struct {
    lw_dtype dtype;
    int fill;
    uint64_t word;
  } cases[] = {{LW_BOOL, 1, 1},
               {LW_I8, -1, UINT8_MAX},
               {LW_I16, -1, UINT16_MAX},
               {LW_I32, -1, UINT32_MAX},
               {LW_I64, -1, UINT64_MAX},
               {LW_U8, 200, 200},
               {LW_U16, 60000, 60000},
               {LW_U32, 70000, 70000},
               {LW_U64, 1, 1},
               {LW_F16, 1, 0x3c00},
               {LW_BF16, 1, 0x3f80},
               {LW_F32, 1, 0x3f800000},
               {LW_F64, 1, 0x3ff0000000000000}};
  const uint8_t set[] = {1};
  for (size_t i = 0; i < LENGTH(cases); ++i) {
    uint64_t word[] = {0};
    OK(lw_where(BYTES(set), lw_int(cases[i].fill), lw_int(0), VIEW(word, cases[i].dtype), NULL));
    EXPECT(word[0] == cases[i].word);
  }

  char text[] = "abcdef";
  const lw_view triples = {
      .data = text, .dtype = LW_OPAQUE, .rank = 1, .shape = {2}, .opaque_size = 3};
  OK(lw_reverse(&triples, (int64_t[]){0}, 1, &triples, NULL));
  EXPECT(strcmp(text, "defabc") == 0);
}

static void values(void) {
  const lw_view* const array = VIEW(x, LW_F32);
  const lw_value inputs[] = {{.kind = LW_VALUE_INT, .data.i = -1},
                             {.kind = LW_VALUE_UINT, .data.u = 7},
                             {.kind = LW_VALUE_FLOAT, .data.f = 0.5},
                             {.kind = LW_VALUE_ARRAY, .data.array = array}};
  const float firsts[] = {-1, 7, 0.5, 1};
  float out[4];
  for (size_t i = 0; i < LENGTH(inputs); ++i) {
    OK(lw_where(BYTES(odd), inputs[i], lw_uint(9), VIEW(out, LW_F32), &plain));
    HOLDS(out, firsts[i], 9);
  }
}

static void views(void) {
  const lw_view every_other = {
      .data = x, .dtype = LW_F32, .rank = 1, .shape = {2}, .strides = {8}, .strided = true};
  float out[2];
  OK(lw_reverse(&every_other, (int64_t[]){0}, 1, VIEW(out, LW_F32), &plain));
  HOLDS(out, 3, 1);

  lw_view view;
  OK(lw_unsqueeze(VIEW(x, LW_F32), (int64_t[]){0, 1, 2, 3, 4, 5, 6}, 7, &view));
  EXPECT(view.rank == LW_MAX_RANK && view.shape[LW_MAX_RANK - 1] == 4);
  OK(lw_squeeze(&view, (int64_t[]){0, 1}, 2, &view));
  EXPECT(view.rank == 6);
  OK(lw_squeeze_all(&view, &view));
  EXPECT(view.rank == 1 && view.shape[0] == 4 && view.data == x);

  /* DLPack's DLTensor. */
  const struct {
    const void* data;
    int32_t device_type, device_id, ndim;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
  } tensor = {x, 1, 0, 1, 2, 32, 1, (int64_t[]){3}, NULL, 4};
  OK(lw_from_dlpack(&tensor, &view));
  EXPECT(view.data == x + 1 && view.dtype == LW_F32 && view.rank == 1 && view.shape[0] == 3);
}

static void masks(void) {
  const lw_compare_op comparisons[] = {LW_LESS,          LW_LESS_EQUAL, LW_GREATER,
                                       LW_GREATER_EQUAL, LW_EQUAL,      LW_NOT_EQUAL};
  uint8_t bits[6] = {0};
  for (size_t i = 0; i < LENGTH(comparisons); ++i) {
    OK(lw_compare(VIEW(x, LW_F32), comparisons[i], lw_float(2), BITS(bits[i], 4), &plain));
  }
  HOLDS(bits, 0x1, 0x3, 0xc, 0xe, 0x2, 0xd);

  const lw_combine_op combinations[] = {LW_AND, LW_OR, LW_XOR};
  const uint8_t low = 0x3;
  for (size_t i = 0; i < LENGTH(combinations); ++i) {
    OK(lw_combine(BYTES(odd), combinations[i], BITS(low, 4), BITS(bits[i], 4), &plain));
  }
  HOLDS(bits, 0x1, 0x7, 0x6);

  OK(lw_pack(BYTES(odd), BITS(bits[0], 4), &plain));
  HOLDS(bits, 0x5);
  const lw_mask shifted = {.view = *SHAPED(&low, LW_BIT, 4), .bit_offset = 1, .inverted = true};
  bool flags[4];
  OK(lw_unpack(&shifted, VIEW(flags, LW_BOOL), &plain));
  HOLDS(flags, 0, 1, 1, 1);

  int64_t count, positions[4];
  OK(lw_nonzero(BYTES(odd), VIEW(positions, LW_I64), &count, &plain));
  EXPECT(count == 2);
  HOLDS(positions, 0, 2);
}

static void minimum_and_maximum(void) {
  const float a[] = {1, NAN, 1, 5}, b[] = {NAN, 2, 3, 4};
  const lw_value inputs[] = {lw_array(VIEW(a, LW_F32)), lw_array(VIEW(b, LW_F32))};
  float out[4], other[4];
  uint8_t winner[4];
  const lw_nan rule = LW_NAN_PROPAGATE;
  lw_minmax_options options = {.struct_size = sizeof options,
                               .nan = rule,
                               .winner = VIEW(winner, LW_U8),
                               .execution = &pool};
  OK(lw_minimum(inputs, 2, VIEW(out, LW_F32), &options));
  HOLDS(winner, 1, 0, 0, 1);
  options.nan = LW_NAN_KEEP_FIRST;
  OK(lw_minimum(inputs, 2, VIEW(out, LW_F32), &options));
  HOLDS(winner, 0, 0, 0, 1);
  options.nan = LW_NAN_SKIP;
  OK(lw_maximum(inputs, 2, VIEW(out, LW_F32), &options));
  HOLDS(out, 1, 2, 3, 5);

  const lw_view outs[] = {*VIEW(out, LW_F32), *VIEW(other, LW_F32)};
  OK(lw_route(VIEW(winner, LW_U8), VIEW(x, LW_F32), outs, 2, &plain));
  HOLDS(out, 1, 0, 0, 4);
  HOLDS(other, 0, 2, 3, 0);
}

static void selection(void) {
  const uint8_t second[] = {0, 1};
  float out[4];
  int64_t count;
  const lw_compress_options columns = {
      .struct_size = sizeof columns, .axis = lw_int(1), .execution = &pool};
  OK(lw_compress(SHAPED(x, LW_F32, 2, 2), BYTES(second), SHAPED(out, LW_F32, 2, 1), &count,
                 &columns));
  EXPECT(count == 1);
  HOLDS(out, 2, 4);

  uint8_t bits = 0xc, kept = 0;
  OK(lw_compress_bits(BITS(bits, 4), BYTES(odd), BITS(kept, 4), &count, &plain));
  EXPECT(count == 2 && kept == 0x2);
  OK(lw_compress_if(VIEW(x, LW_F32), LW_GREATER, lw_int(1), VIEW(out, LW_F32), &count, &plain));
  EXPECT(count == 3);
  HOLDS(out, 2, 3, 4);

  const lw_expand_options spread = {
      .struct_size = sizeof spread, .axis = lw_int(1), .fill = lw_int(9), .execution = &pool};
  OK(lw_expand(SHAPED(x, LW_F32, 2, 1), BYTES(second), SHAPED(out, LW_F32, 2, 2), &spread));
  HOLDS(out, 9, 1, 9, 2);
  OK(lw_masked_copy(VIEW(x, LW_F32), BYTES(odd), VIEW(out, LW_F32), &plain));
  HOLDS(out, 1, 1, 2, 2);
  OK(lw_masked_fill(VIEW(x, LW_F32), BYTES(odd), lw_int(0), VIEW(out, LW_F32), &plain));
  HOLDS(out, 0, 2, 0, 4);
}

static void sequences(void) {
  const int32_t lengths[] = {2, 1}, starts[] = {1, 0};
  float out[8];
  const lw_view *square = SHAPED(x, LW_F32, 2, 2), *square_out = SHAPED(out, LW_F32, 2, 2);
  const lw_reverse_sequences_options batch_first = {.struct_size = sizeof batch_first,
                                                    .time_axis = lw_int(1),
                                                    .batch_axis = lw_int(0),
                                                    .execution = &pool};
  OK(lw_reverse_sequences(square, VIEW(lengths, LW_I32), square_out, &batch_first));
  HOLDS(out, 2, 1, 3, 4);

  const struct {
    lw_sequence_mode mode;
    float out[4];
  } modes[] = {{LW_SEQUENCE, {1, 2, 3, 0}}, {LW_WINDOW, {0, 0, 0, 4}},
               {LW_UPPER, {1, 0, 3, 4}},    {LW_UPPERDIAG, {0, 0, 3, 0}},
               {LW_LOWER, {1, 2, 0, 4}},    {LW_LOWERDIAG, {0, 2, 0, 0}}};
  lw_sequence_mask_options options = {.struct_size = sizeof options,
                                      .positions = VIEW(lengths, LW_I32),
                                      .radius = lw_int(0),
                                      .fill = lw_int(0),
                                      .execution = &pool};
  for (size_t i = 0; i < LENGTH(modes); ++i) {
    OK(lw_sequence_mask(square, modes[i].mode, square_out, &options));
    HOLDS(out, modes[i].out[0], modes[i].out[1], modes[i].out[2], modes[i].out[3]);
  }

  const float eight[] = {1, 2, 3, 4, 5, 6, 7, 8};
  const lw_view *cube = SHAPED(eight, LW_F32, 2, 2, 2), *cube_out = SHAPED(out, LW_F32, 2, 2, 2);
  options.repeat_from_axis = lw_int(2);
  OK(lw_sequence_mask(cube, LW_SEQUENCE, cube_out, &options));
  HOLDS(out, 1, 2, 3, 4, 5, 6, 0, 0);
  options.repeat_from_axis.kind = LW_VALUE_DEFAULT;
  options.axis = lw_int(2);
  options.batch = lw_int(0);
  OK(lw_sequence_mask(cube, LW_SEQUENCE, cube_out, &options));
  HOLDS(out, 1, 2, 3, 0, 5, 6, 7, 0);

  const lw_band_mask_options band = {.struct_size = sizeof band,
                                     .left = lw_int(1),
                                     .right = lw_int(0),
                                     .offset = lw_int(2),
                                     .execution = &pool};
  OK(lw_band_mask(SHAPED(eight, LW_F32, 2, 4), SHAPED(out, LW_F32, 2, 4), &band));
  HOLDS(out, -INFINITY, 2, 3, -INFINITY, -INFINITY, -INFINITY, 7, 8);
  const lw_band_mask_options padded = {.struct_size = sizeof padded,
                                       .starts = lw_array(VIEW(starts, LW_I32)),
                                       .lengths = lw_array(VIEW(lengths, LW_I32)),
                                       .fill = lw_int(0)};
  OK(lw_band_mask(cube, cube_out, &padded));
  HOLDS(out, 0, 2, 0, 4, 5, 0, 7, 0);
}

/* The fields that the options of every loss have. */
#define SUMMED(type, counted, grad_view, each_view)                                              \
  .struct_size = sizeof(type), .mask = BYTES(counted), .reduction = LW_SUM, .grad = (grad_view), \
  .grad_scale = lw_int(2), .each = (each_view), .execution = &pool

static void losses_of_pairs(void) {
  const float zeros[4] = {0}, halves[] = {0.5, 0.5, 0.5, 0.5};
  const lw_view *input = VIEW(x, LW_F32), *target = VIEW(zeros, LW_F32);
  float grad[4], each[4];
  lw_loss loss;
  const lw_loss_options summed = {
      SUMMED(lw_loss_options, odd, VIEW(grad, LW_F32), VIEW(each, LW_F32))};
  OK(lw_mse(input, target, &loss, &summed));
  EXPECT(loss.value == 10 && loss.sum == 10 && loss.weight == 2);
  HOLDS(grad, 4, 0, 12, 0);
  HOLDS(each, 1, 0, 9, 0);

  const lw_reduction mean = LW_MEAN;
  OK(lw_l1(input, target, &loss,
           &(lw_loss_options){.struct_size = sizeof summed, .reduction = mean}));
  EXPECT(loss.value == 2.5 && loss.sum == 10);
  OK(lw_bce(VIEW(halves, LW_F32), target, &loss, NULL));
  EXPECT(near(loss.value, 0.693147));

  const lw_smooth_l1_options smooth = {
      .beta = lw_int(2), SUMMED(lw_smooth_l1_options, odd, VIEW(grad, LW_F32), VIEW(each, LW_F32))};
  OK(lw_smooth_l1(input, target, &loss, &smooth));
  EXPECT(loss.value == 2.25);
  HOLDS(grad, 1, 0, 2, 0);
  HOLDS(each, 0.25, 0, 2, 0);
}

/* Of three rows, the second has the ignored label and the third is masked. */
static void losses_of_classes(void) {
  const float scores[] = {-1, -1, 5, 6, 7, 8}, weights[] = {1, 3};
  const int64_t labels[] = {1, 7, 0};
  const uint8_t counted[] = {1, 1, 0};
  float grad[6], each[3];
  const lw_view *input = SHAPED(scores, LW_F32, 3, 2), *grad_view = SHAPED(grad, LW_F32, 3, 2);
  lw_loss loss;
  const lw_nll_options nll = {.weights = VIEW(weights, LW_F32),
                              .ignore_index = lw_int(7),
                              SUMMED(lw_nll_options, counted, grad_view, VIEW(each, LW_F32))};
  OK(lw_nll(input, VIEW(labels, LW_I64), &loss, &nll));
  EXPECT(loss.value == 3 && loss.weight == 3);
  HOLDS(grad, 0, -6, 0, 0, 0, 0);
  HOLDS(each, 3, 0, 0);

  const lw_cross_entropy_options entropy = {
      .weights = VIEW(weights, LW_F32),
      .ignore_index = lw_int(7),
      .label_smoothing = lw_float(0.5),
      SUMMED(lw_cross_entropy_options, counted, grad_view, VIEW(each, LW_F32))};
  OK(lw_cross_entropy(input, VIEW(labels, LW_I64), &loss, &entropy));
  EXPECT(near(loss.value, 2.5 * 0.693147));
  HOLDS(grad, 2, -2, 0, 0, 0, 0);
  HOLDS(each, loss.value, 0, 0);
}

int main(void) {
  runtime();
  errors();
  dtypes();
  values();
  views();
  masks();
  minimum_and_maximum();
  selection();
  sequences();
  losses_of_pairs();
  losses_of_classes();
  return 0;
}
