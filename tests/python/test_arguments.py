"""What the binding takes, what it gives back, and how it refuses."""

import array
import ast
import gc
import tracemalloc

import numpy as np
import pyarrow as pa
import pytest
import torch
from support import assert_same

import lanewise as lw

x = np.array([3, 1, 4, 1], "f4")
keep = np.array([True, False, True, False])
bits = lw.Bits(b"\x05", 4)
t = torch.tensor([3.0, 1, 4, 1])
z = torch.tensor([1j, 2j])


def test_a_result_is_the_kind_of_the_first_data_argument():
    assert_same(lw.where(torch.from_numpy(keep), x, t), x)
    assert_same(lw.where(keep, t, x), t)
    assert_same(lw.where(keep, 0, t), torch.tensor([0.0, 1, 0, 1]))
    assert_same(lw.minimum([2, t, x]), torch.tensor([2.0, 1, 2, 1]))
    assert_same(lw.nonzero(torch.from_numpy(keep)), torch.tensor([0, 2]))
    assert_same(lw.pack(torch.from_numpy(keep)).buffer, torch.tensor([5], dtype=torch.uint8))
    assert_same(torch.from_numpy(keep) ^ bits, torch.zeros(4, dtype=torch.bool))
    assert lw.reverse(x, 0, out=(out := torch.empty(4))) is out


def test_scalars_alone_take_the_dtype_of_out_or_numpys():
    assert_same(lw.where(keep, 1, 0), np.array([1, 0, 1, 0]))
    assert_same(lw.where(keep, np.float32(1), 0), np.array([1, 0, 1, 0], "f4"))
    assert_same(lw.where(keep, 1, 0, out=np.empty(4, "f2")), np.array([1, 0, 1, 0], "f2"))
    assert_same(lw.maximum([1, 2.5]), np.array(2.5))


def test_numpy_scalars_and_arrays_of_rank_zero():
    assert_same(lw.compare(np.float32(2), "<", x), keep)
    assert_same(lw.compare(x, ">", np.int8(2)), keep)
    assert_same(lw.compress_if(t, ">", t.mean()), torch.tensor([3.0, 4]))
    assert_same(lw.where(np.True_, x, 0), x)
    assert_same(lw.reverse(x, np.int64(0)), x[::-1])


@pytest.mark.parametrize(
    ("dtype", "value"),
    [("c8", 1 + 2j), ("c16", 1), ("M8[s]", np.datetime64("NaT", "s")), ("S3", b"ab")],
)
def test_a_scalar_converts_to_an_opaque_dtype(dtype, value):
    data = np.arange(4).astype(dtype)
    expected = data.copy()
    expected[keep] = value
    assert_same(lw.masked_fill(data, keep, value), expected)
    assert_same(lw.where(keep, value, data), expected)


@pytest.mark.parametrize("dtype", [torch.complex64, torch.float8_e4m3fn, torch.uint16])
def test_other_tensor_dtypes_move(dtype):
    assert_same(lw.compress(t.to(dtype), keep), torch.tensor([3.0, 4]).to(dtype))


def test_lists_serve_as_small_arguments():
    assert_same(lw.compress(x, [1, 0, 1, 0]), x[keep])
    assert (lw.count([]), lw.count([[True], [False]]), lw.count((True, 1, 0))) == (0, 1, 2)
    assert lw.reverse_sequences(np.empty((3, 0)), []).shape == (3, 0)
    assert lw.nll(-x.reshape(2, 2), [0, 1], weights=[1, 3]) == lw.Loss(1.5, 6, 4)
    assert_same(lw.route([0, 1, 0, 1], x, 2)[0], np.array([3, 0, 4, 0], "f4"))


@pytest.mark.parametrize("array_of", [np.array, torch.tensor])
def test_axes_may_be_an_array(array_of):
    square = x.reshape(2, 2)
    assert_same(lw.reverse(square, array_of([0, 1])), square[::-1, ::-1])
    assert_same(lw.reverse(square, array_of(1)), square[:, ::-1])


