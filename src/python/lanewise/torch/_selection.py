"""Calls that take each element from one of several inputs."""

from collections.abc import Sequence
from typing import Any, Literal

import torch
from torch import Tensor

import lanewise as lw
from lanewise.torch._operators import Arguments, TensorFunction, define
from lanewise.torch._tensors import Number, promoted, require_tensors

Nan = Literal["propagate", "skip", "keep_first"]


def _broadcast_shape(*tensors: Tensor) -> torch.Size:
    return torch.Size(torch.broadcast_shapes(*(tensor.shape for tensor in tensors)))


def _where_backward(ctx: Any, grad: Tensor) -> Arguments:
    # Autograd itself sums a gradient over the axes along which its input was broadcast.
    (condition,) = ctx.saved_tensors
    zero = grad.new_zeros(())
    return (
        None,
        _where(condition, grad, zero) if ctx.needs_input_grad[1] else None,
        _where(condition, zero, grad) if ctx.needs_input_grad[2] else None,
    )


_where: TensorFunction = define(
    "where(Tensor condition, Tensor input, Tensor other) -> Tensor",
    kernel=lw.where,
    fake=lambda condition, a, b: a.new_empty(_broadcast_shape(condition, a, b)),
    save=lambda ctx, inputs, output: ctx.save_for_backward(inputs[0]),
    backward=_where_backward,
)


def where(condition: Tensor, input: Tensor | Number, other: Tensor | Number) -> Tensor:
    """`input` where `condition` is set and `other` elsewhere, as `torch.where`."""
    return _where(condition, *promoted("where", (input, other)))


_masked_fill: TensorFunction = define(
    "masked_fill(Tensor input, Tensor mask, Scalar value) -> Tensor",
    kernel=lw.masked_fill,
    fake=lambda x, mask, value: x.new_empty(_broadcast_shape(x, mask)),
    save=lambda ctx, inputs, output: ctx.save_for_backward(inputs[1]),
    backward=lambda ctx, grad: (_masked_fill(grad, *ctx.saved_tensors, 0),),
)


def masked_fill(input: Tensor, mask: Tensor, value: Tensor | Number) -> Tensor:
    """`value` where `mask` is set and `input` elsewhere, as `torch.masked_fill`."""
    if not isinstance(value, Tensor):
        return _masked_fill(input, mask, value)
    require_tensors("masked_fill", input=input)
    if value.ndim != 0:
        raise ValueError(f"masked_fill: value: has shape {list(value.shape)}, needs rank 0")
    return _where(mask, value.to(input.dtype), input)


_route = define(
    "route(Tensor winner, Tensor grad, int count) -> Tensor[]",
    kernel=lw.route,
    fake=lambda winner, grad, count: [grad.new_empty(winner.shape) for _ in range(count)],
)


def _fake_extremum(nan: str, *inputs: Tensor) -> tuple[Tensor, Tensor]:
    values = inputs[0].new_empty(_broadcast_shape(*inputs))
    return values, torch.empty_like(
        values, dtype=torch.uint8 if len(inputs) <= 256 else torch.int32
    )


def _save_winner(ctx: Any, inputs: Arguments, output: tuple[Tensor, Tensor]) -> None:
    ctx.set_materialize_grads(False)
    ctx.count = len(inputs) - 1
    ctx.save_for_backward(output[1])


def _extremum_backward(ctx: Any, grad: Tensor | None, _: None) -> Arguments:
    if grad is None:
        return ()
    (winner,) = ctx.saved_tensors
    if torch.is_grad_enabled():  # a second derivative may follow, which `route` lacks
        return None, *(where(winner == index, grad, 0) for index in range(ctx.count))
    return None, *_route(winner, grad, ctx.count)


def _define_extremum(name: str) -> Any:
    function = getattr(lw, name)
    return define(
        f"{name}(str nan, Tensor[] inputs) -> (Tensor, Tensor)",
        kernel=lambda nan, *inputs: function(inputs, nan, True),
        fake=_fake_extremum,
        save=_save_winner,
        backward=_extremum_backward,
    )


_minimum, _maximum = _define_extremum("minimum"), _define_extremum("maximum")


def _candidates(call: str, inputs: Sequence[Any]) -> Sequence[Tensor]:
    if len(inputs) == 1 and isinstance(inputs[0], (list, tuple)):
        inputs = inputs[0]
    if not inputs:
        raise ValueError(f"{call}: inputs: is empty, needs at least one input")
    return promoted(call, inputs)


def minimum(*inputs: Tensor | float | Sequence[Tensor | float], nan: Nan = "propagate") -> Tensor:
    """The element-wise minimum of any number of tensors and numbers, or of one list of them.

    The earliest input wins a tie, and gets the whole gradient. `nan` is as in `lanewise.minimum`.
    """
    values: Tensor = _minimum(nan, *_candidates("minimum", inputs))[0]
    return values


def maximum(*inputs: Tensor | float | Sequence[Tensor | float], nan: Nan = "propagate") -> Tensor:
    """The element-wise maximum. See `minimum`."""
    values: Tensor = _maximum(nan, *_candidates("maximum", inputs))[0]
    return values
