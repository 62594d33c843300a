"""The losses of `torch.nn.functional`, each with a mask.

`mask` is aligned from axis 0 with the unreduced losses, and set means counted.
"""

import math
import warnings
from typing import Any

import torch
from torch import Tensor
from torch.nn._reduction import legacy_get_string

from lanewise.torch import _loss_kernels as kernels
from lanewise.torch._loss_operators import (
    REDUCTIONS,
    as_returned,
    as_weight,
    require_constant,
    require_reduction,
)
from lanewise.torch._operators import TensorFunction
from lanewise.torch._tensors import promoted, require_tensors


def _reduction(
    call: str,
    size_average: bool | None,
    reduce: bool | None,
    reduction: str,
    choices: tuple[str, ...] = REDUCTIONS,
) -> str:
    if size_average is not None or reduce is not None:
        return legacy_get_string(size_average, reduce)
    require_reduction(call, reduction, choices)
    return reduction


def _require_shape(call: str, name: str, tensor: Tensor, input: Tensor) -> None:
    if tensor.shape != input.shape:
        raise ValueError(
            f"{call}: {name}: has shape {list(tensor.shape)}, "
            f"needs that of input, {list(input.shape)}"
        )


def _score_pairs(
    kernel: TensorFunction,
    input: Tensor,
    target: Tensor,
    *rest: Any,
    weight_dtype: torch.dtype | None = None,
) -> Tensor:
    """`weight_dtype` is that of a weight which promotes the result."""
    dtype = input.dtype
    if dtype != target.dtype:
        dtype = torch.promote_types(dtype, target.dtype)
        if torch.is_autocast_enabled("cpu"):  # or an integer target would be rounded to a half
            dtype = torch.promote_types(dtype, torch.float32)
        input, target = input.to(dtype), target.to(dtype)
    if input.shape != target.shape:
        input, target = torch.broadcast_tensors(input, target)
    if weight_dtype is not None:
        dtype = torch.promote_types(dtype, weight_dtype)
    return as_returned(kernel(input, target, *rest), dtype)


def _score_errors(
    call: str,
    kernel: TensorFunction,
    input: Tensor,
    target: Tensor,
    mask: Tensor | None,
    weight: Tensor | None,
    reduction: str,
    *options: Any,
) -> Tensor:
    """The losses of input - target. As in PyTorch, their mean divides by the sum of `weight`."""
    require_tensors(call, input=input, target=target)
    if input.shape != target.shape and not torch.compiler.is_compiling():
        warnings.warn(
            f"{call}: target: has shape {list(target.shape)} and input {list(input.shape)}, "
            "so they are broadcast, which is likely a mistake",
            stacklevel=3,
        )
    if weight is None:
        return _score_pairs(kernel, input, target, mask, None, *options, reduction)
    shape = torch.broadcast_shapes(input.shape, target.shape)
    weights = _per_element(call, weight, shape)
    _require_shape(call, "weight", weight, input)
    options = *options, "weighted_mean" if reduction == "mean" else reduction
    loss = _score_pairs(kernel, input, target, mask, weights, *options, weight_dtype=weight.dtype)
    if reduction == "mean" and shape != input.shape:
        # PyTorch's divisor has each weight once, however often broadcasting repeats it.
        return loss * (math.prod(shape) // max(1, input.numel()))
    return loss


def _per_element(call: str, weight: Tensor | None, shape: torch.Size) -> Tensor | None:
    """PyTorch aligns a weight with the last axes, and lanewise with the first."""
    weight = as_weight(call, "weight", weight)
    return None if weight is None else weight.expand(shape)


def _score_classes(
    call: str,
    kernel: TensorFunction,
    input: Tensor,
    target: Tensor,
    mask: Tensor | None,
    weight: Tensor | None,
    *options: Any,
) -> Tensor:
    if input.ndim == 1 and target.shape == (1,) and not target.is_floating_point():
        target = target[0]
    weight, class_axis = as_weight(call, "weight", weight), 1 if input.ndim > 1 else 0
    loss = kernel(input, target, mask, None, weight, class_axis, *options)
    return as_returned(loss, torch.promote_types(input.dtype, target.dtype))


def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
    *,
    mask: Tensor | None = None,
    shift: bool = False,
    softcap: float | None = None,
    z_loss: float = 0.0,
) -> Tensor:
    """PyTorch's `cross_entropy` of logits [N, C, ...], over the labels that `mask` keeps.

    `target` holds labels [N, ...] or probabilities. `shift`, `softcap` and `z_loss` are as in
    `lanewise.cross_entropy`.
    """
    call = "cross_entropy"
    require_tensors(call, input=input, target=target)
    reduction = _reduction(call, size_average, reduce, reduction)
    if target.is_floating_point():
        _require_shape(call, "target", target, input)
        # The kernel computes in float32, so half-precision logits need no copy in that dtype.
        if target.dtype != torch.float32:
            input, target = promoted(call, (input, target))
        if shift or softcap is not None or z_loss:
            require_constant(call, "target", target)
    options = ignore_index, label_smoothing, shift, softcap, z_loss, reduction
    return _score_classes(call, kernels.cross_entropy, input, target, mask, weight, *options)


