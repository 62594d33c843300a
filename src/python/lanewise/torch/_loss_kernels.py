"""The operators of the eight losses. lanewise computes each loss and its input's gradient."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

import lanewise as lw
from lanewise.torch._loss_operators import as_loss, define_loss, loss_dtype
from lanewise.torch._operators import TensorFunction
from lanewise.torch._tensors import aligned, empty, empty_like

# The derivative of each loss by its target. Few targets require grad, so PyTorch computes these.
Slope = TensorFunction


def _bce_slope(x: Tensor, target: Tensor) -> Tensor:
    return -x.logit()


def _bce_with_logits_slope(x: Tensor, target: Tensor, pos_weight: Tensor | None) -> Tensor:
    return -x if pos_weight is None else logsigmoid(-x) - pos_weight * logsigmoid(x)


def _kl_div_slope(x: Tensor, target: Tensor, log_target: bool) -> Tensor:
    return target.exp() * (target - x + 1) if log_target else target.log() - x + 1


def _cross_entropy_slope(
    x: Tensor, target: Tensor, weights: Tensor | None, label_smoothing: float, **rest: Any
) -> Tensor:
    slope = x.log_softmax(rest["class_axis"]) * (label_smoothing - 1)
    return slope if weights is None else slope * weights.reshape(-1, *[1] * (x.ndim - 2))


def _counted_weight(
    function: Callable[..., lw.Loss], x: Tensor, mask: Tensor | None, weights: Tensor
) -> float:
    """The sum of the weights that `mask` keeps, which is the loss of an error of 1 everywhere."""
    ones, zeros = x.new_ones(()).expand(x.shape), x.new_zeros(()).expand(x.shape)
    return function(ones, zeros, mask=mask, sample_weights=weights).sum


def _batch_size(x: Tensor, mask: Tensor | None) -> int:
    """The length of `x[mask]`. A mask that does not fit is left for the loss to refuse."""
    if mask is None or mask.ndim == 0:
        return x.shape[0] if x.ndim else 1
    extents = zip(x.shape, mask.shape, strict=False)
    return lw.count(mask) * math.prod(of_x for of_x, of_mask in extents if of_mask == 1)


def _define(
    name: str, function: Callable[..., lw.Loss], *parameters: str, slope: Slope | None = None
) -> TensorFunction:
    """`parameters` are the keywords of `function`, with their types.

    A loss without a `slope` depends only on input - target, or takes no float target.
    """
    keywords = [parameter.split()[1] for parameter in parameters]
    axis_at = keywords.index("class_axis") if "class_axis" in keywords else None

    def unreduced_shape(x: Tensor, target: Any, mask: Any, weights: Any, *rest: Any) -> list[int]:
        axis = None if axis_at is None else rest[axis_at]
        return [extent for index, extent in enumerate(x.shape) if index != axis]

    def score(upstream: Tensor | None, wanted: Sequence[bool], *args: Any) -> list[Tensor | None]:
        x, target, mask, weights, *values, reduction = args
        options = dict(zip(keywords, values, strict=True))
        scale, divisor, each = 1.0, 1.0, None
        if reduction != "none":
            scale = 1.0 if upstream is None else upstream.item()
            if reduction == "weighted_mean":
                divisor = _counted_weight(function, x, mask, weights)
            elif reduction == "batchmean":
                divisor = _batch_size(x, mask)
        elif upstream is None:
            each = empty(unreduced_shape(*args), loss_dtype(x))
        else:
            # Under `shift`, position t is scored with the label and the weight at t + 1.
            upstream = upstream.roll(1, -1) if options.get("shift") else upstream
            weights = upstream if weights is None else upstream * weights

        grad = empty_like(x) if wanted[0] or (wanted[1] and slope is None) else None
        loss = function(
            x,
            target,
            mask=mask,
            sample_weights=weights,
            reduction="mean" if reduction == "mean" else "sum",
            grad=grad,
            grad_scale=scale / divisor if divisor else 0.0,
            each=each,
            **options,
        )
        if each is None:
            each = as_loss(loss.value / divisor if divisor else 0.0, x)
        if not wanted[1]:
            return [each, grad, None]

        of_target = empty_like(target)
        if slope is None:
            assert grad is not None
            return [each, grad if wanted[0] else None, torch.neg(grad, out=of_target)]
        divisor = loss.weight if reduction == "mean" else divisor
        slopes = slope(x.to(each.dtype), target.to(each.dtype), **options)
        if axis_at is not None:  # a row's weight and mask go to each of its classes
            slopes = slopes.movedim(values[axis_at], -1)
            weights = None if weights is None else weights[..., None]
        slopes *= scale / divisor if divisor else 0.0
        slopes = slopes if weights is None else slopes * weights
        slopes = slopes if mask is None else slopes.where(aligned(mask, x.ndim), 0)
        slopes = slopes if axis_at is None else slopes.movedim(-1, values[axis_at])
        return [each, grad, of_target.copy_(slopes)]

    constants = ", ".join(["Tensor? mask", "Tensor? weight", *parameters])
    variables = "Tensor input", "Tensor target"
    return define_loss(name, variables, constants, score, unreduced_shape, is_cheap=True)


_OF_CLASSES = "Tensor? weights", "int class_axis", "int ignore_index"

cross_entropy = _define(
    "cross_entropy",
    lw.cross_entropy,
    *_OF_CLASSES,
    "float label_smoothing",
    "bool shift",
    "float? softcap",
    "float z_loss",
    slope=_cross_entropy_slope,
)
nll = _define("nll_loss", lw.nll, *_OF_CLASSES)
mse = _define("mse_loss", lw.mse)
l1 = _define("l1_loss", lw.l1)
smooth_l1 = _define("smooth_l1_loss", lw.smooth_l1, "float beta")
bce = _define("binary_cross_entropy", lw.bce, slope=_bce_slope)
bce_with_logits = _define(
    "binary_cross_entropy_with_logits",
    lw.bce_with_logits,
    "Tensor? pos_weight",
    slope=_bce_with_logits_slope,
)
kl_div = _define("kl_div", lw.kl_div, "bool log_target", slope=_kl_div_slope)
