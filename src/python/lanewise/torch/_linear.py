"""A linear head and its cross-entropy together, so that the full logits never exist."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

import lanewise as lw
from lanewise.torch._loss_operators import (
    as_loss,
    as_returned,
    as_weight,
    define_loss,
    loss_dtype,
    require_reduction,
)
from lanewise.torch._tensors import aligned, empty, empty_like, require_tensors

_CALL = "linear_cross_entropy"
# Each chunk reads the whole head twice and its gradient once, so smaller ones are slower.
_CHUNK_BYTES = 128 << 20


class _Sum:
    """A parameter's gradient, added up over the chunks in at least float32."""

    def __init__(self, parameter: Tensor, chunks: int) -> None:
        self.result = empty_like(parameter)
        self.is_first = True
        self.wide = None
        if chunks > 1 and parameter.dtype != loss_dtype(parameter):
            self.wide = empty(parameter.shape, torch.float32).zero_()

    def add_product(self, a: Tensor, b: Tensor) -> None:
        # With a beta of 0 the old contents are ignored, even NaN.
        beta = 0 if self.is_first or self.wide is not None else 1
        (self.result.addmm_ if b.ndim == 2 else self.result.addmv_)(a, b, beta=beta)
        self.is_first = False
        if self.wide is not None:
            self.wide += self.result

    def total(self) -> Tensor:
        return self.result if self.wide is None else self.result.copy_(self.wide)


def _live_rows(
    target: Tensor, mask: Tensor | None, ignore_index: int, shift: bool
) -> tuple[Tensor, Tensor]:
    """Which positions are scored, and their labels."""
    counted = lw.compare(target, "!=", ignore_index)
    if mask is not None:
        counted &= aligned(mask, target.ndim)
    if not shift:
        return counted, lw.compress(target, counted)
    counted[..., :1] = False
    return counted.roll(-1, -1), lw.compress(target, counted)


