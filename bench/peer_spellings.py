"""The contests of the calls on columns, matrices and logits."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import arro3.compute
import arro3.core
import cv2
import numpy as np
import peer_loops as loops
import peer_optional as optional
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import torch
from peer_contest import (
    ALIGNED,
    ARROW,
    ARROW_RS,
    COMPILED,
    COMPOSED,
    NUMBA,
    NUMPY,
    OPENCV,
    POLARS,
    TORCH,
    XGRAMMAR,
    Array,
    Contest,
    Peer,
)

import lanewise as lw


def as_bits(mask: Array, offset: int = 0) -> lw.Bits:
    padded = np.concatenate([np.zeros(offset, bool), mask.ravel()])
    return lw.Bits(np.packbits(padded, bitorder="little"), mask.shape, offset)


def is_column(*arrays: Array) -> bool:
    """Whether the tuned peers all take these as they are."""
    dtypes = (np.bool_, np.uint8, np.float32)
    return all(a.ndim == 1 and a.flags.c_contiguous and a.dtype in dtypes for a in arrays)


def by_turn(arguments: Sequence[Any], convert: Callable[[Any], Any]) -> list[tuple[Any, ...]]:
    """The converted arguments of each turn. A list holds one array for each."""
    turns = max((len(one) for one in arguments if isinstance(one, list)), default=1)
    columns = [
        [*map(convert, one)] if isinstance(one, list) else [convert(one)] * turns
        for one in arguments
    ]
    return list(zip(*columns, strict=True))


TO_COLUMN: dict[str, Callable[[Array], Any]] = {
    POLARS: pl.Series,
    ARROW: pa.array,
    ARROW_RS: lambda array: arro3.core.Array.from_arrow(pa.array(array)),
}


def columnar(functions: dict[str, Callable[..., Any]], *arguments: Any) -> list[Peer]:
    """Each library's function, on columns that were converted beforehand."""

    def spell(library: str, function: Callable[..., Any]) -> Peer:
        ready = by_turn(arguments, TO_COLUMN[library])
        return Peer(library, lambda t, _: function(*ready[t]), allocates=True, takes_bits=True)

    return [spell(*item) for item in functions.items()]


def numba(loop: Callable[..., Any], *arguments: Any) -> Peer:
    """`loop` takes the output last, and returns a count if it fills only the front."""
    ready = by_turn(arguments, lambda argument: argument)

    def call(t: int, out: Array) -> Array:
        kept = loop(*ready[t], out)
        return out if kept is None else out[:kept]

    return Peer(NUMBA, call)


def compress(x: Array, masks: list[Array], axis: int | None = None) -> Contest:
    """With an axis, which is 0, the masks select rows. Without one they broadcast."""
    whole = masks if axis == 0 else [np.broadcast_to(mask, x.shape) for mask in masks]
    flat = [mask.ravel() for mask in whole]
    counts = [np.count_nonzero(mask) for mask in flat]
    bits = [as_bits(mask) for mask in masks]
    contest = Contest(
        lambda t, out: lw.compress(x, masks[t], axis, out=out),
        np.empty(x.shape if axis == 0 else x.size, x.dtype),
        [
            Peer(NUMPY, lambda t, _: x[whole[t]], allocates=True),
            Peer(NUMPY, lambda t, _: x.compress(flat[t], axis), allocates=True),
            Peer(NUMPY, lambda t, out: x.compress(flat[t], axis, out[: counts[t]])),
            Peer(
                COMPOSED,
                lambda t, out: x.take(flat[t].nonzero()[0], axis, out[: counts[t]], "clip"),
            ),
        ],
        len(masks),
        lambda t, out: lw.compress(x, bits[t], axis, out=out),
    )

    def with_torch(x: Array, *masks: Array) -> list[Peer]:
        if axis == 0:
            return [Peer(TORCH, lambda t, _: x[masks[t]], allocates=True)]
        return [Peer(TORCH, lambda t, out: torch.masked_select(x, masks[t], out=out[: counts[t]]))]

    contest.add_torch([x, *masks], with_torch)
    if is_column(x, *masks):
        contest.peers += columnar(
            {POLARS: pl.Series.filter, ARROW: pc.filter, ARROW_RS: arro3.compute.filter}, x, masks
        )
        contest.peers.append(numba(loops.compress, x, masks))
    return contest


