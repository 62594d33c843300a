"""The contests of the losses on tensors. Each side gives the summed loss and its gradient."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import peer_optional as optional
import torch
from peer_contest import COMPILED, TORCH, Array, Contest, Peer
from torch.nn import functional

import lanewise as lw

SOFTCAP = 30.0


def contest(
    ours: Callable[..., lw.Loss], theirs: Callable[..., Array], x: Array, target: Array
) -> Contest:
    leaf = x.detach().requires_grad_()

    def with_lanewise(_: int, out: Array | None) -> tuple[float, Array]:
        grad = torch.empty_like(x) if out is None else out
        return ours(x, target, reduction="sum", grad=grad).value, grad

    def with_autograd(is_compiled: bool, _: int, out: None) -> tuple[Array, Array]:
        loss = (optional.compiled(theirs) if is_compiled else theirs)(leaf, target)
        return loss.detach(), torch.autograd.grad(loss, leaf)[0]

    peers = [
        Peer(library, partial(with_autograd, library == COMPILED), allocates=True)
        for library in (TORCH, COMPILED)
    ]
    # PyTorch rounds log-probabilities to bf16 before it takes their gradient.
    return Contest(with_lanewise, None, peers, tolerance=0.1 if x.itemsize == 2 else 1e-3)


def summed_cross_entropy(x: Array, target: Array) -> Array:
    return functional.cross_entropy(x, target, reduction="sum")


def capped_cross_entropy(x: Array, labels: Array) -> Array:
    return summed_cross_entropy(SOFTCAP * torch.tanh(x / SOFTCAP), labels)


def summed_bce_with_logits(x: Array, target: Array) -> Array:
    return functional.binary_cross_entropy_with_logits(x, target, reduction="sum")


def summed_kl_div(x: Array, target: Array) -> Array:
    return functional.kl_div(x, target, reduction="sum")


def cross_entropy(x: Array, target: Array, dtype: Any = torch.float32) -> Contest:
    """The classes are axis 1, and `target` is labels or probabilities."""
    ours = partial(lw.cross_entropy, class_axis=1)
    return contest(ours, summed_cross_entropy, torch.tensor(x, dtype=dtype), torch.tensor(target))


def softcap(x: Array, labels: Array) -> Contest:
    ours = partial(lw.cross_entropy, softcap=SOFTCAP)
    return contest(ours, capped_cross_entropy, torch.tensor(x), torch.tensor(labels))


def bce_with_logits(x: Array, target: Array) -> Contest:
    return contest(lw.bce_with_logits, summed_bce_with_logits, *map(torch.tensor, (x, target)))


def kl_div(x: Array, target: Array) -> Contest:
    return contest(lw.kl_div, summed_kl_div, *map(torch.tensor, (x, target)))