def test_numpy_scalars_serve_as_options():
    assert lw.compare(x, ">", 2, packed=np.True_).buffer.tolist() == [0b0101]
    assert_same(lw.compare(x, ">", 2, packed=np.False_), keep)
    assert lw.minimum([x, 2], return_winner=np.True_)[1].tolist() == [1, 0, 1, 0]
    assert_same(lw.compress(x, keep, axis=np.int8(0)), x[keep])
    assert lw.smooth_l1(x, x + 1, beta=np.float32(2)).value == 0.25


def test_a_keyword_need_not_be_interned():
    assert lw.count(**{"".join(["ma", "sk"]): keep}) == 2


def test_read_only_and_broadcast_inputs():
    assert_same(lw.compress(np.broadcast_to(x, (2, 4)), keep), np.array([3, 4, 3, 4], "f4"))
    assert_same(lw.reverse(t.expand(2, 4), 1), t.flip(0).repeat(2, 1))


def test_more_than_256_inputs_have_an_int32_winner():
    _, winner = lw.maximum([x + k for k in range(300)], return_winner=True)
    assert_same(winner, np.full(4, 299, "i4"))


def test_several_outputs():
    values, winner = np.empty(4, "f4"), np.empty(4, "i4")
    result = lw.minimum([x, 2], return_winner=True, out=(values, winner))
    assert result[0] is values
    assert result[1] is winner
    assert (values.tolist(), winner.tolist()) == ([2, 1, 2, 1], [1, 0, 1, 0])
    grads = np.empty((2, 4), "f4")
    lw.route(winner, x, 2, out=list(grads))
    assert grads.tolist() == [[0, 1, 0, 1], [3, 0, 4, 0]]


@pytest.mark.parametrize(
    "buffer",
    [bytearray(2), array.array("h", [0]), np.zeros(2, "u1"), torch.zeros(1, dtype=torch.int32)],
)
def test_bits_share_their_buffer(buffer):
    view = lw.Bits(buffer, (2, 2), offset=1)
    assert view.buffer is buffer
    assert (view.shape, view.offset) == ((2, 2), 1)
    lw.pack(keep.reshape(2, 2), out=view)
    assert buffer[0] == 0b01010
    buffer[0] = 0b11110
    assert lw.count(view) == 4


def test_a_buffer_of_the_masks_rank_keeps_its_rows():
    rows = memoryview(bytes([0b001, 0b110])).cast("B", (2, 1))
    assert lw.unpack(lw.Bits(rows, (2, 3))).tolist() == [[True, False, False], [False, True, True]]


def test_bits_notice_that_their_buffer_has_shrunk():
    words = torch.zeros(8, dtype=torch.uint8)
    view = lw.Bits(words, 64)
    words.resize_(1)
    with pytest.raises(ValueError, match="count: mask: holds 8 bits, needs 64"):
        lw.count(view)


