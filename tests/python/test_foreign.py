"""Arrays as people really hold them give what a tidy NumPy array gives."""

import array
import datetime as dt
import operator
import pickle
import warnings

import ml_dtypes
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
import xarray as xr
from PIL import Image
from support import INTEGERS, assert_same

import lanewise as lw

OPS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
x = np.array([0.5, 0.25, 0.75, 0.125], "f4")
square = x.reshape(2, 2)
keep = np.array([True, False, True, False])


# Every call, with `data`, `mask` and `ints` around each argument of that kind.
CALLS = {
    "compare": lambda data, mask, ints: lw.compare(data(x), "<", data(x[::-1].copy())),
    "between": lambda data, mask, ints: lw.between(data(x), 0.2, 0.6, within=mask(keep)),
    "is_in": lambda data, mask, ints: lw.is_in(data(x), data(x[:2]), within=mask(keep)),
    "choose": lambda data, mask, ints: lw.choose(ints(np.array([0, 1, 1, 0])), [9, data(x)]),
    **{
        name: lambda data, mask, ints, name=name: getattr(lw, name)(data(x), mask=mask(keep))
        for name in ["softmax", "log_softmax", "argmax", "argmin", "truncate"]
    },
    **{
        name: lambda data, mask, ints, name=name: getattr(lw, name)(
            data(x), data(x / 2), mask(keep)
        )
        for name in ["softmax_grad", "log_softmax_grad"]
    },
    "top_k": lambda data, mask, ints: lw.top_k(data(x), 2, mask(keep))[1],
    "sample": lambda data, mask, ints: lw.sample(
        square, data(x[:2]), top_k=ints(np.r_[1, 2]), mask=mask(keep[:2])
    ),
    "apply_token_mask": lambda data, mask, ints: lw.apply_token_mask(
        square.copy(), np.ones((2, 1), "i4"), ints(np.r_[1])
    ),
    "combine": lambda data, mask, ints: lw.unpack(lw.combine(mask(keep), "^", mask(~keep))),
    "pack": lambda data, mask, ints: lw.pack(mask(keep)).buffer,
    "unpack": lambda data, mask, ints: lw.unpack(mask(keep)),
    "count": lambda data, mask, ints: lw.count(mask(keep)),
    "nonzero": lambda data, mask, ints: lw.nonzero(mask(keep)),
    "minimum": lambda data, mask, ints: lw.minimum([0.3, data(x), data(x[::-1].copy())]),
    "maximum": lambda data, mask, ints: lw.maximum([data(x), 0.3]),
    "route": lambda data, mask, ints: lw.route(ints(np.array([0, 1, 1, 0])), data(x), 2)[1],
    "compress": lambda data, mask, ints: lw.compress(data(x), mask(keep)),
    "take": lambda data, mask, ints: lw.take(data(x), ints(np.r_[3, 0])),
    "filter": lambda data, mask, ints: lw.filter(pa.array(x), mask(keep)),
    "compress_if": lambda data, mask, ints: lw.compress_if(data(x), ">", 0.3),
    "expand": lambda data, mask, ints: lw.expand(data(x[:2]), mask(keep)),
    "masked_copy": lambda data, mask, ints: lw.masked_copy(data(x), mask(keep), x * 0),
    "masked_fill": lambda data, mask, ints: lw.masked_fill(data(x), mask(keep), 9),
    "where": lambda data, mask, ints: lw.where(mask(keep), 9, data(x)),
    "copy": lambda data, mask, ints: lw.copy(data(x)),
    "reverse": lambda data, mask, ints: lw.reverse(data(x)),
    "reverse_sequences": lambda data, mask, ints: lw.reverse_sequences(square, ints(np.r_[2, 1])),
    "sequence_mask": lambda data, mask, ints: lw.sequence_mask(
        square, "sequence", ints(np.r_[2, 1])
    ),
    "band_mask": lambda data, mask, ints: lw.band_mask(
        x.reshape(2, 1, 2), 1, 1, ints(np.r_[0, 1]), ints(np.r_[1, 0]), ints(np.r_[2, 1])
    ),
    **{
        name: lambda data, mask, ints, name=name: (
            getattr(lw, name)(data(x), data(x / 2), mask=mask(keep)).value
        )
        for name in ["mse", "l1", "smooth_l1", "bce", "bce_with_logits", "kl_div"]
    },
    **{
        name: lambda data, mask, ints, name=name: (
            getattr(lw, name)(square, ints(np.r_[1, 0]), data(x[:2]), mask=mask(keep[:2])).value
        )
        for name in ["nll", "cross_entropy"]
    },
}


