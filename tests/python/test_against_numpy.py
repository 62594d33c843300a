import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    FLOATS,
    INTEGERS,
    any_dtypes,
    assert_same,
    numeric_dtypes,
    randoms,
    shapes,
    to_bools,
)

import lanewise as lw

pytestmark = pytest.mark.usefixtures("tier")

COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
COMBINE = {"&": operator.and_, "|": operator.or_, "^": operator.xor}
compare_ops = st.sampled_from(list(COMPARE))


def assert_new_bits(bits, expected):
    assert (bits.shape, bits.offset) == (expected.shape, 0)
    assert_same(bits.buffer, np.packbits(np.atleast_1d(expected), axis=-1, bitorder="little"))


@given(randoms, shapes(), numeric_dtypes, compare_ops)
def test_compare(random, shape, dtype, op):
    a, b = (random.strided(random.numbers(random.broadcastable(shape), dtype)) for _ in range(2))
    expected = np.asarray(COMPARE[op](a, b))
    random.check(lambda out: lw.compare(a, op, b, out=out), expected)
    assert_new_bits(lw.compare(a, op, b, packed=True), expected)

    out = random.bits(~expected)
    assert lw.compare(a, op, b, out=out) is out
    assert_same(to_bools(out), expected)


@given(randoms, shapes(), st.sampled_from(INTEGERS), compare_ops)
def test_integers_meet_a_scalars_exact_value(random, shape, dtype, op):
    x = random.strided(random.numbers(shape, dtype))
    scalar = random.pick(2, 2.5, -1, 300, 2**63, 2**64 - 1, -(2**63), 2.0**63, np.inf, np.nan)
    # NumPy would round the integers to float64; Python's own comparison is exact.
    expected = np.array([COMPARE[op](value, scalar) for value in x.ravel().tolist()], bool)
    assert_same(lw.compare(x, op, scalar), expected.reshape(shape))
    random.check(lambda out: lw.compress_if(x, op, scalar, out=out), x.ravel()[expected])


@given(randoms, shapes(), st.sampled_from(FLOATS), compare_ops)
def test_floats_meet_a_rounded_scalar(random, shape, dtype, op):
    x = random.strided(random.numbers(shape, dtype))
    scalar = random.pick(0, 1, 2.5, 1 + 1e-10, -1e-60, np.inf, np.nan)
    expected = np.asarray(COMPARE[op](x, scalar))
    assert_same(lw.compare(x, op, scalar), expected)
    random.check(lambda out: lw.compress_if(x, op, scalar, out=out), x[expected])


@given(randoms, shapes(), st.sampled_from(list(COMBINE)))
def test_combine(random, shape, op):
    a, b = (random.bools(random.broadcastable(shape)) for _ in range(2))
    expected = np.asarray(COMBINE[op](a, b))
    random.check(lambda out: lw.combine(random.strided(a), op, random.mask(b), out=out), expected)
    assert_new_bits(lw.combine(random.bits(a), op, random.bits(b)), expected)
    assert_new_bits(COMBINE[op](~random.bits(np.asarray(~a)), random.bits(b)), expected)
    assert_same(COMBINE[op](random.bits(a), b), expected)
    assert_same(COMBINE[op](a, random.bits(b)), expected)


@given(randoms, shapes())
def test_pack_unpack_count_and_nonzero(random, shape):
    bools = random.bools(shape)
    mask = random.mask(bools)
    assert_new_bits(lw.pack(mask), bools)
    random.check(lambda out: lw.unpack(mask, out=out), bools)
    assert lw.count(mask) == np.count_nonzero(bools)
    random.check(lambda out: lw.nonzero(mask, out=out), np.flatnonzero(bools))
    assert_same(
        lw.nonzero(mask, out=np.empty(bools.size, "u4")), np.flatnonzero(bools).astype("u4")
    )


@given(randoms, shapes(), numeric_dtypes, st.integers(1, 6), st.booleans())
def test_minimum_and_maximum(random, shape, dtype, count, skip):
    inputs = [random.numbers(random.broadcastable(shape), dtype) for _ in range(count)]
    stack = np.stack(np.broadcast_arrays(*inputs))
    inputs = [random.strided(x) for x in inputs]
    for function, peer in [
        (lw.minimum, np.fmin if skip else np.minimum),
        (lw.maximum, np.fmax if skip else np.maximum),
    ]:
        # NumPy leaves the sign of a zero open, so it settles the value and the winner the bits.
        best = peer.reduce(stack)
        first = np.asarray(np.argmax((stack == best) | (np.isnan(stack) & np.isnan(best)), axis=0))
        values, winner = function(inputs, "skip" if skip else "propagate", return_winner=True)
        assert_same(winner, first.astype("u1"))
        assert_same(values, np.take_along_axis(stack, first[None], 0)[0, ...])


@given(randoms, shapes(), any_dtypes)
def test_compress_elements(random, shape, dtype):
    x = random.strided(random.bytes(shape, dtype))
    bools = random.bools(random.broadcastable(shape))
    expected = x[np.broadcast_to(bools, shape)]
    random.check(lambda out: lw.compress(x, random.mask(bools), out=out), expected)

    roomy = np.empty(x.size + 3, dtype)
    front = lw.compress(x, random.mask(bools), out=roomy)
    assert_same(front, expected)
    assert front.base is roomy


