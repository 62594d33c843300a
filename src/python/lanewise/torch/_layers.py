"""The layers of lanewise's C++ modules, as PyTorch modules."""

from collections.abc import Sequence
from typing import ClassVar, Literal

import numpy as np
import torch
from torch import Tensor

import lanewise as lw
from lanewise.torch._packing import select_rows
from lanewise.torch._selection import Nan, maximum, minimum
from lanewise.torch._sequences import flip, sequence_mask
from lanewise.torch._tensors import require_tensors

Mode = Literal["sequence", "window", "upper", "upperdiag", "lower", "lowerdiag"]

_MAX_RANK = 8


class _Layer(torch.nn.Module):
    _options: ClassVar[tuple[str, ...]]

    def extra_repr(self) -> str:
        return ", ".join(f"{name}={getattr(self, name)!r}" for name in self._options)

    def _refusal(self, argument: str, fault: str) -> ValueError:
        return ValueError(f"{type(self).__name__}: {argument}: {fault}")


class _ExtremumTable(_Layer):
    _options = ("nan",)

    def __init__(self, nan: Nan = "keep_first") -> None:
        super().__init__()
        lw.minimum([0], nan)  # refuses an unknown rule now
        self.nan = nan

    def _in_first_shape(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        if isinstance(inputs, Tensor):
            raise TypeError(f"{type(self).__name__}: inputs: got a tensor, needs a list of them")
        for index, x in enumerate(inputs):
            require_tensors(type(self).__name__, **{f"inputs[{index}]": x})
            if x.numel() != inputs[0].numel():
                fault = f"has {x.numel()} elements, but inputs[0] has {inputs[0].numel()}"
                raise self._refusal(f"inputs[{index}]", fault)
        return [x if x.shape == inputs[0].shape else x.reshape(inputs[0].shape) for x in inputs]


class CMinTable(_ExtremumTable):
    """The element-wise minimum of a list of tensors of one size, in the first one's shape."""

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        return minimum(self._in_first_shape(inputs), nan=self.nan)


class CMaxTable(_ExtremumTable):
    """The element-wise maximum of a list of tensors of one size, in the first one's shape."""

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        return maximum(self._in_first_shape(inputs), nan=self.nan)


class _Reshaping(_Layer):
    _options = ("dim", "num_input_dims")

    def __init__(self, dim: int | None, num_input_dims: int | None, added_axes: int) -> None:
        super().__init__()
        self.dim, self.num_input_dims = dim, num_input_dims
        if num_input_dims is not None and num_input_dims + added_axes < 1:
            raise self._refusal("num_input_dims", f"got {num_input_dims}, which leaves no axis")
        if dim is not None and num_input_dims is not None:
            self._position(dim, num_input_dims + added_axes)

    def _batch_axes(self, input: Tensor) -> int:
        require_tensors(type(self).__name__, input=input)
        return 1 if input.ndim - 1 == self.num_input_dims else 0

    def _position(self, dim: int, axes: int) -> int:
        if not -axes <= dim < axes:
            raise self._refusal("dim", f"got {dim}, but there are {axes} axes to choose from")
        return dim % axes


class Squeeze(_Reshaping):
    """A view without axis `dim` if its extent is 1, or by default without all such axes.

    At a rank of `num_input_dims + 1`, axis 0 is the batch: it stays, and `dim` counts after it.
    One axis besides the batch always stays.
    """

    def __init__(self, dim: int | None = None, num_input_dims: int | None = None) -> None:
        super().__init__(dim, num_input_dims, added_axes=0)

    def forward(self, input: Tensor) -> Tensor:
        first = self._batch_axes(input)
        axes = list(range(first, input.ndim))
        chosen = axes if self.dim is None else [axes[self._position(self.dim, len(axes))]]
        dropped = [axis for axis in chosen if input.shape[axis] == 1]
        return input.squeeze(dropped[:-1] if len(dropped) == len(axes) else dropped)


class Unsqueeze(_Reshaping):
    """A view with an axis of extent 1 at `dim`, which counts after the batch as in `Squeeze`."""

    dim: int

    def __init__(self, dim: int = 0, num_input_dims: int | None = None) -> None:
        super().__init__(dim, num_input_dims, added_axes=1)

    def forward(self, input: Tensor) -> Tensor:
        first = self._batch_axes(input)
        return input.unsqueeze(first + self._position(self.dim, input.ndim - first + 1))


class Reverse(_Layer):
    """Reverses axis `dim`. With `in_place` it overwrites and returns its input."""

    _options = ("dim", "in_place")

    def __init__(self, dim: int = 0, in_place: bool = False) -> None:
        super().__init__()
        self.dim, self.in_place = dim, in_place

    def forward(self, input: Tensor) -> Tensor:
        output = flip(input, self.dim)
        return input.copy_(output) if self.in_place else output


class _Select(_Layer):
    _options = ("indices",)

    def __init__(self, indices: bool = False) -> None:
        super().__init__()
        self.indices = indices

    def _select(
        self, data: Tensor, mask: Tensor, shape: torch.Size
    ) -> Tensor | tuple[Tensor, Tensor]:
        if mask.shape != shape:
            raise self._refusal("mask", f"has shape {list(mask.shape)}, needs {list(shape)}")
        if mask.ndim == 0:
            data, mask = data[None], mask[None]
        kept = select_rows(data, mask)
        if not self.indices:
            return kept
        positions = torch.arange(mask.numel(), device="cpu").view(mask.shape)
        return kept, select_rows(positions, mask, kept.shape[0])


class BooleanMask(_Select):
    """The rows of data [N, ...] that a mask [N] selects. With `indices`, also their positions."""

    def forward(self, data: Tensor, mask: Tensor) -> Tensor | tuple[Tensor, Tensor]:
        require_tensors(type(self).__name__, data=data, mask=mask)
        if data.ndim == 0:
            raise self._refusal("data", "has rank 0, needs rows")
        return self._select(data, mask, data.shape[:1])


class MaskedSelect(_Select):
    """As `BooleanMask`, for the elements that a mask of the data's shape selects."""

    def forward(self, data: Tensor, mask: Tensor) -> Tensor | tuple[Tensor, Tensor]:
        require_tensors(type(self).__name__, data=data, mask=mask)
        return self._select(data, mask, data.shape)


class SequenceMask(_Layer):
    """`lanewise.sequence_mask` with its options. With `grad` the fill is 0."""

    _options = ("mode", "axis", "batch", "repeat_from_axis", "radius", "fill", "grad")

    def __init__(
        self,
        mode: Mode,
        axis: int = 1,
        batch: int | None = None,
        repeat_from_axis: int | None = None,
        radius: int = 10,
        fill: float | None = None,
        grad: bool = False,
    ) -> None:
        super().__init__()
        self.mode, self.axis, self.batch = mode, axis, batch
        self.repeat_from_axis, self.radius = repeat_from_axis, radius
        self.fill, self.grad = fill, grad
        self._require_a_rank_that_suits()

    def _require_a_rank_that_suits(self) -> None:
        """Which axes are valid depends on the rank, so this masks one element at each."""
        for rank in range(1, _MAX_RANK + 1):
            one = np.zeros((1,) * rank)
            try:
                lw.sequence_mask(one, self.mode, [0], *self._rest())
            except ValueError:
                if rank == _MAX_RANK:
                    raise
            else:
                return

    def _rest(self) -> tuple[int, int | None, int | None, int, float | None]:
        fill = 0 if self.grad else self.fill
        return self.axis, self.batch, self.repeat_from_axis, self.radius, fill

    def forward(self, input: Tensor, positions: Tensor | None = None) -> Tensor:
        return sequence_mask(input, positions, self.mode, *self._rest())