def check_every_call(data=np.asarray, mask=np.asarray, ints=np.asarray):
    for call in CALLS.values():
        expected = call(np.asarray, np.asarray, np.asarray)
        assert_same(np.asarray(call(data, mask, ints)), np.asarray(expected))


def test_every_call_is_listed():
    settings = {"isa", "available_isas", "set_isa", "set_max_threads"}
    assert set(CALLS) == {name for name in lw.__all__ if name.islower()} - settings


def only(protocol):
    """A class that holds an array, and offers nothing but this protocol."""

    class Foreign:
        def __init__(self, values):
            self.values = values

    def forward(name):
        if not callable(getattr(x, name)):
            return property(lambda self: getattr(self.values, name))
        return lambda self, *args, **options: getattr(self.values, name)(*args, **options)

    for name in [protocol, "__dlpack_device__"] if protocol == "__dlpack__" else [protocol]:
        setattr(Foreign, name, forward(name))
    return Foreign


def unaligned(values):
    return np.frombuffer(b"\0" + values.tobytes(), values.dtype, offset=1)


def packed_field(values):
    records = np.zeros(values.shape, [("flag", "u1"), ("value", values.dtype)])
    records["value"] = values
    return records["value"]


HOLDERS = {
    "pandas": pd.Series,
    "pandas index": pd.Index,
    "pandas nullable": lambda values: pd.Series(pd.array(values)),
    "pandas arrow": lambda values: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values))),
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow chunks": lambda values: pa.chunked_array([values[:1], values[1:]]),
    "xarray": xr.DataArray,
    "memoryview": memoryview,
    "__array__": only("__array__"),
    "__array_interface__": only("__array_interface__"),
    "__dlpack__": only("__dlpack__"),
    "numpy.ma": np.ma.array,
    "unaligned": unaligned,
    "packed field": packed_field,
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("hold", HOLDERS.values(), ids=HOLDERS)
def test_every_call_takes_it(hold):
    check_every_call(hold, hold, hold)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_masks_and_indices_of_any_integer_dtype(dtype, tier):
    def cast(values):
        return values.astype(dtype)

    check_every_call(mask=cast, ints=cast)
    winner = np.empty(4, dtype)
    values, _ = lw.minimum([x, 0.3], return_winner=True, out=(None, winner))
    assert_same(values, np.minimum(x, np.float32(0.3)))
    assert winner.tolist() == [1, 0, 1, 0]
    if dtype != "u1":
        with pytest.raises(ValueError, match=r"compress: mask holds 3 .*not indices"):
            lw.compress(x, np.array([3, 2, 1, 0], dtype))


def test_a_tokenizers_output():
    attention_mask = torch.tensor([[1, 1, 0], [1, 0, 0]])
    ids = torch.arange(6).reshape(2, 3)
    assert_same(lw.compress(ids, attention_mask), torch.tensor([0, 1, 3]))
    lengths = attention_mask.numpy().astype("u1").sum(1)
    assert lw.sequence_mask(ids, "sequence", lengths, fill=9).tolist() == [[0, 1, 9], [3, 9, 9]]
    assert lw.nll(-square, np.array([1, 255], "u1"), ignore_index=255) == lw.Loss(0.25, 0.25, 1)