def test_autograd_notices_a_write():
    weight, saved = torch.ones(4, requires_grad=True), t.clone()
    product = (weight * saved).sum()
    lw.reverse(saved, 0, out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.backward()


def test_inference_tensors_can_be_written():
    with torch.inference_mode():
        logits = t.clone()
        assert lw.masked_fill(logits, keep, 0, out=logits).tolist() == [0, 1, 0, 1]


def test_large_results_are_aligned_and_writable():
    for size in range(5000, 5016):
        ones = np.ones(size, "f4")
        for result in lw.reverse(ones, 0), lw.compress_if(ones, ">", 0):
            assert result.ctypes.data % 64 == 0
            assert result.flags.writeable
            assert result.flags.c_contiguous


def traced(call):
    """The bytes that stay allocated while the result is held, and the most that ever were."""
    gc.collect()
    tracemalloc.start()
    try:
        _result = call()
        return tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()


def test_a_short_result_holds_little_memory():
    data = np.arange(1_000_000)
    few = data < 10
    packed = lw.pack(few)
    for call in [
        lambda: lw.compress(data, few),
        lambda: lw.compress(packed, few),
        lambda: lw.compress(data.reshape(10, -1), few[:100_000], axis=1),
        lambda: lw.compress_if(data, "<", 10),
        lambda: lw.nonzero(few),
    ]:
        assert traced(call)[0] < 4096


def test_nothing_is_copied_or_leaked():
    data, out = np.ones((1000, 1000), "f4").T[::-1], np.empty((1000, 1000), "f4")
    assert traced(lambda: lw.minimum([data, 0], out=out))[1] < 4096

    def churn():
        for _ in range(2000):
            lw.compress(x, [1, 0, 1, 0]), lw.where(~bits, np.float32(1), 0), lw.compress(bits, bits)

    assert traced(churn)[0] < 16384


def test_a_few_elements_of_an_array_larger_than_memory():
    rows = np.arange(2**17) == 5
    vast = np.broadcast_to(np.float64(1), (2**17, 2**17))
    assert lw.compress(vast, rows, axis=0).shape == (1, 2**17)


def jagged():
    return torch.nested.nested_tensor([t, t[:2]], layout=torch.jagged)


# The binding's own refusals in full, and enough of the library's to show that they come through.
REFUSALS = [
    (lambda: lw.compare([1], "<", 2), TypeError, "compare: a: got list, needs a NumPy array"),
    (lambda: lw.compare(x, "=", 2), ValueError, "compare: op: got '=', needs one of '<', '<='"),
    (lambda: lw.compare(x, 0, 2), TypeError, "compare: op: got int, needs one of"),
    (lambda: lw.compare(x, "<", "2"), TypeError, "compare: b: got str, needs"),
    (lambda: lw.compare(x, "<", x.astype("f8")), TypeError, "compare: .*float64"),
    (lambda: lw.compare(x, "<", x[:3]), ValueError, r"compare: .*\[3\]"),
    (lambda: lw.compare(x.astype(">f4"), "<", 2), TypeError, "compare: .*a has dtype >f4"),
    (lambda: lw.compare(x, "<", 2, True, out=keep), TypeError, "compare: out: .*needs Bits"),
    (lambda: lw.compare(x, "<", 2, out=x.copy()), TypeError, "compare: out: .*float32"),
    (lambda: lw.compress_if(x, "<", x), TypeError, "compress_if: scalar: .*a real number"),
    (lambda: lw.count(b"\x05"), TypeError, "count: mask: got bytes, needs Bits"),
    (lambda: lw.count([[1], [1, 0]]), ValueError, "count: mask: .*inhomogeneous"),
    (lambda: lw.masked_fill(z, [1, 0], bits), TypeError, "masked_fill: value: .*Bits"),
    (lambda: lw.masked_fill(x.astype(">i2"), keep, 2.5), ValueError, "masked_fill: value.*2.5"),
    (lambda: lw.reverse(jagged(), 0), TypeError, "reverse: x: .*needs a dense tensor"),
    (lambda: lw.compress(x, x), TypeError, "compress: mask: has dtype float32, but needs"),
    (lambda: lw.compress(x, keep[:3]), ValueError, r"compress: mask.*\[3\]"),
    (lambda: lw.compress(x, keep, axis=3), ValueError, "compress: axis"),
    (lambda: lw.compress(bits, keep, axis=1), ValueError, "compress: axis: got 1"),
    (lambda: lw.compress(x, keep, out=x[:1].copy()), ValueError, "compress: out.* 2"),
    (lambda: lw.expand(x, keep), ValueError, "expand: values"),
    (lambda: lw.expand(x[:2], keep, axis=-3), ValueError, "expand: axis"),
    (lambda: lw.masked_fill(x.astype("u1"), keep, 300), ValueError, "masked_fill: value.*300"),
    (lambda: lw.where(keep, x.astype("M8[s]"), x.astype("M8[ms]")), TypeError, r"b: .*64\[ms\]"),
    (lambda: lw.reverse(z, 0, out=np.empty(2, "M8[s]")), TypeError, "out: .*needs complex64"),
    (lambda: lw.compress_if(x, "<", 2, out=np.empty(4)), TypeError, "compress_if: out.*float64"),
    (lambda: lw.minimum(x, x), TypeError, "minimum: inputs: .*needs a list or tuple"),
    (lambda: lw.maximum([]), ValueError, "maximum: inputs: is empty"),
    (lambda: lw.minimum([x], return_winner=True, out=x), TypeError, "minimum: out: .*tuple"),
    (lambda: lw.route([0], x[:1], 2, out=[x]), ValueError, "route: out: has 1 arrays, needs 2"),
    (lambda: lw.reverse(x, 0.5), TypeError, "reverse: axes: got float, needs an integer"),
    (lambda: lw.reverse(x, 2**70), ValueError, "reverse: axes: overflows"),
    (lambda: lw.reverse(x.astype(object), 0), TypeError, "reverse: x: has dtype object"),
    (lambda: lw.reverse(np.zeros(2, "i4,O"), 0), TypeError, "reverse: x: .*references"),
    (lambda: lw.reverse(np.zeros((1,) * 9), 0), ValueError, "reverse: x: .*9"),
    (lambda: lw.count(x), TypeError, "count: mask: .*mask != 0.*additive.*mask == 0"),
    (lambda: lw.count(keep.astype(">i4")), TypeError, r'mask\.astype\("int32"\), in native'),
    (lambda: lw.nll(x[None], np.zeros(1, ">i8")), TypeError, r'labels\.astype\("int64"\)'),
    (lambda: lw.mse(x, x.astype("f8")), TypeError, r'x\.astype\("float64"\)'),
    (lambda: lw.mse(t, t, grad=t.half()), TypeError, r"as grad, or x\.to\(torch\.float16"),
    (lambda: lw.copy(x, out=memoryview(x)), TypeError, "out: got memoryview, needs a NumPy"),
    (lambda: lw.reverse(x, axis=0), TypeError, "^reverse: has no argument 'axis'; it takes x, ax"),
    (lambda: lw.compress(x), TypeError, "^compress: mask: is missing$"),
    (lambda: lw.copy(x, x), TypeError, "^copy: got 2 positional .* 1; pass out by keyword$"),
    (lambda: lw.copy(x, x=x), TypeError, "^copy: x: is given twice$"),
    (lambda: lw.isa(1), TypeError, "^isa: got 1 positional arguments, takes at most 0$"),
    (lambda: lw.Bits(b"a"), TypeError, "^Bits: shape: is missing$"),
    (lambda: lw.Loss(1, 1, count=1), TypeError, "^Loss: has no argument 'count'"),
    (lambda: lw.Bits(b"a", 4, 0, "msb"), ValueError, "bitorder: .*one of 'little', 'big'"),
    (lambda: lw.Bits(np.zeros(1, "u4"), 4, 0, "big"), TypeError, "needs bytes for bitorder"),
    (lambda: lw.reverse(x, 0, out=np.broadcast_to(x, 4)), ValueError, "out: is read-only"),
    (lambda: lw.copy(x[1:], out=x[:-1]), ValueError, "copy: .*overlap"),
    (lambda: lw.reverse(x[1:], 0, out=x[:-1]), ValueError, "reverse: .*overlap"),
    (lambda: lw.reverse_sequences(x[:, None], [1.5]), TypeError, "lengths.*float64"),
    (lambda: lw.band_mask(np.ones((2, 2), ">f4")), TypeError, "band_mask: fill: .*byte order"),
    (lambda: lw.band_mask(np.ones((2, 2), "g")), TypeError, "band_mask: fill: .*no -inf"),
    (lambda: lw.sequence_mask(t[None].to(torch.float8_e5m2), "upper"), TypeError, "no -inf for"),
    (lambda: lw.route([0.5], x[:1], 2), TypeError, "route: winner.*float64"),
    (lambda: lw.mse(x, x, reduction="none"), ValueError, "mse: reduction: got 'none'.*each="),
    (lambda: lw.mse(x, x, reduction="max"), ValueError, "got 'max', needs one of 'mean', 'sum'"),
    (lambda: lw.nll(x[None], [0, 1]), ValueError, r"labels .* last axis \(the classes\), \[1\]"),
    (lambda: lw.compress(x[None].T, keep), ValueError, "compress: mask .*give the option axis"),
    (lambda: lw.masked_fill(x.astype("f2"), keep, -1e9), ValueError, "float16; .* nearer to 0"),
    (lambda: lw.cross_entropy(x[None], [4]), ValueError, "cross_entropy: labels.*4"),
    (lambda: lw.reverse(t.clone().requires_grad_(), 0), ValueError, r"x: .*tensor\.detach\(\)"),
    (lambda: lw.reverse(t.to("meta"), 0), ValueError, "reverse: x: is on meta"),
    (lambda: lw.reverse(t.to_sparse(), 0), TypeError, "reverse: x: .*needs a dense tensor"),
    (lambda: lw.reverse(z.conj(), 0), ValueError, "resolve_conj"),
    (lambda: lw.reverse(z.conj().imag, 0), ValueError, "resolve_neg"),
    (lambda: lw.Bits(None, 4), TypeError, "Bits: buffer: got NoneType"),
    (lambda: lw.Bits(keep, 4), TypeError, "Bits: buffer: has dtype bool"),
    (lambda: lw.Bits(np.zeros(1, ">u4"), 4), TypeError, "Bits: buffer: .*native byte order"),
    (lambda: lw.Bits(b"a", 8, 1), ValueError, "holds 8 bits, needs 8 from offset 1"),
    (lambda: lw.Bits(b"a", 4, -1), ValueError, "Bits: .*-1"),
    (lambda: lw.Bits(b"a", -4), ValueError, "Bits: .*-4"),
    (lambda: lw.Bits(np.zeros((2, 1), "u1"), (2, 9)), ValueError, "holds 8 bits a row, needs 9"),
    (lambda: lw.Bits(np.zeros((2, 1), "u1"), (3, 8)), ValueError, "one row for each row"),
    (lambda: lw.Bits(np.zeros(4, "u1")[::2], 16), ValueError, "contiguous last axis"),
    (lambda: lw.Bits(memoryview(b"abcd")[::2], 16), ValueError, "Bits: buffer: has strides"),
    (lambda: bits and ~bits, TypeError, "Bits: has no truth value; use &"),
    (lambda: np.where(bits, x, 0), TypeError, r"unpack\(bits\)"),
    (lambda: lw.pack(keep, out=bits), ValueError, "pack: out: is read-only"),
    (lambda: lw.compress(x, None), TypeError, "compress: mask: got NoneType, needs Bits"),
    (lambda: lw.compress(x, keep, axis=1.0), TypeError, "axis: got float, needs an integer"),
    (lambda: lw.compress(x, keep, axis=x), TypeError, "axis: got .*ndarray, needs an integer"),
    (lambda: lw.compress(x, keep, axis=2**32), ValueError, "compress: axis: overflows 32 bits"),
    (lambda: lw.compare(x, "<", 2, packed=1), TypeError, "packed: got int, needs True or False"),
    (lambda: lw.route([0], x[:1], 0), ValueError, "route: k: got 0, needs 1 or more"),
    (lambda: bits & None, TypeError, "combine: b: got NoneType"),
    (lambda: lw.band_mask(x), ValueError, r"band_mask: x has shape \[4\], but needs rank 2"),
    (lambda: lw.where(keep, x, x[:3]), ValueError, r"where: b .* that of the result, \[4\]"),
    (lambda: lw.where(keep, x, x[:3], out=x.copy()), ValueError, r"where: b .* that of out, \[4"),
    (lambda: lw.minimum([x, x.astype("f8")]), TypeError, "float64, but needs that of the result"),
    (lambda: lw.compress(x, [3, 2, 1, 0]), ValueError, "mask: .*other than 0 and 1.*not indices"),
    (lambda: lw.count([[0], [-1]]), ValueError, "count: mask: holds values other than 0 and 1"),
    (lambda: lw.count([0.5, None]), ValueError, "mask: holds values other than 0 and 1"),
    (lambda: lw.set_isa("sse9"), ValueError, "sse9.*scalar"),
    (lambda: lw.set_max_threads(count=-1), ValueError, "set_max_threads"),
]


@pytest.mark.parametrize(("call", "error", "message"), REFUSALS, ids=[row[2] for row in REFUSALS])
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()
    assert x.tolist() == [3, 1, 4, 1]


square = x.reshape(2, 2)

IN_PYTHONS_NAMES = [
    (
        lambda: lw.sequence_mask(square, "window"),
        "sequence_mask: positions is missing, but mode 'window' needs a centre for each row",
    ),
    (
        lambda: lw.mse(keep, keep),
        "mse: x has dtype bool, but needs float16, bfloat16, float32 or float64",
    ),
    (
        lambda: lw.copy(x, out=x.astype("i1")),
        "copy: out has dtype int8, but needs that of x, float32; "
        'pass an array of float32 as out, or x.astype("int8")',
    ),
    (lambda: lw.copy(np.zeros((1,) * 9)), "copy: x: rank is 9, but needs to be at most 8"),
    (
        lambda: lw.unpack(bits, out=keep[:3].copy()),
        "unpack: bits has shape [4], but needs to broadcast to that of out, [3]",
    ),
    (
        lambda: lw.route([0] * 4, x, 2, out=[x.copy(), x[:3].copy()]),
        "route: out[1] has shape [3], but needs that of winner, [4]",
    ),
    (
        lambda: lw.minimum([x, x.astype("f8")]),
        "minimum: inputs[1] has dtype float64, but needs that of the result, float32; "
        'pass inputs[0].astype("float64")',
    ),
    (
        lambda: lw.minimum([x], return_winner=True, out=(x.copy(), np.empty(3, "u1"))),
        "minimum: out[1] has shape [3], but needs that of out, [4]",
    ),
    (
        lambda: lw.minimum([x, "2"]),
        "minimum: inputs[1]: got str, needs an array or a real number",
    ),
]


@pytest.mark.parametrize(("call", "message"), IN_PYTHONS_NAMES)
def test_a_fault_is_worded_in_pythons_names(call, message):
    with pytest.raises((TypeError, ValueError)) as refusal:
        call()
    assert str(refusal.value) == message


@pytest.mark.parametrize("text", ["the out of f32", "View: out, Compare::less"])
def test_text_that_looks_like_a_name_is_left_alone(text):
    with pytest.raises(ValueError, match=f'^set_isa: name is "{text}", but needs'):
        lw.set_isa(text)
    with pytest.raises(ValueError, match=f"^compare: op: got '{text}', needs"):
        lw.compare(x, text, 0)


VALID_CALLS = {
    "Bits": (b"a", 4),
    "Loss": (1, 1, 1),
    "set_isa": ("scalar",),
    "set_max_threads": (0,),
    "between": (x, 1, 2),
    "is_in": (x, [1]),
    "choose": ([0, 1, 0, 1], [x, x]),
    **dict.fromkeys(["softmax", "log_softmax", "argmax", "argmin", "truncate"], (x,)),
    **dict.fromkeys(["softmax_grad", "log_softmax_grad"], (x, x)),
    "top_k": (x, 2),
    "sample": (x, 0.5),
    "apply_token_mask": (x.copy(), np.ones(1, "i4")),
    "combine": (keep, "&", keep),
    "route": ([0, 1, 0, 1], x, 2),
    "compress": (x, keep),
    "take": (x, [0]),
    "filter": (pa.array(x), keep),
    "expand": (x[:2], keep),
    "masked_copy": (x, keep, x.copy()),
    "masked_fill": (x, keep, 0),
    "where": (keep, x, x),
    "copy": (x,),
    "reverse": (x,),
    "reverse_sequences": (square, [1, 2]),
    "sequence_mask": (square, "upper"),
    "band_mask": (square,),
    **dict.fromkeys(["compare", "compress_if"], (x, "<", 2)),
    **dict.fromkeys(["count", "nonzero", "pack", "unpack"], (keep,)),
    **dict.fromkeys(["minimum", "maximum"], ([x],)),
    **dict.fromkeys(["mse", "l1", "smooth_l1", "bce"], (x / 4, x / 4)),
    **dict.fromkeys(["bce_with_logits", "kl_div"], (x / 4, x / 4)),
    **dict.fromkeys(["nll", "cross_entropy"], (square, [0, 1])),
}


@pytest.mark.parametrize(
    "name", sorted(set(lw.__all__) - {"isa", "available_isas", "LanewiseWarning"})
)
def test_each_argument_of_a_wrong_type_is_named(name):
    function = getattr(lw, name)
    doc = (function if name.islower() else function.__init__).__doc__
    args = ast.parse(f"def {doc.splitlines()[0]}: ...").body[0].args
    names = [arg.arg for arg in args.args + args.kwonlyargs if arg.arg != "self"]
    valid = dict(zip(names, VALID_CALLS[name], strict=False))
    for parameter in names:
        for wrong in [object(), None] if parameter in valid else [object()]:
            with pytest.raises(TypeError, match=f"^{name}: {parameter}: got .*, needs "):
                function(**{**valid, parameter: wrong})
