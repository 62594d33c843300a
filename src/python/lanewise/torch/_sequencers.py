"""Criteria that apply any PyTorch loss to each step of a sequence."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from lanewise.torch._loss_modules import TakesMask
from lanewise.torch._packing import select_rows
from lanewise.torch._tensors import require_tensors

Steps = Tensor | Sequence[Tensor]


class _Sequencer(torch.nn.Module):
    _live: Tensor | None

    def __init__(self, criterion: Callable[..., Tensor], size_average: bool = False) -> None:
        super().__init__()
        self.criterion, self.size_average = criterion, size_average
        self.register_buffer("_live", None, persistent=False)

    def extra_repr(self) -> str:
        return f"size_average={self.size_average}"

    def set_zero_mask(self, padding: Tensor) -> None:
        """Copies a mask [T, B] in which set means padding. Row t goes to step t."""
        require_tensors(type(self).__name__, padding=padding)
        name = f"{type(self).__name__}: the zero mask"
        if padding.is_floating_point():
            raise TypeError(f"{name}: has dtype {padding.dtype}, needs bool or an integer dtype")
        if padding.ndim <= (depth := self._time_axes()):
            raise ValueError(f"{name}: has shape {list(padding.shape)}, needs [{'T, ' * depth}B]")
        self._live = padding.logical_not()

    def clear_zero_mask(self) -> None:
        """Turns masking off, as it is at first."""
        self._live = None

    def _time_axes(self) -> int:
        return 1 + (self.criterion._time_axes() if isinstance(self.criterion, _Sequencer) else 0)

    def _targets(self, target: Any, steps: int) -> Sequence[Tensor]:
        raise NotImplementedError

    def _steps(self, name: str, steps: Steps) -> Sequence[Tensor]:
        if not isinstance(steps, Tensor):
            return steps
        if steps.ndim == 0:
            raise ValueError(f"{type(self).__name__}: {name}: has rank 0, needs [T, ...]")
        return steps.unbind()

    def _masked(self, input: Tensor, target: Tensor, live: Tensor) -> Tensor:
        if isinstance(self.criterion, _Sequencer):
            return self.criterion._total(input, target, live)
        if input.shape[: live.ndim] != live.shape:
            raise ValueError(
                f"{type(self).__name__}: input: has a step of shape {list(input.shape)}, "
                f"but a step of the zero mask has {list(live.shape)}"
            )
        if isinstance(self.criterion, TakesMask) and live.ndim == 1:
            return self.criterion(input, target, mask=live)
        input = select_rows(input, live)
        target = select_rows(target, live, input.shape[0])
        if torch.compiler.is_compiling():  # a graph cannot branch on the number of rows
            return torch.where(live.any(), self.criterion(input, target), 0)
        return self.criterion(input, target) if len(input) else input.sum()

    def _total(self, input: Steps, target: Steps, live: Tensor | None) -> Tensor:
        inputs = self._steps("input", input)
        targets = self._targets(target, len(inputs))
        for name, steps in ("target", targets), ("the zero mask", live):
            if steps is not None and len(steps) != len(inputs):
                raise ValueError(
                    f"{type(self).__name__}: {name}: has {len(steps)} steps, "
                    f"but input has {len(inputs)}"
                )
        if not inputs:
            return input.sum() if isinstance(input, Tensor) else torch.zeros((), device="cpu")
        if live is None:
            losses = [self.criterion(*step) for step in zip(inputs, targets, strict=True)]
        else:
            losses = [self._masked(x, targets[t], live[t]) for t, x in enumerate(inputs)]
        total = torch.stack(losses).sum(0)
        return total / len(inputs) if self.size_average else total


class SequencerCriterion(_Sequencer):
    """The sum of `criterion` over T steps, step t against target t.

    Input and target are tensors [T, ...] or lists of T tensors. `size_average` divides by T.
    """

    def _targets(self, target: Steps, steps: int) -> Sequence[Tensor]:
        return self._steps("target", target)

    def forward(self, input: Steps, target: Steps) -> Tensor:
        return self._total(input, target, self._live)


class RepeaterCriterion(_Sequencer):
    """As `SequencerCriterion`, with one target for every step."""

    def _targets(self, target: Tensor, steps: int) -> Sequence[Tensor]:
        return [target] * steps

    def forward(self, input: Steps, target: Tensor) -> Tensor:
        return self._total(input, target, self._live)