def compress_if(x: Array, threshold: float) -> Contest:
    contest = Contest(
        lambda _, out: lw.compress_if(x, ">", threshold, out=out),
        np.empty(x.size, x.dtype),
        [
            Peer(NUMPY, lambda *_: x[x > threshold], allocates=True),
            Peer(NUMPY, lambda *_: x.compress((x > threshold).ravel()), allocates=True),
        ],
    )
    if is_column(x):
        contest.peers.append(numba(loops.compress_above, x, threshold))
    return contest


def expand(x: Array, masks: list[Array], axis: int | None = None) -> Contest:
    """Spreads what each mask selects of `x` over zeros."""
    values = [x[mask] for mask in masks]

    def assign(out: Array, places: Any, t: int) -> Array:
        out.fill(0)
        out[places] = values[t]
        return out

    def with_torch(*tensors: Array) -> list[Peer]:
        places = [one if axis is None else one[:, None] for one in tensors[: len(masks)]]
        sources = tensors[len(masks) :]
        return [Peer(TORCH, lambda t, out: out.zero_().masked_scatter_(places[t], sources[t]))]

    contest = Contest(
        lambda t, out: lw.expand(values[t], masks[t], axis, out=out),
        np.empty(x.shape, x.dtype),
        [
            Peer(NUMPY, lambda t, out: assign(out, masks[t], t)),
            Peer(COMPOSED, lambda t, out: assign(out, masks[t].nonzero(), t)),
        ],
        len(masks),
    )
    contest.add_torch([*masks, *values], with_torch)
    if is_column(x, *masks):
        unsigned = np.dtype(f"u{x.itemsize}")
        padded = [np.append(one, x[:1]).view(unsigned) for one in values]
        as_bytes = [mask.view(np.uint8) for mask in masks]

        def with_numba(t: int, out: Array) -> Array:
            loops.expand(padded[t], as_bytes[t], out.view(unsigned))
            return out

        contest.peers.append(Peer(NUMBA, with_numba))
    return contest


def overwrite(out: Array, base: Array, value: Any, mask: Array) -> Array:
    np.copyto(out, base)
    np.copyto(out, value, where=mask)
    return out


def where(masks: list[Array], a: Array, b: Array) -> Contest:
    bits = [as_bits(mask) for mask in masks]
    contest = Contest(
        lambda t, out: lw.where(masks[t], a, b, out=out),
        np.empty(np.broadcast_shapes(a.shape, b.shape), a.dtype),
        [
            Peer(NUMPY, lambda t, _: np.where(masks[t], a, b), allocates=True),
            Peer(NUMPY, lambda t, out: overwrite(out, b, a, masks[t])),
        ],
        len(masks),
        lambda t, out: lw.where(bits[t], a, b, out=out),
    )
    contest.add_torch(
        [a, b, *masks],
        lambda a, b, *m: [
            Peer(TORCH, lambda t, out: torch.where(m[t], a, b, out=out)),
            Peer(COMPILED, lambda t, out: optional.compiled(optional.where)(m[t], a, b, out)),
        ],
    )
    if is_column(a, b, *masks):
        contest.peers += columnar(
            {POLARS: lambda m, a, b: a.zip_with(m, b), ARROW: pc.if_else}, masks, a, b
        )
        contest.peers.append(numba(loops.where, masks, a, b))
    return contest


def masked_fill(x: Array, masks: list[Array]) -> Contest:
    zero = x.dtype.type(0)
    contest = Contest(
        lambda t, out: lw.masked_fill(x, masks[t], 0, out=out),
        np.empty(x.shape, x.dtype),
        [
            Peer(NUMPY, lambda t, _: np.where(masks[t], zero, x), allocates=True),
            Peer(NUMPY, lambda t, out: overwrite(out, x, zero, masks[t])),
        ],
        len(masks),
    )
    contest.add_torch(
        [x, np.array(zero), *masks],
        lambda x, zero, *m: [
            Peer(TORCH, lambda t, out: torch.where(m[t], zero, x, out=out)),
            Peer(TORCH, lambda t, out: out.copy_(x).masked_fill_(m[t], 0)),
        ],
    )
    if is_column(x, *masks):
        contest.peers.append(numba(loops.masked_fill, x, masks, zero))
    return contest


