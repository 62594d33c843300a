"""between, is_in, within, choose and the masked minimum, beside NumPy."""

import numpy as np
import pytest
import torch
from hypothesis import given
from support import any_dtypes, assert_same, numeric_dtypes, randoms, shapes, to_bools

import lanewise as lw


@given(randoms, shapes(), numeric_dtypes)
def test_between_within_a_mask(random, shape, dtype):
    x, keep = random.numbers(shape, dtype), random.bools(shape)
    closed = random.pick("both", "left", "right", "none")
    above = x >= 1 if closed in ("both", "left") else x > 1
    below = x <= 3 if closed in ("both", "right") else x < 3
    within, data = random.mask(keep), random.strided(x)
    random.check(
        lambda out: lw.between(data, 1, 3, closed, within=within, out=out), above & below & keep
    )


@given(randoms, shapes(), numeric_dtypes)
def test_is_in(random, shape, dtype):
    x, values = random.numbers(shape, dtype), random.numbers((random.integer(0, 5),), dtype)
    expected = np.asarray((x[..., None] == values).any(-1))
    for spelling in values, values.tolist(), set(values.tolist()):
        assert_same(to_bools(lw.is_in(random.strided(x), spelling, packed=True)), expected)


def test_is_in_takes_many_values():
    ids = np.arange(300_000) << 32
    assert_same(lw.is_in(ids, ids[::3]), np.arange(300_000) % 3 == 0)


def test_values_of_another_dtype_match_as_scalars_would():
    pixels = np.array([44, 2, 255], "u1")
    for values in [300, 2.5, -1, np.nan, 2], np.array([300, -1, 2]), torch.tensor([2.0, 44.5]):
        assert lw.is_in(pixels, values).tolist() == [False, True, False]
    assert lw.is_in(np.array([0.1, 0.2], "f4"), [0.1]).tolist() == [True, False]
    assert lw.is_in(torch.tensor([0.1, 0.2]).bfloat16(), [0.1]).tolist() == [True, False]
    assert lw.is_in(np.array([2**63 + 1, 2**63], "u8"), [2**63 + 1, -1]).tolist() == [True, False]
    days = np.array(["2030-01-01", "2030-01-02", "NaT"], "M8[D]")
    hours = np.array(["2030-01-01T00", "2030-01-02T12", "NaT"], "M8[h]")
    assert lw.is_in(days, hours).tolist() == [True, False, False]
    with pytest.raises(TypeError, match=r"is_in: values: holds str"):
        lw.is_in(pixels, ["2"])


def test_a_scalar_may_stand_on_the_left():
    counts = torch.tensor([1, 2, 6])
    assert_same(lw.compare(counts.float().mean(), "<", counts), counts > 3)
    assert_same(lw.compare(np.float64(2), ">=", counts), counts <= 2)


def test_conditions_narrow_one_mask_in_place():
    x = np.arange(1000)
    keep = lw.compare(x, ">=", 900, packed=True)
    lw.is_in(x % 10, [3], within=keep, out=keep)
    lw.compare(x, "<", 930, within=keep, out=keep)
    assert lw.nonzero(keep).tolist() == [903, 913, 923]


@given(randoms, shapes(), any_dtypes)
def test_choose(random, shape, dtype):
    inputs = [random.bytes(shape, dtype) for _ in range(random.integer(1, 9))]
    winner = random.rng.integers(len(inputs), size=random.broadcastable(shape))
    raw = np.stack([each.view(f"V{dtype.itemsize}") for each in inputs])
    expected = np.take_along_axis(raw, np.broadcast_to(winner, shape)[None], 0)[0, ...]
    random.check(lambda out: lw.choose(winner, inputs, out=out), expected.view(dtype))


def test_a_composite_is_two_calls():
    rng = np.random.default_rng(0)
    haze = rng.integers(0, 5, (12, 30, 40), "u1")
    clear = rng.random(haze.shape) < 0.2
    bands = rng.integers(1, 4096, (12, 4, 30, 40), "u2")

    least, date = lw.minimum(list(haze), masks=list(clear), fill=99, return_winner=True)
    composite = lw.choose(date, [*bands, 0])

    hidden = np.ma.array(haze, mask=~clear)
    assert_same(least, hidden.min(0).filled(99))
    assert_same(date, np.where(clear.any(0), hidden.argmin(0), 12).astype("u1"))
    best = np.take_along_axis(bands, hidden.argmin(0)[None, None], 0)[0]
    assert_same(composite, best * clear.any(0))


def test_masks_may_hold_none_and_fill_is_checked():
    x = np.array([1, 5], "i1")
    assert lw.maximum([x, 3], masks=[None, [0, 1]]).tolist() == [1, 5]
    days = np.array(["2030-01-01"], "M8[D]")
    assert np.isnat(lw.minimum([days], masks=[[0]], fill=np.datetime64("NaT", "D"))).all()
    with pytest.raises(ValueError, match="fill is 300"):
        lw.minimum([x], masks=[None], fill=300)
    with pytest.raises(ValueError, match="one for each"):
        lw.minimum([x, x], masks=[None])
    with pytest.raises(ValueError, match="needs masks too"):
        lw.minimum([x], fill=1)
