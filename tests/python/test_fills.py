"""A scalar is stored as it was given, rounded to the nearest float, or refused, in every call."""

import datetime as dt
import math

import ml_dtypes
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
import xarray as xr
from support import assert_same

import lanewise as lw

keep = np.array([[True, False]])

# Each fills column 1 of a [1, 2] array.
WRITERS = {
    "masked_fill": lambda x, value, out: lw.masked_fill(x, ~keep, value, out=out),
    "where a": lambda x, value, out: lw.where(~keep, value, x, out=out),
    "where b": lambda x, value, out: lw.where(keep, x, value, out=out),
    "expand": lambda x, value, out: lw.expand(x[0, :1], keep, fill=value, out=out),
    "sequence_mask": lambda x, value, out: lw.sequence_mask(x, "upper", fill=value, out=out),
    "band_mask": lambda x, value, out: lw.band_mask(x, right=0, fill=value, out=out),
}
writers = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)

f8, e5m2, f4 = ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, ml_dtypes.float4_e2m1fn
NOON = np.datetime64("2020-01-02T12")

# On Windows and Apple silicon, a longdouble is a float64.
HAS_LONG_DOUBLE = np.finfo(np.longdouble).nmant > 52

STORED = [
    ("U2", "DK", "DK"),
    ("U4", np.str_("a"), "a"),
    ("U4", np.array("ab", "U9"), "ab"),
    ("U2", 12, "12"),
    ("U2", 0, ""),
    ("S2", "ab", b"ab"),
    ("V2", b"ab", b"ab"),
    ("c8", 0.1 + 2j, 0.1 + 2j),
    ("c8", complex(math.inf, 1), complex(math.inf, 1)),
    ("c8", torch.tensor(2.5), 2.5),
    ("c16", 2**70, 2.0**70),
    (">i2", 300, 300),
    (">f4", -math.inf, -math.inf),
    (">M8[s]", NOON, NOON),
    ("u1,f4", (255, 0.1), (255, 0.1)),
    ("u1,(2,)i2", (1, [2, 3]), (1, [2, 3])),
    ("u1,f4", np.array((1, 2), "i8,i8")[()], (1, 2)),
    ("M8[s]", NOON, NOON),
    ("M8[D]", np.datetime64("2020-01-02T00:00"), "2020-01-02"),
    ("M8[D]", "2020-01", "2020-01-01"),
    ("M8[D]", dt.date(2020, 1, 2), "2020-01-02"),
    ("M8[s]", 5, 5),
    ("M8[ns]", pd.Timestamp(1), 1),
    ("M8[s]", pd.NaT, "NaT"),
    ("m8[s]", pd.NaT, "NaT"),
    ("M8[s]", "NaT", "NaT"),
    ("m8[s]", math.nan, "NaT"),
    ("m8[s]", dt.timedelta(minutes=2), 120),
    ("m8[s]", np.array(3, "m8[m]"), 180),
    (ml_dtypes.bfloat16, -math.inf, -math.inf),
    (ml_dtypes.bfloat16, 1 + 2**-8 + 2**-40, 1 + 2**-7),
    (f8, 0.3, 0.3125),
    (f8, 1.0625 + 2**-40, 1.125),
    (f8, 1.0625, 1),
    (f8, -0.0, -0.0),
    (f8, 450, 448),
    (e5m2, -math.inf, -math.inf),
    (f4, -5.5, -6),
    (ml_dtypes.int4, -8, -8),
    ("f4", ml_dtypes.bfloat16(1.5), 1.5),
    ("f4", np.array(0.1), 0.1),
    ("f4", torch.tensor(3), 3),
    ("f4", torch.tensor(1.5, dtype=torch.bfloat16), 1.5),
    ("f4", xr.DataArray(2), 2),
    ("f4", pa.scalar(2), 2),
    ("f4", np.array(2, ">i4"), 2),
    ("f4", np.ma.array(2, mask=False), 2),
    ("u8", np.array(2**63, "f8"), 2**63),
    ("i8", np.array(2**62 + 1, "u8"), 2**62 + 1),
    ("i8", np.longdouble(2**62) + 1, 2**62 + HAS_LONG_DOUBLE),
]


@writers
@pytest.mark.filterwarnings("error")
def test_a_fill_reads_back(write):
    for dtype, value, stored in STORED:
        x = np.zeros((1, 2), dtype)
        expected = x.copy()
        expected[0, 1] = stored
        assert_same(write(x, value, None), expected)


