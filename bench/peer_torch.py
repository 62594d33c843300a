"""The rows for lanewise.torch: forward and backward through autograd, beside PyTorch's own."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from peer_contest import COMPILED, TORCH, Call, Contest, Peer
from peer_rows import Data, Goal, Row
from torch import Tensor

import lanewise.torch as lwt

Forward = Callable[..., Tensor]

VOCABULARY = 50257
# Sequences, steps and channels.
BATCH = (32, 256, 128)
PAIR_LOSSES = (
    "mse_loss",
    "l1_loss",
    "smooth_l1_loss",
    "binary_cross_entropy",
    "binary_cross_entropy_with_logits",
    "kl_div",
)


@dataclass
class Job:
    """Each spelling takes `inputs`, which all get gradients. The first of PyTorch's is compiled."""

    inputs: Sequence[Tensor]
    ours: Forward
    theirs: Sequence[Forward]
    tolerance: float = 1e-3
    # The bytes that lanewise may use, given those that eager PyTorch does.
    memory_target: Callable[[float], float] | None = None

    def contest(self) -> Contest:
        inputs = [x.requires_grad_() for x in self.inputs]
        with torch.no_grad():
            like = self.ours(*inputs)
        upstream = torch.randn_like(like) if like.ndim else torch.ones_like(like)

        def step(forward: Forward) -> Call:
            def call(turn: int, out: None) -> tuple[Tensor, ...]:
                output = forward(*inputs)
                return output, *torch.autograd.grad(output, inputs, upstream)

            return call

        # The jobs share their functions, and each function may be compiled only so many times.
        torch.compiler.reset()
        compiled = torch.compile(self.theirs[0], dynamic=False, fullgraph=True)
        peers = [Peer(TORCH, step(forward), allocates=True) for forward in self.theirs]
        peers.append(Peer(COMPILED, step(compiled), allocates=True))
        return Contest(
            step(self.ours), None, peers, tolerance=self.tolerance, memory_target=self.memory_target
        )


def peak_bytes(call: Call) -> int:
    """How far one call raises the resident memory of the process. Needs Linux and glibc."""

    def high_water_mark() -> int:
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])

    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the mark
    before = high_water_mark()
    call(0, None)
    return high_water_mark() - before


def normal(d: Data, *shape: int) -> Tensor:
    return torch.from_numpy(d.random.standard_normal(shape, "float32")).clone()


def uniform(d: Data, *shape: int) -> Tensor:
    return torch.from_numpy(d.random.random(shape, "float32")) * 0.98 + 0.01


def mask_of(d: Data, *shape: int, density: float = 0.7) -> Tensor:
    return torch.from_numpy(d.random.random(shape) < density)


def labels_of(d: Data, classes: int, *shape: int, ignored: float = 0.3) -> Tensor:
    """Exactly that share is ignored, as it sets the work of the head."""
    labels = torch.from_numpy(d.random.integers(0, classes, shape))
    order = torch.from_numpy(d.random.permutation(labels.numel()))
    labels.view(-1)[order[: round(ignored * len(order))]] = -100
    return labels


def of_labels(name: str, x: Tensor, labels: Tensor) -> Job:
    return Job(
        [x], lambda x: getattr(lwt, name)(x, labels), [lambda x: getattr(F, name)(x, labels)]
    )


def vocabulary(dtype: torch.dtype, d: Data) -> Job:
    x = normal(d, 256, VOCABULARY).to(dtype)
    job = of_labels("cross_entropy", x, labels_of(d, VOCABULARY, 256))
    # PyTorch rounds log-probabilities near -11 to bfloat16, which moves a probability by 3%.
    job.tolerance = 0.1 if dtype == torch.bfloat16 else job.tolerance
    job.memory_target = lambda _: 1.1 * x.nbytes
    return job


def head_and_loss(d: Data, rows: int = 2048, width: int = 768, classes: int = VOCABULARY) -> Job:
    labels = labels_of(d, classes, rows)
    return Job(
        [normal(d, rows, width), normal(d, classes, width) * 0.02],
        lambda x, head: lwt.linear_cross_entropy(x, head, labels),
        [lambda x, head: F.cross_entropy(F.linear(x, head), labels)],
        memory_target=(lambda eager: eager / 4) if classes == VOCABULARY else None,
    )


def segmentation(d: Data) -> Job:
    labels = labels_of(d, 21, 8, 256, 256, ignored=0.05)
    return of_labels("cross_entropy", normal(d, 8, 21, 256, 256), labels)


def masked_pairs(name: str, mask_rank: int, d: Data) -> Job:
    target, mask = uniform(d, *BATCH), mask_of(d, *BATCH[:mask_rank])
    # PyTorch's side keeps its mask as floats: with bools it is several times slower.
    weights = (mask if mask_rank == len(BATCH) else mask[..., None]).float()
    repeats, loss = target.numel() // mask.numel(), getattr(F, name)

    def by_product(x: Tensor) -> Tensor:
        each: Tensor = loss(x, target, reduction="none")
        return (each * weights).sum() / (weights.sum() * repeats)

    return Job(
        [uniform(d, *BATCH)], lambda x: getattr(lwt, name)(x, target, mask=mask), [by_product]
    )


def masked_nll(d: Data) -> Job:
    rows = BATCH[0] * BATCH[1]
    labels, mask = labels_of(d, BATCH[2], rows, ignored=0), mask_of(d, rows)
    return Job(
        [normal(d, rows, BATCH[2])],
        lambda x: lwt.nll_loss(x, labels, mask=mask),
        [lambda x: F.nll_loss(x, labels.where(mask, -100))],
    )


