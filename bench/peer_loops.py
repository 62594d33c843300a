"""Numba's loops for peers.py. Each writes to outputs that the caller made.

None branches on a random mask. Indices that are computed are unsigned, because Numba tests a signed
one for wrapping around, and that test keeps a loop from being vectorised.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from peer_contest import Array

# Numba's own annotations take a decorated function for a decorator.
njit: Callable[..., Callable[..., Any]] = numba.njit


@njit
def compress(x: Array, mask: Array, out: Array) -> Any:
    kept = np.uint64(0)
    for i in range(x.size):
        out[kept] = x[i]
        kept += np.uint64(mask[i])
    return kept


@njit
def compress_above(x: Array, threshold: Any, out: Array) -> Any:
    kept = np.uint64(0)
    for i in range(x.size):
        out[kept] = x[i]
        kept += np.uint64(x[i] > threshold)
    return kept


@njit
def expand(values: Array, mask: Array, out: Array) -> None:
    """Takes unsigned integers throughout, and one value more than the mask selects.

    LLVM would turn a product with a bool into a branch.
    """
    taken = np.uint64(0)
    for i in range(out.size):
        is_set = np.uint64(mask[i])
        out[i] = values[taken] * is_set
        taken += is_set


@njit
def where(mask: Array, a: Array, b: Array, out: Array) -> None:
    for i in range(out.size):
        if_set, if_clear = a[i], b[i]
        out[i] = if_set if mask[i] else if_clear


@njit
def masked_fill(x: Array, mask: Array, value: Any, out: Array) -> None:
    for i in range(out.size):
        kept = x[i]
        out[i] = value if mask[i] else kept


@njit
def forbid_tokens(allowed: Array, logits: Array) -> None:
    """Skips the words that allow all their 32 tokens."""
    fill = np.float32(-np.inf)
    # LLVM would unroll a loop of a constant 32 into branches.
    width = logits.size // allowed.size
    for word in range(allowed.size):
        bits = np.uint32(allowed[word])
        if bits != 0xFFFFFFFF:
            for k in range(width):
                token = np.uint64(width * word + k)
                kept = logits[token]
                logits[token] = kept if np.uint32(bits >> np.uint32(k)) & np.uint32(1) else fill


@njit
def less(a: Array, b: Array, out: Array) -> None:
    for i in range(out.size):
        out[i] = a[i] < b[i]


@njit
def lesser(a: Any, b: Any) -> Any:
    return b if b < a else a


@njit
def minimum2(a: Array, b: Array, out: Array) -> None:
    for i in range(out.size):
        out[i] = lesser(a[i], b[i])


@njit
def minimum4(a: Array, b: Array, c: Array, d: Array, out: Array) -> None:
    for i in range(out.size):
        out[i] = lesser(lesser(a[i], b[i]), lesser(c[i], d[i]))


@njit
def minimum4_winner(a: Array, b: Array, c: Array, d: Array, out: tuple[Array, Array]) -> None:
    least, winner = out
    for i in range(least.size):
        w, x, y, z = a[i], b[i], c[i], d[i]
        front, back = lesser(w, x), lesser(y, z)
        least[i] = lesser(front, back)
        in_front, in_back = np.uint8(x < w), np.uint8(2 + (z < y))
        winner[i] = in_back if back < front else in_front


@njit
def causal_mask(x: Array, out: Array) -> None:
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            kept = x[row, column]
            out[row, column] = kept if column <= row else np.float32(-np.inf)


@njit
def reverse(x: Array, out: Array) -> None:
    last = np.uint64(x.size - 1)
    for i in range(x.size):
        out[i] = x[last - np.uint64(i)]
