"""Reversals, the masks of sequences, and softmax."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

import lanewise as lw
from lanewise.torch._operators import Arguments, Function, TensorFunction, define
from lanewise.torch._tensors import empty, fake_like, require_tensors

Integers = int | Sequence[int] | Tensor

_BAND = "Tensor? offset, Tensor? starts, Tensor? lengths, SymInt? left, SymInt? right"


def _define_self_adjoint(
    signature: str, kernel: Function, has_fill: bool = False
) -> TensorFunction:
    """An operator that is its own backward. With `has_fill`, its last argument is then 0."""
    tensors = signature.partition(")")[0].count("Tensor")

    def save(ctx: Any, inputs: Arguments, output: Tensor) -> None:
        ctx.save_for_backward(*inputs[1:tensors])
        ctx.options = (*inputs[tensors:-1], 0) if has_fill else inputs[tensors:]

    def backward(ctx: Any, grad: Tensor) -> Arguments:
        return (operator(grad, *ctx.saved_tensors, *ctx.options),)

    operator = define(signature, kernel, fake_like, backward, save)
    return operator


def _band(offset: Any, starts: Any, lengths: Any, left: Any, right: Any, *rest: Any) -> Arguments:
    """From an operator's order, in which tensors come first, to that of lanewise."""
    return left, right, 0 if offset is None else offset, starts, lengths, *rest


def _as_tensor(integers: Integers | None) -> Tensor | None:
    if integers is None or isinstance(integers, Tensor):
        return integers
    is_empty = isinstance(integers, (list, tuple)) and not integers
    return torch.tensor(integers, dtype=torch.int64 if is_empty else None, device="cpu")


def _bounds(offset: Integers, starts: Integers | None, lengths: Integers | None) -> Arguments:
    is_zero = isinstance(offset, int) and offset == 0
    return None if is_zero else _as_tensor(offset), _as_tensor(starts), _as_tensor(lengths)


_flip = _define_self_adjoint("flip(Tensor input, int[] dims) -> Tensor", lw.reverse)
_reverse_sequences = _define_self_adjoint(
    "reverse_sequences(Tensor input, Tensor lengths, int time_axis, int batch_axis) -> Tensor",
    lw.reverse_sequences,
)
_band_mask = _define_self_adjoint(
    f"band_mask(Tensor input, {_BAND}, Scalar? fill) -> Tensor",
    lambda x, *options: lw.band_mask(x, *_band(*options)),
    has_fill=True,
)
sequence_mask = _define_self_adjoint(
    "sequence_mask(Tensor input, Tensor? positions, str mode, int axis, int? batch,"
    " int? repeat_from_axis, int radius, Scalar? fill) -> Tensor",
    lambda x, positions, mode, *options: lw.sequence_mask(x, mode, positions, *options),
    has_fill=True,
)


def flip(input: Tensor, dims: int | Sequence[int]) -> Tensor:
    """`input` reversed along `dims`, as `torch.flip`."""
    require_tensors("flip", input=input)
    dims = list(dims) if isinstance(dims, Sequence) else [dims]
    # To PyTorch, a tensor of rank 0 has one axis.
    return _flip(input, [] if input.ndim == 0 and dims in ([0], [-1]) else dims)


def reverse_sequences(
    input: Tensor, lengths: Sequence[int] | Tensor, time_axis: int = 0, batch_axis: int = 1
) -> Tensor:
    """Reverses the first `lengths[b]` steps of each sequence b, and keeps its padding."""
    return _reverse_sequences(input, _as_tensor(lengths), time_axis, batch_axis)


def band_mask(
    input: Tensor,
    left: int | None = None,
    right: int | None = None,
    offset: Integers = 0,
    starts: Integers | None = None,
    lengths: Integers | None = None,
    fill: float | None = None,
) -> Tensor:
    """Attention scores [..., Q, K], filled outside a band, as `lanewise.band_mask`."""
    return _band_mask(input, *_bounds(offset, starts, lengths), left, right, fill)


def _along(function: TensorFunction, arrays: Sequence[Tensor], mask: Any, *options: Any) -> Tensor:
    """Calls `function`, which works along the last axis, along `dim`."""
    *band, dim, scale = options
    if dim == -1:
        return function(*arrays, mask, scale, *_band(*band))
    result = empty(arrays[0].shape, arrays[0].dtype)
    mask = None if mask is None else mask.expand(result.shape).movedim(dim, -1)
    function(*[x.movedim(dim, -1) for x in arrays], mask, scale, out=result.movedim(dim, -1))
    return result


def _define_softmax(name: str) -> TensorFunction:
    function, derivative = getattr(lw, name), getattr(lw, f"{name}_grad")
    options = f"Tensor? mask, {_BAND}, int dim, float scale"
    gradient = define(
        f"{name}_backward(Tensor output, Tensor grad, {options}) -> Tensor",
        kernel=lambda y, grad, *rest: _along(derivative, (y, grad), *rest),
        fake=fake_like,
    )

    def save(ctx: Any, inputs: Arguments, output: Tensor) -> None:
        ctx.save_for_backward(output, *inputs[1:5])
        ctx.options = inputs[5:]

    def backward(ctx: Any, grad: Tensor) -> Arguments:
        output, *masks = ctx.saved_tensors
        return (gradient(output, grad, *masks, *ctx.options),)

    return define(
        f"{name}(Tensor input, {options}) -> Tensor",
        kernel=lambda x, *rest: _along(function, (x,), *rest),
        fake=fake_like,
        save=save,
        backward=backward,
    )


_softmax, _log_softmax = _define_softmax("softmax"), _define_softmax("log_softmax")


def _normalize(
    call: str,
    operator: TensorFunction,
    x: Tensor,
    dim: int,
    dtype: torch.dtype | None,
    mask: Tensor | None,
    scale: float,
    band: Arguments,
) -> Tensor:
    require_tensors(call, input=x)
    if dim is None:  # PyTorch's deprecated default, which picks an axis by the rank
        raise TypeError(f"{call}: dim: got None, needs an axis")
    if x.ndim == 0:
        return _normalize(call, operator, x[None], dim, dtype, mask, scale, band)[0]
    dim = -1 if dim == x.ndim - 1 else dim
    if dim != -1 and any(bound is not None for bound in band):
        raise ValueError(f"{call}: dim: got {dim}, but a band needs the keys on the last axis")
    return operator(x if dtype is None else x.to(dtype), mask, *band, dim, scale)


def softmax(
    input: Tensor,
    dim: int = -1,
    *,
    dtype: torch.dtype | None = None,
    mask: Tensor | None = None,
    scale: float = 1.0,
    left: int | None = None,
    right: int | None = None,
    offset: Integers = 0,
    starts: Integers | None = None,
    lengths: Integers | None = None,
) -> Tensor:
    """The softmax of `scale * input` among the entries that `mask` and the band keep.

    The others get 0, and so does a row in which none is kept. The band is that of `band_mask`.
    """
    band = *_bounds(offset, starts, lengths), left, right
    return _normalize("softmax", _softmax, input, dim, dtype, mask, scale, band)


def log_softmax(
    input: Tensor,
    dim: int = -1,
    *,
    dtype: torch.dtype | None = None,
    mask: Tensor | None = None,
    scale: float = 1.0,
    left: int | None = None,
    right: int | None = None,
    offset: Integers = 0,
    starts: Integers | None = None,
    lengths: Integers | None = None,
) -> Tensor:
    """The logarithm of `softmax`, so -inf for the entries that are not kept."""
    band = *_bounds(offset, starts, lengths), left, right
    return _normalize("log_softmax", _log_softmax, input, dim, dtype, mask, scale, band)