def forbid_tokens(logits: Array, allowed: list[Array]) -> Contest:
    """Applies a grammar's bitmask in place: int32 words, in which a set bit allows its token."""
    words = [np.packbits(mask, bitorder="little").view(np.int32) for mask in allowed]
    forbidden = [~lw.Bits(one, logits.shape) for one in words]

    def with_numpy(t: int, out: Array) -> Array:
        mask = np.unpackbits(~words[t].view(np.uint8), bitorder="little").view(bool)
        np.copyto(out, -np.inf, where=mask)
        return out

    def with_xgrammar(*bitmasks: Array) -> list[Peer]:
        def call(t: int, out: Array) -> Array:
            optional.xgrammar_kernel()(out, bitmasks[t])
            return out

        return [Peer(XGRAMMAR, call)]

    contest = Contest(
        lambda t, out: lw.masked_fill(out, forbidden[t], -np.inf, out=out),
        logits,
        [Peer(COMPOSED, with_numpy), numba(loops.forbid_tokens, words)],
        len(words),
        initial=logits.copy(),
    )
    contest.add_torch(words, with_xgrammar)
    return contest


def compare(a: Array, b: Array) -> Contest:
    contest = Contest(
        lambda _, out: lw.compare(a, "<", b, out=out),
        np.empty(np.broadcast_shapes(a.shape, b.shape), bool),
        [Peer(NUMPY, lambda _, out: np.less(a, b, out))],
        ours_with_bits=lambda *_: lw.compare(a, "<", b, packed=True),
    )
    contest.add_torch([a, b], lambda a, b: [Peer(TORCH, lambda _, out: torch.lt(a, b, out=out))])
    if is_column(a, b):
        contest.peers += columnar({POLARS: pl.Series.__lt__, ARROW: pc.less}, a, b)
        contest.peers.append(numba(loops.less, a, b))
    return contest


def minimum(inputs: list[Array]) -> Contest:
    def chained(library: str, least: Callable[..., Any], arrays: Sequence[Array]) -> Peer:
        first, second, *rest = arrays

        def call(_: int, out: Array) -> Array:
            least(first, second, out=out)
            for one in rest:
                least(out, one, out=out)
            return out

        return Peer(library, call)

    contest = Contest(
        lambda _, out: lw.minimum(inputs, out=out),
        np.empty(inputs[0].shape, inputs[0].dtype),
        [chained(NUMPY, np.minimum, inputs)],
    )
    contest.add_torch(inputs, lambda *tensors: [chained(TORCH, torch.minimum, tensors)])
    if is_column(*inputs) and len(inputs) in (2, 4):
        contest.peers.append(numba(loops.minimum2 if len(inputs) == 2 else loops.minimum4, *inputs))
    return contest


def minimum_with_winner(inputs: list[Array]) -> Contest:
    shape = inputs[0].shape
    is_less = np.empty(shape, bool)
    claim = is_less.view(np.uint8)

    def stacked(*_: Any) -> tuple[Array, Array]:
        stack = np.stack(inputs)
        return stack.min(0), stack.argmin(0)

    def composed(_: int, out: tuple[Array, Array]) -> tuple[Array, Array]:
        least, winner = out
        winner.fill(0)
        best = inputs[0]
        for k, one in enumerate(inputs[1:], 1):
            np.less(one, best, is_less)
            np.maximum(winner, np.multiply(claim, k, claim), out=winner)
            best = np.minimum(best, one, out=least)
        return out

    contest = Contest(
        lambda _, out: lw.minimum(inputs, return_winner=True, out=out),
        (np.empty(shape, inputs[0].dtype), np.empty(shape, np.uint8)),
        [Peer(NUMPY, stacked, allocates=True), Peer(COMPOSED, composed)],
    )
    contest.add_torch(
        inputs, lambda *x: [Peer(TORCH, lambda *_: torch.stack(x).min(0), allocates=True)]
    )
    if is_column(*inputs) and len(inputs) == 4:
        contest.peers.append(numba(loops.minimum4_winner, *inputs))
    return contest


def causal_mask(x: Array) -> Contest:
    """Masks for the peers are made beforehand. The composed one is wrong for NaN and infinity."""
    future = ~np.tri(x.shape[-2], x.shape[-1], dtype=np.bool_)
    fill = np.array(-np.inf, x.dtype)
    bias = np.where(future, fill, 0)
    contest = Contest(
        lambda _, out: lw.band_mask(x, right=0, out=out),
        np.empty(x.shape, x.dtype),
        [
            Peer(NUMPY, lambda *_: np.where(future, fill, x), allocates=True),
            Peer(NUMPY, lambda _, out: overwrite(out, x, fill, future)),
            Peer(COMPOSED, lambda _, out: np.add(x, bias, out)),
        ],
    )
    contest.add_torch(
        [x, future, fill],
        lambda x, future, fill: [
            Peer(TORCH, lambda _, out: torch.where(future, fill, x, out=out)),
            Peer(TORCH, lambda _, out: out.copy_(x).masked_fill_(future, -np.inf)),
            Peer(COMPILED, lambda _, out: optional.compiled(optional.causal_mask)(x, out)),
        ],
    )
    if x.ndim == 2 and x.flags.c_contiguous and x.dtype == np.float32:
        contest.peers.append(numba(loops.causal_mask, x))
    return contest


