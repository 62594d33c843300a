"""The peers that are slow to install or to start. Each is loaded by its first call."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import torch
from peer_contest import COMPILED, XGRAMMAR, Array

OPTIONAL = (COMPILED, XGRAMMAR)


def obstacles() -> dict[str, str]:
    """Why each of those that cannot run here cannot."""
    reasons = {}
    if shutil.which(os.environ.get("CXX", "g++")) is None:
        reasons[COMPILED] = "it needs a C++ compiler"
    if find_spec("xgrammar") is None:
        reasons[XGRAMMAR] = "it is not installed"
    return reasons


@cache
def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    return torch.compile(function, dynamic=False, fullgraph=True)


@cache
def xgrammar_kernel() -> Any:
    module = import_module("xgrammar.kernels.apply_token_bitmask_inplace_cpu")
    return module.apply_token_bitmask_inplace_cpu


# What torch.compile is given. It turns a final `copy_` into stores straight to `out`.


def where(mask: Array, a: Array, b: Array, out: Array) -> Array:
    return out.copy_(torch.where(mask, a, b))


def causal_mask(x: Array, out: Array) -> Array:
    rows, columns = torch.arange(x.shape[-2]), torch.arange(x.shape[-1])
    return out.copy_(torch.where(columns <= rows[:, None], x, -torch.inf))


def cross_entropy(logits: Array, labels: Array) -> tuple[Array, Array]:
    """With its gradient written out, which compiles to faster code than autograd's."""
    log_p = torch.log_softmax(logits, 1)
    is_label = torch.arange(logits.shape[1]) == labels[:, None]
    grad = (log_p.exp() - is_label.to(logits.dtype)) * (labels >= 0)[:, None]
    return torch.nn.functional.nll_loss(log_p, labels, reduction="sum"), grad
