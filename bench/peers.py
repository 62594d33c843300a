#!/usr/bin/env python3
"""Times lanewise beside tuned libraries, and beside NumPy and PyTorch."""

from __future__ import annotations

import argparse
import gc
import os
import re
import statistics
import sys
import time
import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

# The libraries size their thread pools as they load.
os.environ.update(POLARS_MAX_THREADS="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import arro3.core
import cv2
import numba
import numpy as np
import peer_tokens
import polars as pl
import pyarrow as pa
import torch
from peer_contest import COMPOSED, NUMPY, TAKE_TENSORS, TORCH, TUNED, Call, Contest, Peer
from peer_optional import OPTIONAL, obstacles
from peer_rows import FAMILY_TARGET, Data, Goal, Row, all_rows, headline
from peer_tables import table_rows
from peer_torch import peak_bytes, torch_rows

import lanewise as lw

SAMPLE_SECONDS = 0.002
# A call this long gains nothing from a warm cache, and a few samples of it agree.
LONG_SECONDS, LONG_ROUNDS = 0.5, 3
NOISY_SPREAD = 0.1
POISON = 0xA5
PAGE = 4096


class WrongResultError(Exception):
    pass


@dataclass
class Side:
    name: str
    call: Call
    out: Any
    # The turns of one sample, and the seconds that a call took in each.
    turns: list[int] = field(default_factory=list)
    times: list[float] = field(default_factory=list)
    is_long: bool = False

    def seconds(self) -> float:
        call, out = self.call, self.out
        start = time.perf_counter()
        for turn in self.turns:
            call(turn, out)
        return time.perf_counter() - start

    def calibrate(self, turns: int) -> None:
        self.turns = list(range(turns))
        first = self.seconds()
        self.is_long = first > LONG_SECONDS
        fastest = first if self.is_long else min(first, self.seconds())
        self.turns *= max(1, round(SAMPLE_SECONDS / fastest))

    def sample(self) -> None:
        # Another side was in the cache last, and a shared L3 takes several passes to refill.
        start = time.perf_counter()
        for turn in [] if self.is_long else self.turns:
            self.call(turn, self.out)
            if time.perf_counter() - start > SAMPLE_SECONDS:
                break
        self.times.append(self.seconds() / len(self.turns))

    def median(self) -> float:
        return statistics.median(self.times)


@dataclass(frozen=True)
class Match:
    """A peer, and lanewise on the same terms."""

    peer: Side
    ours: Side

    def ratio_and_spread(self) -> tuple[float, float]:
        low, middle, high = np.percentile(np.divide(self.peer.times, self.ours.times), [25, 50, 75])
        return float(middle), float((high - low) / middle)


@dataclass(frozen=True)
class Result:
    row: Row
    matches: list[Match]
    ceiling: Side | None
    # The peak bytes of lanewise and of the first peer, and the target for the former.
    memory: tuple[float, float, float] | None = None

    def fastest(self, libraries: Sequence[str]) -> Match | None:
        among = [match for match in self.matches if match.peer.name in libraries]
        return min(among, key=lambda match: match.peer.median(), default=None)

    def is_at_ceiling(self, peer: Side) -> bool:
        """Whether even the ceiling would not beat `peer` by the families' target."""
        return self.ceiling is not None and peer.median() < FAMILY_TARGET * self.ceiling.median()


def copy_moving(traffic: float) -> Side:
    def on_a_page(size: int) -> memoryview:
        """At some distances between its arrays, `memcpy` is many times slower on AMD."""
        memory = np.ones(size + PAGE, np.uint8)
        return memory[-memory.ctypes.data % PAGE :][:size].data

    source = on_a_page(round(traffic / 2))

    def call(_: int, out: memoryview) -> None:
        out[:] = source

    return Side("memcpy", call, on_a_page(len(source)))


def matches_for(contest: Contest, peers: Sequence[Peer]) -> list[Match]:
    ours: dict[tuple[bool, bool], Side] = {}
    matches = []
    for peer in peers:
        out = None if peer.allocates else contest.out
        call = contest.ours_with_bits if peer.takes_bits else contest.ours
        assert call is not None
        terms = (
            ["lanewise"] + ["bits"] * peer.takes_bits + ["allocating" if peer.allocates else "out="]
        )
        side = ours.setdefault((peer.allocates, peer.takes_bits), Side(" ".join(terms), call, out))
        if peer.library in TAKE_TENSORS and out is not None:
            out = torch.from_numpy(out)
        matches.append(Match(Side(peer.library, peer.call, out), side))
    return matches


def as_numpy(result: Any) -> Any:
    if isinstance(result, lw.Bits):
        return np.unpackbits(result.buffer, bitorder="little")[: result.shape[0]].astype(bool)
    if isinstance(result, torch.Tensor):
        result = result.detach().to(torch.float32 if result.dtype == torch.bfloat16 else None)
    return np.asarray(result).copy()


def parts_of(result: Any) -> tuple[Any, ...]:
    return result if isinstance(result, tuple) else (result,)


def result_of(contest: Contest, call: Call, out: Any) -> list[Any]:
    if contest.initial is not None:
        contest.out[...] = contest.initial
    elif contest.out is not None:
        for array in parts_of(contest.out):
            array.view(np.uint8).fill(POISON)
    return [as_numpy(part) for part in parts_of(call(contest.turns - 1, out))]


def check(contest: Contest, sides: Sequence[Side]) -> None:
    def agree(got: Any, wanted: Any) -> bool:
        if contest.tolerance == 0 or got.shape != wanted.shape:
            return np.array_equal(got, wanted)
        # The gradient of a mean is so small that a fixed floor would pass anything.
        floor = contest.tolerance / 100 * min(1, np.abs(wanted).max())
        return np.allclose(got, wanted, rtol=contest.tolerance, atol=floor)

    reference = contest.peers[0]
    if contest.same:
        table = reference.call(0, None)
        for side in sides:
            if not contest.same(side.call(0, None), table):
                raise WrongResultError(side.name)
        return
    wanted = result_of(contest, reference.call, None if reference.allocates else contest.out)
    for side in sides:
        got = result_of(contest, side.call, side.out)
        if len(got) != len(wanted) or not all(map(agree, got, wanted)):
            raise WrongResultError(side.name)


def race(row: Row, seed: int, rounds: int, absent: Collection[str]) -> Result:
    """Checks every side, then times each once a round. Each round starts with another."""
    lw.set_max_threads(row.threads)
    torch.set_num_threads(row.threads)
    contest = row.build(Data(seed))
    row = replace(row, elements=contest.elements or row.elements)
    judged = {library for goal in row.goals for library in goal.libraries} - {*absent}
    matches = matches_for(contest, [peer for peer in contest.peers if peer.library in judged])
    sides = list(
        {id(side): side for match in matches for side in (match.peer, match.ours)}.values()
    )
    check(contest, sides)
    if rounds == 0:
        return Result(row, [], None)
    ceiling = copy_moving(row.traffic * row.elements) if row.traffic else None
    if ceiling:
        sides.append(ceiling)
    for side in sides:
        side.calibrate(contest.turns)
    if any(side.is_long for side in sides):
        rounds = min(rounds, LONG_ROUNDS)
    for start in range(rounds):
        for i in range(len(sides)):
            sides[(start + i) % len(sides)].sample()
    if contest.memory_target is None or sys.platform != "linux":
        return Result(row, matches, ceiling)
    ours, theirs = peak_bytes(contest.ours), peak_bytes(contest.peers[0].call)
    return Result(row, matches, ceiling, (ours, theirs, contest.memory_target(theirs)))


class Table:
    def __init__(self, rows: Sequence[Row]) -> None:
        self.width = max(len(row.name) for row in rows)
        self.group = ""
        self.tally: Counter[str] = Counter()

    def start(self, row: Row) -> None:
        group = row.name.split("/")[0]
        if group != self.group:
            unit = "ns/call" if group == "small" else "ns/elem"
            print(
                f"\n{group:{self.width}} {'':24} {unit:>8}  {'peer':14} {unit:>8} "
                f"{'speed':>8} {'spread':>7}  target"
            )
        self.group = group

    def verdict(self, ratio: float, target: float) -> str:
        word = "met" if ratio >= target else "MISSED"
        self.tally[word] += 1
        return f">= {target:<4g} {word}"

    def judge(self, result: Result, goal: Goal, match: Match) -> None:
        row = result.row

        def nanoseconds(side: Side) -> str:
            per_call = 1e9 * side.median()
            return (
                f"{per_call:8.0f}" if self.group == "small" else f"{per_call / row.elements:8.4f}"
            )

        ratio, spread = match.ratio_and_spread()
        verdict = ""
        if goal.ratio is not None:
            verdict = self.verdict(ratio, goal.ratio)
            verdict += " (peer at the ceiling)" * result.is_at_ceiling(match.peer)
        line = (
            f"{row.name:{self.width}} {match.ours.name:24} {nanoseconds(match.ours)}  "
            f"{match.peer.name:14} {nanoseconds(match.peer)} {ratio:7.2f}x {spread:7.1%}"
            f"{'~' if spread > NOISY_SPREAD else ' '} {verdict}"
        )
        print(line.rstrip(), flush=True)

    def judge_memory(self, row: Row, ours: float, theirs: float, target: float) -> None:
        print(
            f"{row.name:{self.width}} {'peak MiB':24} {ours / 2**20:8.1f}  {TORCH:14} "
            f"{theirs / 2**20:8.1f} {theirs / ours:7.2f}x {'':8} "
            f"{self.verdict(theirs / ours, round(theirs / target, 2))}"
        )


def mean_ratio(matches: Sequence[Match]) -> float:
    return statistics.geometric_mean(match.ratio_and_spread()[0] for match in matches)


def print_families(results: Sequence[Result], table: Table) -> None:
    families: dict[str, list[tuple[Result, Match]]] = {}
    for result in results:
        if result.row.family and (match := result.fastest(TUNED)):
            families.setdefault(result.row.family, []).append((result, match))
    if families:
        print(
            "Geometric means beside the tuned peers. A row is exempt if even a copy of its bytes "
            f"is not {FAMILY_TARGET} times as fast as its peer."
        )
    for family, rows in families.items():
        counted = [match for result, match in rows if not result.is_at_ceiling(match.peer)]
        line = f"{family:{table.width}} {len(counted):2} rows, {len(rows) - len(counted):2} exempt"
        if counted:
            mean = mean_ratio(counted)
            line += f" {mean:7.2f}x {table.verdict(mean, rows[0][0].row.family_target)}"
        print(line)


def print_multiples(results: Sequence[Result]) -> None:
    names = {row.name for row in headline()}
    cases = [result for result in results if result.row.name in names]
    for label, libraries in (
        ("NumPy's and PyTorch's own calls", (NUMPY, TORCH)),
        ("those and composed NumPy", (NUMPY, TORCH, COMPOSED)),
    ):
        best = [match for case in cases if (match := case.fastest(libraries))]
        if len(best) == len(names):
            print(f"Geometric mean of the headline cases, over {label}: {mean_ratio(best):.2f}x")


def prepare(absent: dict[str, str]) -> None:
    warnings.filterwarnings("ignore", "reduction: 'mean' divides")  # PyTorch's kl_div
    pa.set_cpu_count(1)
    cv2.setNumThreads(1)
    # Once glibc has freed a block this large it keeps smaller ones, as in any program that has run
    # for a while. Until then each result that is allocated would pay for fresh pages.
    np.empty(30 * 2**20, np.uint8)
    modules = np, torch, pl, pa, arro3.core, cv2, numba
    versions = ", ".join(f"{module.__name__} {module.__version__}" for module in modules)
    print(f"lanewise {lw.__version__} on the {lw.isa()} tier, beside {versions}.")
    print(f"One thread each, unless a row names more. ~ marks a spread above {NOISY_SPREAD:.0%}.")
    for library, reason in absent.items():
        print(f"{library} is not run: {reason}.")


def run(rows: Sequence[Row], seed: int, rounds: int, absent: Collection[str]) -> int:
    table = Table(rows)
    results = []
    for row in rows:
        table.start(row)
        gc.disable()
        try:
            result = race(row, seed, rounds, absent)
        except WrongResultError as error:
            print(f"{row.name:{table.width}} WRONG result from {error}")
            table.tally["wrong"] += 1
            continue
        finally:
            gc.enable()
        results.append(result)
        if rounds == 0:
            print(f"{row.name:{table.width}} right")
        for goal in row.goals:
            if match := result.fastest(goal.libraries):
                table.judge(result, goal, match)
        if result.memory:
            table.judge_memory(row, *result.memory)
    print()
    print_families(results, table)
    print_multiples(results)
    print(f"{table.tally['met']} met, {table.tally['MISSED']} missed, {table.tally['wrong']} wrong")
    return 1 if table.tally["wrong"] else 0


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--filter", default="", metavar="REGEX", help="run only rows that match")
    parser.add_argument("--list", action="store_true", help="print the rows' names")
    parser.add_argument("--check", action="store_true", help="check results and time nothing")
    parser.add_argument("--rounds", type=int, default=15, help="of each row (%(default)s)")
    parser.add_argument("--seed", type=int, default=1, help="of the inputs (%(default)s)")
    parser.add_argument(
        "--without", nargs="+", default=[], choices=OPTIONAL, help="peers that are slow to start"
    )
    parser.add_argument(
        "--lineitem", type=Path, metavar="PARQUET", help="for `tables` (made at scale 1)"
    )
    options = parser.parse_args(arguments)
    if options.rounds < 1 or options.seed < 0:
        parser.error("--rounds needs 1 or more, and --seed 0 or more")
    try:
        pattern = re.compile(options.filter)
    except re.error as error:
        parser.error(f"--filter is {options.filter!r}, which is not a regular expression: {error}")
    known = *all_rows(), *peer_tokens.rows(), *torch_rows(), *table_rows(options.lineitem)
    rows = [row for row in known if pattern.search(row.name)]
    if not rows:
        parser.error(f"no row matches {options.filter!r}; --list names them all")
    if options.list:
        print("\n".join(row.name for row in rows))
        return 0
    absent = obstacles() | dict.fromkeys(options.without, "--without names it")
    prepare(absent)
    return run(rows, options.seed, 0 if options.check else options.rounds, absent)


if __name__ == "__main__":
    sys.exit(main())
