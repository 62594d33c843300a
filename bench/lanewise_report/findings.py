"""Sentences that say what a run shows. Each links to the figures that it comes from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from .runs import Row, Run, distinct, grouped, size_name

MOST_LISTED = 6


@dataclass(frozen=True)
class Link:
    text: str
    anchor: str


Sentence = list[str | Link]


def link(row: Row, text: str = "") -> Link:
    return Link(text or row.title, row.anchor)


def listed(rows: Sequence[Row]) -> Sentence:
    items: Sentence = [link(row) for row in rows[:MOST_LISTED]]
    if len(rows) > MOST_LISTED:
        items.append(f"{len(rows) - MOST_LISTED} more")
    words: Sentence = []
    for index, item in enumerate(items):
        words += [" and " if index == len(items) - 1 else ", ", item]
    return words[1:]


def beats(row: Row, other: Row) -> bool:
    """By more than noise, and by more than a shared core could explain."""
    least = 3 if other.on_shared_core else 1.05
    return row.giga_elements > other.giga_elements * (least + row.spread + other.spread)


def tiers(run: Run, size: int, where: str) -> Iterator[Sentence]:
    """The chosen tier beside the best of the others, and each kernel that it loses to any."""
    chosen = run.kernels_at(size)
    pairs = {}
    for tier in distinct(row.isa for row in run.rows if row.isa != run.isa and not row.is_copy):
        others = run.kernels_at(size, tier)
        if shared := [(chosen[title], row) for title, row in others.items() if title in chosen]:
            pairs[tier] = shared
    if not pairs:
        return

    def gain(pair: tuple[Row, Row]) -> float:
        return pair[0].giga_elements / pair[1].giga_elements

    means = {tier: geometric_mean(map(gain, shared)) for tier, shared in pairs.items()}
    rival = min(means, key=lambda tier: means[tier])
    wins = [pair for pair in pairs[rival] if beats(*pair)]
    losses = [theirs for shared in pairs.values() for ours, theirs in shared if beats(theirs, ours)]
    words: Sentence = [
        f"{where} ({size_name(size)}), {run.isa} runs at {means[rival]:.2f} times the speed of "
        f"{rival}, over {len(pairs[rival])} kernels. "
    ]
    if wins:
        best = max(wins, key=gain)
        words += [f"It wins {len(wins)} of them, and ", link(best[0]), " by most: "]
        words += [link(best[1], f"{gain(best):.1f} times"), ". "]
    for tier, rows in grouped(losses, lambda row: row.isa).items():
        words += [f"{tier} is faster for ", *listed(rows), ". "]
    if not wins and not losses:
        words += ["Neither wins beyond noise: ", *listed([ours for ours, _ in pairs[rival]]), "."]
    yield words


def limits(run: Run) -> Iterator[Sentence]:
    """Memory binds a kernel that, in cache, outruns memory's ceiling."""
    points = run.roofline()
    memory = sorted((one for one in points if one.in_cache > 1), key=lambda one: -one.in_memory)
    if memory:
        best, worst = memory[0], memory[-1]
        yield [
            f"Memory binds {len(memory)} of {len(points)} kernels beyond the cache: ",
            *listed([one.row for one in memory]),
            ". They reach between ",
            link(worst.row, f"{worst.in_memory:.0%} ({worst.row.case})"),
            " and ",
            link(best.row, f"{best.in_memory:.0%} ({best.row.case})"),
            " of its ceiling.",
        ]
    if core := [one.row for one in points if one.in_cache <= 1]:
        yield ["Even in cache, the core keeps these below memory's ceiling: ", *listed(core), "."]


def scaling(run: Run, size: int) -> Iterator[Sentence]:
    threads = max(row.threads for row in run.rows)
    alone = run.kernels_at(size)
    rows = [row for title, row in run.kernels_at(size, threads=threads).items() if title in alone]
    if threads == 1 or not rows:
        return

    def gain(row: Row) -> float:
        return row.giga_elements / alone[row.title].giga_elements

    least, most = min(rows, key=gain), max(rows, key=gain)
    yield [
        f"Beyond the cache, {threads} threads give {geometric_mean(map(gain, rows)):.2f} times the "
        f"speed of one: from {gain(least):.2f} for ",
        link(least),
        f" to {gain(most):.2f} for ",
        link(most),
        ".",
    ]


