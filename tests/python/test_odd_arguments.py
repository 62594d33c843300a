"""Arguments that a plain conversion by NumPy or PyTorch would change in silence, or refuse."""

import datetime as dt
import math

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import torch
from support import assert_same
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx

import lanewise as lw

T = torch.tensor
m = np.array([True, False, True])
f = np.array([1, 2, 3], "f4")
ns = np.array(["1700-01-01", "2200-01-01", "NaT"], "M8[ns]")
logits = np.zeros((1, 3), "f4")
FAR = np.datetime64("9999-12-31")


@pytest.mark.parametrize(
    "frame",
    [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch, lambda d: pl.DataFrame(d).to_struct()],
)
def test_columns_need_one_dtype(frame):
    with pytest.raises(TypeError, match=r"(?i)x: has columns of int64 and of .*(astype|cast)\(\)"):
        lw.copy(frame({"id": [2**53 + 1], "b": [0.5]}))
    assert lw.copy(frame({"id": [2**53 + 1], "b": [1]})).tolist() == [[2**53 + 1, 1]]


READERS = {
    "grad_scale": lambda two: lw.mse(f, f, grad_scale=two).value,
    "beta": lambda two: lw.smooth_l1(f, f, beta=two).value,
    "one element": lambda two: lw.smooth_l1(f, f, beta=two[None]).value,
    "weights": lambda two: lw.nll(logits, [0], weights=[1, two, 1]).value,
    "nested mask": lambda two: lw.count([[two - 2], [0]]),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_a_tensor_in_an_option_or_a_list_is_checked(read):
    assert read(T(2.0)) == 0
    with pytest.raises(ValueError, match="requires grad"):
        read(T(2.0, requires_grad=True))
    with forward_ad.dual_level(), pytest.raises(ValueError, match="tangent"):
        read(forward_ad.make_dual(T(2.0), T(1.0)))
    tracers = [lambda function, example: make_fx(function)(example)]
    if hasattr(torch.jit, "trace"):
        tracers.append(torch.jit.trace)
    for trace in tracers:
        with pytest.raises(ValueError, match="is being traced"):
            trace(lambda two: two + read(two), T(2.0))


def test_a_list_that_holds_itself_is_refused():
    endless = []
    endless += [endless, endless]
    with pytest.raises(ValueError, match="mask: has more than 8 axes"):
        lw.count(endless)


@pytest.mark.parametrize("number", [2021, 0, 1.6e9, np.float32(2), np.array(2021), T(2021)])
def test_a_number_is_no_date(number):
    for call in [
        lambda: lw.compare(ns, ">", number),
        lambda: lw.is_in(ns, [number]),
        lambda: lw.minimum([ns, number]),
        lambda: lw.maximum([number, ns]),
    ]:
        with pytest.raises(TypeError, match=r"needs a date"):
            call()


def test_a_fill_and_a_duration_may_count_ticks():
    for filled in lw.masked_fill(ns, m, 5), lw.where(m, 5, ns), lw.choose([0, 1, 0], [5, ns]):
        assert_same(filled, np.where(m, np.datetime64(5, "ns"), ns))
    assert_same(lw.maximum([np.array([-1, 1], "m8[s]"), 0]), np.array([0, 1], "m8[s]"))


def test_missing_entries_are_no_values():
    runs = pc.run_end_encode(pa.array([1, 1, None]))
    for holed in runs, pa.chunked_array([runs[:1], runs]), pa.table({"a": runs}):
        with pytest.raises(ValueError, match="has missing entries"):
            lw.copy(holed)
    assert lw.copy(runs[:2]).tolist() == [1, 1]
    for hole, message in (None, "holds None"), (np.ma.masked, "is masked"):
        with pytest.raises(ValueError, match=f"weights: {message}"):
            lw.nll(logits, [0], weights=[1, hole, 2])
    with pytest.warns(lw.LanewiseWarning, match="x has masked entries"):
        assert_same(lw.copy(da.from_array(np.ma.array(f, mask=m), chunks=2)), f)


@pytest.mark.parametrize(
    ("times", "early", "late"),
    [
        (ns, np.datetime64("0001"), FAR),
        (ns, dt.datetime.min, dt.datetime.max),
        (ns, "0001-01-01", dt.date.max),
        (ns, np.datetime64(-(2**62), "Y"), np.datetime64(2**62, "W")),
        (np.array([-1, 1, "NaT"], "m8[ns]"), dt.timedelta.min, dt.timedelta.max),
    ],
)
def test_a_time_that_cannot_bind_may_be_out_of_range(times, early, late):
    for kept in lw.compare(times, "<", late), lw.between(times, early, late):
        assert kept.tolist() == [True, True, False]
    assert not lw.compare(times, "<=", early).any()
    assert_same(lw.minimum([times, late]), times)
    assert_same(lw.maximum([early, times]), times)
    assert lw.is_in(times, [early, times[1], late]).tolist() == [False, True, False]
    with pytest.raises(ValueError, match=r"maximum: inputs\[1\] is a time that .* cannot hold"):
        lw.maximum([times, late])


def test_a_time_between_two_ticks():
    seconds = ns.astype("M8[s]")
    assert lw.between(seconds, pd.Timestamp.min, pd.Timestamp.max).tolist() == [True, True, False]
    assert not lw.is_in(ns.astype("M8[us]"), [pd.Timestamp(ns[1]) + pd.Timedelta(1)]).any()
    with pytest.raises(ValueError, match="cannot hold exactly"):
        lw.minimum([seconds, pd.Timestamp(1)])


@pytest.mark.parametrize("unit", ["Y", "3M", "M", "W", "D", "7h", "s"])
def test_times_compare_across_units(unit):
    times = np.arange(-3, 4).astype(f"M8[{unit}]")
    seconds = times.astype("M8[s]")
    earlier = seconds - np.timedelta64(1, "s")
    for bound in *seconds, *earlier, *times.astype("M8[M]"), np.datetime64("1500-03"):
        assert_same(lw.compare(times, "<", bound), seconds < bound)
        assert_same(lw.compare(times, "<=", bound), seconds <= bound)


def test_tensors_of_rank_zero_give_a_tensor():
    assert_same(lw.minimum([T(1), T(0.5)]), T(0.5).double())
    assert_same(lw.where(m, T(1), T(0.5)), T([1, 0.5, 1]).double())
    assert_same(lw.where(m, T(1), T(2), dtype="f4"), T([1.0, 2, 1]))
    assert_same(lw.where(m, T(1), f), np.array([1, 2, 1], "f4"))


def test_none_fills_with_nat_or_nan():
    filled = lw.masked_fill(np.zeros(3, "i4,M8[s],f4"), m, (1, None, None))
    assert filled["f0"].tolist() == [1, 0, 1]
    assert_same(np.isnat(filled["f1"]), m)
    assert_same(np.isnan(filled["f2"]), m)


def test_none_in_a_mask_is_unset():
    for mask in [True, None, True], np.array([True, None, True]), [np.True_, pd.NA, True]:
        assert_same(lw.compress(f, mask), f[m])
    with pytest.raises(TypeError, match="has dtype object"):
        lw.count(np.array([2, None]))


def test_nan_is_a_value_in_the_array_of_a_series():
    assert_same(lw.copy(pd.Series([1.0, np.nan]).array), np.array([1.0, np.nan]))


def test_integers_of_more_than_64_bits():
    ends = np.array([-(2**63), 2**63 - 1])
    for huge in 2**63 + 1, 2**64, 10**400:
        assert_same(lw.minimum([ends, huge]), ends)
        assert lw.compare(ends, ">", -huge).all()
        with pytest.raises(ValueError, match="needs to be an integer from"):
            lw.masked_fill(ends, True, -huge)
    assert lw.masked_fill(f, m, -(10**20))[0] == np.float32(-1e20)
    # By way of the nearest float64 this would be a tie, and round down.
    assert lw.masked_fill(f, m, 2**70 + 2**46 + 1)[0] == 2.0**70 + 2.0**47
    assert lw.masked_fill(np.zeros(1), True, 2**70 + 1)[0] == 2.0**70
    for floats in f, np.zeros(3):
        with pytest.raises(ValueError, match=r"overflows|too large"):
            lw.masked_fill(floats, m, 10**400)
    with pytest.raises(ValueError, match="offset: overflows 64 bits"):
        lw.band_mask(logits, offset=2**64)


def test_a_bound_rounds_to_infinity():
    assert lw.maximum([f.astype("f2"), 1e9]).tolist() == [math.inf] * 3


def test_a_bytearray_is_bytes_beside_strings():
    codes, fill = np.array([b"a", b"bc", b"d"]), bytearray(b"xy")
    for filled in lw.masked_fill(codes, m, fill), lw.where(m, fill, codes):
        assert filled.tolist() == [b"xy", b"bc", b"xy"]
    assert_same(lw.where(m, bytearray([1, 2, 3]), 0), np.array([1, 0, 3], "u1"))


ADVICE = [
    (lambda: lw.count([0.0, -math.inf, 0.0]), "additive mask pass np.array(mask) == 0"),
    (
        lambda: lw.where(m, f.astype("u8"), f.astype("i8")),
        'pass b.astype("uint64") or a.astype("int64"), whichever holds the values',
    ),
    (lambda: lw.masked_fill(T(f), m, T([2])), "; pass value.to(torch.float32)"),
    (lambda: lw.nll(logits, [0], weights=np.ones(3, int)), 'pass weights.astype("float64")'),
    (lambda: lw.nll(logits, T([0.0])), "pass labels.to(torch.int64)"),
    (lambda: lw.reverse_sequences(logits, f), 'pass lengths.astype("int64")'),
    (lambda: lw.band_mask(logits, lengths=[1.0]), 'pass np.asarray(lengths).astype("int64")'),
    (lambda: lw.where(m, [1, 2, 3], 0), "pass np.array(list)"),
]


@pytest.mark.parametrize(("call", "advice"), ADVICE)
def test_a_refusal_says_what_to_type(call, advice):
    with pytest.raises((TypeError, ValueError)) as refusal:
        call()
    assert str(refusal.value).endswith(advice)