def masked_select(d: Data, shape: Sequence[int] = BATCH) -> Job:
    mask = mask_of(d, *shape, density=0.5)
    return Job(
        [normal(d, *shape)],
        lambda x: lwt.masked_select(x, mask),
        [
            lambda x: x.masked_select(mask),
            lambda x: x.flatten().index_select(0, mask.flatten().nonzero()[:, 0]),
        ],
    )


def right_padded(d: Data, sequences: int, steps: int) -> Tensor:
    """30% is padding, on average."""
    lengths = torch.from_numpy(d.random.integers(round(0.4 * steps), steps + 1, (sequences, 1)))
    return torch.arange(steps) < lengths


def unpad(d: Data, shape: Sequence[int] = BATCH) -> Job:
    mask = right_padded(d, *shape[:2])

    def by_index(x: Tensor) -> Tensor:
        F.pad(mask.sum(1, dtype=torch.int32).cumsum(0, dtype=torch.int32), (1, 0))
        return x.flatten(0, 1).index_select(0, mask.flatten().nonzero()[:, 0])

    return Job([normal(d, *shape)], lambda x: lwt.unpad(x, mask)[0], [by_index])


def pad(d: Data, shape: Sequence[int] = BATCH) -> Job:
    mask = right_padded(d, *shape[:2])
    # PyTorch's side keeps the positions from `unpad`, as attention code does.
    positions = mask.flatten().nonzero()[:, 0]

    def by_index(x: Tensor) -> Tensor:
        return x.new_zeros(mask.numel(), shape[2]).index_copy_(0, positions, x).view(shape)

    return Job([normal(d, len(positions), shape[2])], lambda x: lwt.pad(x, mask), [by_index])


def minimum_of_4(d: Data, shape: Sequence[int] = BATCH) -> Job:
    # No two inputs tie, where PyTorch would split the gradient.
    inputs = [(normal(d, *shape) * 1024).round() + index / 4 for index in range(4)]
    return Job(inputs, lwt.minimum, [lambda a, b, c, d: a.minimum(b).minimum(c.minimum(d))])


def small_jobs() -> dict[str, Callable[[Data], Job]]:
    def same(name: str, theirs: Any, *args: Callable[[Data], Any]) -> Callable[[Data], Job]:
        def build(d: Data) -> Job:
            ours, other, rest = getattr(lwt, name), getattr(theirs, name), [arg(d) for arg in args]
            return Job([uniform(d, 8, 8)], lambda x: ours(x, *rest), [lambda x: other(x, *rest)])

        return build

    def values(d: Data) -> Tensor:
        return uniform(d, 8, 8)

    def mask(d: Data) -> Tensor:
        return mask_of(d, 8, 8)

    def where(d: Data) -> Job:
        inputs, chosen = [values(d), values(d)], mask(d)
        return Job(inputs, partial(lwt.where, chosen), [lambda a, b: torch.where(chosen, a, b)])

    def band_mask(d: Data) -> Job:
        above = torch.ones(8, 8, dtype=torch.bool).triu(1)
        return Job(
            [values(d)],
            lambda x: lwt.band_mask(x, right=0),
            [lambda x: x.masked_fill(above, -torch.inf)],
        )

    return {
        **{
            name: same(name, F, lambda d: labels_of(d, 8, 8))
            for name in ("cross_entropy", "nll_loss")
        },
        **{name: same(name, F, values) for name in PAIR_LOSSES},
        "linear_cross_entropy": lambda d: head_and_loss(d, 8, 8, 8),
        "minimum4": lambda d: minimum_of_4(d, (8, 8)),
        "minimum2": same("minimum", torch, values),
        "masked_select": same("masked_select", torch, mask),
        "masked_scatter": same("masked_scatter", torch, mask, values),
        "masked_fill": same("masked_fill", torch, mask, lambda d: 0.0),
        "where": where,
        "flip": same("flip", torch, lambda d: (1,)),
        "band_mask": band_mask,
        "softmax": same("softmax", torch, lambda d: -1),
        "unpad": lambda d: unpad(d, (4, 4, 4)),
        "pad": lambda d: pad(d, (4, 4, 4)),
    }


def torch_rows() -> Iterator[Row]:
    def contest(build: Callable[[Data], Job], d: Data) -> Contest:
        return build(d).contest()

    batch = BATCH[0] * BATCH[1] * BATCH[2]
    jobs: list[tuple[str, Callable[[Data], Job], int, float]] = [
        ("cross_entropy/f32", partial(vocabulary, torch.float32), 256 * VOCABULARY, 3),
        ("cross_entropy/bf16", partial(vocabulary, torch.bfloat16), 256 * VOCABULARY, 3),
        ("head_and_loss", head_and_loss, 2048 * VOCABULARY, 1.4),
        ("segmentation", segmentation, 8 * 21 * 256 * 256, 3),
        *((name, partial(masked_pairs, name, 3), batch, 1.5) for name in PAIR_LOSSES),
        ("mse_loss_by_step", partial(masked_pairs, "mse_loss", 2), batch, 1.5),
        ("nll_loss", masked_nll, batch, 1.5),
        ("masked_select", masked_select, batch, 1.5),
        ("unpad", unpad, batch, 1.5),
        ("pad", pad, batch, 1.5),
        ("minimum4", minimum_of_4, batch, 1.5),
    ]
    for name, build, elements, target in jobs:
        for threads in 1, 2:
            goals = (Goal((TORCH, COMPILED), target),)
            label = f"training/{name}/threads:{threads}"
            yield Row(label, partial(contest, build), goals, elements, threads=threads)
    # At this size a compiled function's guards alone take longer than the eager call.
    for name, build in small_jobs().items():
        yield Row(f"small/training/{name}", partial(contest, build), (Goal((TORCH,), 0.334),), 64)