def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
    *,
    mask: Tensor | None = None,
) -> Tensor:
    """PyTorch's `nll_loss` of log-probabilities [N, C, ...], over the labels that `mask` keeps."""
    call = "nll_loss"
    require_tensors(call, input=input, target=target)
    reduction = _reduction(call, size_average, reduce, reduction)
    return _score_classes(call, kernels.nll, input, target, mask, weight, ignore_index, reduction)


def mse_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
    *,
    mask: Tensor | None = None,
) -> Tensor:
    """PyTorch's `mse_loss`, over the elements that `mask` keeps."""
    reduction = _reduction("mse_loss", size_average, reduce, reduction)
    return _score_errors("mse_loss", kernels.mse, input, target, mask, weight, reduction)


def l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
    *,
    mask: Tensor | None = None,
) -> Tensor:
    """PyTorch's `l1_loss`, over the elements that `mask` keeps."""
    reduction = _reduction("l1_loss", size_average, reduce, reduction)
    return _score_errors("l1_loss", kernels.l1, input, target, mask, weight, reduction)


def smooth_l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    beta: float = 1.0,
    *,
    mask: Tensor | None = None,
) -> Tensor:
    """PyTorch's `smooth_l1_loss`, over the elements that `mask` keeps."""
    call = "smooth_l1_loss"
    reduction = _reduction(call, size_average, reduce, reduction)
    return _score_errors(call, kernels.smooth_l1, input, target, mask, None, reduction, beta)


def binary_cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    *,
    mask: Tensor | None = None,
) -> Tensor:
    """PyTorch's `binary_cross_entropy` of probabilities, over the elements that `mask` keeps."""
    call = "binary_cross_entropy"
    require_tensors(call, input=input, target=target)
    reduction = _reduction(call, size_average, reduce, reduction)
    _require_shape(call, "target", target, input)
    weight = _per_element(call, weight, input.shape)
    return _score_pairs(kernels.bce, input, target, mask, weight, reduction)


def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
    *,
    mask: Tensor | None = None,
) -> Tensor:
    """PyTorch's `binary_cross_entropy_with_logits`, over the elements that `mask` keeps."""
    call = "binary_cross_entropy_with_logits"
    require_tensors(call, input=input, target=target)
    reduction = _reduction(call, size_average, reduce, reduction)
    _require_shape(call, "target", target, input)
    weights = _per_element(call, weight, input.shape), as_weight(call, "pos_weight", pos_weight)
    return _score_pairs(kernels.bce_with_logits, input, target, mask, *weights, reduction)


def kl_div(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    log_target: bool = False,
    *,
    mask: Tensor | None = None,
) -> Tensor:
    """PyTorch's `kl_div` of log-probabilities, over the elements that `mask` keeps.

    With a mask, the reduction "batchmean" divides by the number of its set entries.
    """
    require_tensors("kl_div", input=input, target=target)
    reduction = _reduction("kl_div", size_average, reduce, reduction, (*REDUCTIONS, "batchmean"))
    if reduction == "batchmean" and mask is None and input.shape != target.shape:
        # PyTorch divides by the length that the input has before it is broadcast.
        total = _score_pairs(kernels.kl_div, input, target, None, None, log_target, "sum")
        return total / max(1, input.shape[0]) if input.ndim else total
    return _score_pairs(kernels.kl_div, input, target, mask, None, log_target, reduction)
