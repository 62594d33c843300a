"""Take, and the calls on bitmaps and on values of variable length, against NumPy."""

import numpy as np
import pytest
import torch
from hypothesis import given
from support import INTEGERS, any_dtypes, assert_same, randoms, shapes, to_bools

import lanewise as lw

pytestmark = pytest.mark.usefixtures("tier")


def random_indices(random, extent, shape):
    indices = random.rng.integers(0, min(extent, 128) or 1, shape if extent else 0)
    return random.strided(np.asarray(indices, random.pick(*INTEGERS)))


@given(randoms, shapes(min_rank=1), any_dtypes)
def test_take(random, shape, dtype):
    x = random.strided(random.bytes(shape, dtype))
    axis = random.pick(None, random.integer(-x.ndim, x.ndim - 1))
    extent = x.size if axis is None else shape[axis]
    indices = random_indices(random, extent, random.pick((70,), (2, 3), (1,)))
    random.check(lambda out: lw.take(x, indices, axis, out=out), x.take(indices.astype(int), axis))


@pytest.mark.parametrize("dtype", ["u4", "c16"])
def test_sorted_indices_beyond_the_cache(dtype):
    x = np.arange(100_000).astype(dtype)
    indices = np.arange(2**26 // x.itemsize + 5, dtype="i4") // 170
    assert np.array_equal(lw.take(x, indices), x.repeat(170)[: len(indices)])


@given(randoms)
def test_bitmaps(random):
    n = random.integer(0, 300)
    a, b, mask = (random.rng.random(n) < 0.5 for _ in range(3))
    indices, fill = random_indices(random, n, (2, 70)), random.pick(True, False, 1)
    assert_same(to_bools(lw.take(random.bits(a), indices)), a[indices])
    spread = lw.expand(random.bits(a[mask]), random.mask(mask), fill=fill)
    assert_same(to_bools(spread), np.where(mask, a, bool(fill)))
    out = random.bits(b)
    assert lw.where(random.mask(mask), random.bits(a), out, out=out) is out
    assert_same(to_bools(out), np.where(mask, a, b))
    assert_same(to_bools(lw.where(mask, True, random.bits(b))), mask | b)


@given(randoms)
def test_values_of_variable_length(random):
    n = random.integer(0, 300)
    lengths = random.rng.integers(0, random.pick(2, 30, 100), n + 1)
    offsets = lengths.cumsum().astype(random.pick("i4", "i8"))
    data = random.bytes((int(offsets[-1]),), "u1")
    mask, indices = random.bools((n,)), random_indices(random, n, (70,))
    for call, selector, rows in [
        (lw.compress, random.mask(mask), np.flatnonzero(mask)),
        (lw.take, indices, indices.astype(int)),
    ]:
        ends = np.r_[0, lengths[rows + 1].cumsum()].astype(offsets.dtype)
        text = np.concatenate([data[:0], *(data[offsets[k] : offsets[k + 1]] for k in rows)])
        room = np.empty(len(ends) + 2, ends.dtype), np.empty(len(text) + 2, "u1")
        for out in None, room:
            result = call((offsets, data), selector, out=out)
            assert_same(result[0], ends)
            assert_same(result[1], text)


def test_other_forms():
    assert_same(lw.take(torch.arange(6).reshape(3, 2), [2], 0), torch.tensor([[4, 5]]))
    assert_same(lw.take(np.arange(3), 2), np.array(2))
    offsets, text = lw.take(([0, 3, 7], b"airrail"), [1, 0])
    assert (offsets.tolist(), text.tobytes()) == ([0, 4, 7], b"railair")


def test_a_refusal_writes_nothing():
    out = np.zeros(2, int)
    for indices in [1, 3], [1, -1]:
        with pytest.raises(ValueError, match=r"take: indices\[1\] is .*from 0 to 2"):
            lw.take(np.arange(3), indices, out=out)
    with pytest.raises(ValueError, match="room for the 4"):
        lw.take(([0, 3, 7], b"airrail"), [1], out=(out, np.empty(3, "u1")))
    with pytest.raises(ValueError, match="decrease"):
        lw.compress(([0, 3, 2], b"air"), [True, False], out=(out, np.empty(3, "u1")))
    assert not out.any()
    with pytest.raises(TypeError, match="b: got ndarray, needs Bits or a bool"):
        lw.where([True], lw.Bits(b"a", 1), np.ones(1, bool))