def clock(run: Run) -> Iterator[Sentence]:
    if len(run.gigahertz) < 2:
        return
    (slow, least), *_, (fast, most) = sorted(run.gigahertz.items(), key=lambda item: item[1])
    the_clock = Link("The clock", f"clock-{run.key}")
    if least < 0.97 * most:
        yield [the_clock, f" drops from {most:.2f} GHz under {fast} to {least:.2f} under {slow}."]
    else:
        measured = ", ".join(run.gigahertz)
        yield [the_clock, f" stays within 3% of {most:.2f} GHz under {measured}."]


def caches(run: Run) -> Iterator[Sentence]:
    if run.measured_caches and run.latencies and run.size_in_memory():
        found = ", ".join(size_name(cache.size) for cache in run.measured_caches)
        reported = ", ".join(map(size_name, run.caches.values())) or "none"
        yield [
            Link("Latency", f"latency-{run.key}"),
            f" shows caches of {found}, where the system reports {reported}. A load from memory "
            f"takes {run.latencies[-1].ns:.0f} ns.",
        ]


def instruction_anchor(name: str) -> str:
    return "probe-" + name.encode(errors="replace").hex()


def traps(run: Run) -> Iterator[Sentence]:
    """The instructions that are known to be slow on some processors, if they are on this one."""
    costs = run.instructions

    def probe(name: str, text: str) -> Link:
        return Link(text, instruction_anchor(name))

    if (pext := costs.get("avx2/pext")) and pext.latency > 10:
        yield [probe("avx2/pext", "pext"), f" is microcoded: it takes {pext.latency:.0f} cycles."]

    name = "avx512/vpcompressd_to_memory"
    direct, packed = costs.get(name), costs.get("avx512/vpcompressd_merge")
    if direct and packed and direct.throughput and packed.throughput:
        times = direct.throughput / packed.throughput
        if times > 4:
            yield [
                probe(name, "Compress to memory"),
                f" costs {times:.0f} times one in a register.",
            ]

    name = "avx512/vpcompressd_false_dependency"
    if (over := costs.get(name)) and over.throughput and over.latency > 1.5 * over.throughput:
        yield [probe(name, "A zero-masked compress"), " waits for its destination's old value."]


def findings(run: Run) -> list[Sentence]:
    in_cache, in_memory = run.size_in_cache(), run.size_in_memory()
    sentences: list[Sentence] = []
    if in_cache:
        sentences += tiers(run, in_cache, "In cache")
    if in_memory:
        sentences += tiers(run, in_memory, "Beyond the cache")
        sentences += limits(run)
        sentences += scaling(run, in_memory)
    return [*sentences, *clock(run), *caches(run), *traps(run)]


def contrast(run: Run, other: Run) -> Iterator[Sentence]:
    """Why one machine is faster than another, on one thread and each on its chosen tier."""

    def pairs_at(ours: int | None, theirs: int | None) -> list[tuple[Row, Row]]:
        others = other.kernels_at(theirs or 0)
        return [(r, others[t]) for t, r in run.kernels_at(ours or 0).items() if t in others]

    def opening(where: str, pairs: list[tuple[Row, Row]]) -> Sentence:
        gains = {ours: ours.gigabytes / theirs.gigabytes for ours, theirs in pairs}
        least, most = min(gains, key=lambda r: gains[r]), max(gains, key=lambda r: gains[r])
        return [
            f"{where}, it runs at {geometric_mean(gains.values()):.2f} times the speed of "
            f"{other.name}: from {gains[least]:.2f} for ",
            link(least),
            f" to {gains[most]:.2f} for ",
            link(most),
            ". ",
        ]

    if pairs := pairs_at(run.size_in_cache(), run.size_in_cache()):
        words = opening("In cache", pairs)
        per_cycle = [b.cycles / a.cycles for a, b in pairs if a.cycles and b.cycles]
        if per_cycle and run.isa in run.gigahertz and other.isa in other.gigahertz:
            words.append(
                f"The clock accounts for {run.gigahertz[run.isa] / other.gigahertz[other.isa]:.2f} "
                f"times, and the work done in a cycle for {geometric_mean(per_cycle):.2f}."
            )
        yield words
    if pairs := pairs_at(run.size_in_memory(), other.size_in_memory()):
        words = opening("Beyond the cache", pairs)
        ceilings = [
            (a.gigabytes / a.share_of_ceiling) / (b.gigabytes / b.share_of_ceiling)
            for a, b in pairs
            if a.share_of_ceiling and b.share_of_ceiling
        ]
        if ceilings:
            words.append(f"Its ceilings there are {geometric_mean(ceilings):.2f} times as high.")
        yield words