def reverse(x: Array, axis: int) -> Contest:
    flipped = np.flip(x, axis)

    def with_numpy(_: int, out: Array) -> Array:
        out[...] = flipped
        return out

    contest = Contest(
        lambda _, out: lw.reverse(x, axis, out=out),
        np.empty(x.shape, x.dtype),
        [Peer(NUMPY, with_numpy)],
    )
    contest.add_torch([x], lambda x: [Peer(TORCH, lambda *_: x.flip(axis), allocates=True)])
    if is_column(x):
        row = x[None]
        contest.peers.append(Peer(OPENCV, lambda _, out: cv2.flip(row, 1, out[None])[0]))
        contest.peers.append(numba(loops.reverse, x))
    elif x.ndim == 3 and axis == 1 and x.dtype == np.uint8:
        contest.peers.append(Peer(OPENCV, lambda _, out: cv2.flip(x, 1, out)))
    return contest


def cross_entropy(x: Array, labels: list[Array]) -> Contest:
    """The summed loss and its gradient. Labels of -100 are ignored."""

    def ours(t: int, out: Array | None) -> tuple[float, Array]:
        grad = np.empty(x.shape, x.dtype) if out is None else out
        return lw.cross_entropy(x, labels[t], reduction="sum", grad=grad).value, grad

    def with_numpy(t: int, out: Array) -> tuple[float, Array]:
        rows = np.flatnonzero(labels[t] >= 0)
        labelled = np.arange(rows.size), labels[t][rows]
        grad = x[rows]
        grad -= grad.max(1, keepdims=True)
        np.exp(grad, out=grad)
        grad /= grad.sum(1, keepdims=True)
        loss = -np.log(grad[labelled]).sum()
        grad[labelled] -= 1
        out.fill(0)
        out[rows] = grad
        return loss, out

    def with_torch(logits: Array, *targets: Array) -> list[Peer]:
        detached = logits.detach()
        logits.requires_grad_()

        def call(t: int, _: None) -> tuple[Array, Array]:
            loss = torch.nn.functional.cross_entropy(logits, targets[t], reduction="sum")
            return loss.detach(), torch.autograd.grad(loss, logits)[0]

        def fused(t: int, _: None) -> Any:
            return optional.compiled(optional.cross_entropy)(detached, targets[t])

        return [Peer(TORCH, call, allocates=True), Peer(COMPILED, fused, allocates=True)]

    # NumPy has no call for this, so its spelling counts as composed.
    out = np.empty(x.shape, x.dtype)
    contest = Contest(ours, out, [Peer(COMPOSED, with_numpy)], len(labels), tolerance=1e-4)
    contest.add_torch([x, *labels], with_torch)
    return contest


def count(masks: list[Array]) -> Contest:
    return Contest(
        lambda t, _: lw.count(masks[t]),
        None,
        [Peer(NUMPY, lambda t, _: np.count_nonzero(masks[t]), allocates=True)],
        len(masks),
    )


def nonzero(masks: list[Array]) -> Contest:
    return Contest(
        lambda t, _: lw.nonzero(masks[t]),
        None,
        [Peer(NUMPY, lambda t, _: masks[t].ravel().nonzero()[0], allocates=True)],
        len(masks),
    )


def combine(a: Array, b: Array) -> Contest:
    return Contest(
        lambda _, out: lw.combine(a, "&", b, out=out),
        np.empty(a.shape, bool),
        [Peer(NUMPY, lambda _, out: np.logical_and(a, b, out))],
    )


def at_bit_offset(contest: Contest, masks: list[Array], call: Callable[..., Any]) -> Contest:
    """Gives lanewise its masks as bits that start at bit 3. `call` takes turn, bits and output."""
    shifted = [as_bits(mask, 3) for mask in masks]
    aligned = [as_bits(mask) for mask in masks]
    contest.ours = lambda t, out: call(t, shifted[t], out)
    contest.peers.append(
        Peer(ALIGNED, lambda t, out: call(t, aligned[t], out), allocates=contest.out is None)
    )
    return contest
