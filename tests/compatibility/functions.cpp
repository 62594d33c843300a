// Uses every name of release 0.1.0's lanewise/lanewise.hpp.

#include <array>
#include <numbers>
#include <stdexcept>
#include <string>
#include <variant>

#include "values.hpp"

namespace {

using Bytes = std::vector<std::uint8_t>;
using Floats = std::vector<float>;
using Ints = std::vector<int>;

const Floats four{1, 2, 3, 4};
const Bytes odd{1, 0, 1, 0};
const lw::Options plain{.execution = one_thread};

void runtime() {
  static_assert(LANEWISE_VERSION_MAJOR == 0 && LANEWISE_VERSION_MINOR >= 1);
  EXPECT(std::string(LANEWISE_VERSION).ends_with('.' + std::to_string(LANEWISE_VERSION_PATCH)));

  const std::string_view chosen = lw::isa();
  lw::set_isa(lw::available_isas().front());
  EXPECT(lw::isa() == "scalar");
  lw::set_isa(chosen);

  const lw::ParallelFor in_turn = [](void* calls, std::int64_t n, void (*task)(void*, std::int64_t),
                                     void* data) {
    ++*static_cast<int*>(calls);
    for (std::int64_t i = 0; i < n; ++i) task(data, i);
  };
  int calls = 0;
  const lw::Execution pool{.max_threads = 2, .parallel_for = in_turn, .context = &calls};
  lw::set_max_threads(2);
  EXPECT(lw::count(Bytes(1 << 24, 1), {.execution = pool}) == 1 << 24 && calls > 0);
}

bool is_refused_as(lw::Error::Kind kind, const lw::MutableView& out) try {
  lw::reverse(four, {0}, out);
  return false;
} catch (const lw::Error& error) {
  return error.kind() == kind && *error.what() != '\0';
}

void errors() {
  Floats few(3);
  Ints integers(4);
  EXPECT(is_refused_as(lw::Error::Kind::value, few));
  EXPECT(is_refused_as(lw::Error::Kind::dtype, integers));
  const lw::Error own(lw::Error::Kind::value, "text");
  EXPECT(static_cast<const std::invalid_argument&>(own).what() == std::string("text"));
}

void dtypes() {
  using enum lw::DType;
  std::string names;
  std::int64_t bytes = 0;
  for (const lw::ElementType type :
       {boolean, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64}) {
    names += lw::to_string(type) + ' ';
    bytes += type.size();
  }
  EXPECT(names == "bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 " && bytes == 47);
  static_assert(lw::opaque(12).dtype() == lw::DType::opaque);
  static_assert(lw::element_type_of<std::array<float, 3>> == lw::opaque(12));
  static_assert(lw::element_type_of<lw::float16> == f16);

  const lw::float16 half = lw::float16::from(1.5);
  const lw::bfloat16 brain = lw::bfloat16::from(1.5);
  EXPECT(half.bits == 0x3e00 && static_cast<float>(half) == 1.5);
  EXPECT(brain.bits == 0x3fc0 && static_cast<float>(brain) == 1.5);
  for (const lw::Scalar scalar : {lw::Scalar(1.5), lw::Scalar(half), lw::Scalar(brain)}) {
    EXPECT(scalar.value() == lw::Scalar::Value(1.5));
  }
  EXPECT(std::get<std::int64_t>(lw::Scalar(-1).value()) == -1);
  EXPECT(std::get<std::uint64_t>(lw::Scalar(1U).value()) == 1);
}

void views() {
  static_assert(lw::max_rank == 8);
  lw::Shape shape;
  EXPECT(shape.empty());
  shape.push_back(2);
  shape.push_back(1);
  shape[1] = 2;
  EXPECT(shape == lw::Shape(Ints{2, 2}) && shape.size() == 2 && shape.end() == shape.begin() + 2);
  EXPECT(lw::to_string(lw::Axes{0, -1}) == "[0, -1]");

  const lw::Strides by_column{4, 8};
  const lw::View view(four.data(), shape, by_column);
  EXPECT(view.data() == four.data() && view.type() == lw::DType::f32 && !view.is_contiguous());
  EXPECT(view.dtype() == lw::DType::f32 && view.shape() == shape && view.strides() == by_column);
  EXPECT(view.rank() == 2 && view.size() == 4 && holds(view, {1, 3, 2, 4}));
  EXPECT(holds(lw::View(four.data(), lw::DType::f32, shape), {1, 2, 3, 4}));
  EXPECT(holds(lw::View(four.data(), lw::DType::f32, shape, by_column), {1, 3, 2, 4}));

  Floats data = four;
  EXPECT(holds(lw::MutableView(data.data(), lw::DType::f32, shape), {1, 2, 3, 4}));
  EXPECT(holds(lw::MutableView(data.data(), lw::DType::f32, shape, by_column), {1, 3, 2, 4}));
  EXPECT(holds(lw::MutableView(data.data(), shape, by_column), {1, 3, 2, 4}));

  const lw::MutableView wide = lw::unsqueeze(lw::MutableView(data), {0, -1});
  void* const first = lw::squeeze(wide).data();
  const lw::MutableView narrower = lw::squeeze(wide, {0});
  EXPECT(first == data.data() && narrower.shape() == lw::Shape(4, 1));
  const lw::View row = lw::unsqueeze(four, {0});
  EXPECT(row.rank() == 2 && lw::squeeze(row).rank() == 1 && lw::squeeze(row, {0}).rank() == 1);
}

void masks() {
  using enum lw::Compare;
  Bytes results;
  for (const auto op : {less, less_equal, greater, greater_equal, equal, not_equal}) {
    lw::compare(four, op, 2, lw::MutableBits(&results.emplace_back(), {4}), plain);
  }
  const std::uint8_t low = 0x3;
  for (const auto op : {lw::Combine::bit_and, lw::Combine::bit_or, lw::Combine::bit_xor}) {
    lw::combine(odd, op, lw::Bits(&low, {4}), lw::MutableBits(&results.emplace_back(), {4}), plain);
  }
  lw::pack(odd, lw::MutableBits(&results.emplace_back(), {4}, 1, lw::Strides{2}), plain);
  EXPECT(holds(results, {0x1, 0x3, 0xc, 0xe, 0x2, 0xd, 0x1, 0x7, 0x6, 0x22}));

  Bytes bytes(4);
  lw::unpack(~lw::Bits(&low, {4}, 0, lw::Strides{2}), bytes, plain);
  EXPECT(holds(bytes, {0, 1, 1, 1}));
  lw::compare(four, less, Floats{2, 2, 4, 4}, lw::MutableMask(bytes));
  EXPECT(bytes == odd);
  lw::compare(four, greater, lw::Scalar(1), lw::MutableView(bytes));
  EXPECT(lw::count(bytes, plain) == 3);

  const lw::Mask even = ~lw::Mask(lw::View(odd));
  EXPECT(even.shape() == lw::Shape{4} && even.rank() == 1 && even.size() == 4);
  std::vector<std::int64_t> positions(2);
  EXPECT(lw::nonzero(even, positions, plain) == 2 && holds(positions, {1, 3}));
}

void minimum_and_maximum() {
  const Floats a{1, NAN, 1, 5}, b{NAN, 2, 3, 4};
  Floats out(4), other(4);
  Bytes winner(4);
  lw::MinMaxOptions options{.nan = lw::Nan::propagate, .winner = winner, .execution = one_thread};
  lw::minimum({a, b}, out, options);
  EXPECT(holds(winner, {1, 0, 0, 1}));
  options.nan = lw::Nan::keep_first;
  lw::minimum(std::vector<lw::View>{a, b}, out, options);
  EXPECT(holds(winner, {0, 0, 0, 1}));
  options.nan = lw::Nan::skip;
  const std::vector<lw::Operand> operands{a, lw::View(b), 0};
  lw::maximum(lw::Operands(operands), out, options);
  EXPECT(holds(out, {1, 2, 3, 5}));

  lw::route(winner, four, {out, other}, plain);
  EXPECT(holds(out, {1, 0, 0, 4}) && holds(other, {0, 2, 3, 0}));
  const std::vector<lw::MutableView> swapped{other, out};
  lw::route(winner, four, lw::Outputs(swapped));
  EXPECT(holds(other, {1, 0, 0, 4}));
}

void selection() {
  const Bytes second{0, 1};
  Floats out(4);
  const lw::CompressOptions columns{.axis = 1, .execution = one_thread};
  const lw::Tensor column = lw::Tensor::zeros({2, 1});
  EXPECT(lw::compress(lw::View(four.data(), {2, 2}), second, column, columns) == 1);
  EXPECT(holds(column, {2, 4}));
  const lw::ExpandOptions spread{.axis = 1, .fill = 9, .execution = one_thread};
  lw::expand(column, second, lw::MutableView(out.data(), {2, 2}), spread);
  EXPECT(holds(out, {9, 2, 9, 4}));

  std::uint8_t bits = 0xc, kept = 0;
  EXPECT(lw::compress(lw::Bits(&bits, {4}), odd, lw::MutableBits(&kept, {4}), plain) == 2);
  EXPECT(kept == 0x2);

  lw::masked_copy(four, odd, out, plain);
  EXPECT(holds(out, {1, 2, 2, 4}));
  lw::masked_fill(four, odd, 0, out, plain);
  EXPECT(holds(out, {0, 2, 0, 4}));
  lw::where(odd, four, 9, out, plain);
  EXPECT(holds(out, {1, 9, 3, 9}));
  out.resize(lw::compress_if(four, lw::Compare::greater, 1, out, plain));
  EXPECT(holds(out, {2, 3, 4}));
}

void sequences() {
  const Ints lengths{2, 1}, starts{1, 0};
  const lw::Tensor square = floats({2, 2}, {1, 2, 3, 4}), out = lw::Tensor::zeros({2, 2});
  lw::reverse(square, {0}, out, plain);
  EXPECT(holds(out, {3, 4, 1, 2}));
  const lw::ReverseSequencesOptions batch_first{
      .time_axis = 1, .batch_axis = 0, .execution = one_thread};
  lw::reverse_sequences(square, lengths, out, batch_first);
  EXPECT(holds(out, {2, 1, 3, 4}));

  const auto masked = [](const lw::Tensor& x, lw::SequenceMode mode,
                         const lw::SequenceMaskOptions& options) {
    lw::Tensor result = lw::Tensor::zeros(x.shape());
    lw::sequence_mask(x, mode, result, options);
    return result;
  };
  using enum lw::SequenceMode;
  const lw::SequenceMaskOptions options{.positions = lengths,
                                        .axis = 1,
                                        .batch = {},
                                        .repeat_from_axis = {},
                                        .radius = 0,
                                        .fill = 0,
                                        .execution = one_thread};
  EXPECT(holds(masked(square, sequence, options), {1, 2, 3, 0}));
  EXPECT(holds(masked(square, window, options), {0, 0, 0, 4}));
  EXPECT(holds(masked(square, upper, options), {1, 0, 3, 4}));
  EXPECT(holds(masked(square, upperdiag, options), {0, 0, 3, 0}));
  EXPECT(holds(masked(square, lower, options), {1, 2, 0, 4}));
  EXPECT(holds(masked(square, lowerdiag, options), {0, 2, 0, 0}));
  const lw::Tensor cube = floats({2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8});
  EXPECT(holds(masked(cube, sequence, {.positions = lengths, .repeat_from_axis = 2, .fill = 0}),
               {1, 2, 3, 4, 5, 6, 0, 0}));
  EXPECT(holds(masked(cube, sequence, {.positions = lengths, .axis = 2, .batch = 0}),
               {1, 2, 3, -INFINITY, 5, 6, 7, -INFINITY}));

  const lw::BandMaskOptions band{.left = 1,
                                 .right = 0,
                                 .offset = 2,
                                 .starts = 0,
                                 .lengths = 4,
                                 .fill = 0,
                                 .execution = one_thread};
  const lw::Tensor scores = lw::Tensor::zeros({2, 4});
  lw::band_mask(cube.reshape({2, 4}), scores, band);
  EXPECT(holds(scores, {0, 2, 3, 0, 0, 0, 7, 8}));
  lw::band_mask(cube, cube, {.starts = starts, .lengths = lengths, .fill = 0});
  EXPECT(holds(cube, {0, 2, 0, 4, 5, 0, 7, 0}));
}

// A designated initialiser has to follow the order of the fields, so these guard that too.
#define SUMMED(counted)                                                                            \
  .mask = (counted), .reduction = lw::Reduction::sum, .grad = grad, .grad_scale = 2, .each = each, \
  .execution = one_thread

void losses_of_pairs() {
  const Floats zeros(4);
  Floats grad(4), each(4);
  const lw::Loss loss = lw::mse(four, zeros, lw::LossOptions{SUMMED(odd)});
  EXPECT(loss.value == 10 && loss.sum == 10 && loss.weight == 2);
  EXPECT(holds(grad, {4, 0, 12, 0}) && holds(each, {1, 0, 9, 0}));
  EXPECT(lw::l1(four, zeros, {.reduction = lw::Reduction::mean}).value == 2.5);
  EXPECT(near(lw::bce(Floats(4, 0.5), zeros).value, std::numbers::ln2));
  EXPECT(lw::smooth_l1(four, zeros, lw::SmoothL1Options{.beta = 2, SUMMED(odd)}).value == 2.25);
  EXPECT(holds(grad, {1, 0, 2, 0}) && holds(each, {0.25, 0, 2, 0}));
}

// Of three rows, the second has the ignored label and the third is masked.
void losses_of_classes() {
  const lw::Tensor scores = floats({3, 2}, {-1, -1, 5, 6, 7, 8}), grad = lw::Tensor::zeros({3, 2});
  const Floats weights{1, 3};
  const Ints labels{1, 7, 0};
  const Bytes counted{1, 1, 0};
  Floats each(3);
  const lw::NllOptions nll{.weights = weights, .ignore_index = 7, SUMMED(counted)};
  EXPECT(lw::nll(scores, labels, nll).value == 3);
  EXPECT(holds(grad, {0, -6, 0, 0, 0, 0}) && holds(each, {3, 0, 0}));

  const lw::CrossEntropyOptions entropy{
      .weights = weights, .ignore_index = 7, .label_smoothing = 0.5, SUMMED(counted)};
  const double loss = lw::cross_entropy(scores, labels, entropy).value;
  EXPECT(near(loss, 2.5 * std::numbers::ln2));
  EXPECT(holds(grad, {2, -2, 0, 0, 0, 0}) && holds(each, {loss, 0, 0}));
}

}  // namespace

int main() {
  runtime();
  errors();
  dtypes();
  views();
  masks();
  minimum_and_maximum();
  selection();
  sequences();
  losses_of_pairs();
  losses_of_classes();
}
