"""Operators for losses, whose kernels give the loss and its gradients in one pass.

The upstream gradient of a reduced loss is one number, so the forward pass can already compute the
gradients, and backward has only to scale them. Where that is not possible, or they have been handed
out before, backward runs the kernel again.
"""

import ctypes
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lanewise.torch._operators import (
    Arguments,
    Function,
    TensorFunction,
    define,
    holds_its_values,
    is_watched,
)
from lanewise.torch._tensors import require_tensors

REDUCTIONS = ("none", "mean", "sum")


def loss_dtype(x: Tensor) -> torch.dtype:
    return torch.float64 if x.dtype == torch.float64 else torch.float32


def as_loss(value: float, x: Tensor) -> Tensor:
    """A reduced loss of `x`. PyTorch's own constructors take several times as long."""
    if x.dtype == torch.float64:
        return torch.from_numpy(np.array(value))
    return torch.from_numpy(np.array(ctypes.c_float(value)))  # overflows without a warning


def as_returned(loss: Tensor, dtype: torch.dtype) -> Tensor:
    """PyTorch gives a loss its input's dtype, except that autocast keeps it in float32."""
    return loss if loss.dtype == dtype or torch.is_autocast_enabled("cpu") else loss.to(dtype)


def require_reduction(call: str, reduction: str, choices: Sequence[str] = REDUCTIONS) -> None:
    if reduction not in choices:
        raise ValueError(f"{call}: reduction: got {reduction!r}, needs one of {str(choices)[1:-1]}")


def require_constant(call: str, name: str, tensor: Tensor) -> None:
    if tensor.requires_grad and torch.is_grad_enabled():
        raise ValueError(f"{call}: {name}: requires grad, but gets none here; pass {name}.detach()")


def as_weight(call: str, name: str, weight: Tensor | None) -> Tensor | None:
    """The kernels take weights of any float dtype, and give them no gradient."""
    if weight is None:
        return None
    require_tensors(call, **{name: weight})
    require_constant(call, name, weight)
    return weight if weight.is_floating_point() else weight.double()


def _scaled(grad: Tensor | None, factor: float) -> Tensor | None:
    if grad is None:
        return None
    # Through `data`, whoever gets the gradient may write to it without spoiling a retained graph.
    return grad.data if factor == 1 else grad.data.mul_(factor)


def define_loss(
    name: str,
    variables: Sequence[str],
    constants: str,
    score: Callable[..., Sequence[Tensor | None]],
    unreduced_shape: Callable[..., Sequence[int]],
    is_cheap: bool,
) -> TensorFunction:
    """Registers `name` and `name_backward`, and returns the function that calls the first.

    The arguments are the tensors `variables`, which may get gradients, then `constants`, tensors
    first, and last the reduction. `score(upstream, wanted, *arguments)` returns the loss and then
    each variable's gradient, or None where it is not wanted. An `upstream` of None stands for 1.
    With any other the loss is not needed.
    """
    count = len(variables)
    parameters = f"{', '.join(variables)}, {constants}, str reduction, bool[] wanted"
    tensors = parameters.count("Tensor")
    gradients = ", ".join(["Tensor?"] * count)

    def fake_gradients(*args: Any) -> Arguments:
        pairs = zip(args, args[-1], strict=False)
        return tuple(torch.empty_like(x) if is_wanted else None for x, is_wanted in pairs)

    def fake(*args: Any) -> Arguments:
        shape = unreduced_shape(*args[:-1]) if args[-2] == "none" else ()
        return args[0].new_empty(shape, dtype=loss_dtype(args[0])), *fake_gradients(*args)

    recompute = define(
        f"{name}_backward(Tensor upstream, {parameters}) -> ({gradients})",
        kernel=lambda upstream, *args: tuple(score(upstream, args[-1], *args[:-1])[1:]),
        fake=lambda upstream, *args: fake_gradients(*args),
    )

    def save(ctx: Any, inputs: Arguments, output: Arguments) -> None:
        ctx.set_materialize_grads(False)
        ctx.mark_non_differentiable(*[grad for grad in output[1:] if grad is not None])
        ctx.save_for_backward(*inputs[:tensors], *output[1:])
        ctx.options, ctx.ready = inputs[tensors:-1], inputs[-1]

    def backward(ctx: Any, upstream: Tensor | None, *_: None) -> Sequence[Tensor | None]:
        if upstream is None:
            return ()
        saved, wanted = ctx.saved_tensors, list(ctx.needs_input_grad[:count])
        # With grad enabled a second derivative may follow, which `recompute` refuses.
        if ctx.ready == wanted and not torch.is_grad_enabled():
            # Others can see the registered operator's outputs, so those stay as they are.
            if not ctx.is_direct or is_watched() or not holds_its_values(upstream):
                return [None if grad is None else grad * upstream for grad in saved[tensors:]]
            # An infinite factor would turn the zeros of what is left out into NaN.
            if math.isfinite(factor := upstream.item()):
                ctx.ready = None
                return [_scaled(grad, factor) for grad in saved[tensors:]]
        grads: Arguments = recompute(upstream, *saved[:tensors], *ctx.options, wanted)
        return grads

    operator: Function = define(
        f"{name}({parameters}) -> (Tensor, {gradients})",
        kernel=lambda *args: tuple(score(None, args[-1], *args[:-1])),
        fake=fake,
        save=save,
        backward=backward,
    )

    def call(*args: Any) -> Tensor:
        is_early = (
            torch.is_grad_enabled()
            and args[-1] != "none"
            # In float16 a gradient would underflow before a GradScaler's factor reached it.
            and args[0].dtype != torch.float16
            # A graph cannot skip the scaling, which costs as much as a cheap kernel.
            and not (is_cheap and torch.compiler.is_compiling())
        )
        wanted = [is_early and isinstance(x, Tensor) and x.requires_grad for x in args[:count]]
        loss: Tensor = operator(*args, wanted)[0]
        return loss

    return call
