"""Calls that pack what a mask selects, and spread it out again."""

from typing import Any

import torch
from torch import Tensor

import lanewise as lw
from lanewise.torch._operators import Arguments, TensorFunction, define
from lanewise.torch._selection import masked_fill
from lanewise.torch._tensors import empty, fake_like, require_tensors


def _compress_kernel(x: Tensor, mask: Tensor, count: int | None) -> Tensor:
    if count is None:
        return lw.compress(x, mask, 0)
    packed = empty((count, *x.shape[mask.ndim :]), x.dtype)
    kept = lw.compress(x, mask, 0, out=packed).shape[0]
    if kept < count:
        packed[kept:] = 0
    return packed


def _fake_compress(x: Tensor, mask: Tensor, count: Any) -> Tensor:
    count = torch.library.get_ctx().new_dynamic_size() if count is None else count
    return x.new_empty((count, *x.shape[mask.ndim :]))


def _save_selection(ctx: Any, inputs: Arguments, output: Tensor) -> None:
    x, mask, count = inputs
    ctx.may_have_surplus = count is not None and x.ndim == mask.ndim
    ctx.save_for_backward(mask)


def _compress_backward(ctx: Any, grad: Tensor) -> Arguments:
    (mask,) = ctx.saved_tensors
    if ctx.may_have_surplus:
        return (_masked_scatter(grad.new_zeros(()).expand(mask.shape), mask, grad),)
    return (_expand(grad, mask, 0),)


# `mask` covers the leading axes. A caller that knows the result's length passes it as `count`, so
# that a compiled graph gets no size that depends on data. Rows past those selected are zero.
_compress: TensorFunction = define(
    "masked_select(Tensor input, Tensor mask, SymInt? count) -> Tensor",
    kernel=_compress_kernel,
    fake=_fake_compress,
    save=_save_selection,
    backward=_compress_backward,
)


def _save_expansion(ctx: Any, inputs: Arguments, output: Tensor) -> None:
    ctx.count = inputs[0].shape[0]
    ctx.save_for_backward(inputs[1])


_expand: TensorFunction = define(
    "pad(Tensor values, Tensor mask, Scalar fill) -> Tensor",
    kernel=lambda values, mask, fill: lw.expand(values, mask, 0, fill),
    fake=lambda values, mask, fill: values.new_empty((*mask.shape, *values.shape[1:])),
    save=_save_expansion,
    backward=lambda ctx, grad: (_compress(grad, *ctx.saved_tensors, ctx.count),),
)


def _save_scatter(ctx: Any, inputs: Arguments, output: Tensor) -> None:
    ctx.source_shape = inputs[2].shape
    ctx.save_for_backward(inputs[1])


def _masked_scatter_backward(ctx: Any, grad: Tensor) -> Arguments:
    (mask,) = ctx.saved_tensors
    of_input = masked_fill(grad, mask, 0) if ctx.needs_input_grad[0] else None
    if not ctx.needs_input_grad[2]:
        return (of_input,)
    return of_input, None, _compress(grad, mask, ctx.source_shape.numel()).view(ctx.source_shape)


_masked_scatter: TensorFunction = define(
    "masked_scatter(Tensor input, Tensor mask, Tensor source) -> Tensor",
    kernel=lambda x, mask, source: lw.masked_copy(source, mask, lw.copy(x)),
    fake=fake_like,
    save=_save_scatter,
    backward=_masked_scatter_backward,
)


def _lengths_mask_kernel(cumulative: Tensor, count: int, steps: int | None) -> Tensor:
    name = "pad: cumulative_lengths"
    if cumulative.is_floating_point() or cumulative.is_complex() or cumulative.dtype == torch.bool:
        raise TypeError(f"{name}: has dtype {cumulative.dtype}, needs integers")
    if cumulative.ndim != 1 or len(cumulative) == 0:
        raise ValueError(f"{name}: has shape {list(cumulative.shape)}, needs [B + 1]")
    bounds = cumulative.long()
    lengths = bounds.diff()
    if bounds[0] != 0 or bounds[-1] != count or (lengths < 0).any():
        raise ValueError(f"{name}: needs to rise from 0 to {count}, the number of values")
    longest = int(lengths.max()) if len(lengths) else 0
    if steps is not None and steps < longest:
        raise ValueError(f"pad: steps: got {steps}, but the longest sequence has {longest}")
    return torch.arange(longest if steps is None else steps, device="cpu") < lengths[:, None]


def _fake_lengths_mask(cumulative: Tensor, count: int, steps: Any) -> Tensor:
    steps = torch.library.get_ctx().new_dynamic_size() if steps is None else steps
    return cumulative.new_empty((cumulative.shape[0] - 1, steps), dtype=torch.bool)


_lengths_mask = define(
    "pad_mask(Tensor cumulative_lengths, SymInt count, SymInt? steps) -> Tensor",
    kernel=_lengths_mask_kernel,
    fake=_fake_lengths_mask,
)


def _of_one_shape(call: str, x: Tensor, mask: Tensor) -> tuple[Tensor, ...]:
    require_tensors(call, input=x, mask=mask)
    if x.shape == mask.shape:
        return x, mask
    return tuple(torch.broadcast_tensors(x, mask))


def select_rows(x: Tensor, mask: Tensor, count: int | None = None) -> Tensor:
    """`x[mask]`, for a mask over the leading axes of `x` that has `count` set entries."""
    return _compress(x, mask, count)


def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    """The elements where `mask` is set, in row-major order, as `torch.masked_select`."""
    input, mask = _of_one_shape("masked_select", input, mask)
    return select_rows(input, mask) if input.ndim else select_rows(input[None], mask[None])


def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    """`input` with consecutive elements of `source` where `mask` is set, as in PyTorch."""
    input, mask = _of_one_shape("masked_scatter", input, mask)
    if input.ndim == 0:
        return masked_scatter(input[None], mask[None], source)[0]
    return _masked_scatter(input, mask, source)


def unpad(input: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Drops the padding of a batch [B, T, ...], whose real steps are set in `mask` [B, T].

    Returns those steps, [n, ...], and the cumulative lengths: B + 1 int32 that rise from 0 to n.
    """
    require_tensors("unpad", input=input, mask=mask)
    if mask.ndim != 2:
        raise ValueError(f"unpad: mask: has shape {list(mask.shape)}, needs [B, T]")
    values = select_rows(input, mask)
    ends = mask.count_nonzero(1).cumsum(0, dtype=torch.int32)
    return values, torch.constant_pad_nd(ends, (1, 0))


def pad(
    values: Tensor,
    mask: Tensor | None = None,
    *,
    cumulative_lengths: Tensor | None = None,
    steps: int | None = None,
    fill: float = 0,
) -> Tensor:
    """The inverse of `unpad`: spreads `values` [n, ...] over a batch [B, T, ...] of `fill`.

    They go where `mask` is set. Or `cumulative_lengths` cuts them into sequences, which are padded
    on the right to `steps`, by default the longest length.
    """
    if (mask is None) == (cumulative_lengths is None) or (mask is not None and steps is not None):
        raise TypeError("pad: needs either mask, or cumulative_lengths and perhaps steps")
    require_tensors("pad", values=values)
    if values.ndim == 0:
        raise ValueError("pad: values: has rank 0, needs [n, ...]")
    if mask is None:
        mask = _lengths_mask(cumulative_lengths, values.shape[0], steps)
    return _expand(values, mask, fill)
