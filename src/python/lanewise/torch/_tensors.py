"""The types of arguments, and the dtypes and the memory of results."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

Number = bool | int | float | complex

# From this size on, NumPy asks Linux for huge pages. PyTorch does not, and the page faults of a
# fresh gradient would take longer than computing it.
_HUGE_PAGES_FROM = 4 << 20
_CACHE_LINE = 64


def require_tensors(call: str, **arguments: object) -> None:
    for name, argument in arguments.items():
        if not isinstance(argument, Tensor):
            raise TypeError(f"{call}: {name}: got {type(argument).__name__}, needs a tensor")


def empty(shape: Sequence[int], dtype: torch.dtype) -> Tensor:
    size = math.prod(shape) * dtype.itemsize
    if size < _HUGE_PAGES_FROM:
        return torch.empty(shape, dtype=dtype, device="cpu")
    block = np.empty(size + _CACHE_LINE, np.uint8)
    aligned = torch.from_numpy(block[-block.ctypes.data % _CACHE_LINE :][:size])
    # Autograd restricts writes to a view, which this is not.
    return torch.empty(0, dtype=dtype, device="cpu").set_(aligned.untyped_storage()).resize_(shape)


def empty_like(x: Tensor) -> Tensor:
    """With the axes in the order that `x` has in memory, as `torch.empty_like` gives."""
    if x.nbytes < _HUGE_PAGES_FROM:
        return torch.empty_like(x)
    return empty(x.shape, x.dtype).as_strided_(x.shape, torch.empty_like(x, device="meta").stride())


def fake_like(x: Tensor, *_: Any) -> Tensor:
    """The fake kernel of an operator whose result is row-major, in the shape of its input."""
    return x.new_empty(x.shape)


def promoted(call: str, values: Sequence[Tensor | Number]) -> Sequence[Tensor]:
    """`values` as tensors of the one dtype that PyTorch's arithmetic would give them."""
    tensors = [value for value in values if isinstance(value, Tensor)]
    if len(tensors) == len(values) and len({tensor.dtype for tensor in tensors}) == 1:
        return tensors
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    dtype = _result_type(call, values)
    return [
        value.to(dtype)
        if isinstance(value, Tensor)
        else torch.full((), value, dtype=dtype, device="cpu")
        for value in values
    ]


def _result_type(call: str, values: Sequence[Tensor | Number]) -> torch.dtype:
    # torch.result_type takes only two operands, and torch.compile cannot trace it. A sum of
    # stand-ins follows the same rules, in which a tensor of rank 0 yields to the others.
    total = torch.zeros((), dtype=torch.bool, device="cpu")
    for value in values:
        if isinstance(value, Tensor):
            total = total + torch.zeros((1,) if value.ndim else (), dtype=value.dtype, device="cpu")
        elif not isinstance(value, (bool, int, float, complex, torch.SymInt, torch.SymFloat)):
            raise TypeError(f"{call}: got {type(value).__name__}, needs a tensor or a number")
    for value in values:
        if not isinstance(value, Tensor):
            total = total + value
    return total.dtype


def aligned(mask: Tensor, rank: int) -> Tensor:
    """A loss's mask, which is aligned from axis 0, as bools that broadcast to `rank` axes."""
    return mask.bool().reshape(mask.shape + (1,) * (rank - mask.ndim))
