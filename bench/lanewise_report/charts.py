"""The charts. Each function returns None if a run lacks the figures for it."""

from __future__ import annotations

import io
import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .runs import ReportError, Row, Run, distinct, grouped, size_name

TIER_COLOURS = {"scalar": "#E69F00", "avx2": "#0072B2", "avx512": "#009E73", "neon": "#CC79A7"}
COPY_COLOUR = "#666666"
CHART_STYLE: Any = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.08,
    "font.family": "sans-serif",
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "lanewise",
    "text.parse_math": False,  # a CPU's name is text, whatever is in it
}


def house_style() -> AbstractContextManager[None]:
    return mpl.rc_context(CHART_STYLE)


def kernels(rows: Iterable[Row]) -> dict[str, list[Row]]:
    return grouped((row for row in rows if not row.is_copy), lambda row: row.title)


def panels(titles: Sequence[str], x_label: str, y_label: str) -> tuple[Figure, list[Axes]]:
    columns = min(len(titles), 3 if len(titles) in (5, 6, 9) else 4)
    lines = math.ceil(len(titles) / columns)
    figure = Figure(figsize=(max(3 * columns, 6), 2.3 * lines + 0.8), layout="constrained")
    figure.supxlabel(x_label, fontsize=9)
    figure.supylabel(y_label, fontsize=9)
    axes = [figure.add_subplot(lines, columns, i + 1, title=text) for i, text in enumerate(titles)]
    for panel in axes:
        panel.grid(axis="y", color="#e4e4e4")
        panel.set_axisbelow(True)
    return figure, axes


def add_legend(figure: Figure) -> Figure:
    entries = {
        label: handle
        for panel in figure.axes
        for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries.keys(), loc="outside upper left", ncols=4)
    return figure


def draw_tiers(
    panel: Axes, rows: Iterable[Row], x: Callable[[Row], float], y: Callable[[Row], float]
) -> None:
    """A line for each tier, and for memcpy. Noisy points are hollow."""
    for tier, points in grouped(sorted(rows, key=x), lambda row: row.isa).items():
        is_copy = points[0].is_copy
        colour = COPY_COLOUR if is_copy else TIER_COLOURS.get(tier, "black")
        xs, ys = [x(row) for row in points], [y(row) for row in points]
        panel.plot(xs, ys, "--" if is_copy else "-", c=colour, label="memcpy" if is_copy else tier)
        faces = ["white" if row.noisy else colour for row in points]
        panel.scatter(xs, ys, s=14, facecolors=faces, edgecolors=colour, zorder=3, clip_on=False)


def copies_for(rows: Sequence[Row], run: Run) -> list[Row]:
    wanted = {(row.dtype, row.size, row.threads) for row in rows}
    return [row for row in run.rows if row.is_copy and (row.dtype, row.size, row.threads) in wanted]


def mark_levels(panel: Axes, run: Run, sizes: Sequence[int]) -> None:
    low, high = min(sizes) / 1.5, max(sizes) * 1.5
    panel.set_xscale("log", base=2)
    ticks = [size for size in (2**power for power in range(14, 45, 4)) if low < size < high]
    panel.set_xticks(ticks or sizes[:1], [size_name(size) for size in ticks or sizes[:1]])
    panel.minorticks_off()
    panel.set_xlim(low, high)
    panel.set_ylim(0, panel.get_ylim()[1] * 1.1)
    levels = {**run.caches, "DRAM": high} if run.caches else {}
    for index, (level, capacity) in enumerate(levels.items()):
        end = min(capacity, high)
        if end <= low:
            continue
        if index % 2 == 1:
            panel.axvspan(low, end, color="#f3f3f3", zorder=0)
        style: dict[str, Any] = {"ha": "center", "va": "top", "size": 7, "color": COPY_COLOUR}
        panel.text(
            math.sqrt(low * end), 0.99, level, transform=panel.get_xaxis_transform(), **style
        )
        low = end


def bandwidth_chart(run: Run, only: Sequence[str] = ()) -> Figure | None:
    groups = kernels(run.plain_rows())
    if only:
        # A case's main dtype is the one that was swept most finely.
        finest_last = sorted(groups.values(), key=len)
        finest = {rows[0].case: rows for rows in finest_last}
        groups = {finest[case][0].title: finest[case] for case in only}
    if not groups:
        return None
    figure, axes = panels(list(groups), f"Working set, on {run.cpu}", "GB/s read plus written")
    for panel, rows in zip(axes, groups.values(), strict=True):
        draw_tiers(panel, rows + copies_for(rows, run), lambda r: r.size, lambda r: r.gigabytes)
        mark_levels(panel, run, [row.size for row in rows])
    return add_legend(figure)


