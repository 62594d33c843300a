"""Against masks that NumPy builds from the definitions."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import FLOATS, INTEGERS, any_dtypes, assert_same, randoms, shapes

import lanewise as lw

pytestmark = pytest.mark.usefixtures("tier")

FILLED = {
    "sequence": lambda i, j, position, radius: j >= position,
    "window": lambda i, j, position, radius: abs(j - position) > radius,
    "upper": lambda i, j, position, radius: j > i,
    "upperdiag": lambda i, j, position, radius: j >= i,
    "lower": lambda i, j, position, radius: j < i,
    "lowerdiag": lambda i, j, position, radius: j <= i,
}


@given(randoms, shapes(min_rank=2), any_dtypes, st.sampled_from(list(FILLED)))
def test_sequence_mask(random, shape, dtype, mode):
    x, fill = random.strided(random.bytes(shape, dtype)), random.bytes((), dtype)
    axis = random.integer(1, x.ndim - 1)
    batch = random.pick(None, random.integer(0, axis - 1))
    can_repeat = mode == "sequence" and batch is None
    repeat = random.pick(None, random.integer(axis, x.ndim - 1)) if can_repeat else None
    cuts = [0, 0 if batch is None else batch + 1, axis, x.ndim if repeat is None else repeat, None]
    folded = [math.prod(shape[cuts[k] : cuts[k + 1]]) for k in range(4)]

    _, rows, columns, _ = folded
    positions = random.rng.integers(-3, columns + 3, rows, random.pick("i4", "i8"))
    radius = random.integer(-1, 20)
    filled = FILLED[mode](np.arange(rows)[:, None], np.arange(columns), positions[:, None], radius)
    expected = np.where(filled[..., None], fill, x.reshape(folded)).astype(dtype).reshape(shape)

    given_positions = random.strided(positions) if mode in ("sequence", "window") else None
    arguments = (mode, given_positions, axis, batch, repeat, radius, fill)
    random.check(lambda out: lw.sequence_mask(x, *arguments, out=out), expected)
    assert_same(lw.sequence_mask(x, *arguments, out=x), expected)


@given(randoms, shapes(min_rank=2), st.sampled_from(INTEGERS + FLOATS))
def test_band_mask(random, shape, dtype):
    x = random.strided(random.bytes(shape, dtype))
    *_, queries, keys = shape

    def per_batch():
        leading = shape[: random.integer(0, x.ndim - 2)]
        values = np.asarray(random.rng.integers(-2, keys + 2, leading))
        given = values.tolist() if values.size and random.pick(True, False) else values
        return given, values.reshape(leading + (1,) * (x.ndim - len(leading)))

    left, right = (random.pick(None, 0, random.integer(0, keys)) for _ in range(2))
    (offset, shift), (starts, low), (lengths, high) = per_batch(), per_batch(), per_batch()
    starts, lengths = random.pick(starts, None), random.pick(lengths, None)

    i, j = np.arange(queries)[:, None] + shift, np.arange(keys)
    keep = np.ones(shape, bool)
    keep &= left is None or j >= i - left
    keep &= right is None or j <= i + right
    keep &= starts is None or j >= low
    keep &= lengths is None or j < high
    lowest = -np.inf if dtype in FLOATS else np.iinfo(dtype).min
    expected = np.where(keep, x, np.array(lowest, dtype))

    arguments = (left, right, offset, starts, lengths)
    random.check(lambda out: lw.band_mask(x, *arguments, out=out), expected)
    assert_same(lw.band_mask(x, *arguments, out=x), expected)
