"""Random arrays in random memory layouts, and comparisons bit for bit."""

import subprocess
import sys

import numpy as np
import torch
from hypothesis import strategies as st

import lanewise as lw

INTEGERS = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]
FLOATS = ["f2", "f4", "f8"]
NUMBERS = ["?", *INTEGERS, *FLOATS]
OPAQUE = ["c8", "c16", "M8[ms]", "S3", "U2", ">i4", "u1,f4,i2"]

numeric_dtypes = st.sampled_from(NUMBERS).map(np.dtype)
any_dtypes = st.sampled_from(NUMBERS + OPAQUE).map(np.dtype)
seeds = st.integers(0, 2**32)


@st.composite
def shapes(draw, min_rank=0, max_rank=4):
    """Short axes, and one that may span several vectors. Now and then one is empty."""
    rng = np.random.default_rng(draw(seeds))
    shape = rng.integers(1, 5, draw(st.integers(min_rank, max_rank)))
    if shape.size:
        shape[rng.choice([-1, rng.integers(shape.size)])] = rng.integers(rng.choice([8, 300]))
    return tuple(shape.tolist())


class Random:
    """Draws a test's data from one seed, which is all that Hypothesis needs to report."""

    def __init__(self, seed):
        self.seed = seed
        self.rng = np.random.default_rng(seed)

    def __repr__(self):
        return f"Random({self.seed})"

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def integer(self, low, high):
        return int(self.rng.integers(low, high, endpoint=True))

    def bytes(self, shape, dtype):
        """Any bit pattern, so NaN payloads too."""
        dtype = np.dtype(dtype)
        if dtype.kind == "b":
            return self.bools(shape)
        raw = self.rng.integers(0, 256, (*shape, dtype.itemsize), np.uint8)
        return raw.view(dtype).reshape(shape)

    def numbers(self, shape, dtype):
        """Few distinct values, so that there are ties, and the dtype's extremes among them."""
        dtype = np.dtype(dtype)
        if dtype.kind == "b":
            return self.bools(shape)
        if dtype.kind == "f":
            pool = [0.0, -0.0, 1, -1, 2.5, np.nan, np.inf, -np.inf, np.finfo(dtype).max]
        else:
            limits = np.iinfo(dtype)
            pool = [0, 1, 2, 3, limits.min, limits.min + 1, limits.max // 2 + 1, limits.max]
        return np.asarray(self.rng.choice(np.array(pool, dtype), shape), dtype)

    def bools(self, shape):
        return np.asarray(self.rng.random(shape) < self.pick(0, 0.05, 0.5, 0.5, 0.95, 1))

    def broadcastable(self, shape):
        """A shape that broadcasts to `shape`, and half the time is that shape."""
        if self.pick(True, False):
            return shape
        return tuple(self.pick(1, extent) for extent in shape[self.integer(0, len(shape)) :])

    def strided(self, array, steps=(1, 1, 2, -1, -3)):
        """A copy that is contiguous, or else transposed, pitched, stepped and reversed."""
        if array.ndim == 0 or self.pick(True, False):
            return array.copy()
        order = self.pick(np.arange(array.ndim), self.rng.permutation(array.ndim))
        step = [self.pick(*steps) for _ in order]
        extents = [array.shape[axis] for axis in order]
        base = self.bytes([n * abs(s) + 1 for n, s in zip(extents, step, strict=True)], array.dtype)
        view = base[tuple(slice(None, None, s) for s in step)]
        view = view[tuple(slice(n) for n in extents)].transpose(np.argsort(order))
        view[...] = array
        return view

    def tensor(self, tensor):
        """The same for a tensor, whose strides cannot be negative."""
        raw = tensor.detach().view(getattr(torch, f"int{8 * tensor.element_size()}")).numpy()
        return torch.from_numpy(self.strided(raw, steps=(1, 1, 2))).view(tensor.dtype)

    def bits(self, bools):
        """Bits at any offset in words of any size, flat or in rows, among random neighbours."""
        offset = self.pick(0, self.integer(0, 70))
        rows = bools if bools.ndim > 1 and self.pick(True, False) else bools.reshape(-1)
        end = offset + rows.shape[-1]
        padded = self.rng.random((*rows.shape[:-1], end // 64 * 64 + 64)) < 0.5
        padded[..., offset:end] = rows
        packed = np.packbits(padded, axis=-1, bitorder="little")
        if packed.ndim > 1 and self.pick(True, False):
            packed = packed[::-1].copy()[::-1]
        return lw.Bits(packed.view(self.pick(*INTEGERS)), bools.shape, offset)

    def mask(self, bools):
        """`bools` in one of the forms that a mask can take."""
        form = self.pick("bool", "u8", "bits")
        if form == "bits":
            return self.bits(bools)
        if form == "u8":
            return self.strided(np.asarray(bools * self.rng.integers(1, 256, bools.shape), "u1"))
        return self.strided(bools)

    def check(self, call, expected):
        """`call(out)` gives `expected`, both as a new array and in an output of any layout."""
        expected = np.asarray(expected)
        assert_same(call(None), expected)
        out = self.strided(self.bytes(expected.shape, expected.dtype))
        result = call(out)
        assert_same(out, expected)
        assert_same(result, expected)


randoms = seeds.map(Random)


def to_bools(bits):
    """Reads Bits without the library's help."""
    raw = np.unpackbits(np.ascontiguousarray(bits.buffer).view("u1"), axis=-1, bitorder="little")
    length = bits.shape[-1] if raw.ndim > 1 else int(np.prod(bits.shape))
    return raw[..., bits.offset : bits.offset + length].reshape(bits.shape).astype(bool)


def raw_bytes(array):
    if isinstance(array, torch.Tensor):
        array = array.detach().flatten().clone(memory_format=torch.contiguous_format)
        array = array.view(torch.uint8).numpy()
    return np.frombuffer(array.tobytes(), "u1")


def assert_same(actual, expected):
    assert type(actual) is type(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(raw_bytes(actual), raw_bytes(expected))


def run_python(*arguments, **options):
    """What a new interpreter prints."""
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