def density_chart(run: Run) -> Figure | None:
    swept = {(row.title, row.size) for row in run.rows if not row.is_half_set}
    groups = kernels(r for r in run.rows if (r.title, r.size) in swept and r.threads == 1)
    if not groups:
        return None
    order = ["0", "0.1", "1", "10", "50", "90", "99", "100"]
    order = distinct([*order, *(str(row.density) for rows in groups.values() for row in rows)])
    figure, axes = panels(list(groups), "Mask entries set, in percent", "G elements/s")
    for panel, rows in zip(axes, groups.values(), strict=True):
        # Long runs are no point on the scale of percentages, so no line leads to them.
        for in_runs in (False, True):
            part = [row for row in rows if (row.density == "runs") == in_runs]
            draw_tiers(
                panel, part, lambda r: order.index(str(r.density)), lambda r: r.giga_elements
            )
        panel.set_xticks(range(len(order)), order, size=8)
        panel.set_yscale("log")
        decades = [math.log10(limit) for limit in panel.get_ylim()]
        panel.set_ylim(10.0 ** math.floor(decades[0]), 10.0 ** math.ceil(decades[1]))
        panel.yaxis.set_major_formatter("{x:g}")
        panel.tick_params(which="minor", labelleft=False)
    return add_legend(figure)


def threads_chart(run: Run) -> Figure | None:
    def sweep(row: Row) -> str:
        return f"{row.title}, {size_name(row.size)}"

    threaded = [row for row in run.rows if row.threads > 1 and not row.is_copy]
    largest = max((row.size for row in threaded), default=0)
    swept = {sweep(row) for row in threaded if row.size == largest}
    groups = grouped(
        (r for r in run.rows if sweep(r) in swept and r.isa == run.isa and r.is_half_set), sweep
    )
    if not groups:
        return None
    figure, axes = panels(list(groups), "Threads", "GB/s read plus written")
    for panel, rows in zip(axes, groups.values(), strict=True):
        draw_tiers(panel, rows + copies_for(rows, run), lambda r: r.threads, lambda r: r.gigabytes)
        counts = sorted({row.threads for row in rows})
        panel.set_xscale("log", base=2)
        panel.set_xticks(counts, [str(count) for count in counts])
        panel.minorticks_off()
        panel.set_ylim(0, panel.get_ylim()[1] * 1.1)
    return add_legend(figure)


def roofline_chart(run: Run) -> Figure | None:
    """The points are numbered from the left, since their names would overlap."""
    points = run.roofline()
    if not points:
        return None
    figure = Figure(figsize=(6, 5), layout="constrained")
    panel = figure.add_subplot()
    left, right = min(points[0].in_cache, 0.5) / 1.3, max(points[-1].in_cache, 2) * 1.3
    slope = [left ** (1 - step / 20) for step in range(21)]
    panel.plot([*slope, right], [*slope, 1], c=COPY_COLOUR)
    colour = TIER_COLOURS.get(run.isa, "black")
    disc = {"boxstyle": "circle,pad=0.2", "fc": colour, "ec": "white", "lw": 0.5}
    for number, point in enumerate(points, 1):
        style: dict[str, Any] = {"ha": "center", "va": "center", "size": 8, "color": "white"}
        panel.text(point.in_cache, point.in_memory, str(number), bbox=disc, **style)
    panel.set_xscale("log", base=2)
    panel.set(xlim=(left, right), ylim=(0, 1.08 * max(1, *(one.in_memory for one in points))))
    panel.xaxis.set_major_formatter("{x:g}")
    panel.set_title("bound by the core", loc="left", color=COPY_COLOUR)
    panel.set_title("bound by memory", loc="right", color=COPY_COLOUR)
    panel.set_xlabel("Speed in cache, over memory's ceiling")
    panel.set_ylabel("Speed beyond the cache, over that ceiling")
    return figure


