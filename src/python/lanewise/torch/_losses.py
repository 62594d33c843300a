"""The losses of `torch.nn.functional`, each with a mask.

`mask` is aligned from axis 0 with the unreduced losses, and set means counted.
"""

import warnings
from typing import Any

import torch
from torch import Tensor
from torch.nn._reduction import legacy_get_string

from lanewise.torch import _loss_kernels as kernels
from lanewise.torch._loss_operators import (
    REDUCTIONS,
    as_returned,
    require_constant,
    require_reduction,
)
from lanewise.torch._operators import TensorFunction
from lanewise.torch._tensors import promoted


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
    call: str, kernel: TensorFunction, input: Tensor, target: Tensor, *rest: Any
) -> Tensor:
    if input.dtype != target.dtype:
        input, target = promoted(call, (input, target))
    if input.shape != target.shape:
        input, target = torch.broadcast_tensors(input, target)
    return as_returned(kernel(input, target, *rest), input.dtype)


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
    if input.shape != target.shape and not torch.compiler.is_compiling():
        warnings.warn(
            f"{call}: target: has shape {list(target.shape)} and input {list(input.shape)}, "
            "so they are broadcast, which is likely a mistake",
            stacklevel=3,
        )
    if weight is not None:
        _require_shape(call, "weight", weight, input)
        weight = _per_element(call, weight, torch.broadcast_shapes(input.shape, target.shape))
        reduction = "weighted_mean" if reduction == "mean" else reduction
    return _score_pairs(call, kernel, input, target, mask, weight, *options, reduction)


def _constant(call: str, name: str, weight: Tensor | None) -> Tensor | None:
    if weight is None:
        return None
    require_constant(call, name, weight)
    return weight if weight.is_floating_point() else weight.double()


def _per_element(call: str, weight: Tensor | None, shape: torch.Size) -> Tensor | None:
    """PyTorch aligns a weight with the last axes, and lanewise with the first."""
    weight = _constant(call, "weight", weight)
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
    weight, class_axis = _constant(call, "weight", weight), 1 if input.ndim > 1 else 0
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
    reduction = _reduction(call, size_average, reduce, reduction)
    _require_shape(call, "target", target, input)
    weight = _per_element(call, weight, input.shape)
    return _score_pairs(call, kernels.bce, input, target, mask, weight, reduction)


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
    reduction = _reduction(call, size_average, reduce, reduction)
    _require_shape(call, "target", target, input)
    weights = _per_element(call, weight, input.shape), _constant(call, "pos_weight", pos_weight)
    return _score_pairs(call, kernels.bce_with_logits, input, target, mask, *weights, reduction)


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
    reduction = _reduction("kl_div", size_average, reduce, reduction, (*REDUCTIONS, "batchmean"))
    return _score_pairs("kl_div", kernels.kl_div, input, target, mask, None, log_target, reduction)