@pytest.mark.parametrize(
    "hold", [memoryview, xr.DataArray, only("__dlpack__"), lambda a: pd.Series(a, copy=False)]
)
def test_the_memory_is_not_copied(hold):
    values = x.copy()
    with pytest.raises(ValueError, match="overlaps"):
        lw.reverse(hold(values[1:]), out=values[:-1])


def test_buffers_frames_and_images():
    assert lw.compress_if(b"a b", "!=", 32).tobytes() == b"ab"
    assert lw.compress(array.array("h", [1, 2]), bytearray([0, 1])).tolist() == [2]
    for frame in pd.DataFrame, pl.DataFrame, pa.table:
        assert lw.reverse(frame({"a": [1, 2], "b": [3, 4]})).tolist() == [[4, 2], [3, 1]]
    assert lw.reverse(pd.Series([1, 2], index=["null_count", "columns"])).tolist() == [2, 1]
    pixels = np.arange(24, dtype="u1").reshape(2, 4, 3)
    assert_same(lw.reverse(Image.fromarray(pixels), 1), pixels[:, ::-1])


def test_pillows_bools_hold_255(tier):
    bools = np.random.default_rng(0).random((5, 70)) < 0.5
    image = Image.fromarray(bools)
    held = np.asarray(image)
    assert held.view("u1").max() == 255
    assert lw.count(image) == bools.sum()
    for op, relation in OPS.items():
        for other in True, False, bools, ~bools:
            assert_same(lw.compare(image, op, other), relation(bools, other))
        assert lw.compress_if(image, op, True).size == relation(bools, True).sum()
    for extremum in lw.minimum, lw.maximum:
        values, winner = extremum([image, bools], return_winner=True)
        assert values.tolist() == bools.tolist()
        assert not winner.any()
    assert_same(lw.unpack(lw.Bits(image.tobytes(), (5, 72), bitorder="big"))[:, :70], bools)


NULLABLE_MASKS = {
    "pandas": lambda items: pd.Series(items, dtype="boolean"),
    "pandas array": lambda items: pd.array(items, dtype="boolean"),
    "pandas arrow": lambda items: pd.Series(items, dtype="bool[pyarrow]"),
    "pandas objects": lambda items: pd.Series([np.nan if i is None else i for i in items]),
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow chunks": lambda items: pa.chunked_array([items], pa.bool_()),
}


@pytest.mark.parametrize("hold", NULLABLE_MASKS.values(), ids=NULLABLE_MASKS)
def test_a_missing_entry_does_not_select(hold):
    check_every_call(mask=lambda bools: hold([True if entry else None for entry in bools]))


@pytest.mark.parametrize("frame", [pl.DataFrame, lambda d: pd.DataFrame(d, dtype="boolean")])
def test_a_frame_of_nullable_bools(frame):
    assert lw.nonzero(frame({"a": [True, None], "b": [False, True]})).tolist() == [0, 3]


WITH_NULLS = [
    pd.Series([1, None], dtype="Int64"),
    pd.Series([1, None], dtype="Float32"),
    pd.Series([1, None], dtype="int64[pyarrow]"),
    pd.Series([1, None], dtype="category"),
    pd.Index([1, None], dtype="Int64"),
    pd.array([1, None]),
    pd.DataFrame({"a": pd.array([1, None])}),
    xr.DataArray(pd.Series([1, None], dtype="Int64")),
    pl.Series([1, None]),
    pl.Series([1.0, None]),
    pl.Series([[1, None]], dtype=pl.Array(pl.Int64, 2)),
    pl.Series([{"a": 1}, {"a": None}]),
    pl.DataFrame({"a": [1, None]}),
    pa.array([1, None]),
    pa.chunked_array([[1], [None]], pa.int64()),
    pa.DictionaryArray.from_arrays([0, 1], pa.array([1, None])),
    pa.table({"a": [1, None]}),
    pa.record_batch({"a": [1, None]}),
]