def test_a_long_double_keeps_its_digits():
    third = np.longdouble(1) / 3
    assert lw.masked_fill(np.zeros(1, "g"), [True], third)[0] == third


REFUSED = [
    ("U2", "unknown", "width 7, but <U2 has width 2"),
    ("U2", np.str_("abc"), "width 3"),
    ("U2", np.array("abc"), "width 3"),
    ("U2", 123, "width 3"),
    ("U4", math.nan, "needs a string"),
    ("S2", b"abc", "width 3"),
    ("S2", "é", "ascii"),
    ("V2", b"abc", "width 3"),
    ("c8", 1e300, "overflows complex64"),
    ("c8", 1e300j, "overflows complex64"),
    ("g", 1j, "needs a real number"),
    (">i2", 2.5, "needs to be an integer"),
    (">u2", -1, "from 0 to 65535"),
    (">f2", -1e9, "overflows"),
    ("u1,f4", (256, 0), "from 0 to 255"),
    ("u1,f4", (1.5, 0), "from 0 to 255"),
    ("u1,U1", (1, "ab"), "width 2"),
    ("u1,f4", (1,), "has 1 fields, needs 2"),
    ("u1,f4", 0.5, "from 0 to 255"),
    ("M8[D]", NOON, "cannot hold exactly"),
    ("M8[D]", "2020-01-02T12", "cannot hold exactly"),
    ("M8[s]", dt.datetime(2020, 1, 2, microsecond=1), "cannot hold exactly"),
    ("M8[us]", pd.Timestamp(1), "cannot hold exactly"),
    ("M8[ns]", np.datetime64("9999-12-31"), "(?i)cannot hold exactly|overflow"),
    ("M8[ns]", "2500-01-01T00:00:00.000000001", "(?i)overflow|out of"),
    ("M8[s]", np.timedelta64(1, "s"), "needs a date"),
    ("m8[s]", NOON, "needs a duration"),
    ("m8[s]", 1.5, "needs a duration"),
    ("m8[D]", np.timedelta64(1, "M"), "unit does not convert"),
    (ml_dtypes.bfloat16, -3.4028235e38, "overflows bfloat16"),
    (f8, -1e9, "overflows float8_e4m3fn"),
    (f8, -math.inf, "cannot hold"),
    (e5m2, 1e9, "overflows"),
    (f4, 8, "overflows"),
    (f4, math.nan, "cannot hold"),
    (ml_dtypes.int4, 8, "cannot hold"),
    (ml_dtypes.int4, 0.5, "cannot hold"),
    ("f4", np.ma.masked, "is masked"),
    ("f8", np.ma.masked, "is masked"),
    ("c8", np.ma.masked, "is masked"),
    ("u1,f4", (1, np.ma.masked), "is masked"),
    ("f8", np.ma.array(1.0, mask=True), "is masked"),
    ("f8", pd.NA, "got .*NAType"),
    ("f8", pa.scalar(None, pa.float64()), "needs an array or a real number"),
    ("f8", NOON, "needs an array or a real number"),
    ("f8", np.timedelta64(1, "ns"), "needs an array or a real number"),
    ("f8", np.array(1j), "needs an array or a real number"),
    ("f2", torch.tensor(-1e9), "overflows float16"),
    ("u1", np.array(0.5), "integer from 0 to 255"),
]
if HAS_LONG_DOUBLE:
    REFUSED += [
        ("f8", np.longdouble("1e400"), "overflows"),
        ("i8", np.longdouble(2**60) + 0.5, "fraction"),
    ]


@writers
@pytest.mark.filterwarnings("error")
def test_any_other_fill_is_refused(write):
    for dtype, value, message in REFUSED:
        out = np.frombuffer(bytearray(b"\x01" * 2 * np.dtype(dtype).itemsize), dtype)[None]
        with pytest.raises((TypeError, ValueError), match=message):
            write(np.zeros((1, 2), dtype), value, out)
        assert set(out.tobytes()) == {1}


def test_a_masked_array_of_one_element_is_no_fill():
    with pytest.raises(ValueError, match="masked_fill: value: is masked"):
        lw.masked_fill(np.zeros(2), [1, 0], np.ma.array([1.0], mask=True))


FLOAT8 = [name for name in dir(torch) if name.startswith("float8_")]


