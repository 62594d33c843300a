"""Checked by mypy, and never run: the stubs give each call the type that it really returns."""

from typing import Any

from numpy.typing import NDArray
from torch import Tensor
from typing_extensions import assert_type

import lanewise as lw


def check(x: NDArray[Any], t: Tensor, bits: lw.Bits) -> None:
    assert_type(lw.compare(x, "<", 1), NDArray[Any])
    assert_type(lw.compare(t, "<", x), Tensor)
    assert_type(lw.compare(x, "<", 1, packed=True), lw.Bits)
    assert_type(lw.compare(t, "<", 1, out=bits), lw.Bits)
    assert_type(lw.combine(bits, "&", ~bits), lw.Bits)
    assert_type(bits & t, Tensor)
    assert_type(lw.minimum([t, 0.5]), Tensor)
    assert_type(lw.minimum([0, x]), NDArray[Any])
    assert_type(lw.maximum([x, x], return_winner=True), tuple[NDArray[Any], NDArray[Any]])
    assert_type(lw.route(t, t, 2), list[Tensor])
    assert_type(lw.compress(t, bits), Tensor)
    assert_type(lw.compress(bits, x), lw.Bits)
    assert_type(lw.where(bits, 0, t), Tensor)
    assert_type(lw.copy(t), Tensor)
    assert_type(lw.take(t, [0], 0), Tensor)
    assert_type(lw.take(bits, x), lw.Bits)
    assert_type(lw.where(x, bits, False), lw.Bits)
    assert_type(lw.band_mask(t, right=0, lengths=[1, 2]), Tensor)
    assert_type(lw.cross_entropy(t, [0], mask=bits).sum, float)
    assert_type(lw.where(t, 0.0, 1.0, dtype=t.dtype), Any)
    assert_type(lw.where(x, x, 0), NDArray[Any])
    assert_type(lw.nonzero(x), NDArray[Any])
    assert_type(lw.where(x, t, x), Tensor)
    assert_type(lw.compress(t, x), Tensor)
    assert_type(lw.reverse(x), NDArray[Any])
    assert_type(lw.compress(memoryview(b""), bits), NDArray[Any])

    # Strict mode reports an ignore that has nothing to hide.
    lw.compare(x, "=", 1)  # type: ignore[call-overload]
    lw.reverse([1, 2], 0)  # type: ignore[call-overload]