@given(randoms, shapes(min_rank=1), any_dtypes)
def test_compress_and_expand_along_axes(random, shape, dtype):
    x = random.strided(random.bytes(shape, dtype))
    first = random.integer(0, x.ndim - 1)
    axis = random.pick(first, first - x.ndim)
    bools = random.bools(shape[first : random.integer(first + 1, x.ndim)])
    index = (slice(None),) * first + (bools,)
    kept = x[index]
    random.check(lambda out: lw.compress(x, random.mask(bools), axis, out=out), kept)

    roomy = np.empty((*kept.shape[:first], bools.size, *kept.shape[first + 1 :]), dtype)
    assert_same(lw.compress(x, random.mask(bools), axis, out=roomy), kept)

    restored = np.zeros(shape, dtype)
    restored[index] = kept
    random.check(lambda out: lw.expand(kept, random.mask(bools), axis, out=out), restored)


@given(randoms, shapes(), any_dtypes)
def test_expand_and_masked_copy(random, shape, dtype):
    bools = random.bools(shape)
    values = random.strided(random.bytes((bools.sum() + 2,), dtype))
    fill = random.bytes((), dtype)
    expected = np.full(shape, fill, dtype)
    expected[bools] = values[:-2]
    mask = random.mask(bools)
    random.check(lambda out: lw.expand(values[:-2], mask, fill=fill, out=out), expected)

    dst = random.strided(np.full(shape, fill, dtype))
    assert lw.masked_copy(values, mask, dst) is dst
    assert_same(dst, expected)


@given(randoms, shapes(), any_dtypes)
def test_where_and_masked_fill(random, shape, dtype):
    a, b = (random.strided(random.bytes(random.broadcastable(shape), dtype)) for _ in range(2))
    bools = random.bools(random.broadcastable(shape))
    mask = random.mask(bools)
    random.check(lambda out: lw.where(mask, a, b, out=out), np.where(bools, a, b).astype(dtype))
    value = random.bytes((), dtype)
    expected = np.where(bools, value, b).astype(dtype)
    random.check(lambda out: lw.masked_fill(b, mask, value, out=out), expected)


@given(randoms, shapes(), numeric_dtypes)
def test_where_with_a_scalar(random, shape, dtype):
    x, bools = random.strided(random.bytes(shape, dtype)), random.bools(shape)
    value = random.numbers((), dtype)[()]
    scalar = random.pick(value, value.item())
    assert_same(lw.where(random.mask(bools), x, scalar), np.where(bools, x, value))
    assert_same(lw.where(random.mask(bools), scalar, x), np.where(bools, value, x))


@given(randoms, shapes(), any_dtypes)
def test_copy(random, shape, dtype):
    x = random.strided(random.bytes(shape, dtype)).transpose(random.rng.permutation(len(shape)))
    expected = x.copy()
    random.check(lambda out: lw.copy(x, out=out), expected)
    assert lw.copy(x).flags.c_contiguous
    assert not np.shares_memory(lw.copy(x), x)
    assert_same(lw.copy(x, out=x), expected)


@given(randoms, shapes(), any_dtypes)
def test_reverse(random, shape, dtype):
    x = random.strided(random.bytes(shape, dtype))
    chosen = random.rng.permutation(x.ndim)[: random.integer(0, x.ndim)].tolist()
    axes = [random.pick(axis, axis - x.ndim) for axis in chosen]
    expected = (np.flip(x, axes) if axes else x).copy()
    random.check(lambda out: lw.reverse(x, axes, out=out), expected)
    assert_same(lw.reverse(x, axes, out=x), expected)


@given(randoms, shapes(min_rank=2), any_dtypes)
def test_reverse_sequences(random, shape, dtype):
    x = random.strided(random.bytes(shape, dtype))
    time, batch = random.rng.permutation(x.ndim)[:2].tolist()
    lengths = random.rng.integers(0, shape[time] + 1, shape[batch], random.pick("i4", "i8"))
    expected = x.copy()
    for sequence, length in zip(np.moveaxis(expected, (batch, time), (0, 1)), lengths, strict=True):
        sequence[:length] = sequence[:length][::-1].copy()
    given_lengths = random.pick(random.strided(lengths), lengths.tolist())
    random.check(lambda out: lw.reverse_sequences(x, given_lengths, time, batch, out=out), expected)


def test_calls_that_are_large_enough_for_threads():
    rng = np.random.default_rng(0)
    x, y = rng.standard_normal((2, 3_000_017), np.float32)
    less = lw.compare(x, "<", y)
    assert_same(less, x < y)
    assert_same(lw.compress(x, less), x[less])
    assert_same(lw.compress_if(x, ">", 2), x[x > 2])
    assert_same(lw.nonzero(lw.pack(less)), np.flatnonzero(less))
    assert_same(lw.expand(x[less], less), np.where(less, x, 0))
    assert_same(lw.minimum([x, y]), np.minimum(x, y))
    assert_same(lw.reverse(x, 0), x[::-1])