@pytest.mark.parametrize("name", FLOAT8)
def test_each_float8_value_is_a_fill_for_a_tensor(name):
    values = torch.arange(256, dtype=torch.uint8).view(getattr(torch, name))
    for i, value in enumerate(values.float().tolist()):
        if not math.isnan(value):
            assert_same(lw.masked_fill(values[:1], [True], value), values[i : i + 1])
    with pytest.raises(ValueError, match=f"overflows torch.{name}"):
        lw.masked_fill(values, True, 1e300)


@pytest.mark.parametrize("box", [np.array, torch.tensor, xr.DataArray])
def test_an_array_of_rank_zero_is_a_scalar(box):
    counts = np.array([1, 2, 4], "i4")
    assert lw.compare(counts, ">", box(2.5)).tolist() == [False, False, True]
    assert lw.compress_if(counts, "<", box(2.5)).tolist() == [1, 2]
    assert_same(lw.minimum([box(2.0), counts]), np.array([1, 2, 2], "i4"))
    assert_same(lw.maximum([counts, box(2)]), np.array([2, 2, 4], "i4"))
    assert_same(lw.where([1, 0, 0], box(9), counts), np.array([9, 2, 4], "i4"))
    square = np.ones((2, 2), "f4")
    band = lw.band_mask(square, box(0), box(0), box(0), fill=box(0))
    assert band.tolist() == [[1, 0], [0, 1]]
    assert lw.smooth_l1(square, square + 1, beta=box(2)).value == 0.25
    assert lw.nll(-square, [0, 1], ignore_index=box(1)).weight == 1
    assert isinstance(lw.compare(counts, ">", 2, packed=box(True)), lw.Bits)
    assert lw.reverse(counts, box(0)).tolist() == [4, 2, 1]


def test_a_masked_value_is_no_threshold_and_no_option():
    x = np.ones((2, 2))
    for call in [
        lambda: lw.compare(x, "<", np.ma.masked),
        lambda: lw.compress_if(x, "<", np.ma.masked),
        lambda: lw.minimum([np.ma.masked, x]),
        lambda: lw.smooth_l1(x, x, beta=np.ma.masked),
        lambda: lw.band_mask(x, left=np.ma.array(1, mask=True)),
        lambda: lw.band_mask(x, offset=np.ma.array(1, mask=True)),
        lambda: lw.reverse(x, np.ma.array(1, mask=True)),
    ]:
        with pytest.raises(ValueError, match="is masked"):
            call()


def test_a_bound_that_cannot_bind():
    pixels = np.array([0, 7, 255], "u1")
    assert_same(lw.minimum([pixels, 1023]), pixels)
    assert_same(lw.maximum([-1, pixels]), pixels)
    with pytest.raises(ValueError, match="1023"):
        lw.maximum([pixels, 1023])


def test_the_dtype_of_where():
    mask = np.array([True, False])
    bias = [0, -math.inf]
    assert_same(lw.where(mask, 0.0, -math.inf), np.array(bias, "f8"))
    assert_same(lw.where(mask, *bias, dtype="f2"), np.array(bias, "f2"))
    assert_same(lw.where(mask, *bias, dtype=ml_dtypes.bfloat16), np.array(bias, ml_dtypes.bfloat16))
    assert_same(lw.where(mask, *bias, dtype=torch.bfloat16), torch.tensor(bias).bfloat16())
    assert_same(lw.where(mask, *bias, dtype=torch.float32), torch.tensor(bias))
    assert_same(lw.where(torch.tensor(mask), *bias, dtype=np.float32), torch.tensor(bias))
    assert_same(lw.where(torch.tensor(mask), "a", "bc"), np.array(["a", "bc"]))
    assert_same(lw.where(mask, np.array(1, "i1"), np.array(0.5, "f4")), np.array([1, 0.5], "f4"))
    assert_same(lw.where(mask, np.int8(1), 0.5), np.array([1, 0.5]))
    assert_same(lw.where(mask, True, False), mask)
    assert_same(lw.where(mask, 2**63, 1), np.array([2**63, 1], "u8"))
    with pytest.raises(ValueError, match="overflows float16"):
        lw.where(mask, 0, -1e9, dtype="f2")
    with pytest.raises(TypeError, match=r'a: has dtype float64.*a\.astype\("float32"\)'):
        lw.where(mask, np.ones(2), 0, dtype="f4")
    with pytest.raises(TypeError, match="out: has dtype float64, but needs float32"):
        lw.where(mask, 1, 0, dtype="f4", out=np.ones(2))
    for vague in "U", "M8", "(2,)f4":
        with pytest.raises(TypeError, match=r"dtype: .*a width or a unit"):
            lw.where(mask, 0, 0, dtype=vague)
