"""Each call of lanewise.torch beside its spelling in plain PyTorch, for the tests to share."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import pytest
import torch
import torch.nn.functional as F

import lanewise.torch as lwt


@dataclass
class Case:
    """`ours` and `theirs` take one tensor for each of `shapes`, with values in (0, 1)."""

    ours: Callable
    theirs: Callable
    shapes: tuple = ((3, 4, 5),)
    has_second_derivative: bool = True

    def inputs(self, dtype=torch.float64, requires_grad=True):
        generator = torch.Generator().manual_seed(0)
        values = [torch.rand(shape, generator=generator) * 0.9 + 0.05 for shape in self.shapes]
        return [x.to(dtype).requires_grad_(requires_grad) for x in values]


def results(function, inputs, upstream=1.0):
    """The output, and the gradients of a weighted sum of it."""
    output = function(*inputs)
    weights = (1 + torch.arange(output.numel()) % 7 / 2).view(output.shape).to(
        output.dtype
    ) * upstream
    return output.detach(), *torch.autograd.grad(output, inputs, weights)


def pattern(*shape):
    """An irregular mask."""
    return (torch.arange(math.prod(shape)) ** 2 % 7 < 3).view(shape)


MASK, STEPS, COLUMNS = pattern(3, 4, 5), pattern(3, 4), pattern(5)
LENGTHS = torch.tensor([4, 0, 2])
RIGHT_PADDED = torch.arange(4) < LENGTHS[:, None]
BAND = torch.ones(4, 5).tril(1).triu(-1).bool() & (torch.arange(5) < LENGTHS[:, None, None] + 3)
LABELS = torch.tensor([[0, 3, -100, 1, 2], [2, 2, 1, -100, 0], [3, 0, 1, 1, 3]])
ROWS = pattern(3, 5)
LIVE_LABELS = LABELS.masked_fill(~ROWS, -100)
PAIR = (3, 4, 5), (3, 4, 5)


def pair_loss(name, **options):
    return Case(
        lambda x, t: getattr(lwt, name)(x, t, mask=STEPS, **options),
        lambda x, t: getattr(F, name)(x[STEPS], t[STEPS], **options),
        PAIR,
        has_second_derivative=False,
    )


def label_loss(name, **options):
    return Case(
        lambda x: getattr(lwt, name)(x, LABELS, mask=ROWS, **options),
        lambda x: getattr(F, name)(x, LIVE_LABELS, **options),
        has_second_derivative=False,
    )


def head_and_loss(**options):
    return Case(
        lambda x, w, b: lwt.linear_cross_entropy(x, w, LABELS, linear_bias=b, mask=ROWS, **options),
        lambda x, w, b: F.cross_entropy(F.linear(x, w, b).movedim(-1, 1), LIVE_LABELS, **options),
        ((3, 5, 2), (4, 2), (4,)),
        has_second_derivative=False,
    )


def padded(values, mask, fill):
    return values.new_full((*mask.shape, 5), fill).index_put((mask,), values)


def reversed_sequences(x):
    rows = [torch.cat([row[:n].flip(0), row[n:]]) for row, n in zip(x, LENGTHS, strict=True)]
    return torch.stack(rows)


SEQUENCE_MASK = lwt.SequenceMask("sequence", repeat_from_axis=2, fill=7)
BOUNDS = torch.tensor([0, 4, 4, 6])

CASES = {
    "cross_entropy": label_loss("cross_entropy", label_smoothing=0.125),
    "cross_entropy_each": label_loss("cross_entropy", reduction="none"),
    "cross_entropy_of_probabilities": Case(lwt.cross_entropy, F.cross_entropy, PAIR, False),
    "nll_loss": label_loss("nll_loss"),
    "mse_loss": pair_loss("mse_loss"),
    "l1_loss": pair_loss("l1_loss", reduction="sum"),
    "smooth_l1_loss": pair_loss("smooth_l1_loss", beta=0.25),
    "binary_cross_entropy": pair_loss("binary_cross_entropy"),
    "binary_cross_entropy_with_logits": pair_loss(
        "binary_cross_entropy_with_logits", pos_weight=torch.arange(5.0) / 2
    ),
    "kl_div": pair_loss("kl_div", reduction="batchmean"),
    "linear_cross_entropy": head_and_loss(),
    "linear_cross_entropy_each": head_and_loss(reduction="none"),
    "minimum": Case(
        lambda a, b, c: lwt.minimum(a, b, 0.5, c),
        lambda a, b, c: a.minimum(b).clamp(max=0.5).minimum(c),
        ((3, 4, 5), (4, 1), (3, 4, 5)),
    ),
    "maximum": Case(lwt.maximum, torch.maximum, PAIR),
    "where": Case(
        lambda a, b: lwt.where(MASK, a, b),
        lambda a, b: torch.where(MASK, a, b),
        ((4, 5), (3, 1, 1)),
    ),
    "masked_fill": Case(
        lambda x: lwt.masked_fill(x, COLUMNS, -2), lambda x: x.masked_fill(COLUMNS, -2)
    ),
    "masked_select": Case(
        lambda x: lwt.masked_select(x, COLUMNS), lambda x: x.masked_select(COLUMNS)
    ),
    "masked_scatter": Case(
        lambda x, source: lwt.masked_scatter(x, MASK, source),
        lambda x, source: x.masked_scatter(MASK, source),
        ((3, 4, 5), (9, 5)),
    ),
    "unpad": Case(lambda x: lwt.unpad(x, STEPS)[0], lambda x: x[STEPS]),
    "pad": Case(
        lambda x: lwt.pad(x, STEPS, fill=3), lambda x: padded(x, STEPS, 3), ((int(STEPS.sum()), 5),)
    ),
    "pad_by_lengths": Case(
        lambda x: lwt.pad(x, cumulative_lengths=BOUNDS),
        lambda x: padded(x, RIGHT_PADDED, 0),
        ((6, 5),),
    ),
    "flip": Case(lambda x: lwt.flip(x, (0, -1)), lambda x: x.flip(0, -1)),
    "reverse_sequences": Case(
        lambda x: lwt.reverse_sequences(x, LENGTHS, time_axis=1, batch_axis=0), reversed_sequences
    ),
    "band_mask": Case(
        lambda x: lwt.band_mask(x, left=2, right=0, offset=1, lengths=LENGTHS + 3, fill=-4),
        lambda x: x.masked_fill(~BAND, -4),
    ),
    "sequence_mask": Case(
        lambda x: SEQUENCE_MASK(x, LENGTHS), lambda x: x.masked_fill(~RIGHT_PADDED[..., None], 7)
    ),
    "softmax": Case(
        lambda x: lwt.softmax(x, scale=2.0, left=1, right=1, lengths=LENGTHS + 3),
        lambda x: (2 * x).masked_fill(~BAND, -math.inf).softmax(-1),
        has_second_derivative=False,
    ),
    "log_softmax": Case(
        lambda x: lwt.log_softmax(x, 1), lambda x: x.log_softmax(1), has_second_derivative=False
    ),
}

every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)
