"""The rows of peers.py: their inputs, and the targets that they are held to."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import peer_images as images
import peer_losses as losses
import peer_spellings as spell
import torch
from peer_contest import ALIGNED, COMPILED, COMPOSED, NUMPY, TORCH, TUNED, Array, Contest

import lanewise as lw

N = 65536
SQUARE = (256, 256)
TURNS = 4
# Code that skips words branches once in 64 entries, so a predictor can learn that many more masks.
WORD_TURNS = 64
# The geometric mean that each family must reach beside the tuned peers.
FAMILY_TARGET = 1.25


@dataclass(frozen=True)
class Goal:
    """A line beside the fastest of `libraries`. Without a `ratio` to reach, it only reports."""

    libraries: tuple[str, ...]
    ratio: float | None = None


MULTIPLES = (Goal((NUMPY, TORCH)), Goal((COMPOSED,)))
LEVEL_WITH_ALL = Goal(TUNED, 0.95)
# torch.compile takes seconds for each new shape, so it runs only in a few groups.
LEVEL = Goal(tuple(library for library in TUNED if library != COMPILED), 0.95)


@dataclass(frozen=True)
class Row:
    name: str
    build: Callable[[Data], Contest]
    goals: tuple[Goal, ...] = (LEVEL, *MULTIPLES)
    elements: int = N
    # The family whose geometric mean the row counts towards, if any.
    family: str = ""
    # What a call must read and write, for each element. A copy of as much is the row's ceiling.
    traffic: float = 0
    threads: int = 1
    family_target: float = FAMILY_TARGET


class Data:
    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)

    def array(self, shape: Any = N, dtype: Any = np.float32) -> Array:
        if np.issubdtype(dtype, np.integer):
            return self.random.integers(0, np.iinfo(dtype).max, shape, dtype)
        return self.random.standard_normal(shape).astype(dtype)

    def arrays(self, count: int, shape: Any = N, dtype: Any = np.float32) -> list[Array]:
        return [self.array(shape, dtype) for _ in range(count)]

    def masks(self, shape: Any = N, density: float = 0.5, least: int = TURNS) -> list[Array]:
        """Enough of them, up to a limit, that a branch predictor cannot learn the lot."""
        turns = int(np.clip(N // np.prod(shape), least, 256))
        return [self.random.random(shape) < density for _ in range(turns)]

    def masks_in_runs(self) -> list[Array]:
        """Set and clear runs of 1 to 2,000 entries alternate."""
        lengths = self.random.integers(1, 2001, (WORD_TURNS, N // 100))
        return [np.resize(np.repeat(np.arange(row.size) % 2 == 0, row), N) for row in lengths]

    def labels(self, rows: int, classes: int) -> list[Array]:
        """30% are ignored, but never the first."""
        masks = self.masks(rows, 0.7)
        for mask in masks:
            mask[0] = True
        return [np.where(mask, self.random.integers(0, classes, rows), -100) for mask in masks]


# Each takes a maker of arrays, so that one list serves every dtype and layout.
Maker = Callable[[], Array]
OPERATIONS: dict[str, Callable[[Data, Maker], Contest]] = {
    "compress": lambda d, x: spell.compress(x(), d.masks(x().shape)),
    "compress_if": lambda d, x: spell.compress_if(data := x(), np.sort(data, None)[data.size // 2]),
    "expand": lambda d, x: spell.expand(x(), d.masks(x().shape)),
    "where": lambda d, x: spell.where(d.masks(x().shape), x(), x()),
    "masked_fill": lambda d, x: spell.masked_fill(x(), d.masks(x().shape)),
    "compare": lambda d, x: spell.compare(x(), x()),
    "minimum2": lambda d, x: spell.minimum([x(), x()]),
    "minimum4": lambda d, x: spell.minimum([x() for _ in range(4)]),
    "minimum4_winner": lambda d, x: spell.minimum_with_winner([x() for _ in range(4)]),
    "causal_mask": lambda d, x: spell.causal_mask(x()),
    "reverse": lambda d, x: spell.reverse(x(), -1),
    "cross_entropy": lambda d, x: spell.cross_entropy(x(), d.labels(*x().shape)),
}


def on(
    operation: str,
    shape: Any = N,
    dtype: Any = np.float32,
    view: Callable[[Array], Array] = np.asarray,
) -> Callable[[Data], Contest]:
    """`operation` on random arrays of that shape and dtype, each seen through `view`."""
    return lambda d: OPERATIONS[operation](d, lambda: view(d.array(shape, dtype)))


# A row's name, its family, its traffic and its contest.
Job = tuple[str, str, float, Callable[[Data], Contest]]


def headline() -> Iterator[Row]:
    jobs: list[Job] = [
        ("compress", "select", 7, on("compress")),
        ("compress_u8", "select", 2.5, on("compress", dtype=np.uint8)),
        ("expand", "select", 7, on("expand")),
        ("where", "select", 13, on("where")),
        ("compare", "masks", 9, on("compare")),
        ("minimum4", "minmax", 20, on("minimum4")),
        ("minimum4_winner", "minmax", 21, on("minimum4_winner")),
        ("causal_mask", "sequence_masks", 6, on("causal_mask", SQUARE)),
        ("reverse", "reverse", 8, on("reverse")),
        ("mirror_rgb", "reverse", 2, lambda d: spell.reverse(d.array((85, 256, 3), np.uint8), 1)),
        ("cross_entropy", "losses", 6.8, on("cross_entropy", (64, 1024))),
    ]
    for name, family, traffic, build in jobs:
        elements = 85 * 256 * 3 if name == "mirror_rgb" else N
        goals = (LEVEL_WITH_ALL, *MULTIPLES)
        yield Row(f"headline/{name}", build, goals, elements, family, traffic)


def columns() -> Iterator[Row]:
    jobs: list[Job] = [
        ("compress_if", "select", 6, on("compress_if")),
        ("masked_fill", "select", 9, on("masked_fill")),
        ("expand_u8", "select", 2.5, on("expand", dtype=np.uint8)),
        ("where_u8", "select", 4, on("where", dtype=np.uint8)),
        ("compare_u8", "masks", 3, on("compare", dtype=np.uint8)),
        ("minimum2", "minmax", 12, on("minimum2")),
        ("minimum4_winner_u8", "minmax", 6, on("minimum4_winner", dtype=np.uint8)),
        ("reverse_u8", "reverse", 2, on("reverse", dtype=np.uint8)),
    ]
    for name, family, traffic, build in jobs:
        yield Row(f"columns/{name}", build, family=family, traffic=traffic)


def image_jobs() -> Iterator[Row]:
    """Their elements are pixels."""

    def rgb(d: Data, dtype: Any = np.uint8) -> Array:
        return d.array((*SQUARE, 3), dtype)

    def planes(d: Data, dtype: Any = np.uint8) -> Array:
        return d.array((3, *SQUARE), dtype)

    jobs: list[Job] = [
        ("transpose", "layouts", 8, lambda d: images.transpose(d.array(SQUARE))),
        ("transpose_u8", "layouts", 2, lambda d: images.transpose(d.array(SQUARE, np.uint8))),
        ("rotate_rgb", "layouts", 6, lambda d: images.quarter_turn(rgb(d))),
        ("hwc_to_chw", "layouts", 6, lambda d: images.hwc_to_chw(rgb(d))),
        ("hwc_to_chw_f32", "layouts", 24, lambda d: images.hwc_to_chw(rgb(d, np.float32))),
        ("chw_to_hwc", "layouts", 6, lambda d: images.chw_to_hwc(planes(d))),
        ("chw_to_hwc_f32", "layouts", 24, lambda d: images.chw_to_hwc(planes(d, np.float32))),
        # In place, a line that is read and written moves once.
        ("paste_rgb", "pixels", 7, lambda d: images.paste(rgb(d), d.masks(SQUARE), rgb(d))),
        ("masked_fill_rgb", "pixels", 4, lambda d: images.black_out(rgb(d), d.masks(SQUARE))),
    ]
    for name, family, traffic, build in jobs:
        yield Row(f"images/{name}", build, family=family, traffic=traffic)


def token_bitmasks() -> Iterator[Row]:
    vocabulary = 2**17

    def build(percent: float, d: Data) -> Contest:
        allowed = d.masks(vocabulary, percent / 100, WORD_TURNS)
        return spell.forbid_tokens(d.array(vocabulary), allowed)

    for percent in (0.1, 50, 99, 99.9):
        name = f"tokens/allowed/{percent}"
        yield Row(name, partial(build, percent), elements=vocabulary, family="tokens")


def loss_jobs() -> Iterator[Row]:
    text, image, small = (256, 50_257), (8, 21, 256, 256), (64, 1024)

    def tokens(dtype: torch.dtype, d: Data) -> Contest:
        return losses.cross_entropy(d.array(text), d.labels(*text)[0], dtype)

    def pixels(d: Data) -> Contest:
        labels = d.random.integers(0, image[1], (image[0], *image[2:]))
        return losses.cross_entropy(d.array(image), labels)

    def shares(d: Data) -> Array:
        return d.random.dirichlet(np.ones(small[1]), small[0]).astype(np.float32)

    for name, shape, build in (
        ("vocabulary/f32", text, partial(tokens, torch.float32)),
        ("vocabulary/bf16", text, partial(tokens, torch.bfloat16)),
        ("segmentation", image, pixels),
    ):
        goals = (Goal((TORCH,), 3), Goal((COMPILED,), 3))
        yield Row(f"losses/{name}", build, goals, int(np.prod(shape)))
    jobs: dict[str, Callable[[Data], Contest]] = {
        "probabilities": lambda d: losses.cross_entropy(d.array(small), shares(d)),
        "softcap": lambda d: losses.softcap(d.array(small), d.labels(*small)[0]),
        "bce_with_logits": lambda d: losses.bce_with_logits(d.array(small), shares(d)),
        "kl_div": lambda d: losses.kl_div(d.array(small), shares(d)),
    }
    for name, job in jobs.items():
        yield Row(f"losses/{name}", job, (LEVEL_WITH_ALL, *MULTIPLES))


def densities() -> Iterator[Row]:
    def build(dtype: Any, percent: float | None, d: Data) -> Contest:
        masks = d.masks_in_runs() if percent is None else d.masks(N, percent / 100, WORD_TURNS)
        return spell.compress(d.array(N, dtype), masks)

    for name, dtype in (("f32", np.float32), ("u8", np.uint8)):
        for percent in (0, 0.1, 1, 10, 50, 90, 99, 100, None):
            label = f"density/{name}/{'runs' if percent is None else percent}"
            yield Row(label, partial(build, dtype, percent), (LEVEL,))


def small_calls() -> Iterator[Row]:
    builds = {
        name: on(name, (8, 8) if name == "causal_mask" else 64)
        for name in OPERATIONS
        if name != "cross_entropy"
    }
    builds["count"] = lambda d: spell.count(d.masks(64))
    builds["nonzero"] = lambda d: spell.nonzero(d.masks(64))
    builds["combine"] = lambda d: spell.combine(*d.masks(64)[:2])
    for name, build in builds.items():
        yield Row(f"small/{name}", build, (Goal((NUMPY,)),), 64)


def short_rows() -> Iterator[Row]:
    def rows_of(width: int) -> Iterator[Row]:
        rows = N // width
        shape = rows, width
        builds: dict[str, Callable[[Data], Contest]] = {
            "reverse_inner": on("reverse", shape),
            "reverse_outer": lambda d: spell.reverse(d.array(shape), 0),
            "compress_rows": lambda d: spell.compress(d.array(shape), d.masks(rows), 0),
            "expand_rows": lambda d: spell.expand(d.array(shape), d.masks(rows), 0),
            "where_rows": lambda d: spell.where(d.masks((rows, 1)), *d.arrays(2, shape)),
            "where_columns": lambda d: spell.where(d.masks(width), *d.arrays(2, shape)),
            "compare_row": lambda d: spell.compare(d.array(shape), d.array(width)),
            "minimum_pitched": on("minimum2", (rows, width + 1), view=lambda x: x[:, :-1]),
            "causal_mask": on("causal_mask", (rows // width, width, width)),
            "cross_entropy": on("cross_entropy", shape),
        }
        for name, build in builds.items():
            yield Row(f"short/{name}/{width}", build, elements=rows * width)

    for width in (2, 3, 4, 8, 16):
        yield from rows_of(width)


def pitched_rows() -> Iterator[Row]:
    for name in OPERATIONS:
        if name != "expand":  # its values are packed, whatever they came from
            yield Row(f"pitched/{name}", on(name, (256, 300), view=lambda x: x[:, :256]))


def broadcast_masks() -> Iterator[Row]:
    def rows_for(name: str, shape: tuple[int, int]) -> Iterator[Row]:
        builds: dict[str, Callable[[Data], Contest]] = {
            "compress": lambda d: spell.compress(d.array(SQUARE), d.masks(shape)),
            "where": lambda d: spell.where(d.masks(shape), *d.arrays(2, SQUARE)),
            "masked_fill": lambda d: spell.masked_fill(d.array(SQUARE), d.masks(shape)),
        }
        for operation, build in builds.items():
            yield Row(f"broadcast/{operation}/{name}", build)

    yield from rows_for("rows", (256, 1))
    yield from rows_for("columns", (1, 256))


def other_dtypes() -> Iterator[Row]:
    dtypes = {"u8": "u1", "i16": "i2", "i32": "i4", "i64": "i8", "f16": "f2", "f64": "f8"}
    names = ("compress", "compress_if", "expand", "where", "compare", "minimum4", "reverse")
    for label, dtype in dtypes.items():
        for name in (*names, "minimum4_winner"):
            yield Row(f"cliffs/dtype/{name}/{label}", on(name, N, np.dtype(dtype)))
    for name in ("compress", "expand", "where", "reverse"):
        yield Row(f"cliffs/dtype/{name}/complex128", on(name, N, np.complex128))
    yield Row("cliffs/dtype/causal_mask/f16", on("causal_mask", SQUARE, np.float16))
    yield Row("cliffs/dtype/cross_entropy/f64", on("cross_entropy", (64, 1024), np.float64))


def odd_bit_offsets() -> Iterator[Row]:
    def build(name: str, d: Data) -> Contest:
        masks, (x, y) = d.masks(), d.arrays(2)
        values = [x[mask] for mask in masks]
        choices: dict[str, tuple[Contest, Callable[[int, Any, Any], Any]]] = {
            "compress": (spell.compress(x, masks), lambda t, m, out: lw.compress(x, m, out=out)),
            "expand": (spell.expand(x, masks), lambda t, m, out: lw.expand(values[t], m, out=out)),
            "where": (spell.where(masks, x, y), lambda t, m, out: lw.where(m, x, y, out=out)),
            "count": (spell.count(masks), lambda t, m, out: lw.count(m)),
            "nonzero": (spell.nonzero(masks), lambda t, m, out: lw.nonzero(m)),
        }
        contest, call = choices[name]
        return spell.at_bit_offset(contest, masks, call)

    goals = (*MULTIPLES, Goal((ALIGNED,)))
    for name in ("compress", "expand", "where", "count", "nonzero"):
        yield Row(f"cliffs/bit_offset/{name}", partial(build, name), goals)


def many_inputs() -> Iterator[Row]:
    def build(spelling: Callable[[list[Array]], Contest], count: int, d: Data) -> Contest:
        return spelling(d.arrays(count))

    for count in (2, 3, 8, 16, 64):
        for name, spelling in (("minimum", spell.minimum), ("winner", spell.minimum_with_winner)):
            yield Row(f"cliffs/inputs/{name}/{count}", partial(build, spelling, count))


def other_layouts() -> Iterator[Row]:
    layouts: dict[str, tuple[Any, Callable[[Array], Array]]] = {
        "every_other": (2 * N, lambda x: x[::2]),
        "backwards": (N, lambda x: x[::-1]),
        "transposed": (SQUARE, np.transpose),
    }
    for label, (shape, view) in layouts.items():
        for name in ("compress", "where", "compare", "minimum2", "reverse"):
            yield Row(f"cliffs/view/{name}/{label}", on(name, shape, view=view))

    def build(name: str, shape: tuple[int, ...], d: Data) -> Contest:
        x, spread = d.array(SQUARE), d.array(shape)
        if name == "where":
            return spell.where(d.masks(SQUARE), x, spread)
        return spell.compare(x, spread) if name == "compare" else spell.minimum([x, spread])

    for label, extents in (("one_row", (1, 256)), ("one_column", (256, 1)), ("one_value", (1, 1))):
        for name in ("where", "compare", "minimum2"):
            yield Row(f"cliffs/view/{name}/{label}", partial(build, name, extents))


def in_place() -> Iterator[Row]:
    def build(spelling: Callable[[Data, Array], Contest], x: Any, d: Data) -> Contest:
        array = d.array(*x)
        return spelling(d, array).in_place(array)

    cases: dict[str, tuple[Callable[[Data, Array], Contest], tuple[Any, ...]]] = {
        "where": (lambda d, x: spell.where(d.masks(), d.array(), x), (N,)),
        "masked_fill": (lambda d, x: spell.masked_fill(x, d.masks()), (N,)),
        "minimum2": (lambda d, x: spell.minimum([x, d.array()]), (N,)),
        "causal_mask": (lambda d, x: spell.causal_mask(x), (SQUARE,)),
        "reverse": (lambda d, x: spell.reverse(x, 0), (N,)),
        "mirror_rgb": (lambda d, x: spell.reverse(x, 1), ((85, 256, 3), np.uint8)),
    }
    for name, (spelling, array) in cases.items():
        yield Row(f"cliffs/in_place/{name}", partial(build, spelling, array))


def all_rows() -> list[Row]:
    tuned = (headline, columns, image_jobs, token_bitmasks, loss_jobs, densities)
    shapes = (small_calls, short_rows, pitched_rows, broadcast_masks)
    cliffs = (other_dtypes, odd_bit_offsets, many_inputs, other_layouts, in_place)
    return [row for group in (*tuned, *shapes, *cliffs) for row in group()]