def ceilings_chart(run: Run) -> Figure | None:
    mixes = distinct(mix for ceiling in run.ceilings for mix in ceiling.gigabytes)
    if not mixes:
        return None
    most = max(ceiling.threads for ceiling in run.ceilings)
    lines = [(tier, 1) for tier in distinct(ceiling.isa for ceiling in run.ceilings)]
    lines += [(run.isa, most)] * (most > 1)
    figure, axes = panels(mixes, "Working set", "GB/s read plus written")
    for panel, mix in zip(axes, mixes, strict=True):
        for tier, threads in lines:
            points = sorted(
                (ceiling.size, ceiling.gigabytes[mix])
                for ceiling in run.ceilings
                if (ceiling.isa, ceiling.threads) == (tier, threads) and mix in ceiling.gigabytes
            )
            panel.plot(
                [size for size, _ in points],
                [rate for _, rate in points],
                ".-" if threads == 1 else ".:",
                c=TIER_COLOURS.get(tier, "black"),
                label=tier if threads == 1 else f"{tier}, {threads} threads",
            )
        mark_levels(panel, run, [ceiling.size for ceiling in run.ceilings])
    return add_legend(figure)


def latency_chart(run: Run) -> Figure | None:
    if not run.latencies:
        return None
    figure = Figure(figsize=(5.2, 3.2), layout="constrained")
    panel = figure.add_subplot(xlabel="Working set", ylabel="Nanoseconds a load")
    sizes, times = [one.size for one in run.latencies], [one.ns for one in run.latencies]
    panel.plot(sizes, times, ".-", c="black")
    for cache in run.measured_caches:
        panel.axvline(cache.size, c=TIER_COLOURS["avx2"], ls=":")
        text = f"{cache.cycles:.0f} cycles "
        panel.text(cache.size, cache.ns / 1.45, text, ha="right", size=8, c=TIER_COLOURS["avx2"])
    mark_levels(panel, run, sizes)
    panel.set_ylim(min(times) / 1.8, max(times) * 1.8)
    panel.set_yscale("log")
    panel.yaxis.set_major_formatter("{x:g}")
    panel.tick_params(which="minor", labelleft=False)
    return figure


def machines_chart(runs: Sequence[Run]) -> Figure | None:
    """Each machine on its chosen tier: at two sizes that all of them ran, and at its largest."""
    tables = [
        {(r.title, r.size): r for r in run.plain_rows() if r.isa == run.isa or r.is_copy}
        for run in runs
    ]
    shared = [key for key in tables[0] if all(key in table for table in tables)]
    if len(runs) < 2 or not shared:
        return None
    titles = distinct(title for title, _ in shared)
    sizes = sorted({size for _, size in shared})
    in_cache = [size for size in (16 * 2**10, 256 * 2**10) if size in sizes[:-1]]
    columns: list[int | None] = [*in_cache, None]

    height = len(titles) * (0.14 * len(runs) + 0.12) + 1.2 + 0.2 * len(runs)
    figure = Figure(figsize=(12, height), layout="constrained")
    figure.supxlabel("GB/s read plus written, on one thread", fontsize=9)
    thickness = 0.8 / len(runs)
    for column, size in enumerate(columns):
        panel = figure.add_subplot(1, len(columns), column + 1)
        panel.set_title("Each machine's largest working set" if size is None else size_name(size))
        for index, (run, table) in enumerate(zip(runs, tables, strict=True)):
            own = size or max(size for _, size in table)
            found = {at: table[t, own] for at, t in enumerate(titles) if (t, own) in table}
            bars = panel.barh(
                [at - 0.4 + thickness * (index + 0.5) for at in found],
                [row.gigabytes for row in found.values()],
                thickness,
                color=f"C{index}",
            )
            texts = [f"{row.gigabytes:.1f}{'~' * row.noisy}" for row in found.values()]
            panel.bar_label(bars, texts, padding=2, size=7)
            if size is None:
                bars.set_label(f"{index + 1}. {run.name}: {run.cpu}, {run.isa}, {size_name(own)}")
        panel.set_yticks(range(len(titles)), titles if column == 0 else [""] * len(titles))
        panel.set_ylim(len(titles) - 0.5, -0.5)
        panel.margins(x=0.12)
    figure.legend(loc="outside upper left")
    return figure


def svg(figure: Figure) -> str:
    buffer = io.StringIO()
    figure.savefig(
        buffer, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    text = buffer.getvalue()
    return text[text.index("<svg") :]


def bandwidth_svg(run: Run, cases: Sequence[str]) -> str:
    known = distinct(rows[0].case for rows in kernels(run.plain_rows()).values())
    unknown = [case for case in cases if case not in known]
    figure = None if unknown else bandwidth_chart(run, cases)
    if figure is None:
        lacking = ", ".join(unknown) or "any kernel"
        raise ReportError(
            f"{run.name} has no bandwidth rows for {lacking}; it has: {', '.join(known) or 'none'}"
        )
    return svg(figure)
