#include "support/workloads.hpp"

#include "lanewise/lanewise.hpp"

namespace lanewise::test {
namespace {

constexpr std::int64_t rows = Arrays::rows;
constexpr std::int64_t columns = Arrays::columns;
constexpr std::int64_t size = rows * columns;

/// The elements of `array` read in column-major order, which takes the strided paths.
View strided(const Array& array) {
  return {array.at(0), array.type, array.shape, {array.type.size(), rows * array.type.size()}};
}

Bits bits(const Arrays& a) { return {a.bits.at(0), a.x.shape, 3}; }
MutableBits bits_out(Arrays& a, const Shape& shape) { return {a.bits_out.at(0), shape, 5}; }
MutableView view_as(Array& array, const Shape& shape) { return {array.at(0), array.type, shape}; }

/// On one thread, so that only the call under test meets the host's pool or OpenMP.
std::int64_t set_in(const Mask& mask) { return count(mask, {{.max_threads = 1}}); }

using A = Arrays&;
using E = const Execution&;

template <auto PairLoss>
void pair_loss(A a, E e) {
  a.returned = PairLoss(a.x.view(), strided(a.y),
                        {.mask = bits(a), .grad = a.out.mutable_view(), .execution = e})
                   .sum;
}

constexpr Workload table[] = {
    {"compare",
     [](A a, E e) {
       compare(a.x.view(), Compare::less, a.y.view(), a.mask_out.mutable_view(), {e});
     }},
    {"compare into bits",
     [](A a, E e) { compare(strided(a.x), Compare::less, 0.5, bits_out(a, a.x.shape), {e}); }},
    {"between, within a mask",
     [](A a, E e) {
       between(a.x.view(), 0.2, 0.7, bits_out(a, a.x.shape),
               {.within = a.mask.view(), .execution = e});
     }},
    {"is_in",
     [](A a, E e) {
       is_in(a.x.view(), view_as(a.x, {500}), a.mask_out.mutable_view(), {.execution = e});
     }},
    {"combine",
     [](A a, E e) {
       combine(~bits(a), Combine::bit_xor, a.mask.view(), bits_out(a, a.x.shape), {e});
     }},
    {"pack", [](A a, E e) { pack(a.mask.view(), bits_out(a, a.x.shape), {e}); }},
    {"pack into pitched rows",
     [](A a, E e) {
       pack(View(a.mask.at(0), {size / 4, 3}),
            MutableBits(a.bits_out.at(0), {size / 4, 3}, 5, {4, 1}), {e});
     },
     false},
    {"unpack", [](A a, E e) { unpack(bits(a), a.mask_out.mutable_view(), {e}); }},
    {"count", [](A a, E e) { a.returned = count(bits(a), {e}); }},
    {"nonzero",
     [](A a, E e) { a.returned = nonzero(bits(a), view_as(a.positions, {set_in(bits(a))}), {e}); }},
    {"minimum",
     [](A a, E e) {
       minimum({a.x.view(), strided(a.y), 0.5}, a.out.mutable_view(),
               {.winner = a.mask_out.mutable_view(), .execution = e});
     }},
    {"maximum in place",
     [](A a, E e) {
       maximum({a.x.view(), a.y.view()}, a.x.mutable_view(), {.execution = e});
     }},
    {"minimum with masks",
     [](A a, E e) {
       const std::array<Mask, 2> masks{a.mask.view(), bits(a)};
       minimum({a.x.view(), a.y.view()}, a.out.mutable_view(),
               {.winner = a.mask_out.mutable_view(), .execution = e, .masks = masks});
     }},
    {"choose",
     [](A a, E e) {
       choose(a.mask.view(), {a.x.view(), strided(a.y)}, a.out.mutable_view(), {e});
     }},
    {"route",
     [](A a, E e) {
       route(a.mask.view(), a.x.view(), {a.out.mutable_view(), a.second_out.mutable_view()}, {e});
     }},
    {"take",
     [](A a, E e) {
       take(a.x.view(), a.lengths.view(), view_as(a.out, {rows, rows}),
            {.axis = 1, .execution = e});
     }},
    {"softmax",
     [](A a, E e) {
       softmax(a.x.view(), a.out.mutable_view(),
               {.mask = a.mask.view(), .right = 0, .execution = e});
     }},
    {"softmax_grad",
     [](A a, E e) {
       softmax_grad(a.x.view(), a.y.view(), a.out.mutable_view(), {.execution = e});
     }},
    {"argmax",
     [](A a, E e) { argmax(a.x.view(), view_as(a.positions, {Arrays::rows}), {.execution = e}); }},
    {"top_k",
     [](A a, E e) {
       top_k(a.x.view(), 5, view_as(a.out, {Arrays::rows, 5}),
             view_as(a.positions, {Arrays::rows, 5}), {.execution = e});
     }},
    {"truncate",
     [](A a, E e) { truncate(a.x.view(), a.out.mutable_view(), {.top_p = 0.9, .execution = e}); }},
    {"sample",
     [](A a, E e) {
       sample(a.x.view(), 0.5, view_as(a.positions, {Arrays::rows}),
              {.top_k = 50, .top_p = 0.9, .execution = e});
     }},
    {"compress",
     [](A a, E e) {
       a.returned =
           compress(a.x.view(), bits(a), view_as(a.out, {set_in(bits(a))}), {.execution = e});
     }},
    {"compress of rows",
     [](A a, E e) {
       const MutableView out = view_as(a.out, {set_in(a.row_mask.view()), columns});
       a.returned = compress(a.x.view(), a.row_mask.view(), out, {.axis = 0, .execution = e});
     }},
    {"compress of bits",
     [](A a, E e) {
       a.returned = compress(Bits(a.bits.at(0), {size}, 3), a.mask.bytes, bits_out(a, {size}), {e});
     }},
    {"compress_if",
     [](A a, E e) {
       const MutableView out = view_as(a.mask_out, {set_in(a.mask.view())});
       a.returned = compress_if(a.mask.view(), Compare::greater, 0, out, {e});
     }},
    {"expand",
     [](A a, E e) {
       expand(view_as(a.x, {set_in(bits(a))}), bits(a), a.out.mutable_view(),
              {.fill = 7, .execution = e});
     }},
    {"expand of rows",
     [](A a, E e) {
       const View values = view_as(a.x, {set_in(a.row_mask.view()), columns});
       expand(values, a.row_mask.view(), a.out.mutable_view(), {.axis = 0, .execution = e});
     }},
    {"masked_copy",
     [](A a, E e) { masked_copy(strided(a.x), a.mask.view(), a.y.mutable_view(), {e}); }},
    {"masked_fill",
     [](A a, E e) { masked_fill(a.x.view(), ~bits(a), -1, a.x.mutable_view(), {e}); }},
    {"where",
     [](A a, E e) { where(strided(a.mask), a.x.view(), a.y.view(), a.out.mutable_view(), {e}); }},
    {"copy", [](A a, E e) { copy(a.x.view(), a.out.mutable_view(), {e}); }},
    {"copy transposed",
     [](A a, E e) {
       const View x = a.x.view();
       const std::int64_t step = x.type().size();
       copy(View(x.data(), x.type(), x.shape(), {step, rows * step}), a.out.mutable_view(), {e});
     }},
    {"reverse",
     [](A a, E e) {
       reverse(squeeze(unsqueeze(a.x.view(), {0})), {1}, a.out.mutable_view(), {e});
     }},
    {"reverse in place",
     [](A a, E e) {
       reverse(a.x.view(), {0, 1}, a.x.mutable_view(), {e});
     }},
    {"reverse_sequences",
     [](A a, E e) {
       reverse_sequences(a.x.view(), a.lengths.view(), a.out.mutable_view(),
                         {.time_axis = 1, .batch_axis = 0, .execution = e});
     }},
    {"sequence_mask",
     [](A a, E e) {
       sequence_mask(strided(a.x), SequenceMode::window, a.out.mutable_view(),
                     {.positions = a.lengths.view(), .execution = e});
     }},
    {"band_mask in place",
     [](A a, E e) {
       band_mask(a.x.view(), a.x.mutable_view(),
                 {.right = 9, .lengths = a.lengths.view(), .execution = e});
     }},
    {"mse", pair_loss<mse>},
    {"l1", pair_loss<l1>},
    {"smooth_l1", pair_loss<smooth_l1>},
    {"bce", pair_loss<bce>},
    {"bce_with_logits", pair_loss<bce_with_logits>},
    {"kl_div", pair_loss<kl_div>},
    {"nll",
     [](A a, E e) {
       // Sums are cut into pieces of many rows, so this takes short rows, all labelled 0.
       const Shape shape{size / 2, 2};
       const NllOptions options{
           .mask = Bits(a.bits.at(0), {size / 2}), .grad = view_as(a.out, shape), .execution = e};
       a.returned = nll(view_as(a.x, shape), view_as(a.positions, {size / 2}), options).value;
     }},
    {"cross_entropy in place",
     [](A a, E e) {
       a.returned = cross_entropy(a.x.view(), a.lengths.view(),
                                  {.label_smoothing = 0.1,
                                   .mask = a.row_mask.view(),
                                   .grad = a.x.mutable_view(),
                                   .execution = e})
                        .sum;
     }},
};

}  // namespace

Arrays::Arrays() {
  Random random(1);
  for (std::int64_t i = 0; i < size; ++i) {
    x.set_number(i, random.unit());
    y.set_number(i, random.unit());
    mask.set_flag(i, random.chance(0.5));
  }
  random.fill(bits.bytes);
  row_mask = random_integers(DType::u8, {rows}, 0, 2, random);
  lengths = random_integers(DType::i32, {rows}, 0, columns - 1, random);
}

Arrays Workload::result(const Execution& execution) const {
  static const Arrays initial;
  Arrays arrays = initial;
  run(arrays, execution);
  return arrays;
}

std::span<const Workload> workloads() { return table; }

}  // namespace lanewise::test