def _score(
    upstream: Tensor | None,
    wanted: Sequence[bool],
    hidden: Tensor,
    head: Tensor,
    bias: Tensor | None,
    target: Tensor,
    mask: Tensor | None,
    weights: Tensor | None,
    ignore_index: int,
    label_smoothing: float,
    shift: bool,
    softcap: float | None,
    z_loss: float,
    reduction: str,
) -> list[Tensor | None]:
    classes = head.shape[0]
    # A loss of constant scores checks the labels before any product, and finds the mean's divisor.
    scores = np.ndarray((*target.shape, classes), np.float32, bytes(4), 0, (0,) * hidden.ndim)
    counted = lw.nll(scores, target, weights, ignore_index, mask=mask, shift=shift).weight
    live, labels = _live_rows(target, mask, ignore_index, shift)
    rows = lw.compress(hidden, live, 0)

    factor = 1.0 if reduction != "mean" else 1 / counted if counted else 0.0
    scale, per_row = factor, None
    if upstream is not None and reduction == "none":
        per_row = lw.compress(upstream, live)
    elif upstream is not None:
        scale *= upstream.item()

    count = rows.shape[0]
    max_height = max(1, _CHUNK_BYTES // max(1, classes * head.itemsize))
    # Without rows there is one empty chunk, which checks the options and zeroes the gradients.
    chunks = max(1, math.ceil(count / max_height))
    height = math.ceil(count / chunks)
    buffer = empty((height, classes), head.dtype)
    each = empty((count,), loss_dtype(hidden)) if reduction == "none" else None
    of_head = _Sum(head, chunks) if wanted[1] else None
    of_bias = _Sum(bias, chunks) if wanted[2] and bias is not None else None

    def score(x: Tensor, labels: Tensor, per_row: Tensor | None, each: Tensor | None) -> float:
        """Of one chunk. Its rows `x` are a copy, which their gradient replaces."""
        logits = buffer if x.shape[0] == height else buffer[: x.shape[0]]
        if bias is None:
            torch.mm(x, head.t(), out=logits)
        else:
            torch.addmm(bias, x, head.t(), out=logits)
        loss = lw.cross_entropy(
            logits,
            labels,
            weights,
            ignore_index,
            label_smoothing,
            softcap=softcap,
            z_loss=z_loss,
            sample_weights=per_row,
            reduction="sum",
            grad=logits if any(wanted) else None,
            grad_scale=scale,
            each=each,
        )
        if of_head is not None:
            of_head.add_product(logits.t(), x)
        if of_bias is not None:
            of_bias.add_product(logits.t(), x.new_ones(x.shape[0]))
        if wanted[0]:
            torch.mm(logits, head, out=x)
        return loss.sum

    total = 0.0
    for chunk in range(chunks):
        parts: list[Any] = [rows, labels, per_row, each]
        if chunks > 1:
            parts = [None if x is None else x[chunk * height :][:height] for x in parts]
        total += score(*parts)

    return [
        as_loss(total * factor if factor else 0.0, hidden)
        if each is None
        else lw.expand(each, live),
        lw.expand(rows, live, 0, out=empty_like(hidden)) if wanted[0] else None,
        None if of_head is None else of_head.total(),
        None if of_bias is None else of_bias.total(),
    ]


_operator = define_loss(
    _CALL,
    ("Tensor input", "Tensor linear_weight", "Tensor? linear_bias"),
    "Tensor target, Tensor? mask, Tensor? weight, int ignore_index, float label_smoothing,"
    " bool shift, float? softcap, float z_loss",
    _score,
    unreduced_shape=lambda hidden, *_: hidden.shape[:-1],
    is_cheap=False,
)


def _check(input: Tensor, head: Tensor, bias: Tensor | None, target: Tensor) -> None:
    if input.ndim == 0 or head.ndim != 2 or head.shape[1] != input.shape[-1]:
        raise ValueError(
            f"{_CALL}: input and linear_weight: have shapes {list(input.shape)} and "
            f"{list(head.shape)}, need [..., H] and [C, H]"
        )
    if target.is_floating_point():
        raise TypeError(f"{_CALL}: target: has dtype {target.dtype}, needs integer labels")
    for name, x, shape in (
        ("target", target, input.shape[:-1]),
        ("linear_bias", bias, head.shape[:1]),
    ):
        if x is not None and x.shape != shape:
            raise ValueError(f"{_CALL}: {name}: has shape {list(x.shape)}, needs {list(shape)}")
    for name, x in ("linear_weight", head), ("linear_bias", bias):
        if x is not None and x.dtype != input.dtype:
            raise TypeError(f"{_CALL}: {name}: has dtype {x.dtype}, but input has {input.dtype}")


def _autocast(x: Any) -> Any:
    """What autocast does to the arguments of `torch.nn.functional.linear`."""
    if x is None or not torch.is_autocast_enabled("cpu"):
        return x
    is_cast = x.is_floating_point() and x.dtype != torch.float64
    return x.to(torch.get_autocast_dtype("cpu")) if is_cast else x


def linear_cross_entropy(
    input: Tensor,
    linear_weight: Tensor,
    target: Tensor,
    *,
    linear_bias: Tensor | None = None,
    weight: Tensor | None = None,
    reduction: str = "mean",
    ignore_index: int | None = None,
    label_smoothing: float = 0.0,
    mask: Tensor | None = None,
    shift: bool = False,
    softcap: float | None = None,
    z_loss: float = 0.0,
) -> Tensor:
    """The cross-entropy of the logits `input @ linear_weight.T + linear_bias` and labels `target`.

    `input` is [..., H], `linear_weight` [C, H] and `target` [...]. Rows that are ignored or masked
    never reach the head, and the others pass through it in chunks. `weight` has one entry for each
    class, and `ignore_index` is -100 by default. The options are those of `cross_entropy`.
    """
    require_tensors(_CALL, input=input, linear_weight=linear_weight, target=target)
    if linear_bias is not None:
        require_tensors(_CALL, linear_bias=linear_bias)
    require_reduction(_CALL, reduction)
    weight = as_weight(_CALL, "weight", weight)
    hidden, head, bias = _autocast(input), _autocast(linear_weight), _autocast(linear_bias)
    _check(hidden, head, bias, target)
    if input.ndim == 1:
        if shift:
            raise ValueError(f"{_CALL}: input: has rank 1, needs an axis of positions for shift")
        hidden, target = hidden[None], target[None]
    ignored = -100 if ignore_index is None else ignore_index
    options = ignored, label_smoothing, shift, softcap, z_loss, reduction
    loss = as_returned(_operator(hidden, head, bias, target, mask, weight, *options), hidden.dtype)
    return loss.reshape(()) if input.ndim == 1 else loss