@pytest.mark.parametrize("column", WITH_NULLS, ids=lambda column: type(column).__name__)
def test_missing_entries_are_never_values(column):
    for call in [
        lambda: lw.copy(column),
        lambda: lw.where(True, 0, column),
        lambda: lw.compare(x[:2], "<", column),
        lambda: lw.nll(square, column),
        lambda: lw.nll(square, [0, 1], column),
        lambda: lw.count(column),
    ]:
        with pytest.raises(ValueError, match=r"has missing entries.*fill_null"):
            call()


def test_nan_is_a_value():
    for hold in pd.Series, pl.Series, pa.array, xr.DataArray:
        assert lw.compress_if(hold(np.array([1, np.nan])), ">", 0).tolist() == [1]


def test_jaxs_bfloat16_is_a_number():
    scores, tensor = square.astype(ml_dtypes.bfloat16), torch.from_numpy(square).bfloat16()
    assert_same(lw.compare(scores, ">", 0.3), square > 0.3)
    assert_same(lw.minimum([scores, 0.5, tensor]), np.minimum(square, 0.5).astype(scores.dtype))
    assert_same(lw.maximum([tensor, scores]), tensor)
    assert_same(lw.band_mask(scores, right=0), lw.band_mask(square, right=0).astype(scores.dtype))
    assert lw.cross_entropy(scores, [0, 1]) == lw.cross_entropy(tensor, [0, 1])


@pytest.mark.parametrize("dtype", ["M8[s]", "M8[ns]", "m8[D]", "m8[10ms]"])
def test_times_against_numpy(dtype, tier):
    nat = np.iinfo("i8").min
    a, b = np.random.default_rng(0).choice([nat, nat + 1, -1, 0, 5, ~nat], (2, 300)).view(dtype)
    for op, relation in OPS.items():
        for other in b, *np.array([5, nat]).view(dtype), np.array(5).view(dtype):
            assert_same(lw.compare(a, op, other), relation(a, other))
            if other.ndim == 0:
                assert_same(lw.compress_if(a, op, other), a[relation(a, other)])
    for other in b, *np.array([5, nat]).view(dtype):
        assert_same(lw.minimum([other, a]), np.minimum(a, other))
        assert_same(lw.maximum([a, other]), np.maximum(a, other))
        assert_same(lw.minimum([a, other], "skip"), np.fmin(a, other))


def test_a_time_of_another_unit():
    days = np.array(["1969-12-30", "1969-12-31", "2020-01-02", "2020-01-03", "NaT"], "M8[D]")
    for text in "2020-01-02T12:00", "2020-01-02T00:00", "1969-12-30T01:00", "2020-01":
        time = np.datetime64(text)
        for op, relation in OPS.items():
            for given in text, time, time.item(), pd.Timestamp(text), np.array(time):
                assert_same(lw.compare(days, op, given), relation(days, time))
    assert lw.compress_if(np.array([59, 61], "m8[s]"), ">", dt.timedelta(minutes=1)).size == 1
    assert lw.maximum([np.datetime64("2020"), days])[0] == np.datetime64("2020-01-01")

    seconds = days.astype("M8[s]")
    for call, message in [
        (lambda: lw.minimum([days, np.datetime64("2020-01-02T12")]), "cannot hold exactly"),
        (lambda: lw.compare(days, "<", 2020), "needs a date"),
        (lambda: lw.compare(days, "<", np.timedelta64(1, "D")), "needs a date"),
        (lambda: lw.compare(days, "<", seconds), r'a\.astype\("datetime64\[s\]"\)'),
        (lambda: lw.compare(days, "<", days - days), r"timedelta64\[D\], but needs datetime64"),
        (lambda: lw.minimum([days, seconds]), r"inputs\[0\]\.astype"),
        (lambda: lw.compress_if(days, "<", days[0], out=seconds), r"out: has dtype datetime64\[s"),
        (lambda: lw.mse(days, days), r"x has dtype datetime64\[D\]"),
        (lambda: lw.count(days), r"mask: has dtype datetime64\[D\]"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()


def test_reverse_takes_every_axis_by_default():
    for values in np.arange(24).reshape(2, 3, 4), np.array(1):
        assert_same(lw.reverse(values), np.asarray(np.flip(values)))
        assert_same(lw.reverse(values, None), np.asarray(np.flip(values)))


def test_bits_that_come_high_bit_first(tier):
    check_every_call(mask=lambda bools: lw.Bits(np.packbits(bools), bools.shape, bitorder="big"))
    bools = np.random.default_rng(0).random((3, 150)) < 0.5
    bits = lw.Bits(np.packbits(bools, axis=1), (3, 147), 3, "big")
    assert repr(bits) == "Bits(shape=(3, 147), offset=3, bitorder='big')"
    for same in bits, pickle.loads(pickle.dumps(bits)), ~~bits:
        assert_same(lw.unpack(same), bools[:, 3:])
    assert (bits.bitorder, (~bits).bitorder) == ("big", "little")

    out = lw.Bits(np.zeros((3, 19), "u1"), bools.shape, bitorder="big")
    assert_same(lw.compare(bools, "==", True, out=out).buffer, np.packbits(bools, axis=1))
    row, out = (lw.Bits(np.packbits(bools[i]), 150, bitorder="big") for i in (0, 1))
    assert_same(lw.unpack(lw.compress(row, bools[2])), bools[0][bools[2]])
    assert_same(lw.unpack(lw.compress(row, bools[2], out=out)), bools[0][bools[2]])


def hide_the_first(values):
    return np.ma.array(values, mask=np.arange(values.size) == 0)


def test_masked_entries_get_a_warning_and_are_read():
    for name, call in CALLS.items():
        with pytest.warns(lw.LanewiseWarning, match=f"^{name}: .* has masked entries") as caught:
            result = call(hide_the_first, hide_the_first, hide_the_first)
        assert caught[0].filename == __file__
        assert_same(np.asarray(result), np.asarray(call(np.asarray, np.asarray, np.asarray)))


def test_an_attention_mask_as_lengths_gets_a_warning():
    scores, flags = np.ones((2, 2, 2, 2), "f4"), np.array([[1, 1], [1, 0]])
    with pytest.warns(lw.LanewiseWarning, match=r"band_mask: lengths .*mask\.sum\(1\)"):
        assert lw.band_mask(scores, lengths=flags, fill=0).sum() == 6
    with pytest.warns(lw.LanewiseWarning, match="sequence_mask: positions"):
        lw.sequence_mask(scores[0], "sequence", flags, axis=2)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        lw.band_mask(scores, lengths=flags + 1)
        lw.band_mask(scores, lengths=flags[1], starts=flags)
        with pytest.raises(lw.LanewiseWarning):
            lw.band_mask(scores, lengths=flags, out=scores)
    assert scores.min() == 1


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (x, x.astype("f8")),
        (x.astype("i4"), x),
        (x.astype(">f4"), x),
        (x.astype(">i2"), x.astype(">i2")),
        (x.astype(ml_dtypes.bfloat16), x.astype("f2")),
        (torch.from_numpy(x).bfloat16(), torch.from_numpy(x)),
        (pl.Series(x), x.astype("f8")),
        (np.arange(4).astype("M8[s]"), np.arange(4).astype("M8[ms]")),
    ],
)
def test_the_advice_on_dtypes_works(a, b):
    arguments = {"a": a, "b": b}
    with pytest.raises(TypeError, match="; pass ") as refusal:
        lw.compare(a, "<=", b)
    for cast in str(refusal.value).partition("; pass ")[2].partition(", in")[0].split(" and "):
        name = "a" if "a." in cast or "(a)" in cast else "b"
        arguments[name] = eval(cast, {"np": np, "torch": torch}, arguments)
    assert lw.compare(op="<=", **arguments).tolist() == [
        bool(i <= j) for i, j in zip(a, b, strict=True)
    ]
